"""A card's facts and the chosen readings, as sysfs and the kernel's own drivers give them."""

import os
import struct

import pytest

from computers import (ACCELERATOR, RENDER, VGA, add_nodes, arc, fdinfo, intel_igpu, link,
                       link_files, pick, plug_in)
from machine import AMD, INTEL, Card, write
from programs import python

MEGA = 10**6
NODES = "sys/class/kfd/kfd/topology/nodes"
ROOT_PORT = ("8086:A70D", 32, 16)


def values_of(answer, *left_out):
    return {name.replace("-", "_"): value for name, value in answer.items()
            if name not in ("@", *left_out)}


def scan(machine):
    return [values_of(card) for card in machine.puppet("facts")]


def read(machine, *flags):
    reading = machine.puppet("read " + ",".join(flags).lower())[0]
    assert reading["state"] == "active"
    return values_of(reading, "id", "name", "state", "resting", "sleep-blocker", "processes")


def below_host_bridge(machine, card, host="pci0000:00"):
    folder = machine.root / "sys/devices" / host / card.folder.name
    folder.parent.mkdir(parents=True, exist_ok=True)
    card.folder = card.folder.rename(folder)
    link(machine.root / "sys/bus/pci/devices" / folder.name, folder)
    return card


def instinct(machine, bus=5, model=0x740F):
    return machine.card("amdgpu", f"0000:{bus:02x}:00.0", AMD, model, bus, ACCELERATOR)


def metrics(revision, offset, steps):
    table = bytearray(b"\xff" * 360)
    struct.pack_into("<HBB", table, 0, len(table), 1, revision)
    struct.pack_into("<Q", table, offset, steps)
    return bytes(table)


def kfd_node(machine, number, links=(), **properties):
    """A link is its type, far node, weight, and lowest and highest bandwidth."""
    def lines(pairs):
        return "\n".join(f"{name} {value}" for name, value in pairs)

    folder = machine.root / NODES / str(number)
    write(folder / "properties", lines({"simd_count": 416, "domain": 0, **properties}.items()))
    for index, entry in enumerate(links):
        write(folder / f"io_links/{index}/properties",
              lines(zip(("type", "node_to", "weight", "min_bandwidth", "max_bandwidth"), entry)))


@pytest.mark.parametrize("status, slot", [("active", 16), ("suspended", None)])
def test_where_a_card_is(machine, ask, status, slot):
    card = below_host_bridge(machine, machine.card("nvidia", "0000:09:00.0")).set({
        "subsystem_vendor": "0x1043", "subsystem_device": "0x889d", "local_cpulist": "0-23,48-71",
        "power/runtime_status": status, **link_files(16, 8)})
    plug_in(machine, card, [("8086:A70D", 32, 4), ("1000:C030", 32, 4), ("1000:C030", 32, 16)])
    assert pick(ask("cards")[0], "subsystem-vendor-id", "subsystem-device-id", "local-cpus",
                "slot-link-width", "parent-card", "pci-path") == [
        0x1043, 0x889D, "0-23,48-71", slot, None,
        "pci0000:00/0000:00:01.0/0000:01:01.0/0000:02:01.0/0000:09:00.0"]


def test_a_cards_own_switch_is_the_card(machine, ask):
    card = machine.card("amdgpu", "0000:03:00.0", AMD, 0x73BF, None, VGA)
    plug_in(machine, below_host_bridge(machine, card, "platform/pcie@1000/pci0000:00"),
            [("8086:A70D", 32, 4), ("1002:1478", 16, 16), ("1002:1479", 16, 16)])
    assert pick(ask("cards")[0], "pci-path", "slot-link-width") == [
        "pci0000:00/0000:00:01.0/0000:01:01.0", 4]


def test_a_function_names_its_card_and_nonsense_is_missing(machine, ask):
    whole = intel_igpu(machine)
    part = machine.card("i915", "0000:00:02.1", INTEL, 0x9A49, 1, VGA).set({
        "subsystem_vendor": "0x0000", "subsystem_device": "0x0000", "local_cpulist": "n/a"})
    link(part.folder / "physfn", whole.folder)
    assert pick(ask("cards")[1], "parent-card", "subsystem-vendor-id", "subsystem-device-id",
                "local-cpus", "slot-link-width") == ["pci:0000:00:02.0", None, None, None, None]


