"""Each rule's fault, and its look-alike that must pass. Every verdict is a snapshot's too."""

import json
import re
import subprocess

import pytest

import nodes
from computers import VGA, apu, intel_igpu, link_files
from machine import DATA, NVIDIA, ROOT, write
from nodes import address_of, id_of, xid_line
from programs import python, wait_until
from test_metrics import tool

FIRST = id_of(0)


def findings(machine, *arguments, status=0):
    report = machine.json("check", *arguments, status=status)
    if "--from" not in arguments:
        snapshot = machine.gpudev("--json").stdout
        assert machine.json("check", *arguments, "--from", "-", input=snapshot,
                            status=status) == report
    return [(found.get("card"), found["code"], found["severity"]) for found in report["findings"]]


def skipped(machine):
    return [skip["reason"] for skip in machine.json("check")["skipped"]]


@pytest.mark.parametrize("build", [nodes.nvswitch_node, nodes.pcie_node, nodes.instinct_node])
def test_a_healthy_node_has_no_finding(machine, build):
    build(machine)
    assert machine.gpudev("check").stdout == "Nothing was found wrong with 8 cards.\n"


@pytest.mark.parametrize("cause, code, severity, evidence", [
    ({"fault.nvmlDeviceGetUtilizationRates": 15}, "lost", "fault", "(15)"),
    ({"fault.nvmlDeviceGetUtilizationRates": 16}, "needs-reset", "fault", "a reset"),
    ({"fault.nvmlDeviceGetHandle": 8}, "unusable", "fault", "(8)"),
    ({"field-230": 1}, "needs-reset", "fault", "a reset"),
    ({"field-230": 2}, "needs-reset", "fault", "a reboot"),
    ({"field-230": 3}, "needs-reset", "fault", "traffic"),
    ({"field-230": 4}, "needs-reset", "fault", "a reset"),
    ({"remap-failed": 1}, "remap-failed", "fault", "replaced"),
    ({"field-4": 3}, "ecc-errors", "fault", "3 memory errors"),
    ({"reasons": 0x48}, "overheated", "fault", "61 °C"),
    ({"reasons": 0x88}, "power-brake", "fault", "power supply"),
    ({"remap-pending": 1}, "remap-pending", "warning", "reset"),
    ({"field-230": 5}, "needs-reset", "fault", "newer than gpudev"),
    ({f"fault.nvmlDeviceGet{call}": 10
      for call in ("UtilizationRates", "TemperatureV", "PowerUsage")}, "lost", "fault", "stopped"),
    ({"fabric-state": 2}, "fabric", "fault", "has not joined"),
    ({"fabric-state": 3, "fabric-status": 27}, "fabric", "fault", "failed to join"),
    ({"nvlinks": "down" + " switch" * 17}, "links-down", "fault", "17 NVLinks up"),
    ({"nvlinks": None}, "links-down", "fault", "0 NVLinks up"),
    ({"remap-pending": None, "field-29": 3, "field-30": 60, "field-31": 0},
     "remap-failed", "fault", "replaced"),
    ({"remap-pending": None, "field-29": 1, "field-30": 0, "field-31": 1},
     "remap-pending", "warning", "reset"),
    ({"mig": 1, "remap-pending": None, "field-142": 0, "field-143": 8, "field-144": 0,
      "field-145": 1}, "remap-failed", "fault", "replaced"),
    ({"unrepairable": 1}, "remap-failed", "fault", "replaced"),
    ({"sram-exceeded": 1}, "remap-failed", "fault", "chip's own memory"),
    ({"channel-repair": 0, "core-repair": 1}, "remap-pending", "warning", "cores"),
    ({"reasons": 0x08}, "slowed", "warning", "not known"),
    ({"link-generation": 2, "pstate": 0}, "slow-link", "warning", "5 GT/s"),
    ({"link-width": 8, "pstate": 2}, "narrow-link", "warning", "x8"),
])
def test_a_cause_raises_its_finding_alone(machine, cause, code, severity, evidence):
    nodes.nvswitch_node(machine).nvml.device(cause, 5)
    status = 3 if severity == "fault" else 0
    assert findings(machine, status=status) == [(id_of(5), code, severity)]
    heading, message = machine.gpudev("check", status=status).stdout.splitlines()
    assert heading == f"{id_of(5)}: {severity}: {code}" and evidence in message


