"""gpudev metrics, against Prometheus itself."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

from machine import ROOT, write


def tool(name):
    path = shutil.which(name, path=f"{ROOT}/_build-tools/usr/bin:{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not here; ./dev test fetches it")


@pytest.fixture(autouse=True)
def busy(machine):
    machine.h100()[2].device({"compute": "50:4096"})
    machine.process(50, 'a"b\\c\n')
    machine.amd_card()


def test_base_units(machine):
    nvidia, amd = '{card="pci:0000:00:06.0"', '{card="pci:0000:03:00.0"'
    lines = machine.gpudev("metrics").stdout.splitlines()
    assert {f"gpudev_utilization_ratio{nvidia}}} 0.87", f"gpudev_power_watts{nvidia}}} 412.5",
            f"gpudev_memory_size_bytes{nvidia}}} 85520809984", f"gpudev_fan_ratio{amd}}} 0.4",
            f"gpudev_clock_hertz{amd}}} 2105000000", f'gpudev_state{amd},state="active"}} 1',
            f"gpudev_ecc_corrected_errors_total{nvidia}}} 2",
            f'gpudev_throttle_reasons{nvidia},reason="power-cap"}} 1'} < set(lines)
    assert not any(line.startswith(f"gpudev_fan_ratio{nvidia}") for line in lines)


def read_names():
    return re.findall(r'{ "([\w-]+)", "(\w+)"', (ROOT / "gpudev/cli/metric-names.c").read_text())


@pytest.mark.parametrize("table, others", [
    ("monitor", {"id", "name", "problem", "processes"}),
    ("process", {"pid", "name", "uid", "user", "command", "cgroup"})])
def test_every_reading_has_a_metric(table, others):
    rows = (ROOT / f"gpudev/record/tables/gpu-{table}.table").read_text()
    assert set(re.findall(r"^([\w-]+) *\|", rows, re.M)) - others == {
        reading for reading, metric in read_names()
        if metric.startswith("gpudev_process_") == (table == "process")}


def test_the_manual_has_every_metric():
    text = (ROOT / "docs/metrics.md").read_text()
    assert read_names() == [row[::-1] for row in re.findall(r"`(\w+)` \| `([\w-]+)`", text)]


def test_released_names_stay():
    released = """state resting utilization_ratio memory_utilization_ratio encoder_utilization_ratio
        decoder_utilization_ratio memory_used_bytes memory_free_bytes memory_reserved_bytes
        memory_size_bytes ecc_corrected_errors_total ecc_uncorrected_errors_total
        temperature_celsius hotspot_temperature_celsius memory_temperature_celsius power_watts
        power_limit_watts fan_ratio fan_revolutions_per_second clock_hertz memory_clock_hertz
        throttle_reasons processes_complete process_memory_used_bytes process_utilization_ratio"""
    assert {f"gpudev_{name}" for name in released.split()} < {name for _, name in read_names()}


def test_findings_and_chosen_readings(machine):
    assert "gpudev_finding" not in machine.gpudev("metrics").stdout
    machine.nvml().device({"reasons": 0x48, "energy": 5000, "link-generation": 4, "link-width": 16})
    card = '{card="pci:0000:00:06.0"'
    assert {f'gpudev_finding{card},code="overheated",severity="fault"}} 1',
            f"gpudev_energy_joules_total{card}}} 5",
            f"gpudev_link_speed_transfers_per_second{card}}} 16000000000"} < set(
                machine.gpudev("metrics").stdout.splitlines())


def test_promtool_finds_nothing(machine):
    result = subprocess.run([tool("promtool"), "check", "metrics"], capture_output=True, text=True,
                            input=machine.gpudev("metrics").stdout)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_output_is_replaced_at_once(machine):
    path = machine.folder / "out/gpu.prom"
    write(path, "old")
    with path.open() as old:
        assert machine.gpudev("metrics", "--output", path).stdout == "" and old.read() == "old\n"
    assert "gpudev_cards 2" in path.read_text() and os.listdir(path.parent) == ["gpu.prom"]
    assert "No such file" in machine.gpudev("metrics", "--output", "/nowhere/a", status=1).stderr
    assert "regular" in machine.gpudev("metrics", "--output", path.parent, status=1).stderr


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return "127.0.0.1:%d" % probe.getsockname()[1]


def test_prometheus_answers_with_our_value(machine):
    folder, exporter, server = machine.folder, free_address(), free_address()
    machine.gpudev("metrics", "--output", folder / "gpudev.prom")
    write(folder / "prometheus.yml", json.dumps({"scrape_configs": [
        {"job_name": "node", "scrape_interval": "1s",
         "static_configs": [{"targets": [exporter]}]}]}))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    query = f"http://{server}/api/v1/query?query=gpudev_process_memory_used_bytes"
    found = []

    with contextlib.ExitStack() as stack:
        for command in ([tool("prometheus-node-exporter"), f"--web.listen-address={exporter}",
                         "--collector.disable-defaults", "--collector.textfile",
                         f"--collector.textfile.directory={folder}"],
                        [tool("prometheus"), f"--web.listen-address={server}",
                         f"--config.file={folder}/prometheus.yml",
                         f"--storage.tsdb.path={folder}/data"]):
            stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        for _ in range(120):
            with contextlib.suppress(OSError):
                if found := json.load(direct.open(query, timeout=5))["data"]["result"]:
                    break
            time.sleep(0.5)

    assert [(series["metric"]["process"], series["value"][1]) for series in found] == [
        ('a"b\\c\\u000a', "4096")]
