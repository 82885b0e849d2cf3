"""The command line."""

import json
import os
import pty
import re
import signal
import subprocess

import pytest

from machine import ADDRESS, GPUDEV, ROOT, UUID
from nodes import address_of, small_node

HOSTILE = 'a\033[2J"\\\n<b>\u009b\u202e&'
ESCAPED = 'a\\u001b[2J"\\\\u000a<b>\\u009b\\u202e&'


def on_terminal(machine, *arguments):
    ours, theirs = pty.openpty()
    process = machine.start(GPUDEV, *arguments, stdout=theirs)
    os.close(theirs)
    text = b""
    try:
        while chunk := os.read(ours, 65536):
            text += chunk
    except OSError:
        os.close(ours)
    assert process.wait() == 0
    return text.decode()


def test_each_card_is_listed_once_with_its_devices(machine):
    machine.h100()
    machine.amd_card().set({"revision": "0xc1"})
    machine.card(None, "0000:05:00.0")
    machine.icd("second").device({"0x102B": "text:Cardless", "0x1030": "text:"})
    machine.icd("broken").fault("load", "segv")
    *blocks, problems = [text.splitlines() for text in machine.gpudev().stdout.split("\n\n")]
    nvidia, amd, unbound, others = blocks
    assert amd == ["AMD Radeon RX 6800 XT  pci:0000:03:00.0, discrete, amdgpu"]
    assert nvidia[1:] == ["  cuda:0  CUDA 13.0   79.2 GiB  NVIDIA H100 80GB HBM3",
                          "  cl:0    OpenCL 3.0  79.2 GiB  NVIDIA H100 80GB HBM3"]
    assert len(unbound) == 1 and unbound[0].endswith(", no driver")
    assert others == ["Devices with no card", "  cl:1  OpenCL 3.0  79.2 GiB  Cardless"]
    assert len(problems) == 1 and "broken.icd" in problems[0]


def test_no_driver_is_advised_for_hardware_that_is_not_there(machine):
    assert machine.gpudev().stdout.count("\n") == 1 and "No GPU" in machine.gpudev().stdout
    machine.amd_card()
    assert "NVIDIA" not in machine.gpudev().stdout
    assert "install NVIDIA" not in machine.gpudev("list").stdout


def test_the_table_of_devices(machine):
    machine.h100()
    assert machine.gpudev("list").stdout.splitlines() == [
        "DEVICE  NAME                   TYPE  MEMORY    UNITS  API   DRIVER",
        "cuda:0  NVIDIA H100 80GB HBM3  gpu   79.2 GiB  132    13.0  580.178.04",
        "cl:0    NVIDIA H100 80GB HBM3  gpu   79.2 GiB  132    3.0   580.178.04"]


def test_show(machine):
    machine.h100()
    text = machine.gpudev("show", "cl:0").stdout
    for row in (r"max-clock-frequency +1\.98 GHz", "vendor-id +0x10de", r"numeric-version +3\.0\.0",
                "global-mem-cache-type +read-write", "partition-properties +none",
                "Platform\n +id", "Card\n +id", r"OpenCL C 1\.0\.0, OpenCL C 1\.1\.0"):
        assert re.search(row, text)
    assert "half-fp-config" not in text
    assert {**machine.json("show", "cuda:0"), "card": f"pci:{ADDRESS}"} == (
        machine.json("show")["devices"][0])


def test_get(machine):
    machine.h100()
    assert machine.gpudev("get", "cuda:0", "CU_DEVICE_ATTRIBUTE_WARP_SIZE", "warp_size",
                          "CU_DEVICE_ATTRIBUTE_REGISTERS_PER_BLOCK", "ecc-enabled", "compute-mode",
                          "max-work-item-sizes", "numa-id", "peak-fp32-flops").stdout == (
        "32\n32\n65536\ntrue\ndefault\n1024 1024 64\n-1\n66908160000000\n")
    assert machine.json("get", "cl:0", "CL_DEVICE_QUEUE_PROPERTIES", "CL_PLATFORM_NAME") == {
        "CL_DEVICE_QUEUE_PROPERTIES": ["out-of-order-exec-mode-enable", "profiling-enable"],
        "CL_PLATFORM_NAME": "NVIDIA CUDA"}


