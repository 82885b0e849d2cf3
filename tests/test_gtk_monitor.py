"""The GTK monitor's real window, under Xvfb, with warnings fatal. The steps of each test are in
gtk_scenarios.py, under the name that it gives."""

import shutil
import subprocess

import pytest

from fakes.vulkan_driver import VulkanDriver
from gtk_computers import NEEDS_XVFB, Bare, Desktop, Divided, Laptop, Server, Workstation, play
from programs import wait_until

pytestmark = NEEDS_XVFB


@pytest.mark.parametrize("computer, scenario", [
    (Laptop, "opening_wakes_nothing"),
    (Laptop, "a_card_wakes"),
    (Desktop, "a_radeon_without_opencl"),
    (Desktop, "hotplug"),
    (Desktop, "choosing_a_file"),
    (Server, "a_sick_server"),
    (Server, "costly_readings_follow_the_screen"),
    (Server, "snapshots"),
    (Server, "a_narrow_dark_window"),
    (Workstation, "processes"),
    (Workstation, "devices_and_problems"),
    (Workstation, "nvml_crashes"),
    (Divided, "instances"),
    (Bare, "no_gpu"),
])
def test_the_window(machine, computer, scenario):
    play(computer(machine), "gtk_scenarios.py", scenario)


def test_a_hanging_icd(machine):
    computer = Workstation(machine)
    machine.icd("hanging").fault("load", "hang")
    play(computer, "gtk_scenarios.py", "a_hanging_icd")


def test_a_device_with_no_card(machine):
    VulkanDriver(machine)
    play(Bare(machine), "gtk_scenarios.py", "a_device_with_no_card")


@pytest.mark.skipif(not shutil.which("weston"), reason="Weston is not installed")
def test_minimised_under_wayland(machine):
    folder = machine.folder / "wayland"
    folder.mkdir(mode=0o700)
    weston = subprocess.Popen(
        ["weston", "--backend=headless-backend.so", "--no-config", "--socket=screen"],
        env={"PATH": machine.env["PATH"], "XDG_RUNTIME_DIR": folder}, stderr=subprocess.DEVNULL)
    try:
        wait_until((folder / "screen").exists)
        play(Desktop(machine), "gtk_scenarios.py", "minimised", display=(
            "env", "GDK_BACKEND=wayland", f"XDG_RUNTIME_DIR={folder}", "WAYLAND_DISPLAY=screen"))
    finally:
        weston.terminate()
        weston.wait()
