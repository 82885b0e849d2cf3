"""The made-up computers that the GTK monitor is shown on, and how it is started on one."""

import copy
import math
import pickle
import shutil
import sys
import time

import pytest

from computers import (GIB, RENDER, add_battery, be_ordinary_user, busy, gpu_metrics, intel_igpu,
                       link_files)
from fakes.vulkan_driver import VulkanDriver
from machine import AMD, ROOT, write
from nodes import DividedNode, nvswitch_node

SECRET = "--token=hunter2"
MARKUP = "<b>&\033"

# The pointer is in the middle of the screen, and so beside the window.
XVFB = ("xvfb-run", "-a", "-s", "-screen 0 2560x900x24")
NEEDS_XVFB = pytest.mark.skipif(not shutil.which(XVFB[0]), reason="Xvfb is not installed")
ENVIRONMENT = {
    "GDK_BACKEND": "x11", "GSK_RENDERER": "cairo", "GTK_A11Y": "none",
    "GDK_DEBUG": "gl-disable", "GDK_DISABLE": "gl,vulkan",  # before GTK 4.16, and from then on
    "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local", "ADW_DISABLE_PORTAL": "1",
    "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GPUDEV_TIMEOUT": "600"}


def play(computer, script, *arguments, display=XVFB, **variables):
    """The script gets the computer too, so that it can change it. Only the script runs on the fake
    sysfs, and as the computer's user; the display's server needs the real one."""
    machine = computer.machine
    saved = machine.folder / "computer.pickle"
    saved.write_bytes(pickle.dumps(computer))
    outside = copy.copy(machine)
    outside.launcher, outside.env = [], {**machine.env, **ENVIRONMENT, **variables}
    result = outside.run(*display, "env", f"LD_PRELOAD={outside.env.pop('LD_PRELOAD')}",
                         *machine.launcher, sys.executable, "-B", ROOT / "tests" / script, saved,
                         *arguments, timeout=400)
    assert "Traceback" not in result.stdout + result.stderr, result.stderr[-4000:]
    return result


def wave(low, high, period, phase=0):
    turn = time.monotonic() / period * 2 * math.pi + phase
    share = 0.5 + 0.55 * math.sin(turn) + 0.12 * math.sin(3.7 * turn)
    return round(low + (high - low) * min(max(share, 0), 1))


class Bare:
    def __init__(self, machine):
        self.machine = machine

    def add_process(self, pid, name, uid=0, **keywords):
        self.machine.process(pid, name, **keywords)
        write(self.machine.root / f"proc/{pid}/status", f"Name:\t{name}\nUid:\t{uid}\t0\t0\t0")
        write(self.machine.root / f"proc/{pid}/cmdline", f"{name}\0{SECRET}\0".encode())

    def work(self):
        """Moves the readings on to the present."""


class Laptop(Bare):
    """Intel's graphics and a sleeping GeForce, seen by an ordinary user."""

    def __init__(self, machine):
        super().__init__(machine)
        be_ordinary_user(machine)
        add_battery(machine)
        self.intel = intel_igpu(machine).set({
            "drm/card0/gt_act_freq_mhz": 900, "drm/card0/gt_RP0_freq_mhz": 1300, "boot_vga": 1})
        self.geforce = machine.card("nvidia", "0000:01:00.0", model=0x2520).set({
            "power/runtime_status": "suspended", "power/runtime_suspended_time": 60000})
        self.cuda = machine.cuda().device({"pci": "0000:01:00.0"})
        self.nvml = machine.nvml().device({
            "pci": "0000:01:00.0", "total": 6 * GIB, "reserved": 0, "used": 2 * GIB,
            "power": 61000, "power-limit": 80000, "field-82": None, "graphics": f"70:{2 * GIB}",
            "pcie-received": 90000, "pcie-sent": 4000})
        write(machine.root / "proc/driver/nvidia/gpus/0000:01:00.0/information", "Device Minor: 0")
        self.add_process(70, "blender", fds={3: ("/dev/nvidia0", "")})
        self.clock, self.spent = time.monotonic(), [0, 0, 0]
        self.work()

    def wake(self):
        self.geforce.set({"power/runtime_status": "active", "power/control": "auto"})

    def leave_idle(self):
        self.nvml.device({"utilization": 0, "decoder": 0, "power": 9000, "reasons": 1})

    def work(self):
        seconds, self.clock = time.monotonic() - self.clock, time.monotonic()
        for index, load in enumerate([wave(4, 16, 9), wave(8, 50, 23), wave(10, 30, 31)]):
            self.spent[index] += round(10 * load * seconds)
        shell, browser, video = self.spent
        self.add_process(50, "gnome-shell", fds={3: (
            RENDER, busy(1, render=shell, video=0) + "drm-resident-system0:\t210 MiB\n")})
        self.add_process(51, "firefox", fds={3: (
            RENDER, busy(2, render=browser, video=video) + "drm-resident-system0:\t480 MiB\n")})
        self.intel.set({"drm/card0/gt_act_freq_mhz": wave(400, 1250, 23)})


