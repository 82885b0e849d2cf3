"""Cards, and what NVML, sysfs, hwmon and fdinfo say about them."""

import os
import shutil
import threading
import time

import pytest

from computers import add_battery, intel_igpu
from machine import ADDRESS, AMD, INTEL, Card, write

RENDER = "/dev/dri/renderD128"
MIB = 1 << 20


def pick(reading, *names):
    return [reading.get(name) for name in names]


def pids(reading):
    return {process["pid"]: process for process in reading["processes"]}


def client(number, **keys):
    return "".join(f"drm-{key.replace('_', '-')}:\t{value}\n"
                   for key, value in {"client_id": number, **keys}.items())


def intel_card(machine, driver):
    return machine.card(driver, "0000:04:00.0", INTEL, 0x56A0, 0)


def test_cards(machine):
    machine.amd_card().set({"numa_node": 1})
    machine.card(None, "0000:05:00.0", 0x1DA3, 0x1000, kind=0x120000).set(
        {"numa_node": -1, "current_link_speed": "Unknown", "current_link_width": 255})
    machine.card("e1000", "0000:06:00.0", INTEL, 0x100E, kind=0x20000)
    for node, name, uevent in [(1, "fde60000.gpu", "DRIVER=panfrost\nOF_COMPATIBLE_0=mali"),
                               (2, "simple-framebuffer.0", "DRIVER=simpledrm")]:
        machine.drm_nodes(Card(machine.root / "sys/devices" / name).set({"uevent": uevent}).folder,
                          node)

    amd, mali, accelerator = machine.json("cards")["cards"]
    assert "Radeon" in amd.pop("name") and "AMD" in amd.pop("vendor")
    assert amd == {
        "is-default": True,
        "id": "pci:0000:03:00.0", "kind": "discrete",
        "vendor-id": AMD, "device-id": 0x73BF, "boot-vga": True,
        "pci-address": "0000:03:00.0", "kernel-driver": "amdgpu", "primary-node": "/dev/dri/card0",
        "render-node": RENDER, "numa-node": 1, "link-speed": 16, "link-width": 16,
        "power-state": "active", "drives-display": False, "host-has-battery": False}
    assert not {"kernel-driver", "numa-node", "link-speed", "link-width"} & set(accelerator)
    assert pick(mali, "id", "name", "render-node") == [
        "drm:fde60000.gpu", "mali", "/dev/dri/renderD129"]
    assert [card["state"] for card in machine.readings()] == ["active", "active", "unsupported"]
    assert "1002:73bf  amdgpu    active  16 GT/s x16" in machine.gpudev("cards").stdout


def test_a_discrete_card_tells_of_a_battery(machine):
    add_battery(machine), intel_igpu(machine), machine.amd_card(node=1)
    assert {card["kind"]: card.get("host-has-battery") for card in machine.json("cards")["cards"]
            } == {"integrated": None, "discrete": True}


def test_nvidia_names_a_model_that_pci_ids_lacks(machine):
    machine.card("nvidia", model=0xFFF0)
    write(machine.root / f"proc/driver/nvidia/gpus/{ADDRESS}/information", "Model: \t\t X1\nIRQ: 1")
    assert machine.json("cards")["cards"][0]["name"] == "X1"


def test_nvml(machine):
    calls = machine.h100()[2].device({"fan": 130}).log()
    [card] = machine.readings()
    assert card == {
        "sleep-blocker": "power-control", "recent-xids": 0,
        "id": f"pci:{ADDRESS}", "name": card["name"], "state": "active", "resting": False,
        "utilization": 87, "memory-utilization": 41, "encoder-utilization": 0,
        "decoder-utilization": 3, "video-utilization": 3,
        "memory-used": 20 << 30, "memory-free": 63542657024,
        "memory-reserved": 480 * MIB, "memory-total": 85520809984, "ecc-corrected-errors": 2,
        "ecc-uncorrected-errors": 0, "temperature": 61, "memory-temperature": 68, "power": 412.5,
        "power-limit": 700, "fan": 130, "clock-hz": 1980000000, "memory-clock-hz": 2619000000,
        "throttle-reasons": ["power-cap"], "processes": [], "processes-complete": True}
    assert not {"nvmlDeviceGetTemperature", "nvmlDeviceGetCurrentClocksThrottleReasons"} & set(
        calls())