@pytest.mark.parametrize("harmless", [
    {"reasons": 0x137}, {"temperature": 95}, {"fabric-state": 3}, {"fabric-status": 27},
    {"remap-pending": None, "field-29": 2, "field-30": 60, "field-31": 0},
    {"link-generation": 1, "utilization": 0}, {"link-generation": 1, "link-width": 8, "pstate": 8},
    {"fault.nvmlDeviceGetPowerUsage": 999, "fault.nvmlDeviceGetTemperatureV": 999},
    {"utilization": None, "temperature": None, "power": None},
    {"field-3": 900, "field-5": 900}, {"field-6": 4},
    {"remapped-corrected": 2, "remapped-uncorrected": 1},
    {"field-4": None, "field-230": None, "remap-pending": None, "reasons": None},
    {"fault.nvmlDeviceGetHandle": 4}, {"fault.nvmlDeviceGetHandle": 17},
], ids=str)
def test_what_is_no_cause_raises_nothing(machine, harmless):
    nodes.lone_card(machine).nvml.device(harmless)
    assert findings(machine) == []


def test_a_driver_that_does_not_match_its_library_is_unusable(machine):
    nodes.lone_card(machine).nvml.fault("nvmlInit_v2", 18)
    assert findings(machine, status=3) == [(id_of(0), "unusable", "fault")]


@pytest.mark.parametrize("driver", ["vfio-pci", "pci-stub", "nvgrace_gpu_vfio_pci"])
def test_a_card_that_is_kept_for_a_guest_is_skipped(machine, driver):
    machine.card(driver)
    assert findings(machine) == [] and skipped(machine) == ["passed-through"]


@pytest.mark.parametrize("supply, fault", [
    ({}, True), ({"type": "Battery", "scope": "Device"}, True), ({"type": "UPS"}, True),
    ({"type": "Battery"}, False), ({"type": "Battery", "scope": "System"}, False)], ids=str)
@pytest.mark.parametrize("power", ["active", "suspended"])
def test_a_card_with_no_driver_is_a_fault_but_in_a_laptop(machine, supply, fault, power):
    node = nodes.lone_card(machine)
    nodes.unbind(node.cards[0]).set({"power/runtime_status": power})
    calls = node.cuda.log()
    for name, value in supply.items():
        write(machine.root / "sys/class/power_supply/one" / name, value)
    assert machine.json("check", status=3 * fault) and calls() == []
    assert findings(machine, status=3 * fault) == [(FIRST, "no-driver", "fault")] * fault


def test_with_no_nvml_only_a_card_that_was_given_is_unchecked(machine):
    nodes.lone_card(machine)
    (machine.lib / "libnvidia-ml.so.1").unlink()
    assert findings(machine, status=1) == [(FIRST, "unchecked", "unknown")]
    machine.namespace(4026532999)
    assert findings(machine) == [] and skipped(machine) == ["not-given"]


def test_a_container_checks_the_cards_that_it_was_given(machine):
    nodes.small_node(machine).nvml.device({"fault.nvmlDeviceGetHandle": 6}, 1)
    machine.namespace(4026532999)
    assert findings(machine, "-n", "2") == [] and skipped(machine) == ["not-given"]
    assert machine.json("check")["checked"] == [id_of(0), id_of(2)]


def test_fewer_gpus_than_expected_are_a_fault_and_a_management_chip_is_none(machine):
    nodes.nvswitch_node(machine)
    assert findings(machine, "-n", "8") == []
    assert findings(machine, "-n", "9", status=3) == [(None, "missing-cards", "fault")]


