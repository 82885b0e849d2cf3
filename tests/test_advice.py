"""Topology, on the servers of nodes.py."""

import json
import shutil

import nodes
from nodes import id_of
from programs import python
from test_health import findings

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
