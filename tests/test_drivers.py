"""What each driver says of a whole card, in its files, its ioctls or its library."""

import os

import pytest

from computers import (ACCELERATOR, GIB, MIB, MILLISECOND, RENDER, VGA, Span, add_nodes, apu, arc,
                       be_ordinary_user, fdinfo, gpu_metrics, intel_igpu, pick, platform_device,
                       values)
from machine import AMD, BUILD, INTEL, NVIDIA, write

MEGA = 10**6
MEMORY = ("memory-total", "memory-used", "memory-free", "system-memory-total", "system-memory-used")


def answer_ioctls(machine, driver, total=0, used=0, system_total=0, system_used=0, megahertz=0,
                  minor=128):
    """See fakes/drm.c. umockdev takes the node's number from the link."""
    write(machine.root / RENDER[1:],
          f"{driver} {total} {used} {system_total} {system_used} {megahertz}")
    (machine.root / "dev/.node").mkdir()
    (machine.root / "dev/.node/dri_renderD128").symlink_to(f"226:{minor}")
    machine.env["LD_PRELOAD"] = f"{BUILD / 'tests/fakes/drm.so'} {machine.env['LD_PRELOAD']}"


def test_a_radeon_desktop_shows_an_ordinary_user_everything(machine, ask):
    be_ordinary_user(machine)
    machine.amd_card().set({
        "vcn_busy_percent": 17, "mem_info_gtt_total": 32 * GIB, "mem_info_gtt_used": 90 * MIB,
        "gpu_metrics": gpu_metrics((1, 3), 1),
    }).sensors({"in0_label": "vddgfx", "in0_input": 1025})
    machine.process(50, "game", fds={3: (RENDER, fdinfo(
        1, memory_vram="2097152 KiB", memory_gtt="8192 KiB", memory_cpu="64 KiB"))})
    [card] = ask("sample")
    assert values(card) == {
        "utilization": 34, "memory-utilization": 12, "video-utilization": 17,
        "memory-total": 16 * GIB, "memory-used": 3 * GIB, "memory-free": 13 * GIB,
        "system-memory-total": 32 * GIB, "system-memory-used": 90 * MIB, "temperature": 52,
        "hotspot-temperature": 60.5, "memory-temperature": 58, "power": 96, "power-limit": 255,
        "voltage": 1.025, "fan": 40, "fan-rpm": 1100, "clock-hz": 2105 * MEGA,
        "memory-clock-hz": 1000 * MEGA, "throttle-reasons": ["power-cap"]}
    assert pick(card["processes"][0], "memory-used", "system-memory-used") == [2 * GIB, 8 * MIB]
    assert card["processes-complete"] is False


def test_an_apu_shows_an_ordinary_user_everything(machine, ask):
    be_ordinary_user(machine)
    apu(machine).set({
        "gpu_busy_percent": 88, "vcn_busy_percent": 0, "gpu_metrics": gpu_metrics((2, 1), 0),
        "pp_dpm_mclk": "0: 400Mhz \n1: 1000Mhz *\n2: 1600Mhz ",
    }).sensors({"temp1_label": "edge", "temp1_input": 71000, "power1_input": 28500000,
                "in0_input": 900, "in1_input": 700, "freq1_label": "sclk",
                "freq1_input": 2200 * MEGA})
    machine.process(50, "llama", fds={3: (RENDER, fdinfo(
        1, memory_vram="12 KiB", memory_gtt=f"{20 << 20} KiB"))})
    [card] = ask("sample")
    assert values(card) == {
        "utilization": 88, "video-utilization": 0, "memory-total": 30 * GIB + 512 * MIB,
        "memory-used": 21 * GIB + 400 * MIB, "memory-free": 9 * GIB + 112 * MIB,
        "system-memory-total": 30 * GIB, "system-memory-used": 21 * GIB, "temperature": 71,
        "power": 28.5, "voltage": 0.9, "clock-hz": 2200 * MEGA, "memory-clock-hz": 1000 * MEGA,
        "throttle-reasons": []}
    assert pick(card["processes"][0], "memory-used", "system-memory-used") == [
        20 * GIB + 12 * 1024, 20 * GIB]


def test_an_apus_carve_out_alone_is_not_its_memory(machine, ask):
    apu(machine).set({"mem_info_gtt_total": None, "mem_info_gtt_used": ""})
    assert pick(ask("sample")[0], *MEMORY) == [None] * 5