def test_only_the_cards_that_are_named_are_checked_against_all(machine):
    nodes.small_node(machine).nvml.device({"nvlinks": "switch"}, 2)
    assert findings(machine, "0", "cuda:1", id_of(1)) == []
    assert findings(machine, "2", status=3) == [(id_of(2), "links-down", "fault")]
    assert machine.gpudev("check", "7", status=1).stdout == ""


@pytest.mark.parametrize("fault, code, status", [
    (802, "cannot-start", 3), (999, "cannot-start", 3), ("abort", "cannot-start", 3),
    ("hang", "cannot-start", 3), (803, "unchecked", 1), (2, "unchecked", 1), (100, None, 0)])
def test_cudas_start_counts_and_only_a_check_tries_it(machine, fault, code, status):
    node = nodes.lone_card(machine)
    calls = node.cuda.fault("cuInit", fault).log()
    machine.env["GPUDEV_TIMEOUT"] = "3" if fault == "hang" else "30"
    machine.gpudev("metrics"), machine.gpudev("monitor", "--once")
    assert calls() == []
    assert [found[1] for found in findings(machine, status=status)] == [code] * (code is not None)


def test_cuda_starts_beside_the_readings(machine):
    """Each of the two drivers hangs, and the check waits for both at once."""
    node = nodes.lone_card(machine)
    started = node.cuda.fault("cuInit", "hang").log(), node.nvml.fault("nvmlInit_v2", "hang").log()
    with machine.start("gpudev", "check") as check:
        wait_until(lambda: "cuInit" in started[0]() and "nvmlInit_v2" in started[1]())
        assert check.poll() is None
        check.kill()


def test_cuda_is_not_started_while_a_card_sleeps(machine):
    node = nodes.small_node(machine)
    node.cards[1].set({"power/runtime_status": "suspended"})
    calls = node.cuda.log()
    assert skipped(machine) == ["asleep"] and calls() == []


def test_bridged_cards_may_have_fewer_links_or_none(machine):
    node = nodes.pcie_node(machine)
    node.bridge_cards(0, 1, 12), node.bridge_cards(2, 3, 8)
    node.nvml.device({"nvlinks": "down down"}, 4)
    assert findings(machine) == [(id_of(i), "fewer-links", "warning") for i in (2, 3)]


def test_a_mig_card_refuses_much_and_is_healthy(machine):
    nodes.small_node(machine).nvml.device({
        "mig": 1, "nvlinks": None, "utilization": None, "remap-pending": None, "field-4": None,
        "fault.nvmlDeviceGetMemoryInfo_v2": 4}, 1)
    assert findings(machine) == []


def test_another_models_links_are_no_measure(machine):
    node = nodes.small_node(machine)
    node.nvml.device({"nvlinks": None}, 1)
    uevent = (node.cards[1].folder / "uevent").read_text()
    node.cards[1].set({"uevent": uevent.replace("2330", "27B8")})
    assert findings(machine) == []


def test_an_instinct_nodes_links_may_be_uneven(machine):
    nodes.instinct_node(machine)
    for link in (2, 3, 4):
        (machine.root / f"sys/class/kfd/kfd/topology/nodes/2/io_links/{link}/properties").unlink()
    assert findings(machine) == []


def test_a_guests_virtual_gpu_counts_and_has_little_to_tell(machine):
    machine.card("nvidia").set({"max_link_width": 16, "current_link_width": 1})
    write(machine.root / "proc/driver/nvidia/gpus/0000:00:06.0/information", "Model: NVIDIA A10-4Q")
    machine.nvml().device(dict.fromkeys(("temperature", "power", "reasons", "field-3", "field-4")))
    machine.card("bochs-drm", "0000:00:02.0", 0x1234, 0x1111, kind=VGA)
    machine.cuda()
    assert findings(machine, "-n", "1") == [] and skipped(machine) == ["display-only"]
    assert findings(machine, "-n", "2", status=3) == [(None, "missing-cards", "fault")]


