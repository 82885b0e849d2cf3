"""Cards under WSL and in containers, and those whose memory is the host's."""

import pytest

from computers import GIB, VGA, platform_device
from machine import NVIDIA, write
from nodes import uuid_of

GEFORCE = "0000:01:00.0"


def wsl(machine, count):
    for index in range(count):
        machine.card("dxgkrnl", f"875{index}:00:00.0", 0x1414, 0x008E)
    machine.cuda().device({"pci": GEFORCE})
    return machine.nvml().device({"pci": GEFORCE, "name": "NVIDIA GeForce RTX 3070"})


def test_each_of_nvmls_gpus_is_a_card_under_wsl(machine):
    wsl(machine, 3).device({"pci": "0000:02:00.0", "uuid": f"GPU-{uuid_of(1)}", "power": 9000}, 1)
    cards = machine.json("cards")["cards"]
    assert [card["kind"] for card in cards] == ["discrete", "discrete", "virtual"]
    assert cards[0]["name"] == "NVIDIA GeForce RTX 3070" and cards[1]["uuid"] == uuid_of(1)
    assert [card.get("power") for card in machine.readings()] == [412.5, 9, None]
    assert machine.devices()[0]["card"] == f"pci:{GEFORCE}"


def test_the_caller_loads_no_driver_under_wsl(machine):
    wsl(machine, 1)
    machine.run("/usr/bin/python3", "-c", """if True:
        from gi.repository import Gpu
        [card] = cards = Gpu.CardList.get_default()
        cards.refresh()
        assert list(cards) == [card] and card.vendor_id == 0x10de
        assert "libnvidia-ml" not in open("/proc/self/maps").read()""")


@pytest.mark.parametrize("fault", [9, "segv"])
def test_wsl_without_a_working_nvml_has_microsofts_card(machine, fault):
    wsl(machine, 1).fault("nvmlInit_v2", fault)
    assert [card["kind"] for card in machine.json("cards")["cards"]] == ["virtual"]


def set_host_memory(machine, available):
    write(machine.root / "proc/meminfo", f"MemTotal:       {121 << 20} kB\n"
          f"MemFree:         {70 << 20} kB\nMemAvailable:   {available}")


def test_a_gb10_has_the_hosts_available_memory(machine):
    machine.card("nvidia", GEFORCE, NVIDIA, 0x2E12, kind=VGA)
    machine.cuda().device({"pci": GEFORCE, 18: 1})
    machine.nvml().device({"pci": GEFORCE, "total": None})
    set_host_memory(machine, f"{110 << 20} kB")
    assert machine.json("get", "cuda:0", "memory-free", "memory-total") == {
        "memory-free": 110 * GIB, "memory-total": 121 * GIB}
    set_host_memory(machine, "many kB")
    assert "memory-free" not in machine.readings()[0]


def test_so_has_a_jetson(machine, ask):
    platform_device(machine, "17000000.gpu", "nvgpu").set({"load": 120})
    machine.cuda().device({"pci": "0000:00:00.0", 18: 1})
    set_host_memory(machine, f"{5 << 20} kB")
    ask("scan")
    assert ask("free", "cuda:0") == 5 * GIB


@pytest.mark.parametrize("files, states", [
    (["dev/dri/renderD128"], ["active", "no-device"]),
    (["dev/dri/card1"], ["no-device", "active"]),
    (["dev/dri/by-path/none"], ["no-device", "no-device"]),
])
def test_a_container_reads_only_the_cards_that_it_was_given(machine, files, states):
    machine.amd_card("0000:03:00.0", 0), machine.amd_card("0000:06:00.0", 1)
    machine.namespace(4026532500)
    for name in files:
        write(machine.root / name, "")
    assert [card.get("problem", {}).get("code", card["state"])
            for card in machine.readings()] == states
