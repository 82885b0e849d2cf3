"""A card that sleeps is left alone, and one that could sleep gets the chance."""

import os
import time

import pytest

from machine import ADDRESS, Card, write
from test_readings import RENDER, client


def test_nothing_of_a_suspended_card_is_opened(machine, ask):
    """Opening a FIFO blocks, so touching any of these would hang the test."""
    cuda, _, nvml = machine.h100()
    calls = nvml.log()
    cards = [Card(machine.root / "sys/devices/pci0" / ADDRESS), machine.amd_card()]
    machine.card("nvidia", "0000:00:07.0", model=0xFFF0).set({"power/runtime_status": "suspended"})
    machine.process(50, "a", fds={3: (RENDER, client(1))})
    information = machine.root / "proc/driver/nvidia/gpus/0000:00:07.0/information"
    write(information, "")
    traps = [machine.root / "proc/50/fdinfo/3", information]
    for card in cards:
        card.set({"power/runtime_status": "suspended", "max_link_width": 16, "config": ""})
        traps += [path for path in card.folder.rglob("*") if path.is_file()
                  and path.name not in ("uevent", "runtime_status", "boot_vga")]
    for path in traps:
        path.unlink()
        os.mkfifo(path)

    assert {card["power-state"] for card in machine.json("cards", timeout=20)["cards"]} == {
        "suspended"}
    assert [card["state"] for card in machine.readings()] == ["suspended"] * 3
    assert "temperature" not in machine.gpudev("metrics").stdout
    ask("scan")
    assert "suspended" in ask("free", "cuda:0")["error"]
    assert calls() == []


def test_falling_asleep_lets_nvml_go(machine, ask):
    calls = machine.h100()[2].log()
    card = Card(machine.root / "sys/devices/pci0" / ADDRESS)
    ask("scan"), ask("sample")
    card.set({"power/runtime_status": "suspending"})
    assert "power" not in ask("sample")[0] and calls()[-1] == "nvmlShutdown"
    assert ask("card", "cuda:0")["power-state"] == "suspended"
    card.set({"power/runtime_status": "active"})
    assert ask("sample")[0]["power"] == 412.5


def test_an_idle_card_gets_a_rest_if_it_could_sleep(machine, ask):
    nvml = machine.h100()[2].device({"utilization": 0, "decoder": 0})
    nvml.device({"pci": "0000:00:07.0", "compute": "50:1"}, 1)
    calls = nvml.log()
    cards = [Card(machine.root / "sys/devices/pci0" / ADDRESS),
             machine.card("nvidia", "0000:00:07.0"),
             machine.amd_card("0000:03:00.0", 0),
             machine.amd_card("0000:04:00.0", 1).set({"gpu_busy_percent": 0}),
             machine.amd_card("0000:06:00.0", 3).set({"gpu_busy_percent": 0,
                                                      "power/runtime_suspended_time": 0})]
    write(machine.root / "sys/class/drm/card1-DP-1/enabled", "enabled")
    for card in cards:
        card.set({"power/control": "auto", "power/autosuspend_delay_ms": 1000})
    machine.amd_card("0000:05:00.0", 2).set({"gpu_busy_percent": 0})

    readings = wait_for_rest(ask)
    assert [card["resting"] for card in readings] == [True] + [False] * 5
    assert "power" not in readings[0] and calls().count("nvmlShutdown") == 1
    assert wait_for_rest(ask, False)[0]["power"] == 412.5
    for _ in range(40):
        assert not any(card["resting"] for card in ask("sample"))
        time.sleep(0.1)


def can_sleep(card, delay_ms):
    return card.set({"power/control": "auto", "power/autosuspend_delay_ms": delay_ms,
                     "power/runtime_suspended_time": 5})


def nvidia_laptop(machine, status, address=ADDRESS, minor=0):
    machine.card("nvidia", address).set({"power/control": "auto",
                                         "power/runtime_suspended_time": 5})
    folder = machine.root / "proc/driver/nvidia/gpus" / address
    write(folder / "power", f"Runtime D3 status:          {status}")
    write(folder / "information", f"Model: \t\t X1\nDevice Minor: \t {minor}")