@pytest.mark.parametrize("power", ["active", "suspended"])
def test_a_laptop_has_no_finding(machine, power):
    intel_igpu(machine)
    machine.card("nvidia", "0000:00:06.0", NVIDIA, 0x2560, None, VGA).set({
        **link_files(16, 16), "current_link_width": 8, "power/runtime_status": power})
    machine.nvml().device({"utilization": 0, "pstate": 8, "reasons": 1, "link-generation": 1})
    machine.cuda()
    assert findings(machine) == []


@pytest.mark.parametrize("degrees, code, status", [(38, "slowed", 0), (99, "overheated", 3)])
def test_prochot_is_overheating_only_on_a_hot_chip(machine, degrees, code, status):
    table = bytearray(120)
    table[:4], table[109] = (120, 0, 2, 1), 2
    apu(machine).set({"gpu_metrics": bytes(table)}).sensors({
        "temp1_label": "edge", "temp1_input": degrees * 1000})
    assert [found[1] for found in findings(machine, status=status)] == [code]


@pytest.mark.parametrize("file", ["umc_err_count", "aca_umc"])
@pytest.mark.parametrize("text, code, status", [
    ("ue: 0\nce: 7\nde: 0", None, 0), ("ue: 3\nce: 7\nde: 0", "ecc-errors", 3),
    ("Query currently inaccessible", "unchecked", 1)])
def test_an_amd_cards_memory_errors(machine, file, text, code, status):
    machine.amd_card().set({f"ras/{file}": text})
    assert [found[1] for found in findings(machine, status=status)] == [code] * (code is not None)


def test_an_amd_card_whose_sensors_all_fail_is_lost(machine):
    """A folder opens and can't be read, as the files of a card in a reset."""
    card = machine.amd_card()
    for name in ("hwmon/hwmon3/temp1_input", "hwmon/hwmon3/temp2_input",
                 "hwmon/hwmon3/power1_average", "gpu_busy_percent"):
        assert findings(machine) == []
        card.set({name: None}), (card.folder / name).mkdir()
    assert [found[1] for found in findings(machine, status=3)] == ["lost"]


def test_findings_are_listed_by_severity(machine):
    nvml = nodes.small_node(machine).nvml
    nvml.device({"remap-pending": 1}, 0).device({"reasons": 8, "fabric-state": 1}, 2)
    nvml.device({"fault.nvmlDeviceGetRemappedRows": 10}, 1)
    assert [found[1] for found in findings(machine, status=3)] == [
        "fabric", "unchecked", "remap-pending", "slowed"]


def test_a_snapshot_with_no_cards_or_no_reading_is_not_healthy(machine):
    assert findings(machine, "--from", DATA / "format-1.json", status=1) == [
        (None, "unchecked", "unknown")]
    nodes.lone_card(machine)
    write(machine.folder / "unread.json", machine.puppet("cards", "snapshot"))
    assert findings(machine, "--from", machine.folder / "unread.json", status=1) == [
        (FIRST, "unchecked", "unknown")]


def test_a_sleeping_card_is_not_checked(machine):
    node = nodes.lone_card(machine)
    node.nvml.device({"field-4": 1})
    node.cards[0].set({"power/runtime_status": "suspended", "current_link_width": 1})
    assert machine.json("check")["findings"] == []
    assert "asleep" in machine.gpudev("check").stdout


@pytest.mark.parametrize("lanes, slot, narrow", [
    (4, 16, True), (4, 8, True), (8, 8, False), (16, 16, False), (4, None, True), (0, 16, False)])
def test_a_link_is_narrow_against_the_card_and_its_slot(machine, lanes, slot, narrow):
    [card] = nodes.lone_card(machine).cards
    card.set({"current_link_width": lanes, "../max_link_width": slot,
              "current_link_speed": "2.5 GT/s PCIe"})
    assert findings(machine) == [(id_of(0), "narrow-link", "warning")] * narrow


def test_a_card_that_drops_lanes_when_idle_is_not_narrow(machine):
    machine.amd_card().set({"current_link_width": 1, "max_link_width": 16})
    assert findings(machine) == []


def test_an_instinct_keeps_its_lanes(machine):
    nodes.instinct_node(machine).cards[2].set({"current_link_width": 4,
                                               "product_name": "AMD Instinct MI300X"})
    assert findings(machine) == [(id_of(2), "narrow-link", "warning")]