@pytest.mark.parametrize("driver, connectors, in_use", [
    ("amdgpu", ["disabled", "enabled", "disabled"], True), ("amdgpu", ["disabled"], False),
    ("amdgpu", [], False), ("nvidia", ["disabled"], False), ("nvidia", [], None)])
def test_whether_a_card_drives_a_display(machine, ask, driver, connectors, in_use):
    machine.card(driver, node=1)
    write(machine.root / "sys/class/drm/card10-DP-1/enabled", "enabled")
    for number, state in enumerate(connectors):
        write(machine.root / f"sys/class/drm/card1-DP-{number}/enabled", state)
    assert ask("cards")[0].get("drives-display") is in_use


def test_an_instincts_facts(machine):
    card = instinct(machine).set({
        "unique_id": "8f2c1d7a90b3e645", "serial_number": "692221000867",
        "vbios_version": "113-D67301-063", "driver/module/version": "6.8.5",
        "pp_dpm_sclk": "S: 19Mhz *\n0: 500Mhz\n1: 1700Mhz", "ras/features": "feature mask: 0x3fbf",
        "pp_dpm_mclk": "0: 1600Mhz \n1: 400Mhz *",
    }).sensors({
        "temp2_label": "junction", "temp2_input": 40000, "temp2_crit": 100000,
        "temp2_emergency": 110000, "temp3_label": "mem", "temp3_input": 40000, "temp3_crit": 94000,
        "power1_cap_min": 100 * MEGA, "power1_cap_default": 300 * MEGA,
        "power1_cap_max": 330 * MEGA})
    kfd_node(machine, 1, location_id=5 << 8, gfx_target_version=90010)
    expected = {
        "uuid": "8f2c1d7a90b3e645", "serial": "692221000867", "vbios_version": "113-D67301-063",
        "driver_version": "6.8.5", "architecture": "gfx90a", "max_clock_hz": 1700 * MEGA,
        "max_memory_clock_hz": 1600 * MEGA, "min_power_limit": 100, "default_power_limit": 300,
        "max_power_limit": 330, "slowdown_temperature": 100, "shutdown_temperature": 110,
        "ecc_enabled": True, "direct_links": []}
    assert pick(scan(machine)[0], *expected) == list(expected.values())

    card.set({"ras/features": "feature mask: 0x3fbe"})
    assert scan(machine)[0]["ecc_enabled"] is False
    card.set({"power/runtime_status": "suspended"})
    assert not set(scan(machine)[0]) & set(expected)


def test_what_a_radeon_does_not_say_is_missing(machine):
    machine.amd_card().sensors({"power1_cap_min": 0, "temp1_crit": 94000,
                                "temp2_emergency": 115000})
    assert pick(scan(machine)[0], "driver_version", "slowdown_temperature", "shutdown_temperature",
                "min_power_limit", "uuid", "ecc_enabled", "architecture", "direct_links") == [
        os.uname().release, 94, None, None, None, None, None, None]


def test_direct_links_are_those_of_one_hop_to_another_card(machine):
    instinct(machine)
    kfd_node(machine, 0, simd_count=0, location_id=0)
    kfd_node(machine, 1, location_id=5 << 8, gfx_target_version=110000, links=[
        (11, 0, 15, 50000, 50000), (11, 2, 15, 50000, 100000), (11, 3, 30, 0, 0),
        (2, 3, 40, 0, 0), (11, 4, 41, 0, 0), (11, 5, 41, 0, 0), (11, 6, 13, 819200, 819200)])
    for number, location in enumerate([0x600, 0x700, 0x800, 0x801, 0x501], 2):
        kfd_node(machine, number, location_id=location, domain=int(number in (4, 5)))
    assert pick(scan(machine)[0], "architecture", "direct_links") == [
        "gfx1100", ["0000:06:00.0", "0000:06:00.0", "0001:08:00.0"]]


@pytest.mark.parametrize("ratio, links", [(72, ["0000:06:00.0"] * 72), (50000, None)])
def test_many_direct_links_are_all_counted_or_missing(machine, ratio, links):
    instinct(machine)
    kfd_node(machine, 1, location_id=5 << 8, links=[(11, 2, 15, 10, 10 * ratio)])
    kfd_node(machine, 2, location_id=6 << 8)
    assert scan(machine)[0].get("direct_links") == links


