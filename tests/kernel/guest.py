"""What a test does in the guest: it plugs cards, starts programs and waits for what they print."""

import json
import shlex
import time

from kernel.qemu import PATIENCE, SLOTS

CGROUPS = "/sys/fs/cgroup"

# The modules that can drive a card, and a file that appears once each has taken one.
SIGNS_OF_LIFE = {"made_up_gpu": "gpu_busy_percent", "bochs": "drm"}


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}"
        time.sleep(0.1)


class Card:
    """A slot, and the secondary-vga that may be in it. No other display can come and go."""

    def __init__(self, guest, slot):
        self.guest = guest
        self.slot = slot
        self.address = f"0000:{slot:02x}:00.0"
        self.id = f"pci:{self.address}"
        self.folder = f"/sys/bus/pci/devices/{self.address}"

    def is_plugged(self):
        devices = self.guest.qemu.ask("qom-list", path="/machine/peripheral")
        return any(device["name"] == f"card{self.slot}" for device in devices)

    def plug(self):
        self.guest.qemu.ask("device_add", driver="secondary-vga", id=f"card{self.slot}",
                            bus=f"slot{self.slot}")
        self.guest.wait_for(f"test -e {self.folder}/{SIGNS_OF_LIFE[self.guest.driver]}")
        return self

    def unplug(self):
        self.guest.qemu.ask("device_del", id=f"card{self.slot}")
        wait_until(lambda: not self.is_plugged(), f"{self.id} is unplugged")

    def bind(self, driver):
        self.write("driver_override", driver)
        self.guest.run(f"echo {self.address} >/sys/bus/pci/drivers/{driver}/bind")

    def unbind(self):
        self.write("driver/unbind", self.address)

    def read(self, name):
        return self.guest.run(f"cat {self.folder}/{name}").strip()

    def write(self, name, value):
        self.guest.run(f"echo {value} >{self.folder}/{name}")

    def node(self, prefix="renderD"):
        return "/dev/dri/" + self.guest.run(f"cd {self.folder}/drm && ls -d {prefix}*").strip()

    def wait_until_asleep(self):
        self.guest.wait_for(f"grep -x suspended {self.folder}/power/runtime_status")


class Program:
    """A command that runs on, in a cgroup of its own, which its children share."""

    def __init__(self, guest, command, name):
        self.guest = guest
        self.cgroup = f"{CGROUPS}/{name}"
        self.log = f"/tmp/{name}"
        self.lines = []

        script = shlex.quote(f"echo $$ >{self.cgroup}/cgroup.procs && exec {command}")
        self.pid = int(guest.run(f"mkdir {self.cgroup}; touch {self.log}; "
                                 f"sh -c {script} >{self.log} 2>&1 & echo $!"))

    def stop(self):
        self.guest.run(f"echo 1 >{self.cgroup}/cgroup.kill")
        self.guest.wait_for(f"grep 'populated 0' {self.cgroup}/cgroup.events")

    def freeze(self):
        self.guest.run(f"echo 1 >{self.cgroup}/cgroup.freeze")
        self.guest.wait_for(f"grep 'frozen 1' {self.cgroup}/cgroup.events")

    def thaw(self):
        self.guest.run(f"echo 0 >{self.cgroup}/cgroup.freeze")

    def list_processes(self):
        return self.guest.run(f"for pid in $(cat {self.cgroup}/cgroup.procs); "
                              "do cat /proc/$pid/comm; done").split()

    def ticks(self):
        """Everything printed so far, one tick for each line of JSON. A tick maps ids to cards."""
        text = self.guest.run(f"tail -n +{len(self.lines) + 1} {self.log}")
        for line in text.split("\n")[:-1]:
            assert line.startswith("{"), text
            self.lines.append(line)
        return [{card["id"]: card for card in json.loads(line)["cards"]} for line in self.lines]

    def wait_for(self, condition, within=None):
        """Waits for a tick from now on that meets the condition, and returns it.

        The limit counts ticks and not seconds, since a busy host makes ticks rarer.
        """
        start = len(self.ticks())

        def find_matches():
            ticks = self.ticks()[start:][:within]
            matches = [tick for tick in ticks if condition(tick)]
            assert matches or len(ticks) != within, f"Not within {within} ticks: {ticks[-1]}"
            return matches

        wait_until(find_matches, "a tick is as expected")
        return find_matches()[0]

    def next_ticks(self, count):
        start = len(self.ticks())
        wait_until(lambda: len(self.ticks()) >= start + count, f"{count} more ticks are printed")
        return self.ticks()[start:]


class Guest:
    def __init__(self, qemu):
        self.qemu = qemu
        self.cards = [Card(self, slot) for slot in SLOTS]
        self.programs = []
        self.driver = None

    def run(self, command):
        status, output = self.qemu.run(command)
        assert status == 0, f"{command}: {output}"
        return output

    def wait_for(self, command):
        wait_until(lambda: self.qemu.run(command)[0] == 0, f"this succeeds: {command}")

    def start(self, command):
        self.programs.append(Program(self, command, f"program{len(self.programs)}"))
        return self.programs[-1]

    def plug(self, count, driver="made_up_gpu"):
        """Loads the module that drives this test's cards, and fills the first slots."""
        self.run(f"modprobe {driver}")
        self.driver = driver
        return [card.plug() for card in self.cards[:count]]

    def suspend(self, seconds):
        """Suspends the system to idle. QEMU's RTC can't end that, so the power button does."""
        def count_suspends():
            return self.qemu.read_console().count("PM: suspend-to-idle")

        before = count_suspends()
        self.run("modprobe button && echo 1 >/sys/power/pm_debug_messages && dmesg -n 8")
        self.qemu.send("echo freeze >/sys/power/state && dmesg -n 5")
        wait_until(lambda: count_suspends() > before, "the system is suspended")
        time.sleep(seconds)
        self.qemu.ask("system_powerdown")
        assert self.qemu.receive() == (0, "")

    def clear(self):
        """Makes the guest as it was after the boot, for the next test."""
        for program in self.programs:
            program.stop()
            self.run(f"rmdir {program.cgroup}")
        for card in self.cards:
            if card.is_plugged():
                card.unplug()
        self.run("rm -rf /run/* /tmp/*")
        if self.driver is not None:
            self.wait_for(f"rmmod {self.driver}")