@pytest.mark.parametrize("name, message", [
    ("wrap-size", "the nearest is “warp-size”"),
    ("CU_DEVICE_ATTRIBUTE_WARPSIZE", "the nearest is “CU_DEVICE_ATTRIBUTE_WARP_SIZE”"),
    ("atomic-reduction-supported", "the driver returned error 1"),
    ("runtime-version", "no value was reported")])
def test_get_prints_all_or_nothing(machine, name, message):
    machine.cuda()
    result = machine.gpudev("get", "cuda:0", "name", name, status=1)
    assert result.stdout == "" and message in result.stderr


@pytest.mark.parametrize("key", ["cuda:0", "cl:0", f"pci:{ADDRESS}", ADDRESS, f"GPU-{UUID}"])
def test_any_key_leads_to_all(machine, key):
    machine.h100()
    assert machine.json("get", key, "power", "kernel-driver", "compute-units") == {
        "power": 412.5, "kernel-driver": "nvidia", "compute-units": 132}
    text = machine.gpudev("show", key).stdout
    assert re.search("list its devices" if key.startswith("pci:") else "cuda:0|cl:0", text)
    assert re.search("kernel-driver +nvidia", text) and re.search("power +412.5 W", text)
    assert machine.json("monitor", "--once", key)["cards"] == machine.readings()


def test_the_object_named_answers_first(machine):
    machine.h100()
    assert machine.gpudev("get", f"pci:{ADDRESS}", "id").stdout == f"pci:{ADDRESS}\n"
    assert machine.json("get", "cuda:0", "id")["id"] == machine.devices()[0]["id"]
    card = machine.json("show", f"pci:{ADDRESS}", "--from", "-", input=json.dumps(machine.json()))
    assert card["devices"] == ["cuda:0", "cl:0"] and card["reading"]["power"] == 412.5


def test_a_cards_reading_and_fact_are_found_in_camel_case(machine):
    machine.h100()[2].device({"index": 3})
    spelled = [machine.gpudev("get", f"pci:{ADDRESS}", *names).stdout
               for names in (["power-limit", "driver-index"], ["powerLimit", "driverIndex"])]
    assert spelled == ["700\n3\n"] * 2


def test_showing_a_card_starts_no_compute_api(machine):
    cuda, icd, _ = (driver.log() for driver in machine.h100())
    card = machine.json("show", f"pci:{ADDRESS}")
    assert (card["uuid"], card["reading"]["power"]) == (UUID, 412.5)
    assert cuda() == icd() == []


def test_a_reading_alone_is_what_it_is_among_all_and_costs_few_calls(machine):
    nvml = machine.h100()[2].device({"compute": "1:4096"})
    reading = machine.json("show", f"pci:{ADDRESS}")["reading"]
    for name, value in reading.items():
        assert machine.json("get", f"pci:{ADDRESS}", name) == {name: value}

    calls = nvml.log()
    machine.gpudev("monitor", "--once", "--fields", "link-width")
    assert not any("Throughput" in call or "Gpm" in call for call in calls())

    nvml.answers.with_suffix(".log").write_text("")
    machine.gpudev("get", f"pci:{ADDRESS}", "memory-free")
    assert len(reading) > 20 and [call for call in calls() if "DeviceGet" in call] == [
        "nvmlDeviceGetHandle", "nvmlDeviceGetMemoryInfo_v2",
        "nvmlDeviceGetUtilizationRates"]  # the last tells whether the card is alive


@pytest.mark.parametrize("key", [f"pci:{ADDRESS}", ADDRESS, UUID])
def test_a_reading_starts_no_compute_api(machine, key):
    cuda, icd, nvml = (driver.log() for driver in machine.h100())
    assert int(machine.gpudev("get", key, "memory-free").stdout) > 0
    assert cuda() == icd() == [] and not any("Processes" in call for call in nvml())


def test_a_device_s_own_attribute_reads_no_card(machine):
    _, icd, nvml = (driver.log() for driver in machine.h100())
    assert "H100" in machine.gpudev("get", "cuda:0", "name").stdout
    assert icd() == [] and not any("Memory" in call or "Power" in call for call in nvml())


@pytest.mark.parametrize("key, name, message", [
    ("cuda:0", "memory-fre", "“memory-fre”; the nearest is “memory-free”"),
    ("cuda:0", "banana", "“banana”"), ("banana", "name", "“banana”"),
    ("pci:0000:00:07.0", "name", f"the nearest is “pci:{ADDRESS}”")])
def test_only_what_is_near_is_suggested(machine, key, name, message):
    machine.h100()
    assert machine.gpudev("get", key, name, status=1).stderr.endswith(f"{message}\n")


