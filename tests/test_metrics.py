"""gpudev metrics, against Prometheus itself."""

import contextlib
import json
import os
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
