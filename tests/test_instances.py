"""MIG instances: under their card everywhere, with their own memory and processes."""

import json
import re

import pytest

from computers import GIB
from machine import GPUDEV
from nodes import DividedNode, id_of, uuid_of

LARGE, SMALL, THIRD = (uuid_of(0x10 + index) for index in range(3))


@pytest.fixture
def node(machine):
    return DividedNode(machine)


def pids(reading):
    return [process["pid"] for process in reading["processes"]]


@pytest.mark.parametrize("key", ["cuda:1", f"MIG-{SMALL}", SMALL.upper(), f"mig:{SMALL}"])
def test_each_key_reaches_the_instance_and_then_its_card(machine, node, key):
    assert machine.json("get", key, "memory-free", "kind", "parent-card", "mig-enabled",
                        "power") == {
        "memory-free": 9 * GIB, "kind": "instance", "parent-card": id_of(0), "mig-enabled": True,
        "power": 412.5}
    assert pids(machine.json("get", key, "processes")) == [60]


def test_the_card_list_stays_physical(machine, node):
    assert [card["id"] for card in machine.json("cards")["cards"]] == [id_of(0)]
    assert machine.json("get", id_of(0)[4:], "memory-used") == {"memory-used": 12 * GIB}
    machine.gpudev("get", "1", "name", status=1)
    assert "no card" in machine.gpudev("get", f"mig:{THIRD}", "name", status=1).stderr.lower()


@pytest.mark.parametrize("form", [["--once"], ["-n", "1"], ["--once", "0"]])
def test_monitor_nests_them_with_only_their_own_values(machine, node, form):
    [card] = machine.json("monitor", *form)["cards"]
    assert [(each["id"], each["memory-used"], pids(each)) for each in card["instances"]] == [
        (f"mig:{LARGE}", 11 * GIB, [50]), (f"mig:{SMALL}", GIB, [60])]
    assert "power" in card and "power" not in card["instances"][0]
    assert "utilization" not in card["instances"][0]["processes"][0]


def test_the_tables_show_each_process_once(machine, node):
    text = machine.gpudev("monitor", "--once").stdout
    assert re.search(r"^0\.1 .*1g\.10gb.* 1\.0/10\.0 GiB", text, re.M)
    assert re.findall(r"^(\S+) +(\d0) ", text, re.M) == [("0.0", "50"), ("0.1", "60")]
    assert len(machine.gpudev("monitor", "--once", "--csv").stdout.splitlines()) == 2


def test_a_user_who_may_not_read_the_whole_card_sees_the_instances(machine, node):
    node.nvml.device({"fault.nvmlDeviceGetMemoryInfo_v2": 4, "fault.list_processes": 4})
    [card] = machine.readings()
    assert "memory-used" not in card and pids(card) == [] and pids(card["instances"][0]) == [50]


def test_show(machine, node):
    assert re.search(rf"mig:{SMALL} .*1g\.10gb +1.0 GiB +10.0 GiB +1$",
                     machine.gpudev("show", "0").stdout, re.M)
    [large, _] = machine.json("show", "0")["instances"]
    assert large["uuid"] == LARGE and pids(large["reading"]) == [50]
    assert f"mig:{SMALL}" in machine.gpudev("show", "cuda:1").stdout


def test_no_metric_counts_them_twice(machine, node):
    def series(name):
        return re.findall(rf"^{name}{{(.*)}} (\S+)$", text, re.M)

    text = machine.gpudev("metrics").stdout
    assert "\ngpudev_cards 1\n" in text and "gpudev_instance_power" not in text
    assert series("gpudev_memory_used_bytes") == [(f'card="{id_of(0)}"', str(12 * GIB))]
    assert series("gpudev_instance_memory_used_bytes")[1] == (
        f'card="{id_of(0)}",mig="{SMALL}"', str(GIB))
    assert [(SMALL in labels, int(value))
            for labels, value in series("gpudev_process_memory_used_bytes")] == [
        (False, 7 * GIB), (True, GIB)]


def test_a_snapshot_keeps_them(machine, node):
    text = machine.gpudev("--json").stdout
    [card] = json.loads(text)["cards"]
    assert [each["reading"]["memory-total"] for each in card["instances"]] == [40 * GIB, 10 * GIB]
    assert machine.gpudev("--json", "--from", "-", input=text).stdout == text
    for key in ("cuda:1", f"mig:{SMALL}"):
        assert machine.json("get", key, "memory-free", "--from", "-", input=text) == {
            "memory-free": 9 * GIB}
    assert machine.gpudev("pick", "memory-free>=20GiB", "--from", "-",
                          input=text).stdout == f"MIG-{LARGE}\n"


@pytest.mark.parametrize("instances, place", [
    (7, "cards[0].instances"), ([7], "cards[0].instances[0]"),
    ([{"id": "a"}], "cards[0].instances[0].id")])
def test_a_snapshot_with_bad_instances_is_refused(machine, instances, place):
    text = json.dumps({"format": 1, "devices": [], "cards": [{"id": "a", "instances": instances}]})
    assert place in machine.gpudev("cards", "--from", "-", input=text, status=1).stderr


def test_an_instance_has_its_cards_faults(machine, node):
    node.nvml.device({"field-4": 3})
    assert "fault" in machine.gpudev("pick", status=1).stderr


def test_a_scan_follows_instances_that_come_and_go(machine, node):
    machine.run("/usr/bin/python3", "-c", f"""if True:
        from pathlib import Path
        from gi.repository import Gpu

        cards = Gpu.CardList.get_default()
        card = cards[0]
        assert list(card.instances) == []
        cards.scan()
        large, small = card.instances
        device = Gpu.Registry.get_default().find("cuda:1")
        assert device.instance is small and device.card is card and cards.find(small.id) is small
        assert large.get_distance(small) == Gpu.Distance.SAME_CARD
        monitor = Gpu.Monitor.new(small)
        assert monitor.read().memory_total == 10 << 30

        # The new instance gets the old one's handle.
        answers = Path("{node.nvml.answers}")
        draft = answers.with_name("draft")
        draft.write_text(answers.read_text().replace("{SMALL}", "{THIRD}"))
        draft.replace(answers)
        monitor.sample()
        assert monitor.state == Gpu.MonitorState.LOST and "any more" in monitor.problem.message
        cards.scan()
        assert [each.uuid for each in card.instances] == ["{LARGE}", "{THIRD}"]
        assert card.instances[0] is large""")


def test_a_running_monitor_follows_them(machine, node):
    def wait_for(count):
        return any(len(json.loads(line)["cards"][0]["instances"]) == count
                   for line in process.stdout)

    with machine.start(GPUDEV, "monitor", "--json", "--interval=0.2", "-n", "150") as process:
        assert wait_for(2)
        node.add_instance(2, "1g.10gb", 10, 0, slot=3)
        assert wait_for(3)
        node.nvml.device({"uuid": None}, 1)
        assert wait_for(2)
        process.terminate()


def test_a_finding_is_shown_once_and_on_the_card(machine, node):
    node.nvml.device({"field-4": 3})
    [card] = machine.readings()
    assert card["findings"] and not any("findings" in each for each in card["instances"])
    [instance] = machine.json("monitor", "--once", "cuda:0")["cards"]
    assert instance["findings"] == card["findings"]


def test_the_monitor_command_spares_a_whole_card_its_facts(machine):
    calls = machine.h100()[2].log()
    machine.gpudev("monitor", "--once")
    assert "nvmlDeviceGetMigMode" in calls() and "nvmlDeviceGetSerial" not in calls()