@pytest.mark.parametrize("table, reasons", [
    (gpu_metrics((1, 3), 0), []),
    (gpu_metrics((1, 3), 1 << 16 | 1 << 35), ["power-cap", "thermal"]),
    (gpu_metrics((1, 3), 1 << 46), ["hardware-thermal"]),
    (gpu_metrics((1, 3), 1 << 9), None),
    (gpu_metrics((1, 3), 1 << 57), None),
    (gpu_metrics((1, 3), 2**64 - 1), None),
    (gpu_metrics((1, 3), 1)[:116], None),
    (gpu_metrics((2, 1), 1 << 1 | 1 << 5), ["power-cap", "thermal"]),
    (gpu_metrics((2, 2), 1 << 4), ["power-cap"]),
    (gpu_metrics((9, 0), 1), None),
    (gpu_metrics((2, 5), 1), None),
], ids=["none", "current and heat", "PROCHOT", "an unused bit", "no name", "unfilled", "short",
        "Phoenix", "Renoir", "unknown version", "a later revision"])
def test_amds_throttling(machine, ask, table, reasons):
    machine.amd_card().set({"gpu_metrics": table})
    assert ask("sample")[0].get("throttle-reasons") == reasons


@pytest.mark.parametrize("hotspot, limit, others, reasons", [
    (45, 110, 0, []), (88, 110, 0, []), (106, 110, 1, ["power-cap"]), (108, 110, 0, ["thermal"]),
    (95, 95, 0, ["thermal"]), (88, 110, 1 << 34, ["thermal"]), (88, 0, 0, None),
    (88, 0, 1, ["power-cap"]), (0xFFFF, 110, 0, None)])
def test_the_hotspots_bit_counts_only_near_the_sensors_limit(machine, ask, hotspot, limit, others,
                                                             reasons):
    machine.amd_card().set({"gpu_metrics": gpu_metrics((1, 3), 1 << 36 | others, hotspot)}).sensors(
        {"temp1_crit": 85000, "temp2_crit": limit * 1000})
    assert ask("sample")[0].get("throttle-reasons") == reasons


@pytest.mark.parametrize("driver, files, expected", [
    pytest.param("amdgpu", {"temp2_label": "junction", "temp2_input": 44000, "temp3_label": "mem",
                            "temp3_input": 36000},
                 {"temperature": 44, "hotspot-temperature": 44, "memory-temperature": 36},
                 id="MI300"),
    pytest.param("amdgpu", {"temp1_label": "edge", "temp1_input": 511000, "temp3_label": "mem",
                            "temp3_input": 0, "fan1_input": 65535, "power1_average": 0,
                            "in0_input": 0, "pwm1": 256}, {}, id="dead sensors"),
    pytest.param("amdgpu", {"fan1_input": 0, "pwm1": 0}, {"fan-rpm": 0, "fan": 0},
                 id="a fan at rest"),
    pytest.param("amdgpu", {"power1_average": 0, "power1_input": 31 * MEGA}, {"power": 31},
                 id="no average"),
    pytest.param("xe", {"fan1_input": 0, "fan2_input": 0, "fan3_input": 730, "pwm1": 0},
                 {"fan-rpm": 730}, id="the fan that turns"),
    pytest.param("xe", {"power1_label": "card", "power1_max": 0, "power2_label": "pkg",
                        "power2_max": 150 * MEGA, "in1_label": "pkg", "in1_input": 750},
                 {"power-limit": 150, "voltage": 0.75}, id="the package's limit"),
    pytest.param("nouveau", {"pwm1": 35, "temp1_input": 41000}, {"fan": 35, "temperature": 41},
                 id="nouveau"),
    pytest.param("radeon", {"pwm1": 51, "freq1_input": 850 * MEGA, "in0_input": 1100},
                 {"fan": 20, "clock-hz": 850 * MEGA, "voltage": 1.1}, id="radeon"),
])
def test_sensors(machine, ask, driver, files, expected):
    machine.card(driver, vendor={"xe": INTEL, "nouveau": NVIDIA}.get(driver, AMD)).sensors(
        {"name": driver, **files})
    assert values(ask("sample")[0]) == expected


@pytest.mark.parametrize("before, after, joules", [(0, 0, 8), (5, 5, 8), (5, 16, 11)],
                         ids=["absent", "stuck", "working"])
def test_power_is_the_whole_cards_if_that_counter_works(machine, ask, before, after, joules):
    card = arc(machine, "xe").sensors({"energy1_label": "card", "energy1_input": before * MEGA,
                                       "energy2_label": "pkg", "energy2_input": 100 * MEGA})
    span = Span(ask, lambda: card.sensors({"energy1_input": after * MEGA,
                                           "energy2_input": 108 * MEGA}))
    assert span.card["power"] == span.rate(joules)