@pytest.mark.parametrize("fake", ["nvml", "nvml-old"])
def test_each_nvml_has_its_own_calls_and_records(machine, fake):
    machine.card("nvidia")
    machine.process(50, "train")
    machine.nvml(fake).device({"compute": "50:100 5000001:200", "graphics": "5000002:300 50:100"})
    [card] = machine.readings()
    assert pick(card, "temperature", "throttle-reasons") == [61, ["power-cap"]]
    assert ("memory-reserved" in card) == (fake == "nvml")
    for load in ("utilization", "video-utilization"):
        assert [p.pop(load, None) for p in card["processes"]] == [0 if fake == "nvml" else None] * 3
    assert [pick(process, "pid", "name", "memory-used") for process in card["processes"]] == [
        [50, "train", 100], [5000001, None, 200], [5000002, None, 300]]


@pytest.mark.parametrize("quirk", [{"record": 32},
                                   {"fault.nvmlDeviceGetComputeRunningProcesses": 3}])
def test_a_process_record_of_another_size(machine, quirk):
    machine.h100()[2].device({"compute": "50:1 51:2 52:3", **quirk})
    assert [(p["pid"], p["memory-used"]) for p in machine.readings()[0]["processes"]] == [
        (50, 1), (51, 2), (52, 3)]


def test_each_nvml_reading_stands_alone_and_a_refusal_is_remembered(machine, ask):
    calls = machine.h100()[2].device({"total": None, "field-82": 0}).log()
    ask("sample")
    [card] = ask("sample")
    assert not {"memory-used", "memory-total", "fan", "fan-rpm", "memory-temperature"} & set(card)
    assert card["power"] == 412.5
    assert [calls().count(call) for call in ("nvmlDeviceGetFanSpeed", "nvmlDeviceGetFanSpeedRPM",
                                             "nvmlDeviceGetPowerUsage")] == [1, 1, 2]


def test_a_list_that_grows_between_calls(machine):
    machine.h100()[2].device({"compute": " ".join(f"{pid}:1" for pid in range(1000, 1700)),
                              "grows": 600})
    assert len(machine.readings()[0]["processes"]) == 700


def test_a_list_that_fails_is_not_complete(machine):
    machine.h100()[2].fault("list_processes", 4, "device 0")
    assert machine.readings()[0]["processes-complete"] is False


def test_unknown_memory_and_foreign_numbers(machine):
    machine.namespace(4026532999)
    machine.process(50, "bystander", fds={3: ("/dev/null", "")})
    machine.process(51, "ours", fds={3: ("/dev/nvidia0", "")})
    machine.h100()[2].device({"compute": "50:0xffffffffffffffff 51:5",
                              "fault.nvmlDeviceGetProcessUtilization": 3})
    [card] = machine.readings()
    foreign, ours = card["processes"]
    assert foreign == {"pid": 50, "computes": True}
    assert pick(ours, "pid", "name", "memory-used") == [51, "ours", 5]
    assert card["processes-complete"] is False


def test_a_process_is_the_same_object_until_its_number_is_reused(machine, ask):
    nvml = machine.h100()[2].device({"compute": "50:1 51:1 52:1", "loads": "50:70"})
    machine.process(51, "old")
    before = pids(ask("sample")[0])
    assert before[50]["utilization"] == 70
    machine.process(51, "new", started=8)
    nvml.device({"compute": "49:1 50:2 51:1", "loads": "50:80"})
    time.sleep(1)
    after = pids(ask("sample")[0])
    assert list(after) == [50, 49, 51] and after[51]["name"] == "new"
    assert after[50] == {**before[50], "memory-used": 2, "utilization": 80}
    assert after[49]["utilization"] == 0


def test_the_slow_call_is_not_made_at_each_tick(machine, ask):
    calls = machine.h100()[2].device({"compute": "50:1"}).log()
    start = time.monotonic()
    for _ in range(50):
        ask("sample")
    assert 1 <= calls().count("nvmlDeviceGetProcessUtilization") <= 1 + (
        time.monotonic() - start) / 0.9


def test_only_what_changed_or_went_missing_is_notified(machine, ask):
    nvml = machine.h100()[2]
    ask("sample"), ask("events")
    nvml.device({"temperature": 62, "fault.nvmlDeviceGetPowerUsage": 999})
    assert "power" not in ask("sample")[0]
    assert ask("events") == ["failed-readings", "temperature", "power"]


def test_a_lost_card_does_not_cost_the_others(machine):
    nvml = machine.h100()[2].device({"pci": "0000:00:07.0"}, 1).device({"pci": "0000:00:08.0"}, 2)
    for address in ("0000:00:07.0", "0000:00:08.0", "0000:00:09.0"):
        machine.card("nvidia", address)
    nvml.fault("nvmlDeviceGetMemoryInfo_v2", 15, "device 0")
    nvml.fault("nvmlDeviceGetHandle", 15, "device 1")
    cards = machine.readings()
    assert [card["state"] for card in cards] == ["lost", "lost", "active", "unsupported"]
    assert "temperature" not in cards[0] and cards[3]["problem"]["code"] == "no-device"


