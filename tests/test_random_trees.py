"""Random sysfs trees, whose files are sound, absent, empty, unreadable or absurd.

What each file gives is in the tables below, which share nothing with the library's.
"""

import random
from collections import defaultdict

import pytest

from computers import GIB, VGA, add_nodes, be_ordinary_user, fdinfo, platform_device, values
from machine import AMD, INTEL, NVIDIA, write

MEGA = 10**6
PCI_DRIVERS = {"amdgpu": AMD, "radeon": AMD, "i915": INTEL, "xe": INTEL, "nouveau": NVIDIA,
               "intel_vpu": INTEL, "amdxdna": 0x1022, "ast": 0x1A03, "virtio-pci": 0x1AF4}
PLATFORM_DRIVERS = ["panfrost", "panthor", "v3d", "msm", "lima"]
NODELESS_DRIVERS = ["gk20a", "nvgpu", "mali"]
SOCS = " ".join(PLATFORM_DRIVERS + NODELESS_DRIVERS)
HWMON = "hwmon/hwmon3/"

# Files of one number: the drivers that read it (None for all), its highest sound number, one that
# is too high, what that is divided by, and the values that it gives.
NUMBERS = {
    "gpu_busy_percent": ("amdgpu", 100, 101, 1, "utilization"),
    "mem_busy_percent": ("amdgpu", 100, 255, 1, "memory-utilization"),
    "vcn_busy_percent": ("amdgpu", 100, 65535, 1, "video-utilization"),
    "mem_info_gtt_used": ("amdgpu", GIB, 2**60, 1, "system-memory-used"),
    "mem_info_vram_used": ("amdgpu", GIB, 2**60, 1, "memory-used"),
    "drm/card{node}/gt_act_freq_mhz": ("i915", 3000, 2**32 - 1, 1 / MEGA, "clock-hz"),
    "tile0/gt0/freq0/act_freq": ("xe", 3000, 65535, 1 / MEGA, "clock-hz"),
    "npu_current_frequency_mhz": ("intel_vpu", 2000, 65535, 1 / MEGA, "clock-hz"),
    "npu_memory_utilization": ("intel_vpu", GIB, 2**60, 1, "memory-used"),
    "load": ("gk20a nvgpu", 1000, 1001, 10, "utilization"),
    "utilisation": ("mali", 100, 101, 1, "utilization"),
    "devfreq/gpu/cur_freq": (SOCS, 2000 * MEGA, 2**50, 1, "clock-hz"),
    HWMON + "temp1_input": (None, 120000, 511000, 1000, "temperature"),
    HWMON + "temp2_input": (None, 120000, 511000, 1000, "temperature hotspot-temperature"),
    HWMON + "temp3_input": (None, 120000, 255000, 1000, "memory-temperature"),
    HWMON + "power1_average": (None, 900 * MEGA, 65535 * MEGA, MEGA, "power"),
    HWMON + "power1_input": (None, 900 * MEGA, 65535 * MEGA, MEGA, "power"),
    HWMON + "power1_cap": (None, 900 * MEGA, 2**50, MEGA, "power-limit"),
    HWMON + "in0_input": (None, 1500, 65535, 1000, "voltage"),
    HWMON + "fan1_input": (None, 5000, 65535, 1, "fan-rpm"),
    HWMON + "fan2_input": (None, 5000, 65535, 1, "fan-rpm"),
    HWMON + "freq1_input": (None, 3000 * MEGA, 2**50, 1, "clock-hz"),
    HWMON + "freq2_input": (None, 3000 * MEGA, 2**50, 1, "memory-clock-hz"),
}