@pytest.mark.parametrize("driver, answers, expected", [
    ("i915", (16 * GIB, 3 * GIB, 32 * GIB), [16 * GIB, 3 * GIB, 13 * GIB, None, None]),
    ("i915", (16 * GIB, 0, 32 * GIB), [16 * GIB, None, None, None, None]),
    ("xe", (12 * GIB, GIB, 32 * GIB, MIB), [12 * GIB, GIB, 11 * GIB, 32 * GIB, MIB]),
    ("xe", (12 * GIB, 0, 32 * GIB, 0), [12 * GIB, None, None, 32 * GIB, None]),
    ("xe", (12 * GIB, 13 * GIB, 2**63, MIB), [12 * GIB, None, None, None, MIB]),
    ("radeon", (5 * GIB, 4 * GIB, 2 * GIB, MIB), [5 * GIB, 4 * GIB, GIB, 2 * GIB, MIB]),
    ("nouveau", (8 * GIB, 5 * GIB), [8 * GIB, 5 * GIB, 3 * GIB, None, None]),
    ("nouveau", (8 * GIB, 0), [8 * GIB, None, None, None, None]),
], ids=["i915", "i915 without CAP_PERFMON", "xe", "xe without CAP_PERFMON", "absurd", "radeon",
        "nouveau", "an older nouveau"])
def test_memory_that_only_an_ioctl_gives(machine, ask, driver, answers, expected):
    vendor = {"radeon": AMD, "nouveau": NVIDIA}.get(driver, INTEL)
    machine.card(driver, "0000:03:00.0", vendor, 0x56A0, 0, VGA)
    answer_ioctls(machine, driver, *answers)
    assert pick(ask("sample")[0], "state", *MEMORY) == ["active", *expected]


@pytest.mark.parametrize("driver, expected", [
    ("xe", [16 * GIB, 2 * GIB, 14 * GIB, 16 * GIB, 2 * GIB]), ("i915", [None] * 5)])
def test_an_integrated_intels_memory_is_the_systems(machine, ask, driver, expected):
    intel_igpu(machine, driver)
    answer_ioctls(machine, driver, system_total=16 * GIB, system_used=2 * GIB)
    assert pick(ask("sample")[0], "state", *MEMORY) == ["active", *expected]


def test_the_radeon_drivers_memory_clock(machine, ask):
    machine.card("radeon", "0000:01:00.0", AMD, 0x6779, 0, VGA)
    answer_ioctls(machine, "radeon", megahertz=1250)
    assert ask("sample")[0]["memory-clock-hz"] == 1250 * MEGA


def test_a_node_that_is_another_cards_is_not_asked(machine, ask):
    arc(machine)
    answer_ioctls(machine, "i915", 16 * GIB, GIB, minor=129)
    assert pick(ask("sample")[0], "state", "memory-total") == ["active", None]


def test_the_node_of_a_card_that_sleeps_is_not_opened(machine):
    """Opening a FIFO blocks, which would make the card lost."""
    arc(machine).set({"power/runtime_status": "suspended"})
    answer_ioctls(machine, "i915")
    (machine.root / RENDER[1:]).unlink()
    os.mkfifo(machine.root / RENDER[1:])
    assert machine.readings()[0]["state"] == "suspended"


def test_intels_npu(machine, ask):
    npu = add_nodes(machine, machine.card("intel_vpu", "0000:00:0b.0", INTEL, 0x7D1D, None,
                                          ACCELERATOR), "accel0")
    npu.set({"npu_busy_time_us": 7 * MEGA, "npu_current_frequency_mhz": 1400,
             "npu_memory_utilization": 300 * MIB})
    span = Span(ask, lambda: npu.set({"npu_busy_time_us": 7 * MEGA + 150000}))
    assert values(span.card) == {"utilization": span.load(150), "clock-hz": 1400 * MEGA,
                                 "memory-used": 300 * MIB}