def test_a_stuck_card_does_not_hold_up_the_others(machine):
    machine.h100()[2].fault("nvmlDeviceGetPowerUsage", "hang", "device 0")
    machine.amd_card()
    stuck, amd = machine.readings()
    assert (stuck["state"], stuck["problem"]["code"], amd["power"]) == ("lost", "timed-out", 96)


def test_amdgpu(machine):
    card = machine.amd_card()
    os.mkfifo(card.folder / "pcie_bw")
    assert pick(machine.readings()[0], "utilization", "memory-utilization", "memory-used",
                "memory-free", "memory-total", "temperature", "hotspot-temperature",
                "memory-temperature", "power", "power-limit", "fan", "fan-rpm", "clock-hz",
                "memory-clock-hz") == [34, 12, 3 << 30, 13 << 30, 16 << 30, 52, 60.5, 58, 96, 255,
                                       40, 1100, 2105000000, 1000000000]
    assert card.sensors({"power1_input": 5500000}) and machine.readings()[0]["power"] == 96
    assert card.sensors({"power1_average": None}) and machine.readings()[0]["power"] == 5.5


def test_channels_are_chosen_by_label(machine):
    intel_card(machine, "xe").sensors({
        "temp1_label": "pcie", "temp1_input": 1000, "temp2_label": "pkg", "temp2_input": -5000,
        "temp10_label": "vram_ch_4", "temp10_input": 2000, "temp3_label": "vram",
        "temp3_input": 56000, "power2_label": "pkg", "power2_max": 190000000,
    }).set({"tile0/gt0/freq0/act_freq": 2400, "tile0/gt0/freq0/throttle/status": 1,
            "tile0/gt0/freq0/throttle/reason_pl2": 1, "tile0/gt0/freq0/throttle/reason_ratl": 1})
    assert pick(machine.readings()[0], "temperature", "memory-temperature", "power-limit",
                "clock-hz", "throttle-reasons") == [-5, 56, 190, 2400000000,
                                                    ["power-cap", "thermal"]]


def test_intels_energy_counter(machine, ask):
    card = intel_card(machine, "i915").sensors({"name": "i915", "energy1_input": 10**9,
                                                "power1_max": 0, "temp1_input": 55000})
    card.set({"hwmon/hwmon2/name": "i915_gt0", "drm/card0/gt_act_freq_mhz": 600,
              "drm/card0/gt/gt0/throttle_reason_status": 0})
    earliest = time.monotonic()
    assert pick(ask("sample")[0], "power", "power-limit", "temperature", "clock-hz",
                "throttle-reasons") == [0, None, 55, 600000000, []]
    card.sensors({"energy1_input": 10**9 + 10**7})
    time.sleep(0.2)
    assert 10 / (time.monotonic() - earliest + 1) < ask("sample")[0]["power"] <= 10 / 0.2
    card.sensors({"energy1_input": 5})
    assert "power" not in ask("sample")[0]
    assert ask("sample")[0]["power"] == 0


def test_files_that_vanish_or_hold_junk_are_missing(machine, ask):
    card = machine.amd_card()
    ask("sample")
    card.sensors({"temp1_input": "", "power1_average": "n/a", "fan1_input": 2**40})
    card.set({"gpu_busy_percent": 6553, "mem_info_vram_used": None})
    machine.process(50, "gone", fds={3: (RENDER, "")})
    (machine.root / "proc/50/fdinfo/3").unlink()
    assert pick(ask("sample")[0], "temperature", "power", "fan-rpm", "memory-free", "fan",
                "processes") == [60.5, None, None, None, 40, []]
    shutil.move(card.folder / "hwmon/hwmon3", card.folder / "hwmon/hwmon7")
    assert "fan" not in ask("sample")[0] and ask("sample")[0]["fan"] == 40


def test_a_shared_client_counts_once_for_each_card(machine):
    machine.amd_card()
    machine.amd_card("0000:04:00.0", 1)
    info = client(7, memory_vram="2048 KiB", resident_vram="2 MiB", memory_gtt="9 MiB")
    machine.process(20, "logind", fds={3: ("/dev/dri/card0", info)})
    machine.process(50, "shell", fds={
        3: ("/dev/dri/card0", info), 4: ("/dev/dri/card0", info),
        5: (RENDER, client(8, resident_vram=5)),
        6: ("/dev/dri/renderD129", client(7, resident_system0="1 MiB", total_system0="4 MiB"))})
    assert [[(p["pid"], p["memory-used"]) for p in card["processes"]]
            for card in machine.readings()] == [[(50, 2 * MIB + 5)], [(50, MIB)]]