class Desktop(Bare):
    """One Radeon, with Vulkan and no OpenCL."""

    def __init__(self, machine):
        super().__init__(machine)
        self.radeon = machine.amd_card().set({
            "mem_info_gtt_total": 16 * GIB, "mem_info_gtt_used": GIB // 2, "vcn_busy_percent": 0})
        VulkanDriver(machine, "radeon", vendorID=AMD, deviceID=0x73BF, pciBus=3, pciDevice=0,
                     deviceName="AMD Radeon RX 6800 XT (RADV NAVI21)", driverID=3,
                     driverName="radv", heaps=[(16 * GIB, 1), (16 * GIB, 0)])
        for pid, name, mebibytes in [(50, "gnome-shell", 300), (51, "supertuxkart", 2400)]:
            self.add_process(pid, name, fds={3: (
                RENDER, busy(pid, gfx=0) + f"drm-memory-vram:\t{mebibytes * 1024} KiB\n")})

    def set_throttled(self, throttled):
        """By heat. Until this is called, the card does not tell."""
        self.radeon.set({"gpu_metrics": gpu_metrics((1, 3), throttled << 35)})

    def work(self):
        self.radeon.set({"gpu_busy_percent": wave(20, 99, 25),
                         "mem_info_vram_used": wave(3000, 6000, 70) << 20})
        self.radeon.sensors({
            "power1_average": wave(60, 240, 25) * 10**6, "temp1_input": wave(52, 68, 25, -1) * 1000,
            "temp2_input": wave(60, 88, 25, -1) * 1000, "freq1_input": wave(900, 2300, 25) * 10**6})


class Workstation(Bare):
    """An H100, a Radeon, PoCL and a broken OpenCL driver, with names that look like markup."""

    def __init__(self, machine):
        super().__init__(machine)
        machine.card("nvidia")
        self.radeon = machine.amd_card().set({"product_name": MARKUP})
        self.cuda = machine.cuda()
        self.nvml = machine.nvml().device({"compute": "50:100 5000001:200"})
        self.add_process(50, MARKUP)
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", machine.vendors)
        machine.icd("<broken>").fault("load", "segv")


class Server(Bare):
    """Eight H100s and a management chip. Card 2 has memory errors, 5 is hot and 6 lacks lanes."""

    def __init__(self, machine):
        super().__init__(machine)
        self.node = nvswitch_node(machine)
        self.nvml = self.node.nvml
        for index in range(8):
            self.add_process(4200 + index, "python3")
            self.nvml.groups[f"device {index}"].update({
                "used": 60 * GIB, "compute": f"{4200 + index}:{60 * GIB}", "max-clock": 1980,
                "loads": f"{4200 + index}:87", "slowdown": 89, "gpm": 1, "gpm-2": 93, "gpm-3": 14,
                "gpm-5": 71, "gpm-10": 16, "gpm-20": 40, "gpm-21": 900, "gpm-60": 7000,
                "gpm-61": 6000, "vbios": "96.00.74.00.01"})
        self.nvml.device({"field-4": 3}, 2).device({"reasons": 0x48, "temperature": 92}, 5)
        self.node.cards[6].set({**link_files(32, 16), "current_link_width": 4})

    def work(self):
        for index in range(8):
            def busy_between(low, high, lag=0):
                return wave(low, high, 19 + 2 * index, index - lag)

            self.nvml.groups[f"device {index}"].update({
                "utilization": busy_between(30, 99), "power": busy_between(210, 690) * 1000,
                "loads": f"{4200 + index}:{busy_between(30, 99)}",
                "temperature": 92 if index == 5 else busy_between(55, 72, 1),
                "field-82": busy_between(62, 78, 1), "clock": busy_between(1980, 1650),
                "gpm-2": busy_between(25, 94), "gpm-3": busy_between(5, 30),
                "gpm-5": busy_between(5, 80), "gpm-10": busy_between(12, 55),
                "gpm-21": busy_between(9000, 300), "gpm-20": busy_between(900, 60),
                "gpm-60": busy_between(2000, 150000, 2), "gpm-61": busy_between(2000, 120000, 2)})
        self.nvml.save()


class Divided(Bare):
    """An H100 with two MIG instances."""

    def __init__(self, machine):
        super().__init__(machine)
        self.node = DividedNode(machine)