def wait_for_rest(ask, resting=True):
    for _ in range(400):
        if (readings := ask("sample"))[0]["resting"] == resting:
            return readings
        time.sleep(0.05)
    raise AssertionError("the rest neither began nor ended")


@pytest.mark.parametrize("status", ["Not supported", "Disabled by default"])
def test_an_nvidia_card_that_cannot_sleep_gets_no_rest(machine, ask, status):
    idle = {"utilization": 0, "decoder": 0}
    nvidia_laptop(machine, "Enabled (fine-grained)")
    nvidia_laptop(machine, status, "0000:00:07.0", 1)
    machine.nvml().device(idle).device({**idle, "pci": "0000:00:07.0"}, 1)
    wait_for_rest(ask)
    time.sleep(0.3)
    assert [card["resting"] for card in ask("sample")] == [True, False]


def test_a_new_holder_of_that_card_ends_a_rest_and_fixed_values_stay(machine, ask):
    nvidia_laptop(machine, "Enabled (fine-grained)", minor=1)
    nvml = machine.nvml().device({"utilization": 0, "decoder": 0})
    machine.process(40, "shell", fds={3: ("/dev/nvidia1", "")})
    [card] = wait_for_rest(ask)
    assert (card["memory-total"], card["power-limit"]) == (85520809984, 700)
    assert not {"utilization", "memory-used", "temperature"} & set(card)
    [holder] = card["processes"]
    assert holder["name"] == "shell" and not {"utilization", "memory-used"} & set(holder)
    assert card["sleep-blocker"] == "none"

    machine.process(50, "elsewhere", fds={3: ("/dev/nvidia0", ""), 4: ("/dev/nvidiactl", "")})
    assert ask("sample")[0]["resting"]
    nvml.device({"utilization": 99})
    machine.process(60, "game", fds={3: ("/dev/nvidia1", "")})
    assert ask("sample")[0]["utilization"] == 99


def test_a_reading_tells_what_keeps_the_card_awake(machine):
    machine.nvml()
    nvidia_laptop(machine, "Not supported")
    cards = [machine.amd_card(f"0000:0{3 + index}:00.0", index) for index in range(5)]
    can_sleep(cards[1], -1), can_sleep(cards[2], 5000), can_sleep(cards[3], 5000)
    write(machine.root / "sys/class/drm/card2-DP-1/enabled", "enabled")
    cards[4].set({"power/control": None})
    assert [card.get("sleep-blocker") for card in machine.readings()] == [
        "driver", "power-control", "power-control", "display", "none", None]


def test_an_unknown_load_is_not_idleness(machine, ask):
    can_sleep(machine.amd_card("0000:03:00.0", 0).set({"gpu_busy_percent": 0}), 5000)
    can_sleep(machine.card("nouveau", "0000:04:00.0", node=1), 5000).sensors(
        {"name": "nouveau", "temp1_input": 85000})
    machine.process(50, "game", fds={3: ("/dev/dri/renderD129", "")})
    wait_for_rest(ask)
    time.sleep(0.3)
    assert ask("sample")[1]["temperature"] == 85


def test_a_monitor_that_asks_for_no_load_gives_rests_too(machine):
    can_sleep(machine.amd_card("0000:03:00.0", 0).set({"gpu_busy_percent": 0}), 5000)
    can_sleep(machine.amd_card("0000:04:00.0", 1), 5000)
    rows = machine.gpudev("monitor", "--csv", "--fields", "link-width", "--interval", "0.25",
                          "--count", "20").stdout.splitlines()
    assert [row.split(",")[-1] for row in rows[:3] + rows[-2:]] == [
        "link-width", "16", "16", "", "16"]


def test_later_rests_line_up_by_the_clock(machine, ask):
    """A delay of 400 ms makes a rest of 1.6 s, and a period of 6.4 s."""
    can_sleep(machine.amd_card().set({"gpu_busy_percent": 0}), 400)
    wait_for_rest(ask), wait_for_rest(ask, False), wait_for_rest(ask)
    assert time.monotonic() % 6.4 < 1.6
