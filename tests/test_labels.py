"""Labels for people, and the spellings of a name."""

import json

from programs import python
from tables import ENUMS, TABLES

COMMON = ("Device", "Card", "Monitor", "Process", "Problem", "Event", "Finding")


def test_the_common_tables_write_their_labels_out():
    rows = [row for name in COMMON for row in TABLES[f"Gpu{name}"].rows]
    members = [member for name, enum in ENUMS.items() for member in enum.members
               if not name.startswith(("GpuCuda", "GpuCl", "GpuVk"))]
    assert len(rows) > 100 and [item for item in rows + members if not item.label] == []


def test_each_label_is_a_title_and_tells_its_row_from_the_others(machine):
    classes = {name: [row.name for row in table.rows]
               for name, table in TABLES.items() if table.public}
    enums = {name: [member.value for member in enum.members] for name, enum in ENUMS.items()}
    labels = json.loads(python(machine, """
        import json
        classes, enums = json.load(sys.stdin)
        del classes["GpuDevice"]
        print(json.dumps({
            **{name: [getattr(Gpu, name[3:])().find_info(row).get_label() for row in rows]
               for name, rows in classes.items()},
            **{name: [Gpu.enum_to_label(getattr(Gpu, name[3:]), value) for value in values]
               for name, values in enums.items()}}))
        """, input=json.dumps([classes, enums])).stdout)

    for texts in labels.values():
        assert [text for text in texts if texts.count(text) > 1] == []
        assert [text for text in texts if text[0].islower() or "_" in text or len(text) > 60] == []
    assert {"Memory Used", "PCIe Link Width"} <= set(labels["GpuMonitor"])
    assert {"FP64", "Max 2D Texture Width", "GPUDirect RDMA Supported"} <= set(
        labels["GpuCudaDevice"])
    assert {"Warp Size (NVIDIA)", "Native Half Vector Width"} <= set(labels["GpuClDevice"])
    assert "Storage Buffer 16-Bit Access" in labels["GpuVkDevice"]


def test_the_labels_of_values(machine):
    machine.h100()[2].device({"reasons": 0x24})
    python(machine, """
        monitor = monitor_of()
        assert monitor.format_label("state") is None and monitor.find_info("nothing") is None
        monitor.sample()
        assert monitor.format("throttle-reasons") == "power-cap, thermal"
        assert (monitor.format_label("throttle-reasons") == monitor.throttle_reasons.label
                == "Power Limit, Thermal Slowdown")
        assert (monitor.state.label, Gpu.Api.ALL.label) == ("Active", "All")
        assert Gpu.enum_to_label(Gpu.ThrottleReasons, 0) == "None"
        assert Gpu.enum_to_label(Gpu.ThrottleReasons, 0x3001) == "Idle, 0x3000"
        assert Gpu.enum_to_label(Gpu.CardKind, 77) == "77"
        for bit_31 in (1 << 31, -1 << 31):
            assert Gpu.enum_to_label(Gpu.ClQueueProperties, bit_31).startswith("Thread-Local")""")


def test_every_name_is_taken_in_camel_case(machine):
    python(machine, """
        import re
        for kind in (Gpu.CudaDevice, Gpu.ClDevice, Gpu.VkDevice, Gpu.Card, Gpu.Monitor):
            empty = kind()
            assert len(empty.list()) > 30
            for name in (info.get_name() for info in empty.list()):
                camel = re.sub("-(.)", lambda match: match[1].upper(), name)
                assert empty.find_info(camel).get_name() == name, camel""")