@pytest.mark.parametrize("driver, nodes, files, load", [
    ("gk20a", "", {"load": 734}, 73.4),
    ("nvgpu", "", {"load": 1000}, 100),
    ("nvgpu", "", {"load": 1001}, None),
    ("mali", "", {"utilisation": 61}, 61),
    ("mali", "", {"devfreq/gpu/load": "23@600000000Hz"}, 23),
    ("panthor", "card0 renderD128", {"devfreq/gpu/load": "9@600000000Hz"}, 9),
    ("panfrost", "card0 renderD128", {"profiling": 0}, None),
    ("panfrost", "card0 renderD128", {"profiling": 1}, 0),
    ("lima", "card0 renderD128", {}, None),
])
def test_the_load_and_clock_of_a_system_on_chip(machine, driver, nodes, files, load):
    platform_device(machine, "17000000.gpu", driver, nodes=nodes.split()).set(
        {"devfreq/gpu/cur_freq": 600 * MEGA, **files})
    assert pick(machine.readings()[0], "state", "utilization", "clock-hz") == [
        "active", load, 600 * MEGA]


def test_v3d_counts_for_the_whole_card(machine, ask):
    be_ordinary_user(machine)
    card = platform_device(machine, "1002000000.v3d", "v3d", nodes=["card0", "renderD128"])

    def load(now, **queues):
        card.set({"gpu_stats": "queue\ttimestamp\tjobs\truntime\n" + "\n".join(
            f"{name}\t{now * MILLISECOND}\t5\t{spent * MILLISECOND}"
            for name, spent in queues.items())})
        return ask("sample")[0].get("utilization")

    assert load(1000, bin=10, render=100, cpu=0) is None
    assert load(2000, bin=110, render=350, cpu=900) == 25


@pytest.mark.parametrize("driver, vendor, nodes", [
    ("ast", 0x1A03, "card0"), ("virtio-pci", 0x1AF4, "card0 renderD128"),
    ("nouveau", NVIDIA, "card0 renderD128"), ("radeon", AMD, "card0 renderD128"),
    ("vc4-drm", None, "card0"), ("drm", None, "card0 renderD128")])
def test_a_driver_that_counts_nothing_has_no_load(machine, driver, vendor, nodes):
    card = machine.card(driver, vendor=vendor) if vendor else platform_device(machine, "a", driver)
    add_nodes(machine, card, *nodes.split())
    [reading] = machine.readings()
    assert (values(reading), reading["processes-complete"]) == ({}, True)


@pytest.mark.parametrize("major, minor", [(8, 7), (12, 1)], ids=["Orin", "GB10"])
def test_an_integrated_cuda_device_has_nothing_that_rests_on_its_clocks(machine, major, minor):
    machine.cuda().device({18: 1, 75: major, 76: minor, 16: 16})
    assert pick(machine.devices()[0], "cuda-cores", "memory-bandwidth", "peak-fp32-flops") == [
        2048, None, None]


@pytest.mark.parametrize("code, remedy", [(16, "--gpu-reset"), (999, "restart the container")])
def test_a_card_that_nvml_cannot_reach_is_lost(machine, code, remedy):
    machine.card("nvidia")
    nvml = machine.nvml()
    for call in ("nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetUtilizationRates"):
        nvml.fault(call, code, "device 0")
    [card] = machine.readings()
    assert card["state"] == "lost" and set(values(card)) - {"recovery-action"} == {"problem"}
    assert card.get("recovery-action") == ("reset" if code == 16 else None)
    assert remedy in card["problem"]["message"] and "reboot" not in card["problem"]["message"]


def test_a_container_that_lost_its_gpu_is_not_told_to_reboot(machine):
    machine.card("nvidia")
    machine.nvml().fault("nvmlInit_v2", 999)
    [card] = machine.readings()
    assert card["state"] == "lost" and "restart the container" in card["problem"]["message"]


def test_unified_memory_is_no_fault(machine, ask):
    machine.h100()[2].device({"total": None})
    assert pick(ask("sample")[0], "state", "utilization", "memory-total") == ["active", 87, None]
    ask("scan")
    error = ask("free", "cuda:0")["error"]
    assert "/proc/meminfo" in error and "reboot" not in error.lower()


@pytest.mark.parametrize("code, pids, complete", [(0, [50, 51, 52], True), (3, [50], True),
                                                  (4, [50], False)])
def test_the_clients_of_mps(machine, code, pids, complete):
    machine.h100()[2].device({"compute": "50:30", "mps": "51:100 52:200"}).fault(
        "nvmlDeviceGetMPSComputeRunningProcesses", code or None, "device 0")
    [card] = machine.readings()
    assert [process["pid"] for process in card["processes"]] == pids
    assert card["processes-complete"] is complete


def test_nvml_keeps_a_processs_video_load_apart(machine):
    machine.h100()[2].device({"compute": "50:1", "loads": "50:4", "process-decoder": 65})
    assert pick(machine.readings()[0]["processes"][0], "utilization", "video-utilization",
                "encoder-utilization", "decoder-utilization") == [4, 65, 0, 65]