def test_cycles_capacity_and_a_counter_that_steps_back(machine, ask):
    intel_card(machine, "xe")

    def tick(busy, total):
        machine.process(50, "a", fds={3: (RENDER, client(
            1, cycles_ccs=busy, total_cycles_ccs=total, engine_capacity_ccs=2))})
        [card] = ask("sample")
        assert card.get("utilization") == card["processes"][0].get("utilization")
        return card.get("utilization")

    assert [tick(100, 1000), tick(600, 2000), tick(400, 3000), tick(800, 4000),
            tick(9000, 5000)] == [None, 25, 0, 10, 100]


def test_busy_time(machine, ask):
    machine.card("panfrost", vendor=0x13B5, node=0)
    machine.process(50, "a", fds={3: (RENDER, client(1, engine_gfx="5 ns", cycles_gfx=1))})
    ask("sample")
    machine.process(50, "a", fds={3: (RENDER, client(1, engine_gfx="5 ns", cycles_gfx=10**12,
                                                     engine_dec=f"{10**8} ns"))})
    time.sleep(0.2)
    [card] = ask("sample")
    assert 0 < card["video-utilization"] == card["decoder-utilization"] <= 50
    assert card["utilization"] == 0


@pytest.mark.parametrize("hide", ["sandbox", "hidepid", "other user", "silent driver", None])
def test_load_is_missing_where_processes_cannot_be_seen(machine, hide):
    intel_card(machine, "i915")
    if hide == "sandbox":
        machine.namespace(4026532999)
        write(machine.root / "dev/dri/renderD128", "")
    elif hide == "hidepid":
        shutil.rmtree(machine.root / "proc/1")
    elif hide == "other user":
        write(machine.root / "proc/60/fd", "a folder that can't be opened")
    elif hide == "silent driver":
        machine.process(50, "a", fds={3: (RENDER, "")})
    assert pick(machine.readings()[0], "utilization", "processes-complete") == [
        None if hide else 0, hide in (None, "silent driver")]


def test_a_card_that_vanishes_is_lost_and_comes_back_the_same(machine, ask):
    machine.amd_card()
    [before] = ask("cards")
    ask("sample")
    shutil.rmtree(machine.root / "sys")
    (machine.root / "sys/bus/pci/devices").mkdir(parents=True)
    (machine.root / "sys/class/drm").mkdir(parents=True)
    assert ask("cards") == [] and ask("sample")[0]["state"] == "lost"
    machine.amd_card()
    assert ask("cards") == [before] and ask("sample")[0]["power"] == 96


def test_a_refusal_is_asked_again_now_and_then(machine, ask):
    nvml = machine.h100()[2].device({"utilization": None, "field-3": None, "compute": "50:1",
                                     "fault.nvmlDeviceGetProcessUtilization": 3})
    assert "utilization" not in ask("sample")[0]
    nvml.device({"utilization": 9, "field-3": 1, "fault.nvmlDeviceGetProcessUtilization": None})
    time.sleep(5.1)
    [card] = ask("sample")
    assert pick(card, "utilization", "ecc-corrected-errors") == [9, 1]
    assert card["processes"][0]["utilization"] == 0


@pytest.mark.parametrize("call", ["nvmlDeviceGetClockInfo", "nvmlDeviceGetFieldValues",
                                  "list_processes", "nvmlDeviceGetProcessUtilization"])
def test_a_card_that_is_lost_in_mid_tick_has_no_values(machine, call):
    machine.h100()[2].device({"compute": "50:1"}).fault(call, 15, "device 0")
    [card] = machine.readings()
    assert card["state"] == "lost" and card["processes"] == []
    assert set(card) <= {"id", "name", "state", "resting", "problem", "processes", "findings",
                         "recent-xids"}


def test_a_card_that_is_unplugged_in_mid_tick_has_no_values(machine, ask):
    card = machine.amd_card().set({"mem_busy_percent": None})
    os.mkfifo(card.folder / "mem_busy_percent")

    def unplug_while_it_is_read():
        with open(card.folder / "mem_busy_percent", "w"):
            shutil.rmtree(card.folder)

    threading.Thread(target=unplug_while_it_is_read, daemon=True).start()
    assert pick(ask("sample")[0], "state", "utilization", "temperature") == ["lost", None, None]
