"""The examples that need cards, and the code blocks of the README and the manual.

test_packaging.py runs the other examples.
"""

import configparser
import re
import shutil
import subprocess
import sys

import pytest

import examples
import transcripts
from machine import GPUDEV, INTEL, ROOT, Card, lacks_vala, write
from tables import ENUMS, TABLES

PAGES = examples.list_pages(ROOT)
BLOCKS = list(examples.find_blocks(ROOT))
OTHER = "ffeeddcc-bbaa-9988-7766-554433221100"

# The blocks that are neither programs nor transcripts of gpudev, and the test that covers each.
COVERED = {
    ("README.md#gpudev", "sh"):
        "test_dev.py::test_a_cpu_driver_is_added_only_where_its_api_has_none",
    ("README.md#gpudev", "console"): "test_portable.py::test_command",
    ("contributing.md#layers", "text"):
        "test_layers.py::test_each_layer_includes_only_those_below_it",
    ("getting-started.md#pip", "console"): "test_wheel.py::test_a_wheel",
    ("getting-started.md#debian-packages", "sh"): "test_debian.py::test_the_unpacked_packages_run",
    ("getting-started.md#meson", "sh"):
        "test_packaging.py::test_a_tarball_in_a_prefix_that_is_moved",
    ("getting-started.md#building-against-it", "cmake"):
        "test_packaging.py::test_a_tarball_in_a_prefix_that_is_moved",
    ("health.md#a-slurm-prolog", "shell"):
        "test_health.py::test_the_prolog_drains_only_for_a_fault",
    ("health.md#a-prometheus-alert", "yaml"):
        "test_health.py::test_the_alert_fires_on_the_commands_metrics",
    ("metrics.md#collecting-them", "ini"): "test_examples.py::test_the_service_writes_the_metrics",
}


def is_transcript(block):
    return block.language == "console" and block.code.startswith("$ gpudev")


def list_steps(place):
    [code] = [block.code for block in BLOCKS if block.place == place and is_transcript(block)]
    return transcripts.list_steps(code)


def test_each_code_block_is_run_or_covered():
    assert sorted(block.place for block in BLOCKS if is_transcript(block)) == sorted(
        [*transcripts.MADE_UP, *transcripts.REAL])
    assert {(block.place, block.language) for block in BLOCKS
            if not examples.is_program(block) and not is_transcript(block)} == set(COVERED)
    for file, test in (name.split("::") for name in COVERED.values()):
        assert f"\ndef {test}(" in (ROOT / "tests" / file).read_text()


@pytest.mark.parametrize("place", transcripts.MADE_UP)
def test_a_made_up_machine_prints_what_its_page_shows(machine, place):
    build, status = transcripts.MADE_UP[place]
    build(machine)
    for command, shown in list_steps(place):
        output = machine.run("sh", "-c", f"{command} 2>&1", status=status,
                             cwd=machine.folder).stdout
        assert transcripts.is_shown(output, shown), output


@pytest.mark.parametrize("place", transcripts.REAL)
def test_the_commands_shown_on_a_real_gpu_work(machine, place):
    transcripts.busy_h100(machine)
    for command, _ in list_steps(place):
        result = machine.run("sh", "-c", command)
        assert result.stdout != "" and result.stderr == "", command


def test_the_service_writes_the_metrics(machine):
    transcripts.busy_h100(machine)
    units = configparser.ConfigParser()
    units.read_string("".join(list_units().values()))
    *command, path = units["Service"]["ExecStart"].split()
    output = machine.folder / path.rpartition("/")[2]
    machine.run(*command, output)
    assert output.suffix == ".prom" and "gpudev_power_watts{" in output.read_text()


def list_units():
    """The first line of each is a comment with its path."""
    return {block.code.splitlines()[0].rpartition("/")[2]: block.code
            for block in BLOCKS if block.language == "ini"}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_takes_the_service_and_its_timer(tmp_path):
    for name, text in list_units().items():
        write(tmp_path / name, text.replace("ExecStart=gpudev", f"ExecStart={GPUDEV}"))
    result = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()],
                            capture_output=True, text=True)
    assert len(list_units()) == 2 and result.returncode == 0, result.stderr
    assert "gpudev" not in result.stderr


@pytest.mark.parametrize("language, code", [
    pytest.param(language, code, id=name) for name, language, code in examples.list_blocks(ROOT)])
def test_a_code_block_runs(machine, language, code):
    if lacks_vala(language):
        pytest.skip("the Vala bindings are not built")
    examples.run_block(machine, ROOT, language, code)


def test_one_example_plans_a_launch_under_each_api(machine):
    machine.real_icd("pocl").real_vulkan("lvp").cuda()
    [code] = [block.code for block in BLOCKS if block.place == "kernels.md#kernels"]
    plans = re.findall(r"(\w+), (\d+) groups of (\d+)",
                       machine.run(sys.executable, "-c", code).stdout)
    devices = machine.devices()
    assert [device["api"] for device in devices] == ["cuda", "opencl", "vulkan"]
    assert plans[0] == ("bf16", "390625", "256") and plans[2][:2] == ("fp16", "65535")
    for device, (kind, groups, size) in zip(devices[1:], plans[1:], strict=True):
        assert kind == ("fp16" if device["supports-fp16"] else "fp32")
        assert 0 < int(size) <= device["max-work-group-size"] and int(groups) > 0


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return set(map(examples.to_anchor, re.findall(r"^#+ (.+)", prose, re.M)))


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "NEWS.md", ROOT / "gpudev/record/tables/README.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


def test_the_list_of_readings_is_that_of_the_tables():
    script = "gpudev/record/tables/manual.py"
    fresh = subprocess.check_output([sys.executable, "-B", ROOT / script], text=True)
    assert (ROOT / "docs/readings.md").read_text() == fresh, f"{script} renews it"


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
