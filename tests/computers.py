"""Parts for the computers that people own, to add to a Machine, and ways to read them."""

import os
import struct
import time

import pytest

from machine import AMD, INTEL, Card, write

MIB, GIB = 1 << 20, 1 << 30
MILLISECOND = 10**6  # in the nanoseconds of fdinfo
VGA, ACCELERATOR = 0x30000, 0x120000
RENDER = "/dev/dri/renderD128"

# Root without its capabilities is held to the modes of files, and still reaches the build folder.
UNPRIVILEGED = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(os.path.relpath(target, path.parent))


def be_ordinary_user(machine):
    """What the machine starts from now on can't see the descriptors of PID 1."""
    (machine.root / "proc/1/fd").chmod(0)
    machine.launcher = UNPRIVILEGED


def add_battery(machine):
    write(machine.root / "sys/class/power_supply/BAT0/type", "Battery")


def add_nodes(machine, card, *names):
    for name in names:
        sort = "accel" if name.startswith("accel") else "drm"
        link(card.folder / sort / name / "device", card.folder)
        link(machine.root / "sys/class" / sort / name, card.folder / sort / name)
    return card


def platform_device(machine, name, driver, compatible=None, nodes=()):
    card = Card(machine.root / "sys/devices/platform" / name).set({
        "uevent": f"DRIVER={driver}" + (f"\nOF_COMPATIBLE_0={compatible}" if compatible else ""),
        "power/runtime_status": "active", "power/control": "on"})
    link(machine.root / "sys/bus/platform/drivers" / driver / name, card.folder)
    return add_nodes(machine, card, *nodes)


def link_files(speed, width):
    return {"current_link_speed": f"{speed:.1f} GT/s PCIe", "current_link_width": width,
            "max_link_speed": f"{speed:.1f} GT/s PCIe", "max_link_width": width}


def plug_in(machine, card, bridges):
    """Moves a card that has no nodes below bridges: (ids, speed, width), from the root port on."""
    folder = card.folder.parent
    for bus, (ids, speed, width) in enumerate(bridges):
        folder /= f"0000:{bus:02x}:01.0"
        Card(folder).set({"uevent": f"PCI_CLASS=60400\nPCI_ID={ids}", **link_files(speed, width)})
        link(machine.root / "sys/bus/pci/devices" / folder.name, folder)
    card.folder = card.folder.rename(folder / card.folder.name)
    link(machine.root / "sys/bus/pci/devices" / card.folder.name, card.folder)
    return card


def intel_igpu(machine, driver="i915"):
    return machine.card(driver, "0000:00:02.0", INTEL, 0x9A49, 0, VGA)


def arc(machine, driver="i915", node=0):
    return machine.card(driver, "0000:03:00.0", INTEL, 0x56A0, node, VGA)


def apu(machine):
    return machine.card("amdgpu", "0000:c4:00.0", AMD, 0x1681, 0, VGA).set({
        "mem_info_vram_total": 512 * MIB, "mem_info_vram_used": 400 * MIB,
        "mem_info_gtt_total": 30 * GIB, "mem_info_gtt_used": 21 * GIB,
    }).sensors({"name": "amdgpu", "in0_label": "vddgfx", "in1_label": "vddnb"})


def gpu_metrics(version, status, hotspot=60):
    """The table of kgd_pp_interface.h, with all ones in the fields that don't matter here."""
    size, offset, field = {(1, 3): (120, 112, "Q"), (2, 1): (120, 108, "I"),
                           (2, 2): (128, 120, "Q")}.get(version, (264, 112, "Q"))
    table = bytearray(b"\xff" * size)
    struct.pack_into("<HBBxxH", table, 0, size, *version, hotspot)
    struct.pack_into(f"<{field}", table, offset, status)
    return bytes(table)


def fdinfo(number, **keys):
    lines = {"client_id": number, **keys}
    return "".join(f"drm-{key.replace('_', '-')}:\t{value}\n" for key, value in lines.items())


def busy(number, **milliseconds):
    return fdinfo(number, **{f"engine_{engine}": f"{spent * MILLISECOND} ns"
                             for engine, spent in milliseconds.items()})


def set_parent(machine, pid, name, parent, started):
    write(machine.root / f"proc/{pid}/stat", f"{pid} ({name}) S {parent}{' 0' * 17} {started} 0")


def values(reading):
    """Without what every reading has, and what it has for the sake of findings."""
    return {key: value for key, value in reading.items()
            if key not in ("@", "id", "name", "state", "resting", "processes",
                           "processes-complete", "sleep-blocker", "findings", "recent-xids",
                           "link-speed", "link-width")}


def pick(reading, *names):
    return [reading.get(name) for name in names]


class Span:
    """Two readings with a change between them. The rates that are right follow from when each
    was asked for and when it came, however slow the machine is."""

    SECONDS = 0.25

    def __init__(self, ask, change):
        ask("sample")
        asked = time.monotonic()
        ask("sample")
        came = time.monotonic()
        change()
        time.sleep(self.SECONDS)
        self.shortest = time.monotonic() - came
        self.cards = ask("sample")
        self.longest = time.monotonic() - asked
        self.card = self.cards[0]

    def rate(self, amount):
        low, high = amount / self.longest, amount / self.shortest
        return pytest.approx((low + high) / 2, abs=(high - low) / 2 + 0.01)

    def load(self, milliseconds):
        return self.rate(milliseconds / 10)