# Other files: the drivers that read it, its sound content, and the values that it gives.
TEXTS = {
    "mem_info_vram_total": ("amdgpu", 8 * GIB, {"memory-total": 8 * GIB}),
    "mem_info_gtt_total": ("amdgpu", 4 * GIB, {"system-memory-total": 4 * GIB}),
    "pp_dpm_mclk": ("amdgpu", "0: 96Mhz\n1: 456Mhz *", {"memory-clock-hz": 456 * MEGA}),
    "pp_dpm_vclk": ("amdgpu", "0: 800Mhz *\n1: 1200Mhz", {"video-clock-hz": 800 * MEGA}),
    "ras/umc_err_count": ("amdgpu", "ue: 1\nce: 4", {"ecc-corrected-errors": 4,
                                                     "ecc-uncorrected-errors": 1}),
    "tile0/gt1/freq0/act_freq": ("xe", 900, {"video-clock-hz": 900 * MEGA}),
    "gpu_metrics": ("amdgpu", bytes([120, 0, 1, 3]) + bytes(116), {"throttle-reasons": []}),
    "drm/card{node}/gt/gt0/throttle_reason_status": ("i915", 0, {"throttle-reasons": []}),
    "tile0/gt0/freq0/throttle/status": ("xe", 0, {"throttle-reasons": []}),
    "devfreq/gpu/load": ("panfrost panthor mali", "23@600000000Hz", {"utilization": 23}),
}

# Counters, which give a rate.
COUNTERS = {
    HWMON + "energy1_input": (None, "power"),
    "npu_busy_time_us": ("intel_vpu", "utilization"),
    "drm/card{node}/gt/gt0/rc6_residency_ms": ("i915", "utilization video-utilization"),
    "tile0/gt0/gtidle/idle_residency_ms": ("xe", "utilization video-utilization"),
}

LABELS = {"temp2_label": "junction", "temp3_label": "mem", "freq2_label": "mclk"}
JUNK = ["n/a", "nan", "1e3", "12 monkeys", "0x", "-", -2**40, 2**63, 2**64 - 1, 10**40, "9" * 9000,
        b"\xff\xfe\0\x80", b"\0" * 300, "*", "@"]
ENGINES = ["gfx", "render", "video", "enc", "dec", "rcs", "vcs", "", "x" * 99]