def test_an_arcs_facts_and_energy_under_i915(machine):
    arc(machine).set({
        "drm/card0/gt_RP0_freq_mhz": 2450, "drm/card0/gt/gt1/rps_act_freq_mhz": 900,
    }).sensors({"name": "i915", "power1_rated_max": 190 * MEGA, "energy1_input": 25637161804})
    assert pick(scan(machine)[0], "max_clock_hz", "default_power_limit") == [2450 * MEGA, 190]
    assert read(machine, "ENERGY") == {"energy": 25637.161804}
    assert read(machine, "BASIC") == {"power": 0}


def test_an_arcs_facts_and_energy_under_xe(machine):
    arc(machine, "xe").set({
        "tile0/gt0/freq0/rp0_freq": 2850, "tile0/gt1/freq0/act_freq": 1200,
    }).sensors({
        "energy1_label": "card", "energy1_input": 11 * MEGA, "energy2_label": "pkg",
        "energy2_input": 19 * MEGA, "power2_label": "pkg", "power2_rated_max": 150 * MEGA,
        "temp2_label": "pkg", "temp2_input": 40000, "temp2_crit": 100000,
        "temp2_emergency": 125000})
    assert pick(scan(machine)[0], "max_clock_hz", "default_power_limit", "slowdown_temperature",
                "shutdown_temperature") == [2850 * MEGA, 150, 100, 125]
    assert read(machine, "ENERGY") == {"energy": 11}
    assert read(machine, "BASIC") == {"temperature": 40, "power": 0, "video_clock_hz": 1200 * MEGA}


def test_meteor_lakes_video_clock(machine):
    intel_igpu(machine).set({"drm/card0/gt/gt1/rps_act_freq_mhz": 900})
    assert read(machine, "BASIC") == {"video_clock_hz": 900 * MEGA}


@pytest.mark.parametrize("flag, expected", [
    ("BASIC", {"utilization": 34, "power": 96, "video_clock_hz": 800 * MEGA,
               "ecc_corrected_errors": 7, "ecc_uncorrected_errors": 3}),
    ("PROCESSES", {"processes_complete": True, "utilization": 34, "video_utilization": 0}),
    ("ENERGY", {"energy": 1000.5}),
    ("TRAFFIC", {"link_speed": 16, "link_width": 16}),
    ("HEALTH", {"remapped_rows": 1, "remap_pending": True, "remap_failed": False,
                "link_replays": 4, "link_speed": 16, "link_width": 16}),
    ("PROFILE", {}), ("EVENTS", {})])
def test_each_flag_gives_its_readings_and_no_others(machine, flag, expected):
    instinct(machine).set({
        "gpu_busy_percent": 34, "pp_dpm_vclk": "0: 800Mhz *\n1: 1200Mhz ", "pcie_replay_count": 4,
        "ras/umc_err_count": "ue: 2\nce: 7\nde: 1", "gpu_metrics": metrics(3, 24, 2001 << 15),
        "ras/gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : P",
    }).sensors({"power1_average": 96 * MEGA})
    assert read(machine, flag) == expected


def test_without_processes_no_client_is_read(machine):
    machine.amd_card()
    machine.process(50, "game", fds={3: (RENDER, fdinfo(1))})
    # Whoever opens this waits for good.
    (machine.root / "proc/50/fdinfo/3").unlink()
    os.mkfifo(machine.root / "proc/50/fdinfo/3")
    assert read(machine, "BASIC")["utilization"] == 34


def test_traffic_gives_the_link_to_the_slot(machine):
    card = machine.card("xe", "0000:03:00.0", INTEL, 0xE20B, None, VGA).set(link_files(2.5, 1))
    plug_in(machine, card, [ROOT_PORT, ("8086:E2FF", 16, 8), ("8086:E2F0", 2.5, 1)])
    add_nodes(machine, card, "card0", "renderD128")
    assert read(machine, "TRAFFIC") == {"link_speed": 16, "link_width": 8}


@pytest.mark.parametrize("model, table, expected", [
    (0x74A1, metrics(4, 24, 5 << 16), {"energy": 5}),
    (0x74A1, metrics(5, 88, 5 << 16), {"energy": 5}),
    (0x74A1, metrics(5, 88, 5 << 16)[:95], {}), (0x74A1, metrics(5, 24, 5 << 16), {}),
    (0x74A1, metrics(6, 16, 5 << 16), {"energy": 5}),
    (0x74A1, metrics(7, 24, 5 << 16), {"energy": 5}),
    (0x74A1, metrics(8, 24, 5 << 16), {"energy": 5}),
    (0x74A1, b"\x1f\0" + metrics(8, 24, 5 << 16)[2:], {}),
    (0x74A1, metrics(10, 24, 5 << 16), {}), (0x74A1, b"\4\0\1", {}),
    (0x740C, metrics(3, 24, 0), {}), (0x73BF, metrics(3, 24, 5 << 16), {})], ids=range(12))
