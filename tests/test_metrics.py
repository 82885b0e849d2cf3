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

from computers import fdinfo
from machine import ADDRESS, ROOT, UUID, write
from nodes import xid_line
from tables import TABLES
from test_node_readings import NODE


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


RELEASED = """
    state resting utilization_ratio memory_utilization_ratio video_utilization_ratio
    encoder_utilization_ratio decoder_utilization_ratio memory_used_bytes memory_free_bytes
    memory_reserved_bytes memory_size_bytes system_memory_used_bytes system_memory_size_bytes
    ecc_corrected_errors_total ecc_uncorrected_errors_total temperature_celsius
    hotspot_temperature_celsius memory_temperature_celsius power_watts power_limit_watts
    voltage_volts fan_ratio fan_revolutions_per_second clock_hertz memory_clock_hertz
    video_clock_hertz throttle_reasons performance_state energy_joules_total
    link_speed_transfers_per_second link_width_lanes link_receive_bytes_per_second
    link_send_bytes_per_second direct_receive_bytes_per_second direct_send_bytes_per_second
    sm_utilization_ratio sm_occupancy_ratio tensor_utilization_ratio fp16_utilization_ratio
    fp32_utilization_ratio fp64_utilization_ratio memory_bandwidth_utilization_ratio
    lifetime_ecc_corrected_errors_total lifetime_ecc_uncorrected_errors_total remapped_rows
    remap_pending remap_failed link_replays_total recovery_action power_throttle_seconds_total
    thermal_throttle_seconds_total processes_complete process_memory_used_bytes
    process_system_memory_used_bytes process_utilization_ratio process_video_utilization_ratio"""


def list_metrics(machine):
    """From cards that have every reading between them."""
    write(machine.root / "kmsg", xid_line(ADDRESS, 63))
    machine.nvml().device({"channel-repair": 0, "unrepairable": 0, "sram-exceeded": 0,
                           "fabric-state": 3, **NODE, "gpm-61": 8,
                           "loads": "50:9", "process-decoder": 4})
    card = machine.amd_card("0000:04:00.0", 1).sensors({"in0_label": "vddgfx", "in0_input": 900})
    card.set({"mem_info_gtt_used": 1 << 20, "mem_info_gtt_total": 1 << 30})
    machine.process(51, "game", fds={3: ("/dev/dri/renderD129", fdinfo(1, memory_gtt="4 KiB"))})
    names = set(re.findall(r"^# TYPE gpudev_(\w+)", machine.gpudev("metrics").stdout, re.M))
    return names - {"cards", "card_info", "process_info", "finding"}


def test_released_names_stay_and_every_reading_has_one(machine):
    names = list_metrics(machine)
    assert set(RELEASED.split()) - names == set()
    assert len(names) == len([row for name in ("GpuMonitor", "GpuProcess")
                              for row in TABLES[name].rows if row.name not in ("pid", "uid")
                              and row.type not in ("string", "words", "object")])


def test_the_manual_has_a_true_example_of_every_unit(machine):
    rows = re.findall(r"^\| (\S+) \| `([\w-]+)` \| `gpudev_(\w+)`",
                      (ROOT / "docs/metrics.md").read_text(), re.M)
    units = {row.name: f"`{row.unit}`" if row.unit else "None" for row in TABLES["GpuMonitor"].rows}
    assert {unit for unit, _, _ in rows} == set(units.values())
    assert all(units[reading] == unit for unit, reading, _ in rows)
    assert {metric for _, _, metric in rows} < list_metrics(machine)


def test_released_labels_stay(machine):
    machine.nvml().device(NODE)
    assert set(re.findall(r'^gpudev_(\w+){card="[^"]+",(\w+)="[^"]+"}',
                          machine.gpudev("metrics").stdout, re.M)) == {
        ("state", "state"), ("throttle_reasons", "reason"), ("recovery_action", "action"),
        ("sleep_blocker", "blocker")}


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


def test_a_card_is_told_from_its_replacement_and_processes_can_be_left_out(machine):
    nvml = machine.nvml().device({"index": 3, "compute": "50:100"})
    nvml.set("driver", {"version": "580.178.04"})
    text = machine.gpudev("metrics").stdout
    assert f'uuid="{UUID}",index="3",driver_version="580.178.04"' in text and "pid=" in text
    assert "pid=" not in machine.gpudev("metrics", "--no-processes").stdout
