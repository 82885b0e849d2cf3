"""The list models of devices, cards and processes."""

import pytest

from computers import RENDER, fdinfo
from programs import python


@pytest.mark.parametrize("model, item, change, counts", [
    ("Gpu.Registry.peek_default()", "Device", "model.scan()", (0, 2)),
    ("Gpu.CardList.get_default()", "Card", "os.unlink(sys.argv[1]), model.refresh()", (2, 1)),
    ("monitor.props.processes", "Process", "monitor.sample()", (0, 1))])
def test_a_list_has_the_properties_of_gios_lists(machine, model, item, change, counts):
    machine.h100(), machine.amd_card()
    machine.process(50, "train", fds={3: (RENDER, fdinfo(1))})
    python(machine, f"""
        monitor = Gpu.Monitor(card=Gpu.CardList.get_default().find("0000:03:00.0"))
        model = {model}
        counts = [model.get_property("n-items")]
        model.connect("notify", lambda _, pspec: counts.append(model.get_property(pspec.name)))
        assert model.get_property("item-type") == model.get_item_type() == Gpu.{item}.__gtype__
        {change}
        assert tuple(counts) == {counts}, counts
        """, machine.root / "sys/bus/pci/devices/0000:03:00.0")


def test_processes_that_end_together_are_one_change(machine):
    machine.amd_card()
    for pid in range(100, 300):
        machine.process(pid, "worker", fds={3: (RENDER, fdinfo(pid))})
    python(machine, """
        import shutil
        monitor, changes = monitor_of(), []
        monitor.sample()
        before = list(monitor.props.processes)
        monitor.props.processes.connect("items-changed", lambda _, *change: changes.append(change))
        monitor.sample()
        assert len(before) == 200 and changes == []

        for process in before[1::2]:
            shutil.rmtree(f"{sys.argv[1]}/{process.pid}")
        monitor.sample()
        assert changes == [(1, 199, 99)] and list(monitor.props.processes) == before[::2]
        """, machine.root / "proc")