def test_a_snapshot_has_the_cards_and_names_the_machine_only_when_asked(machine):
    machine.h100()[2].device({"serial": "16543210"})
    machine.amd_card()
    snapshot = machine.gpudev("--json").stdout
    assert "16543210" not in snapshot
    assert "16543210" in machine.gpudev("--json", "--identify").stdout

    def replay(*arguments):
        return machine.gpudev("--from", "-", *arguments, input=snapshot).stdout

    assert replay("get", "cuda:0", "power") == "412.5\n"
    assert "cuda:0" in replay() and "pci:0000:03:00.0, discrete, amdgpu" in replay()
    assert [line.split()[:2] for line in replay("cards").splitlines()] == [
        ["#", "CARD"], ["0", f"pci:{ADDRESS}"], ["1", "pci:0000:03:00.0"]]


def test_a_missing_device_comes_with_the_reason(machine):
    machine.cuda().fault("cuInit", 803)
    assert "Reboot" in machine.gpudev("get", "cuda:0", "name", status=1).stderr


@pytest.mark.parametrize("arguments, message", [
    ("monitr", "no command “monitr”; the nearest is “monitor”"),
    ("--frob", "--frob"), ("get cuda:0", "KEY NAME"),
    ("show a b", "[KEY]"), ("diff a", "A B"), ("metrics --from x", "--from"),
    ("--identify", "--json"), ("monitor --csv --json", "--csv"), ("monitor -n 0", "--count"),
    ("cards x", "no arguments"), ("--once", "--once"), ("metrics --json", "--json"),
    *((f"monitor --interval={value}", "--interval") for value in ("0", "-1", "nan", "1s", ""))])
def test_wrong_arguments(machine, arguments, message):
    result = machine.gpudev(*arguments.split(), status=2)
    assert result.stdout == "" and message in result.stderr


def test_help_version_and_the_manual_agree(machine):
    assert re.fullmatch(r"gpudev \d+\.\d+\.\d+\n", machine.gpudev("--version").stdout)
    words = re.findall(r"^  (?:-n, )?(--[\w-]+|[a-z]{3,8})\b",
                       machine.gpudev("--help").stdout, re.M)
    assert len(words) == 29
    for path in ("data/gpudev.1", "data/gpudev.bash", "docs/command-line.md"):
        text = (ROOT / path).read_text().replace("\\-", "-")
        assert [word for word in words if word not in text] == []


def test_a_full_disk_is_an_error(machine):
    assert "No space" in machine.run("sh", "-c", "gpudev --json >/dev/full", status=1).stderr


@pytest.mark.parametrize("arguments", ["monitor --once", "--json", "show", "metrics", "cards"])
def test_a_closed_pipe_is_no_error(machine, arguments):
    machine.h100()
    reader, writer = os.pipe()
    os.close(reader)
    with machine.start(GPUDEV, *arguments.split(), stdout=writer, stderr=subprocess.PIPE) as run:
        os.close(writer)
        assert run.stderr.read() == "" and run.wait(20) == 0


def test_colour_only_on_a_terminal(machine):
    machine.cuda()
    machine.env.update(TERM="xterm", NO_COLOR="")
    assert "\033[1m" in on_terminal(machine) and "\033" not in machine.gpudev().stdout
    machine.env["NO_COLOR"] = "1"
    assert "\033" not in on_terminal(machine)


@pytest.mark.parametrize("command", ["cards", "check", "list", "topology", "fields", "--help"])
def test_80_columns_lose_and_break_no_word(machine, command):
    small_node(machine, 2).cards[1].set({"current_link_width": 4})
    machine.nvml().device({"pci": address_of(1), "link-width": 4, "pstate": 0}, 1).device(
        {"pci": address_of(0)})
    machine.amd_card()
    machine.icd("broken").fault("load", "segv")
    machine.env.update(TERM="xterm", NO_COLOR="1")
    text = on_terminal(machine, command)
    assert max(map(len, text.splitlines())) <= 80
    piped = machine.gpudev(command).stdout
    assert {word for word in piped.split() if len(word) <= 80} <= set(text.split())
    assert command in ("topology", "--help") or max(map(len, piped.splitlines())) > 80