def test_a_container_with_the_library_and_no_nodes_has_no_finding(machine):
    nodes.lone_card(machine).nvml.fault("nvmlInit_v2", 9)
    assert findings(machine, status=3) == [(id_of(0), "unusable", "fault")]
    machine.namespace(4026532999)
    assert findings(machine) == []


def test_findings_follow_the_last_reading_and_its_flags(machine):
    nodes.lone_card(machine).nvml.device({"remap-pending": 1, "reasons": 0x40})
    python(machine, """
        monitor = Gpu.Monitor.new(Gpu.CardList.get_default()[0])
        codes = lambda: [finding.code.value_nick for finding in monitor.list_findings()]
        assert codes() == ["unchecked"]
        monitor.sample()
        assert codes() == ["overheated"]
        monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.HEALTH
        monitor.sample()
        assert codes() == ["overheated", "remap-pending"]
        """)


def test_a_monitor_that_reads_too_little_is_never_healthy(machine):
    node = nodes.small_node(machine, 1)
    python(machine, """
        monitor = monitor_of()
        monitor.sample()
        assert monitor.get_verdict() == Gpu.Verdict.UNKNOWN
        monitor.fields = ["findings"]
        monitor.sample()
        assert monitor.get_verdict() == Gpu.Verdict.HEALTHY
        edit(sys.argv[1], "link-width=16", "link-width=4")
        monitor.sample()
        assert monitor.get_verdict() == Gpu.Verdict.WARNING

        registry = Gpu.Registry.peek_default()
        report = finish(lambda *rest: registry.check_async(None, 1, *rest), registry.check_finish)
        assert report.to_json() == registry.check(expected=1).to_json()
        assert [finding.code for finding in report.findings] == [Gpu.FindingCode.NARROW_LINK]
        """, node.nvml.answers)


def test_each_command_that_shows_a_card_shows_its_findings(machine):
    nodes.small_node(machine).nvml.device({"nvlinks": "switch"}, 1)
    for arguments in (["monitor", "--once", "1"], ["monitor", "-n", "2", "--interval", "0.1"]):
        assert re.search(r"^1 +fault: links-down +The card has 1 NVL",
                         machine.gpudev(*arguments).stdout, re.M)
    assert [card.get("findings", [{}])[0].get("code") for card in machine.readings()] == [
        None, "links-down", None]
    assert 'code="links-down",severity="fault"} 1' in machine.gpudev("metrics").stdout
    assert "fault: links-down" in machine.gpudev("show", "1").stdout


# Xids

def log(machine, *lines):
    write(machine.root / "kmsg", "\n".join(lines))


CARD = address_of(0)


@pytest.mark.parametrize("xid, action, code, status", [
    (63, 0, "xid", 0), (95, 0, "xid", 0), (95, None, "needs-reset", 3), (94, None, "xid", 0),
    (500, 0, "xid", 0), (13, None, None, 0), (31, None, None, 0), (43, None, None, 0)])
def test_an_xid_counts_by_what_it_points_at(machine, xid, action, code, status):
    nodes.small_node(machine, 2).nvml.device({"field-230": action})
    log(machine, xid_line(CARD, xid))
    assert [found[:2] for found in findings(machine, status=status)] == [(FIRST, code)] * bool(code)


def test_an_xid_is_of_this_card_this_day_and_this_driver(machine):
    nodes.lone_card(machine)
    line = xid_line(CARD, 48)
    log(machine, line, "4,9,1,-;NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64",
        xid_line(CARD, 48, 86500), xid_line(address_of(1), 48), line.replace(";", ";job[7]: "),
        " SUBSYSTEM=" + line, xid_line(CARD, 13) + line, "4,1;NVRM: Xid (", line[:40])
    assert machine.json("get", "0", "recent-xids") == {"recent-xids": 0}


