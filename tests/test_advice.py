"""Findings, topology and picking, on the servers of nodes.py."""

import json
import os
import shutil
import sys
import time

import pytest

import nodes
from computers import GIB
from machine import ROOT
from nodes import id_of, uuid_of
from programs import python

EXAMPLES = ROOT / "bindings-examples/python"
SIGNS = {"same-switch": "PIX", "switches": "PXB", "host-bridge": "PHB", "numa-node": "NODE",
         "system": "SYS"}


def grid(text):
    return [line.split() for line in text.strip().splitlines()]


def matrix(machine, *arguments):
    rows = grid(machine.gpudev("topology", *arguments).stdout.split("\n\n")[0])[1:]
    return [row[2:-2] for row in rows]


def pairs(machine):
    return {(pair["a"], pair["b"]): (SIGNS.get(pair["distance"]), pair["direct-links"])
            for pair in machine.json("topology")["pairs"]}


def uniform(sign):
    return [["X" if a == b else sign for b in range(8)] for a in range(8)]


def findings(machine, *arguments, status=0):
    return [(found["card"], found["code"], found["severity"])
            for found in machine.json("check", *arguments, status=status)["findings"]]


def picked(machine, *arguments):
    ids = machine.gpudev("pick", *arguments).stdout.removesuffix("\n").split(",")
    return [[f"GPU-{uuid_of(index)}" for index in range(64)].index(name) for name in ids]


def refusal(machine, *arguments, status=1):
    result = machine.gpudev("pick", *arguments, status=status)
    assert result.stdout == ""
    return result.stderr


# Topology

PCIE = grid("""
    X    PIX  PXB  PHB  NODE SYS  SYS  SYS
    PIX  X    PXB  PHB  NODE SYS  SYS  SYS
    PXB  PXB  X    PHB  NODE SYS  SYS  SYS
    PHB  PHB  PHB  X    NODE SYS  SYS  SYS
    NODE NODE NODE NODE X    SYS  SYS  SYS
    SYS  SYS  SYS  SYS  SYS  X    PIX  PXB
    SYS  SYS  SYS  SYS  SYS  PIX  X    PXB
    SYS  SYS  SYS  SYS  SYS  PXB  PXB  X
    """)


def test_a_pcie_node_has_every_distance(machine):
    nodes.pcie_node(machine)
    assert matrix(machine) == PCIE
    assert pairs(machine) == {(id_of(a), id_of(b)): (PCIE[a][b], 0)
                              for a in range(8) for b in range(a + 1, 8)}