class RandomCard:
    def __init__(self, machine, chance, node):
        self.chance, self.node = chance, node
        self.driver = chance.choice([*PCI_DRIVERS, *PLATFORM_DRIVERS, *NODELESS_DRIVERS])
        self.health = chance.choice([0.1, 0.5, 0.9])
        self.candidates = defaultdict(list)  # what sound files give for each value
        self.rated = set()  # the values that sound counters may give
        self.counters = []

        nodes = [f"card{node}", f"renderD{128 + node}"]
        if self.driver in ("intel_vpu", "amdxdna"):
            nodes = [f"accel{node}"]
        elif self.driver in NODELESS_DRIVERS:
            nodes = []
        self.path = nodes and f"/dev/{'dri' if len(nodes) == 2 else 'accel'}/{nodes[-1]}"

        if self.driver in PCI_DRIVERS:
            self.name = f"0000:{node + 1:02x}:00.0"
            self.card = machine.card(self.driver, self.name, PCI_DRIVERS[self.driver], 0x56A0, None,
                                     VGA)
        else:
            self.name = f"{node}.gpu"
            self.card = platform_device(machine, self.name, self.driver)
        add_nodes(machine, self.card, *nodes).sensors(LABELS)
        self.add_files()

    def put(self, name, drivers, sound, *absurd):
        """Returns whether the file is sound, and one that the card's driver has."""
        if drivers is not None and self.driver not in drivers.split():
            return False

        path = self.card.folder / name.format(node=self.node)
        path.unlink(missing_ok=True)
        state = "sound" if self.chance.random() < self.health else self.chance.choice(
            ["absent", "empty", "forbidden", "folder", "absurd", "absurd"])
        if state == "folder":
            path.mkdir(parents=True)
        elif state == "absurd":
            write(path, self.chance.choice(self.chance.choice([JUNK, absurd or JUNK])))
        elif state != "absent":
            write(path, b"" if state == "empty" else sound)
        if state == "forbidden":
            path.chmod(0)
        return state == "sound"

    def add_files(self):
        for name, (drivers, highest, absurd, divisor, keys) in NUMBERS.items():
            number = self.chance.randint(1, highest)
            for key in keys.split() if self.put(name, drivers, number, absurd) else []:
                self.candidates[key].append(pytest.approx(number / divisor))
        for name, (drivers, sound, given) in TEXTS.items():
            for key, value in given.items() if self.put(name, drivers, sound) else []:
                self.candidates[key].append(value)
        for name, (drivers, keys) in COUNTERS.items():
            if self.put(name, drivers, 1000):
                self.rated.update(keys.split())
                self.counters.append(name.format(node=self.node))

        if self.put(HWMON + "pwm1", None, 51, 256):
            self.candidates["fan"].append(51 if self.driver == "nouveau" else 20)
        self.has_link = [self.put("current_link_speed", None, "8.0 GT/s PCIe", "Unknown", "inf"),
                         self.put("current_link_width", None, 4, 0, 255)]
        for name in ("numa_node", "boot_vga", "revision", "product_name", "profiling", "gpu_stats",
                     "ip_discovery/die/0/12/0/major", HWMON + "name", "power/control"):
            self.put(name, None, 0)

    def number(self):
        return self.chance.choice([0, self.chance.getrandbits(self.chance.choice([8, 24, 40, 64]))])

    def move_on(self, machine):
        """Counters and clients jump in both directions, and by any amount."""
        self.card.set({name: self.number() for name in self.counters})
        if not self.path or self.node % 2:
            return

        keys = {f"{kind}_{self.chance.choice(ENGINES)}": self.number() for kind in
                self.chance.choices(["engine", "cycles", "total_cycles", "engine_capacity"], k=12)}
        keys["resident_vram"] = f"{self.number()} {self.chance.choice(['KiB', 'MiB', 'EiB'])}"
        machine.process(100 + self.node, "client", fds={
            3: (self.path, fdinfo(self.chance.choice([1, 1, 2, "x"]), **keys))})
        self.rated.update(f"{work}utilization" for work in ("", "video-", "encoder-", "decoder-"))

    def check_facts(self, facts):
        on_pci = self.driver in PCI_DRIVERS
        assert facts["name"]
        assert [facts.get("link-speed"), facts.get("link-width")] == [
            value if sound and on_pci else None for value, sound in zip([8, 4], self.has_link)]

    def check_reading(self, reading):
        given = values(reading)
        assert reading["state"] in ("active", "unsupported")
        for holder in (reading, *reading["processes"]):
            for key in holder:
                if key.endswith("utilization") or key == "fan":
                    assert 0 <= holder[key] <= 100, key

        assert not set(given.pop("failed-readings", ())) & set(given)
        if self.driver in ("gk20a", "nvgpu") and reading["state"] == "active":
            # A Jetson's memory is the host's.
            assert given.pop("memory-free") < given.pop("memory-total")
        if "memory-used" in self.candidates and "memory-total" in self.candidates:
            assert given.pop("memory-free") == given["memory-total"] - given["memory-used"]
        for key, candidates in self.candidates.items():
            assert given.pop(key, None) in candidates, key
        assert set(given) <= self.rated


@pytest.mark.parametrize("seed", range(24))
def test_a_value_is_there_exactly_if_a_sound_file_gives_it(machine, ask, seed):
    chance = random.Random(seed)
    cards = [RandomCard(machine, chance, node) for node in range(16)]
    be_ordinary_user(machine)

    def by_card(answers):
        named = {answer["id"].split(":", 1)[1]: answer for answer in answers}
        assert set(named) == {card.name for card in cards}
        return [(card, named[card.name]) for card in cards]

    for card, facts in by_card(ask("cards")):
        card.check_facts(facts)
    for _ in range(4):
        for card, reading in by_card(ask("sample")):
            card.check_reading(reading)
        for card in cards:
            card.move_on(machine)