def test_energy_is_given_where_the_table_counts_it(machine, model, table, expected):
    instinct(machine, model=model).set({"gpu_metrics": table})
    assert read(machine, "ENERGY") == expected


def field(number, letter, *values, unit=0, kind=None):
    """One of version 1.9: an encoding, as the kernel's AMDGPU_METRICS_ENC_ATTR, and the values."""
    kind = "BbHhIiQq".index(letter) if kind is None else kind
    return struct.pack(f"<Q{len(values)}{letter}",
                       unit << 24 | kind << 20 | number << 10 | len(values), *values)


def tagged(*fields, count=None, revision=9):
    body = b"".join(fields)
    return struct.pack("<HBBi", 8 + len(body), 1, revision, count or len(fields)) + body


ENERGY = field(7, "Q", 5 << 16)
HOTSPOT = field(0, "H", 44, unit=2)


@pytest.mark.parametrize("table, joules", [
    pytest.param(tagged(HOTSPOT, field(6, "Q", 5300, unit=8), ENERGY, field(8, "Q", 1)), 5,
                 id="MI300"),
    pytest.param(tagged(*[field(900, letter, 1, 2, 3) for letter in "BbHhIiQq"], ENERGY), 5,
                 id="lists of each type"),
    pytest.param(tagged(field(900, "B", 1, kind=8), ENERGY), None, id="after an unknown type"),
    pytest.param(tagged(field(7, "Q", 5 << 16, unit=11)), None, id="another unit"),
    pytest.param(tagged(field(7, "I", 5 << 16), HOTSPOT), None, id="32 bits"),
    pytest.param(tagged(field(7, "Q", 2**64 - 1)), None, id="unfilled"),
    pytest.param(tagged(HOTSPOT, ENERGY, count=1), None, id="beyond the count"),
    pytest.param(tagged(HOTSPOT, count=2**31 - 1), None, id="too high a count"),
    pytest.param(tagged(HOTSPOT, ENERGY)[:-1], None, id="short"),
    pytest.param(tagged(ENERGY, revision=10), None, id="a later revision"),
])
def test_energy_in_a_tagged_table(machine, table, joules):
    instinct(machine, model=0x74A1).set({"gpu_metrics": table})
    assert read(machine, "ENERGY").get("energy") == joules


@pytest.mark.parametrize("pages, expected", [
    ("", [0, False, False]), ("R" * 300 + "F", [300, False, True]), ("R?", [None] * 3),
    (None, [None] * 3)], ids=["sound", "many", "nonsense", "no file"])
def test_bad_pages(machine, pages, expected):
    card = instinct(machine)
    if pages is not None:
        card.set({"ras/gpu_vram_bad_pages": "".join(
            f"0x{page:08x} : 0x00001000 : {flag}\n" for page, flag in enumerate(pages)).encode()})
    assert pick(read(machine, "HEALTH"), "remapped_rows", "remap_pending",
                "remap_failed") == expected


def test_an_event_comes_when_the_uncorrected_errors_grow(machine):
    ras = Card(instinct(machine).folder / "ras").set({"umc_err_count": "ue: 2\nce: 0"})
    python(machine, r"""
        monitor, heard = monitor_of(), []
        monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.EVENTS
        monitor.connect("event", lambda _, event: heard.append(event.kind))
        for text, errors, events in [
                ("ue: 2\nce: 0", 2, 0), ("ue: 2\nce: 5", 2, 0),
                ("Query currently inaccessible", None, 0), ("ue: 3\nce: 5", 3, 1),
                ("ue: 3\nce: 5", 3, 1), ("ue: 0\nce: 0", 0, 1), ("ue: 1\nce: 0", 1, 2)]:
            with open(sys.argv[1], "w") as file:
                file.write(text)
            monitor.sample()
            assert monitor.ecc_uncorrected_errors == errors, text
            assert heard == [Gpu.EventKind.ECC_ERROR] * events, text
        """, ras.folder / "umc_err_count")
