"""Findings and topology, on the servers of nodes.py."""

import json
import shutil

import pytest

import nodes
from nodes import id_of
from programs import python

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