def test_the_gravest_xid_is_kept_and_all_are_counted(machine):
    nodes.lone_card(machine)
    log(machine, xid_line(CARD, 92).replace("PCI:", ""), xid_line(CARD, 74, 600),
        xid_line(CARD, 63).replace("):", " GPU-I:05):"))
    metrics = machine.gpudev("metrics").stdout
    assert f'gpudev_recent_xids{{card="{FIRST}"}} 3' in metrics
    assert "Xid 74, from 10 min ago: An NVLink" in machine.gpudev("check").stdout
    assert "secret" not in metrics + machine.gpudev("--json").stdout


def test_a_lost_card_has_the_xid_that_tells_why(machine):
    nodes.lone_card(machine).nvml.device({"fault.nvmlDeviceGetHandle": 15})
    log(machine, xid_line(CARD, 79))
    assert [found[1] for found in findings(machine, status=3)] == ["lost", "xid"]


def test_what_only_root_may_read_is_a_note(machine):
    nodes.small_node(machine, 1).nvml.device({"fault.nvmlDeviceGetSramEccErrorStatus": 4})
    (machine.root / "kmsg").unlink()
    assert findings(machine) == []
    assert re.fullmatch("Nothing was found wrong.*\nThe kernel's log may not.*\nOnly root.*\n",
                        machine.gpudev("check").stdout)


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_monitor_command_shows_each_event_once(machine, form):
    nvml = nodes.lone_card(machine).nvml.device({"event-types": 0x800A})
    with machine.start("gpudev", "monitor", "--interval", "0.05", *form) as monitor:
        monitor.stdout.readline()
        nvml.device({"events": "8:31"})
        line = next(line for line in monitor.stdout if "Xid" in line)
        later = [monitor.stdout.readline() for _ in range(10)]
        monitor.kill()
    assert "Xid 31: A program touched" in line and "Xid" not in "".join(later)
    assert not form or json.loads(line)["cards"][0]["events"][0]["xid"] == 31


# The manual's recipes

def recipe(language):
    return re.search(rf"^```{language}\n(.*?)^```", (ROOT / "docs/health.md").read_text(),
                     re.M | re.S)[1]


@pytest.mark.parametrize("change, drains, logged", [
    ({}, False, ""), ({"remap-pending": 1}, False, "remap-pending"),
    ({"field-4": 1}, True, "ecc-errors"),
    ({"fault.nvmlDeviceGetFieldValues": 10}, False, "unchecked")])
def test_the_prolog_drains_only_for_a_fault(machine, change, drains, logged):
    nodes.nvswitch_node(machine).nvml.device(change, 3)
    write(machine.folder / "prolog", 'logger() { cat; }\n' + recipe("shell"))
    output = machine.run("sh", machine.folder / "prolog", status=int(drains)).stdout
    assert logged in output and output != ""


@pytest.mark.parametrize("change, firing", [
    ({}, None), ({"remap-pending": 1}, None), ({"field-4": 1}, ("ecc-errors", "fault")),
    ({"fault.nvmlDeviceGetFieldValues": 10}, ("unchecked", "unknown"))])
def test_the_alert_fires_on_the_commands_metrics(machine, change, firing):
    nodes.lone_card(machine).nvml.device(change)
    lines = re.findall(r"^(gpudev_\S+\}) (\S+)$", machine.gpudev("metrics").stdout, re.M)
    labels = firing and {"card": FIRST, "code": firing[0], "severity": firing[1]}
    write(machine.folder / "rules.yml", recipe("yaml"))
    write(machine.folder / "test.yml", json.dumps({"rule_files": ["rules.yml"], "tests": [{
        "interval": "1m",
        "input_series": [{"series": name, "values": f"{value}+0x20"} for name, value in lines],
        "alert_rule_test": [{"eval_time": "15m", "alertname": "GpuUnfit",
                             "exp_alerts": [{"exp_labels": labels}] if firing else []}]}]}))
    result = subprocess.run([tool("promtool"), "test", "rules", machine.folder / "test.yml"],
                            capture_output=True, text=True)
    assert len(lines) > 20 and result.returncode == 0, result.stdout + result.stderr
