"""The examples that need cards, and the code blocks of the README and the manual.

test_packaging.py runs the other examples.
"""

import re
import sys

import pytest

import examples
from machine import INTEL, ROOT, Card, lacks_vala
from tables import ENUMS, TABLES

PAGES = examples.list_pages(ROOT)
OTHER = "ffeeddcc-bbaa-9988-7766-554433221100"


@pytest.mark.parametrize("language, code", [
    pytest.param(language, code, id=name) for name, language, code in examples.list_blocks(ROOT)])
def test_a_code_block_runs(machine, language, code):
    if lacks_vala(language):
        pytest.skip("the Vala bindings are not built")
    examples.run_block(machine, ROOT, language, code)


def test_one_example_plans_a_launch_under_each_api(machine):
    machine.real_icd("pocl").real_vulkan("lvp").cuda()
    [code] = [code for name, _, code in examples.list_blocks(ROOT) if name == "kernels-0-python"]
    plans = re.findall(r"(\w+), (\d+) groups of (\d+)",
                       machine.run(sys.executable, "-c", code).stdout)
    devices = machine.devices()
    assert [device["api"] for device in devices] == ["cuda", "opencl", "vulkan"]
    assert plans[0] == ("bf16", "390625", "256") and plans[2][:2] == ("fp16", "65535")
    for device, (kind, groups, size) in zip(devices[1:], plans[1:], strict=True):
        assert kind == ("fp16" if device["supports-fp16"] else "fp32")
        assert 0 < int(size) <= device["max-work-group-size"] and int(groups) > 0


def anchors(page):
    """The names that GitHub gives the page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.+)", prose, re.M)}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "NEWS.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


def test_the_names_that_stand_for_nvidias_are_ours():
    ours = {row.name for table in TABLES.values() for row in table.rows}
    text = (ROOT / "docs/from-nvidia.md").read_text().split("## Facts")[1]
    named = re.findall(r"`(.+?)`", "".join(re.findall(r"^\|(.*?)\|", text, re.M)))
    assert len(named) > 60 and set(named) <= ours


def test_each_problem_code_has_its_section():
    text = (ROOT / "docs/troubleshooting.md").read_text()
    assert all(f"## `{member.nick}`" in text for member in ENUMS["GpuProblemCode"].members)


def test_workers_go_to_the_emptier_gpu(machine):
    cuda, _, nvml = machine.h100()
    cuda.device({"uuid": OTHER, "pci": "0000:00:07.0"}, 1)
    nvml.device({"uuid": f"GPU-{OTHER}", "pci": "0000:00:07.0", "used": 0}, 1)
    result = machine.run(sys.executable, ROOT / "bindings-examples/python/fork_workers.py")
    assert result.stdout.count(OTHER) == 2


def test_logging_readings(machine):
    machine.h100()[2].device({"temperature": None})
    result = machine.run(sys.executable, ROOT / "bindings-examples/python/log_readings.py",
                         "2", "0")
    assert result.stdout.count(",pci:0000:00:06.0,87.0,21474836480,,412.5") == 2


def launch(machine):
    result = machine.run(sys.executable, ROOT / "bindings-examples/python/launch.py", "env")
    return {line for line in result.stdout.splitlines() if line.startswith(("DRI_", "__"))}


def test_a_program_starts_on_the_discrete_gpu(machine):
    machine.card("i915", "0000:00:02.0", INTEL, 0x46A6, 1, 0x30000).set({"boot_vga": 1})
    machine.card(None, "0000:01:00.0")
    assert launch(machine) == set()
    machine.amd_card().set({"boot_vga": 0})
    assert launch(machine) == {"DRI_PRIME=pci-0000_03_00_0"}
    machine.card("nvidia", "0000:02:00.0").set({"power/runtime_status": "suspended"})
    assert launch(machine) == {"__NV_PRIME_RENDER_OFFLOAD=1", "__GLX_VENDOR_LIBRARY_NAME=nvidia",
                               "__VK_LAYER_NV_optimus=NVIDIA_only"}


def test_the_launch_environment_of_a_system_on_chip_and_of_an_npu(machine):
    card = Card(machine.root / "sys/devices/fde60000.gpu").set({"uevent": "DRIVER=panfrost"})
    machine.drm_nodes(card.folder, 0)
    machine.card("intel_vpu", "0000:00:0b.0", INTEL, 0x7D1D, kind=0x120000).set(
        {"accel/accel0/dev": "261:0"})
    assert machine.run(sys.executable, "-c", """if True:
        import gi
        gi.require_version("Gpu", "1.0")
        from gi.repository import Gpu
        for card in Gpu.CardList.get_default():
            print(card.render_node, *card.dup_launch_environment())
        """).stdout.splitlines() == [
            "/dev/dri/renderD128 DRI_PRIME=platform-fde60000_gpu", "/dev/accel/accel0"]
