"""gpudev monitor: its fields and its logs."""

import csv
import io
import json
import re
import time

import pytest

from machine import GPUDEV, write


def own(machine, pid, name, command="train\0--token=secret"):
    machine.process(pid, name)
    write(machine.root / f"proc/{pid}/status", "Name:\tx\nUid:\t0\t0\t0\t0")
    write(machine.root / f"proc/{pid}/cmdline", command.encode())


def test_fields_choose_what_is_read(machine):
    calls = machine.h100()[2].device({"energy": 5000}).log()
    assert machine.json("monitor", "--once", "--fields", "energy,vendor-id,fan")["cards"] == [
        {"id": "pci:0000:00:06.0", "energy": 5, "vendor-id": 0x10DE}]
    assert calls() and not any("Processes" in call for call in calls())
    heading, row = machine.gpudev("monitor", "--once", "--fields=power,uuid").stdout.splitlines()
    assert heading.split() == ["#", "ID", "POWER", "UUID"] and "412.5 W" in row and "aabb" in row


@pytest.mark.parametrize("fields, message", [
    ("power,temprature", "“temprature”; the nearest is “temperature”"), ("banana", "“banana”\n"),
    ("load", "the nearest is “utilization”"), ("LOAD", "“utilization”"), ("x", "gpudev fields"),
    ("interval", "“interval”"), ("", "attribute “”\n")])
def test_a_bad_field(machine, fields, message):
    assert message in machine.gpudev("monitor", "--fields", fields, status=2).stderr


def test_each_field_that_is_listed_is_taken(machine):
    machine.amd_card()
    text = machine.gpudev("fields").stdout
    names = re.findall(r"^  ([\w-]+)", text, re.M)
    assert "  power (W)\n      The power that" in text and {"utilization", "uuid"} < set(names)
    assert machine.json("monitor", "--once", "--fields", ",".join(names))["cards"][0]["power"] == 96


def test_csv_with_a_count_and_a_key(machine):
    machine.h100()
    machine.amd_card()
    heading, *rows = machine.gpudev("monitor", "cuda:0", "00:06.0", "--csv", "-n", "3",
                                    "--interval=0.05", "--fields=power,fan").stdout.splitlines()
    assert heading == "time,id,power,fan"
    assert [row.split(",")[1:] for row in rows] == [["pci:0000:00:06.0", "412.5", ""]] * 3


@pytest.mark.parametrize("form", ["--csv", "--json", "--json --fields=name,power"])
def test_a_log_does_not_repeat_a_hung_cards_last_reading(machine, form):
    nvml = machine.h100()[2]
    machine.amd_card()
    with machine.start(GPUDEV, "monitor", *form.split(), "--interval=0.1") as log:
        assert any("412.5" in line for line in log.stdout)
        nvml.fault("nvmlDeviceGetPowerUsage", "hang", "device 0")
        hung, late = time.time(), []
        while len(late) < 6:
            line = log.stdout.readline()
            late += [line] * (float(re.search(r"[\d.]+", line)[0]) > hung + 1.5)
        log.terminate()
    text = "".join(late)
    assert "412.5" not in text and "H100" in text and re.search('[,:]96[,}]', text)


def test_a_log_follows_cards_that_come_and_go(machine):
    machine.h100()
    with machine.start(GPUDEV, "monitor", "--json", "--fields=power", "--interval=0.05",
                       "--count=1000") as log:
        powers = ([card.get("power") for card in json.loads(line)["cards"]] for line in log.stdout)
        assert [412.5] in powers
        machine.amd_card()
        assert [412.5, 96] in powers
        (machine.root / "sys/bus/pci/devices/0000:00:06.0").unlink()
        assert [96] in powers
        log.terminate()
        assert log.wait(20) == 0


@pytest.mark.parametrize("name, cell", [
    ("=1+1", "'=1+1"), ("+a", "'+a"), ("-2+3", "'-2+3"), ("@a", "'@a"), (" =a", " '=a"),
    ("a;=b", "a;'=b"), ('a",=b', 'a",=b'), ("\t=a\n", "\\u0009=a\\u000a")])
def test_text_is_no_formula(machine, name, cell):
    machine.h100()[2].device({"compute": "50:1"})
    machine.process(50, name)
    text = machine.gpudev("monitor", "--once", "--csv", "--fields", "processes").stdout
    assert [row["processes"] for row in csv.DictReader(io.StringIO(text))] == [f"{cell}[50]"]


@pytest.mark.parametrize("arguments", [
    "monitor --once", "monitor --once --json", "monitor -n 1 --json --fields processes",
    "monitor --once --csv --fields processes", "get cuda:0 processes"])
def test_a_command_line_is_printed_only_when_asked_for(machine, arguments):
    machine.h100()[2].device({"compute": "50:1"})
    own(machine, 50, "trainer", 'a"\\\0--token=secret\\')
    text = machine.gpudev(*arguments.split()).stdout
    assert "trainer" in text and "secret" not in text
    assert "--json" not in arguments or json.loads(text)["cards"][0]["processes"][0]["uid"] == 0
    assert "secret" in machine.gpudev(*arguments.split(), "--commands").stdout


@pytest.mark.parametrize("arguments", [
    "metrics", "--json", "show cuda:0", "show pci:0000:00:06.0 --json"])
def test_other_commands_never_print_one(machine, arguments):
    machine.h100()[2].device({"compute": "50:1"})
    own(machine, 50, "trainer")
    text = machine.gpudev(*arguments.split()).stdout
    assert "412.5" in text and "secret" not in text


def test_a_card_that_was_not_given_is_left_out(machine):
    machine.h100()
    machine.card("nvidia", "0000:07:00.0")
    assert len(machine.gpudev("monitor", "--once").stdout.splitlines()) == 2
    assert "07:00" not in machine.gpudev("monitor", "--once", "--csv").stdout
    assert "pass this GPU in" in machine.gpudev("monitor", "--once", "07:00.0").stdout


def test_csv_has_a_management_chip_only_if_it_is_named(machine):
    machine.amd_card()
    machine.card("ast", "0000:09:00.0", 0x1A03, 0x2000, kind=0x30000)
    assert "0000:09" not in machine.gpudev("monitor", "--once", "--csv").stdout
    assert "0000:09" in machine.gpudev("monitor", "--once", "--csv", "1").stdout