def test_machine_output_is_the_same_in_any_locale(machine):
    machine.h100()
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", machine.folder / "de_DE.UTF-8"],
                   check=True)
    german = {"LOCPATH": str(machine.folder), "LC_ALL": "de_DE.UTF-8"}
    assert "20,0/79,6 GiB" in machine.gpudev("monitor", "--once", env=german).stdout
    for locale in (german, {"LC_ALL": "C"}):
        for arguments in (["metrics"], ["get", "cuda:0", "peak-fp32-flops"]):
            plain = machine.gpudev(*arguments).stdout
            assert machine.gpudev(*arguments, env=locale).stdout == plain
        assert {**machine.json(env=locale), "time": 0} == {**machine.json(), "time": 0}
        assert machine.json("monitor", "--once", env=locale)["cards"] == machine.readings()
    snapshot = '{"format": 1, "devices": [{"api": "cuda", "peak-fp32-flops": 1.5}]}'
    assert machine.gpudev("--from", "-", "get", "cuda:0", "peak-fp32-flops", env=german,
                          input=snapshot).stdout == "1.5\n"


def test_names_stay_text(machine):
    cuda, icd, nvml = machine.h100()
    before = machine.folder / "before.json"
    before.write_text(machine.gpudev("--json").stdout)
    cuda.device({"name": HOSTILE})
    icd.device({"0x102B": f"text:{HOSTILE}", "0x103F": f"text:{HOSTILE}"})
    nvml.device({"compute": "50:1"})
    machine.process(50, HOSTILE + ") S")
    snapshot = machine.gpudev("--json").stdout

    for arguments in ([], ["show"], ["get", "cl:0", "name"], ["monitor", "--once"],
                      ["diff", before, "-"]):
        text = machine.gpudev(*arguments, input=snapshot).stdout
        assert ESCAPED in text and not re.search("[\033\u009b\u202e]", text)
    for arguments in (["show", HOSTILE], ["--from", HOSTILE], ["get", "cl:0", HOSTILE]):
        assert not re.search("[\033\u009b\u202e]", machine.gpudev(*arguments, status=1).stderr)
    assert "\033" not in machine.gpudev(HOSTILE, status=2).stderr

    assert not re.search("[\033\u009b\u202e]", snapshot)
    assert json.loads(snapshot)["devices"][0]["name"] == HOSTILE
    assert machine.readings()[0]["processes"][0]["name"] == HOSTILE + ") S"
    label = ESCAPED.replace("\\", "\\\\").replace('"', '\\"')
    assert f'process="{label}) S"}} 1\n' in machine.gpudev("metrics").stdout


def test_no_cards(machine):
    assert "no GPU" in machine.gpudev("cards").stdout
    assert "no GPU" in machine.gpudev("monitor", "--once").stdout
    assert machine.json("cards") == {"cards": []} and machine.readings() == []
    assert "gpudev_cards 0" in machine.gpudev("metrics").stdout


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGTERM, "close"])
def test_monitor_streams_json_lines_and_ends_cleanly(machine, end):
    nvml = machine.h100()[2]
    machine.amd_card()
    with machine.start(GPUDEV, "monitor", "--json", "--interval", "0.05",
                       stderr=subprocess.PIPE) as process:
        ticks = map(json.loads, process.stdout)
        assert any([card.get("power") for card in tick["cards"]] == [412.5, 96] for tick in ticks)
        nvml.device({"power": 1000})
        assert any(tick["cards"][0]["power"] == 1 for tick in ticks)
        if end == "close":
            process.stdout.close()
        else:
            process.send_signal(end)
            assert all("time" in tick for tick in ticks)
        assert process.wait(20) == 0 and process.stderr.read() == ""


def test_monitor_in_a_pipe_is_plain_and_does_not_outlive_it(machine):
    machine.h100()[2].device({"compute": "1:1048576"})
    text = machine.run("sh", "-c", "gpudev monitor --interval 3600 | head -n 5", timeout=20).stdout
    assert "\033" not in text and "87 %" in text and re.search(r"1\.0 MiB +init", text)


def test_monitor_goes_on_beside_a_stuck_card(machine):
    machine.h100()[2].fault("nvmlInit_v2", "hang")
    machine.amd_card()
    with machine.start(GPUDEV, "monitor", "--json", "--interval", "0.05") as process:
        ticks = [json.loads(process.stdout.readline())["cards"] for _ in range(5)]
        process.terminate()
        assert process.wait(20) == 0
    assert all("power" not in stuck and amd["power"] == 96 for stuck, amd in ticks)
