"""The processes that hold a card's nodes, and the loads that come from their counters."""

import os
import stat

import pytest

from computers import (ACCELERATOR, MIB, RENDER, VGA, Span, add_nodes, arc, be_ordinary_user,
                       busy, fdinfo, intel_igpu, pick, platform_device, set_parent)
from machine import AMD, Card

LOADS = ("utilization", "video-utilization")


def hold(machine, info, pid=50, node=RENDER):
    machine.process(pid, f"program{pid}", fds={3: (node, info)})


def pids(cards):
    return [[process["pid"] for process in card["processes"]] for card in cards]


def make_trap(machine, pid):
    """Opening a FIFO blocks, so a card whose reader opens this fdinfo is lost."""
    (machine.root / f"proc/{pid}/fdinfo/3").unlink()
    os.mkfifo(machine.root / f"proc/{pid}/fdinfo/3")


def test_an_intel_laptop_shows_an_ordinary_user_its_load(machine, ask):
    be_ordinary_user(machine)
    card = intel_igpu(machine).set({"drm/card0/gt_act_freq_mhz": 1300})

    def work(game, player, asleep):
        card.set({"drm/card0/gt/gt0/rc6_residency_ms": asleep})
        hold(machine, busy(1, render=game, video=0) + "drm-resident-system0:\t700 MiB\n")
        hold(machine, busy(2, render=player // 10, video=player)
             + "drm-engine-capacity-video:\t2\n", pid=51)

    work(0, 0, 5000)
    span = Span(ask, lambda: work(150, 200, 5050))
    game, player = span.card["processes"]
    assert pick(span.card, *LOADS, "clock-hz", "processes-complete") == [
        span.load(170), span.load(100), 1300000000, False]
    assert pick(game, "name", *LOADS, "memory-used") == ["program50", span.load(150), 0, 700 * MIB]
    assert pick(player, *LOADS) == [span.load(20), span.load(100)]


def test_xe_shows_an_ordinary_user_its_load(machine, ask):
    be_ordinary_user(machine)
    intel_igpu(machine, "xe").set({"tile0/gt0/freq0/act_freq": 1950})

    def sample(total, render, video):
        hold(machine, fdinfo(1, cycles_rcs=render, total_cycles_rcs=total, cycles_vcs=video,
                             total_cycles_vcs=total, cycles_other=total, total_cycles_other=total))
        return pick(ask("sample")[0], *LOADS, "clock-hz")

    assert sample(1000, 0, 0) == [None, None, 1950000000]
    assert sample(2000, 500, 250) == [50, 25, 1950000000]


IDLE_COUNTERS = [("i915", "drm/card0/gt/gt0/rc6_residency_ms"),
                 ("i915", "drm/card0/power/rc6_residency_ms"),
                 ("i915", "drm/card0/gt/gt2/rc6_residency_ms"),
                 ("xe", "tile0/gt0/gtidle/idle_residency_ms"),
                 ("xe", "tile1/gt2/gtidle/idle_residency_ms")]


@pytest.mark.parametrize("driver, counter", IDLE_COUNTERS)
@pytest.mark.parametrize("asleep, load", [(0, None), (60000, 0)], ids=["busy", "idle"])
def test_a_card_busy_for_hidden_clients_is_not_idle(machine, ask, driver, counter, asleep, load):
    be_ordinary_user(machine)
    card = intel_igpu(machine, driver).set({counter: 5000})
    hold(machine, busy(1, render=7))
    span = Span(ask, lambda: card.set({counter: 5000 + asleep}))
    assert span.card.get("utilization") == load
    assert span.card["processes"][0]["utilization"] == 0


def test_a_radeon_shows_an_ordinary_user_its_video_load(machine, ask):
    be_ordinary_user(machine)
    machine.amd_card()
    hold(machine, fdinfo(1))
    span = Span(ask, lambda: hold(machine, busy(1, dec=90)))
    assert pick(span.card, *LOADS) == [34, span.load(90)]


@pytest.mark.parametrize("model, version, apart", [
    (0x73BF, 3, True), (0x744C, 4, False), (0x7550, 5, False), (0x7FFF, 7, False),
    (0x687F, 7, True), (0x69AF, 7, True), (0x66AF, 7, True)])
def test_vcn_has_one_queue_from_version_4_on_and_vegas_uvd_has_two(machine, ask, model, version,
                                                                   apart):
    machine.card("amdgpu", "0000:03:00.0", AMD, model, 0, VGA).set(
        {"ip_discovery/die/0/12/0/major": version})
    hold(machine, busy(1, gfx=1, enc=1))
    span = Span(ask, lambda: hold(machine, busy(1, gfx=11, enc=121)))
    assert pick(span.card, "video-utilization", "encoder-utilization", "decoder-utilization") == [
        span.load(120), *([span.load(120), 0] if apart else [None, None])]
    assert pick(span.card["processes"][0], *LOADS) == [span.load(10), span.load(120)]
    assert span.card["processes"][0].get("encoder-utilization") == (
        span.load(120) if apart else None)


def panthor(machine, profiling):
    return platform_device(machine, "fb000000.gpu", "panthor", nodes=["card0", "renderD128"]).set(
        {"profiling": profiling})


@pytest.mark.parametrize("before, now, highest, milliseconds", [
    ("500000000 Hz", "500000000 Hz", "1000000000 Hz", 120),
    ("1000000000 Hz", "300000 KHz", "1000000000 Hz", 200), ("0 Hz", "0 Hz", "1000 MHz", 60),
    ("1 GHz", "1 GHz", "0 Hz", None)], ids=["steady", "slowing", "the highest alone", "no rate"])
def test_cycles_give_a_load_by_the_rate_of_the_clock(machine, ask, before, now, highest,
                                                     milliseconds):
    def work(cycles, rate):
        hold(machine, fdinfo(1, cycles_panthor=cycles, maxfreq_panthor=highest,
                             curfreq_panthor=rate))

    panthor(machine, 1)
    work(10**12, before)
    span = Span(ask, lambda: work(10**12 + 60 * 10**6, now))
    assert [span.card.get("utilization"), span.card["processes"][0].get("utilization")] == [
        milliseconds and span.load(milliseconds)] * 2


def test_time_takes_over_from_cycles(machine, ask):
    panthor(machine, 1)
    hold(machine, fdinfo(1, cycles_panthor=10**12, curfreq_panthor="1000 MHz"))
    span = Span(ask, lambda: hold(machine, fdinfo(
        1, engine_panthor="90000000 ns", cycles_panthor=10**12 + 5, curfreq_panthor="1000 MHz")))
    assert span.card["utilization"] == span.load(90)


@pytest.mark.parametrize("info", [
    fdinfo(1, maxfreq_panthor="1000 MHz", curfreq_panthor="1000 MHz"),
    fdinfo(1, engine_a="5 us"), fdinfo(1, engine_a="5 ns", cycles_b=5),
    busy(1, **{f"ring{number}": 1 for number in range(17)}),
], ids=["profiling switched off", "an unknown unit", "cycles with no clock", "too many engines"])
def test_work_that_cannot_be_read_is_not_idleness(machine, ask, info):
    panthor(machine, 3)
    hold(machine, info)
    assert "utilization" not in Span(ask, lambda: None).card


@pytest.mark.parametrize("more", [
    {"resident_vram1": "2 GiB"}, {f"resident_vram{number}": "1 MiB" for number in range(1, 17)}],
    ids=["an unknown unit", "too many regions"])
def test_a_part_of_a_clients_memory_is_not_given_as_the_whole(machine, more):
    arc(machine, "xe")
    hold(machine, fdinfo(1, resident_vram0="1 MiB", **more))
    assert "memory-used" not in machine.readings()[0]["processes"][0]


def test_a_job_that_starts_between_two_ticks_counts_from_zero(machine, ask):
    arc(machine)
    span = Span(ask, lambda: hold(machine, busy(1, render=180)))
    assert span.card["utilization"] == span.load(180)
    assert span.card["processes"][0]["utilization"] == span.load(180)


def test_a_client_that_comes_into_sight_with_a_long_past_has_no_load_yet(machine, ask):
    arc(machine)
    card = Span(ask, lambda: hold(machine, busy(1, render=3600 * 1000))).card
    assert [card.get("utilization"), card["processes"][0].get("utilization")] == [None, None]


def test_rocms_work_passes_the_counters_by(machine, ask):
    machine.amd_card()
    machine.process(50, "train", fds={3: ("/dev/kfd", ""), 4: (RENDER, busy(1, gfx=2))})
    hold(machine, fdinfo(2), pid=51)
    card = Span(ask, lambda: None).card
    assert [process.get("utilization") for process in card["processes"]] == [None, 0]
    assert card["utilization"] == 34


def test_a_radeons_load_is_not_guessed_from_its_clients(machine, ask):
    machine.amd_card().set({"gpu_busy_percent": None})
    hold(machine, busy(1, gfx=2))
    assert "utilization" not in Span(ask, lambda: None).card


@pytest.mark.parametrize("holders, owner", [
    ([(1, "systemd", 0), (600, "systemd-logind", 1), (900, "gnome-shell", 1)], "gnome-shell"),
    ([(300, "kwin_wayland", 1), (600, "systemd-logind", 1)], "kwin_wayland"),
    ([(600, "seatd", 1), (900, "sway", 1), (950, "sleep", 900)], "sway"),
    ([(900, "sway", 1), (960, "swaybg", 950)], "sway"),
    ([(900, "Xorg", 1), (990, "game", 1)], "game"),
    ([(600, "systemd-logind", 1)], "systemd-logind"),
], ids=["logind", "a restarted logind", "a child", "a grandchild", "handed over", "alone"])
def test_the_owner_of_a_shared_client(machine, ask, holders, owner):
    arc(machine)
    set_parent(machine, 950, "sh", 900, 950)
    for pid, name, parent in holders:
        hold(machine, fdinfo(1, resident_local0="5 MiB"), pid, "/dev/dri/card0")
        set_parent(machine, pid, name, parent, pid)
    assert [pick(process, "name", "memory-used") for process in ask("sample")[0]["processes"]] == [
        [owner, 5 * MIB]]


@pytest.mark.parametrize("path", ["/srv/chroot/dev/dri/renderD128", f"{RENDER} (deleted)",
                                  "/run/box/renderD128"])
def test_a_node_is_found_wherever_it_is(machine, ask, path):
    arc(machine)
    hold(machine, fdinfo(1), node=path)
    hold(machine, fdinfo(2), 51, "/home/me/card0")
    assert pids(ask("sample")) == [[50]]


def test_the_address_in_fdinfo_wins_over_the_nodes_name(machine, ask):
    intel_igpu(machine)
    arc(machine, node=1)
    hold(machine, fdinfo(1, pdev="0000:03:00.0"))
    assert pids(ask("sample")) == [[50], []]


def test_a_renamed_node_goes_by_its_number(machine):
    node = machine.folder / "container/dev/dri/renderD128"
    node.parent.mkdir(parents=True)
    try:
        os.mknod(node, stat.S_IFCHR, os.makedev(226, 129))
    except PermissionError:
        pytest.skip("making a device node needs CAP_MKNOD")
    intel_igpu(machine)
    card = arc(machine, node=1)
    hold(machine, fdinfo(1), node=node)
    assert pids(machine.readings()) == [[50], []]

    card.set({"power/runtime_status": "suspended"})
    make_trap(machine, 50)
    assert [card["state"] for card in machine.readings()] == ["suspended", "active"]


def test_the_fdinfo_of_a_card_that_sleeps_is_not_opened_for_another(machine):
    intel_igpu(machine)
    arc(machine, node=1).set({"power/runtime_status": "suspended"})
    hold(machine, "", node="/dev/dri/renderD129")
    make_trap(machine, 50)
    assert [card["state"] for card in machine.readings()] == ["suspended", "active"]


def test_the_clients_of_an_instincts_partitions(machine, ask):
    for node, address in enumerate(["0000:05:00.0", "0000:26:00.0"]):
        machine.card("amdgpu", address, AMD, 0x74A1, node, ACCELERATOR)
    add_nodes(machine, Card(machine.root / "sys/devices/platform/amdgpu_xcp_7").set(
        {"uevent": "", "power/control": "auto"}), "card9", "renderD137")
    hold(machine, fdinfo(1, pdev="0000:26:00.0"), node="/dev/dri/renderD137")
    assert pids(ask("sample")) == [[], [50]]


def test_amds_npu(machine, ask):
    add_nodes(machine, machine.card("amdxdna", "0000:c5:00.1", 0x1022, 0x17F0, None, 0x118000),
              "accel0")

    def work(spent):
        hold(machine, busy(1, npu_amdxdna=spent), node="/dev/accel/accel0")

    work(10)
    span = Span(ask, lambda: work(110))
    assert (pids(span.cards), span.card["utilization"]) == ([[50]], span.load(100))


@pytest.mark.parametrize("driver, engine", [("panfrost", "fragment"), ("panthor", "panthor")])
def test_malis_counters_outlive_a_sleep(machine, ask, driver, engine):
    card = platform_device(machine, "fb000000.gpu", driver, nodes=["card0", "renderD128"])
    card.set({"profiling": 1})
    hold(machine, busy(1, **{engine: 500}))

    def sleep_and_work():
        card.set({"power/runtime_status": "suspended"})
        assert ask("sample")[0]["state"] == "suspended"
        card.set({"power/runtime_status": "active"})
        hold(machine, busy(1, **{engine: 580}))

    span = Span(ask, sleep_and_work)
    assert span.card["utilization"] == span.load(80)


def test_an_adrenos_load_and_clock(machine, ask):
    platform_device(machine, "ae01000.display-controller", "msm_dpu", nodes=["card0", "renderD128"])
    platform_device(machine, "5000000.gpu", "adreno").set({"devfreq/gpu/cur_freq": 800000000})
    hold(machine, busy(1, gpu=5))
    span = Span(ask, lambda: hold(machine, busy(1, gpu=125) + "drm-resident-memory:\t3 MiB\n"))
    assert [pick(card, "utilization", "clock-hz") for card in span.cards] == [
        [span.load(120), 800000000]]
    assert span.card["processes"][0]["memory-used"] == 3 * MIB