def test_an_nvswitch_node_is_all_linked_and_its_management_chip_is_left_out(machine):
    nodes.nvswitch_node(machine)
    assert matrix(machine) == uniform("NV18")
    assert [pairs(machine)[id_of(0), id_of(b)] for b in (1, 2, 4)] == [
        ("PIX", 18), ("NODE", 18), ("SYS", 18)]
    assert [[row[1], *row[-2:]] for row in grid(machine.gpudev("topology").stdout)[1:9]] == [
        [id_of(index), str(index // 4), nodes.CPUS[index // 4]] for index in range(8)]


def test_links_that_are_down_do_not_count(machine):
    nodes.nvswitch_node(machine).nvml.device({"nvlinks": "down down" + " switch" * 16}, 2)
    assert matrix(machine)[0] == ["X", "NV18", "NV16", *["NV18"] * 5]


def test_a_bridge_links_its_two_cards_alone(machine):
    nodes.pcie_node(machine).bridge_cards(3, 4, 12)
    assert {pair: links for pair, (_, links) in pairs(machine).items() if links} == {
        (id_of(3), id_of(4)): 12}


def test_an_instinct_node_has_a_link_between_each_pair(machine):
    nodes.instinct_node(machine)
    assert matrix(machine) == uniform("XG1")
    assert pairs(machine) == {(id_of(a), id_of(b)): ("NODE" if a // 4 == b // 4 else "SYS", 1)
                              for a in range(8) for b in range(a + 1, 8)}


def test_a_card_with_no_place_is_at_an_unknown_distance(machine):
    nodes.lone_card(machine)
    machine.card("nvidia")
    assert matrix(machine) == [["X", "?"], ["?", "X"]]


def test_a_machine_with_no_card(machine):
    assert machine.json("topology") == {"pairs": []} and findings(machine) == []
    assert "1 wanted, 0 found" in refusal(machine)


# Findings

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
])
def test_a_cause_raises_its_finding_alone(machine, cause, code, severity, evidence):
    nodes.nvswitch_node(machine).nvml.device(cause, 5)
    status = 3 if severity == "fault" else 0
    assert findings(machine, status=status) == [(id_of(5), code, severity)]
    heading, message = machine.gpudev("check", status=status).stdout.splitlines()
    assert heading == f"{id_of(5)}: {severity}: {code}" and evidence in message


@pytest.mark.parametrize("harmless", [
    {"reasons": 0x13F}, {"temperature": 95}, {"field-3": 900, "field-5": 900}, {"field-6": 4},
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


@pytest.mark.parametrize("driver", [None, "vfio-pci", "nvidia"])
def test_a_card_with_no_driver_or_no_library_is_not_checked(machine, driver):
    machine.card(driver)
    (machine.lib / "libnvidia-ml.so.1").unlink()
    assert findings(machine) == []
    assert "was not checked" in machine.gpudev("check").stdout


def test_a_sleeping_card_is_not_checked(machine):
    node = nodes.lone_card(machine)
    node.nvml.device({"field-4": 1})
    node.cards[0].set({"power/runtime_status": "suspended", "current_link_width": 1})
    assert findings(machine) == []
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
        assert codes() == []
        monitor.sample()
        assert codes() == ["overheated"]
        monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.HEALTH
        monitor.sample()
        assert codes() == ["overheated", "remap-pending"]
        """)


# Picking

def test_one_device_is_the_emptiest_with_no_fault(machine):
    node = nodes.pcie_node(machine)
    node.use({index: 9 for index in range(8)} | {3: 0, 6: 1})
    assert picked(machine) == [3]
    node.nvml.device({"field-4": 1}, 3).device({"remap-pending": 1}, 6)
    assert picked(machine) == [6]
    assert [device["uuid"] for device in machine.json("pick")["devices"]] == [uuid_of(6)]


def test_closeness_comes_before_memory(machine):
    node = nodes.pcie_node(machine)
    node.use({0: 30, 1: 30, 5: 20, 6: 20})
    assert [picked(machine, "-n", n) for n in "2345"] == [
        [5, 6], [5, 6, 7], [0, 1, 2, 3], [0, 1, 2, 3, 4]]
    node.bridge_cards(0, 7, 4)
    assert picked(machine, "-n", "2") == [0, 7]
    node.bridge_cards(1, 5, 12)
    assert picked(machine, "-n", "2") == [1, 5]


def test_through_nvswitch_memory_decides(machine):
    nodes.nvswitch_node(machine).use({0: 1, 2: 1, 3: 1, 5: 1, 6: 1})
    assert picked(machine, "-n", "3") == [1, 4, 7]


@pytest.mark.parametrize("count", [16, 64])
def test_half_of_a_large_node_is_picked_at_once(machine, count):
    def timed(n):
        start = time.monotonic()
        return picked(machine, "-n", str(n)), time.monotonic() - start

    nodes.large_node(machine, count).use({1: 2, count - 1: 1})
    (_, no_choice), (half, seconds) = timed(count), timed(count // 2)
    assert half == list(range(count // 2, count)) and seconds < 3 * no_choice + 1


def test_cards_are_sampled_side_by_side(machine):
    node = nodes.nvswitch_node(machine)
    for index in range(8):
        node.nvml.fault("nvmlDeviceGetUtilizationRates", "sleep:2000", f"device {index}")
    start = time.monotonic()
    assert picked(machine) == [0] and 2 <= time.monotonic() - start < 12


def test_too_few_says_why_each_other_device_was_refused(machine):
    node = nodes.large_node(machine, 4)
    node.use({1: 50})
    node.nvml.device({"reasons": 0x40}, 2).device({"temperature": None}, 3)
    message = refusal(machine, "-n", "2", "memory-free>=40GiB", "temperature<80")
    summary, *lines = message.splitlines()
    assert "2 wanted, 4 found, 1 suitable" in summary and len(lines) == 3
    assert "cuda:1: memory-free is 30" in lines[0] and "“memory-free>=40GiB”" in lines[0]
    assert "cuda:2: its card has a fault" in lines[1] and "too hot" in lines[1]
    assert "cuda:3: it does not meet “temperature<80”, since “temperature” is missing" in lines[2]


def test_a_device_with_no_card_has_its_own_free_memory(machine):
    machine.cuda(), machine.nvml()
    assert machine.gpudev("pick", "memory-free>50GiB").stdout.startswith("GPU-")
    assert "memory-free is 59.2 GiB" in refusal(machine, "memory-free>60GiB")


def test_a_mig_instance_has_only_its_share_of_the_memory(machine):
    node = nodes.lone_card(machine)
    node.cuda.device({"mig-uuid": uuid_of(9)})
    node.nvml.device({"uuid": f"MIG-{uuid_of(9)}", "pci": None, "total": 11 * GIB}, 1)
    assert machine.gpudev("pick", "memory-free=10GiB").stdout == f"MIG-{uuid_of(9)}\n"
    assert "memory-free is 10" in refusal(machine, "memory-free>=40GiB")


MET = ["memory-free>=80GiB", "memory-free = 81920 MiB", "memory_free>85GB", "memory-free>0",
       "compute-capability>=8.0", "compute-capability<10.0", "compute-capability==9",
       "driver-version>580.99", "supports-fp64=true", "integrated!=true", "vendor-id=0x10de",
       "name=NVIDIA H100 80GB HBM3", "name!=A100", "clock-hz>=1.98GHz", "temperature<=61C",
       "utilization<90%", "power<0.5kW", "state=active", "throttle-reasons!=thermal",
       "device-type=gpu", "CU_DEVICE_ATTRIBUTE_WARP_SIZE=32", "remap-pending=false",
       "numa-node=0", "maxLinkWidth>=16"]
UNMET = ["memory-free>80GiB", "compute-capability>=10.0", "compute-capability!=9.0", "name>=1",
         "supports-fp64=false", "throttle-reasons!=idle", "fan>=0", "fan!=1"]


def test_requirements_that_are_met(machine):
    nodes.lone_card(machine)
    assert picked(machine, *MET) == [0]


@pytest.mark.parametrize("requirement", UNMET)
def test_a_requirement_that_is_not_met(machine, requirement):
    nodes.lone_card(machine)
    assert f"does not meet “{requirement}”" in refusal(machine, requirement)


@pytest.mark.parametrize("requirement, advice", [
    ("memory-fre>=1", "nearest is “memory-free”"),
    ("compute-capabilty>=8", "nearest is “compute-capability”"),
    ("memory-free>=40Gi", "nearest is “GiB”"), ("power<3GiB", "attribute called “GiB”\n"),
    ("compute-units>3W", "has no unit"), ("state=activ", "nearest is “active”"),
    ("supports-fp64=ture", "nearest is “true”"), ("supports-fp64>false", "no order"),
    ("memory-free=>1", "“=>” is not one of"), ("memory-free", "NAME OP VALUE"),
    ("memory-free>=", "NAME OP VALUE"), (">=1", "NAME OP VALUE"), ("", "NAME OP VALUE"),
    ("power<nan", "not a number"), ("compute-capability>=8.x", "not a version"),
    ("processes=1", "can't be compared"), ("max-work-item-sizes=1", "can't be compared"),
])
def test_a_bad_requirement_is_named_even_with_no_device(machine, requirement, advice):
    message = refusal(machine, requirement, status=2)
    assert f"“{requirement}”" in message and advice in message


def test_text_from_a_driver_or_an_argument_stays_text(machine):
    nodes.lone_card(machine).cuda.device({"name": b"a\x1b[2J\nb"})
    assert refusal(machine, "name=c").count("\n") == 2
    assert "a\\u001b[2J" in refusal(machine, "name=c")
    assert "\\u001b" in refusal(machine, b"\x1b\xff=1", status=2)


def test_pick_in_python(machine):
    nodes.pcie_node(machine).use({0: 1})
    python(machine, """
        registry = Gpu.Registry.get_default()
        assert registry.pick() == registry.pick(1, None) == [registry[1]]
        assert registry.pick(2) == [registry[5], registry[6]]
        assert registry.pick(requirements="memory-used>0") == [registry[0]]

        for arguments, domain in [((9,), "gpu-error-quark"), ((0,), "g-io-error-quark"),
                                  ((1, ("fann>1",)), "g-io-error-quark")]:
            try:
                sys.exit(registry.pick(*arguments))
            except GLib.Error as error:
                assert error.domain == domain
        """)


def test_ctrl_c_ends_a_pick(machine):
    nodes.pcie_node(machine).nvml.fault("nvmlInit_v2", "hang")
    python(machine, """
        registry = Gpu.Registry.get_default()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        try:
            sys.exit(registry.pick(2))
        except KeyboardInterrupt:
            assert time.monotonic() - start < 4
        """)


def test_a_snapshot_gives_the_same_answers(machine):
    node = nodes.pcie_node(machine)
    node.bridge_cards(3, 4, 12)
    node.nvml.device({"remap-failed": 1}, 0)
    live = matrix(machine)
    snapshot = machine.folder / "node.json"
    snapshot.write_text(json.dumps(machine.json()))
    shutil.rmtree(machine.root / "sys/devices")

    assert matrix(machine, "--from", snapshot) == live
    assert findings(machine, "--from", snapshot, status=3) == [(id_of(0), "remap-failed", "fault")]
    python(machine, """
        registry = Gpu.Registry.new_from_snapshot(sys.argv[1])
        assert registry.pick(2, ["memory-free>1GiB"]) == [registry[3], registry[4]]
        """, snapshot)


# The examples

def test_the_launcher_pins_each_worker_near_its_gpu(machine):
    node = nodes.pcie_node(machine)
    allowed = sorted(os.sched_getaffinity(0))
    node.use({0: 70})
    node.cards[5].set({"local_cpulist": f"{allowed[-1]},9000-9001"})
    node.cards[6].set({"local_cpulist": "9000"})
    worker = ("import os; e = os.environ; os.write(1, f\"{e['RANK']} {e['CUDA_VISIBLE_DEVICES']} "
              "{sorted(os.sched_getaffinity(0))}\\n\".encode())")
    launch = [sys.executable, EXAMPLES / "pin_workers.py"]

    result = machine.run(*launch, "2", "memory-free>=40GiB", "--", sys.executable, "-c", worker)
    assert sorted(result.stdout.splitlines()) == [f"0 GPU-{uuid_of(5)} {allowed[-1:]}",
                                                  f"1 GPU-{uuid_of(6)} {allowed}"]
    assert "9 wanted" in machine.run(*launch, "9", "--", "true", status=1).stderr
    assert machine.run(*launch, "1", "--", "false", status=1).stderr == ""


def test_the_wrapper_reports_energy_and_peak_memory(machine):
    node = nodes.large_node(machine, 2)
    node.nvml.device({"energy": 5000000})
    job = (f"sed -i 's/^used=0/used={7 * GIB}/; s/^energy=.*/energy=5250000/' $0; sleep 2; "
           "sed -i 's/^used=.*/used=0/' $0; exit 7")
    result = machine.run(sys.executable, EXAMPLES / "measure_job.py", "sh", "-c", job,
                         node.nvml.answers, status=7)
    assert result.stderr.splitlines() == [f"{id_of(0)}: energy 250 J, peak memory 7.0 GiB",
                                          f"{id_of(1)}: energy unknown, peak memory 7.0 GiB"]
