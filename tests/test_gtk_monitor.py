"""The GTK monitor's real window, under Xvfb, with warnings fatal."""

import shutil
import sys

import pytest

from machine import ADDRESS, ROOT, write
from fakes.vulkan_driver import VulkanDriver

pytestmark = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")


def play(machine, scenario):
    """Only the application runs on the fake sysfs; the X server needs the real one."""
    preload = machine.env.pop("LD_PRELOAD")
    result = machine.run(
        "xvfb-run", "-a", "-s", "-screen 0 1280x1000x24", "env", f"LD_PRELOAD={preload}",
        sys.executable, "-B", ROOT / "tests/gtk_scenarios.py", scenario, machine.folder,
        timeout=300,
        env={"GDK_BACKEND": "x11", "GSK_RENDERER": "cairo", "GTK_A11Y": "none",
             "GDK_DEBUG": "gl-disable",
             "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local", "ADW_DISABLE_PORTAL": "1",
             "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GPUDEV_TIMEOUT": "600"})
    assert "Traceback" not in result.stdout + result.stderr


@pytest.fixture
def workstation(machine):
    machine.card("nvidia")
    machine.amd_card()
    machine.cuda()
    machine.nvml().device({"compute": "50:100 51:200"})
    machine.process(50, "<b>&\033")
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", machine.vendors)
    return machine


def test_a_tour(workstation):
    workstation.icd("<broken>").fault("load", "segv")
    play(workstation, "tour")


def test_a_hanging_icd(workstation):
    workstation.icd("hanging").fault("load", "hang")
    play(workstation, "hang")


def test_a_narrow_dark_window(workstation):
    play(workstation, "narrow")


def test_no_scan_starts_by_itself_while_a_card_sleeps(workstation):
    write(workstation.root / "sys/devices/pci0" / ADDRESS / "power/runtime_status", "suspended")
    play(workstation, "asleep")


def test_a_vulkan_device(machine):
    VulkanDriver(machine)
    play(machine, "vulkan")


def test_no_gpu(machine):
    play(machine, "empty")
