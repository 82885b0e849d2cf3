"""Servers with many cards, to build in a Machine."""

import time

from computers import ACCELERATOR, GIB, VGA, link, link_files
from machine import AMD, NVIDIA, Card, write

CPUS = ["0-55,112-167", "56-111,168-223"]
TOTAL, RESERVED = 81 * GIB, GIB
HEALTHY = {"total": TOTAL, "reserved": RESERVED, "used": 0, "reasons": 1, "remap-pending": 0,
           "field-230": 0, "field-6": 0}


def address_of(index):
    return f"0000:{0x80 + index:02x}:00.0"


def id_of(index):
    return f"pci:{address_of(index)}"


def uuid_of(index):
    return f"00112233-4455-6677-8899-aabbccddee{index:02x}"


def xid_line(address, xid, seconds_ago=90):
    """As /dev/kmsg gives it."""
    moment = int((time.monotonic() - seconds_ago) * 1e6)
    return f"4,812,{moment},-;NVRM: Xid (PCI:{address[:-2]}): {xid}, pid=1, name=secret, Ch 00"


def unbind(card):
    lines = (card.folder / "uevent").read_text().split()
    return card.set({"uevent": "\n".join(line for line in lines if "DRIVER=" not in line)})


class Node:
    """A card's place is the way to it: (host bridge, root port, a port of each switch)."""

    def __init__(self, machine):
        self.machine = machine
        self.cards = []
        self.buses = {}

    def bridge(self, parent, slot):
        bus = self.buses.setdefault(parent, len(self.buses))
        folder = parent / f"0001:{bus:02x}:{slot:02x}.0"
        Card(folder).set({"uevent": "PCI_CLASS=60400\nPCI_ID=1000:C030", **link_files(32, 16)})
        return folder

    def plug(self, card, place, numa):
        host, root_port, *ports = place
        folder = self.bridge(self.machine.root / f"sys/devices/pci0000:{host:02x}", root_port)
        for port in ports:
            folder = self.bridge(self.bridge(folder, 0), port)
        card.folder = card.folder.rename(folder / card.folder.name)
        link(self.machine.root / "sys/bus/pci/devices" / card.folder.name, card.folder)
        return card.set({"numa_node": numa, "local_cpulist": CPUS[numa], **link_files(32, 16)})

    def add(self, place, numa, driver="nvidia", vendor=NVIDIA, model=0x2330, kind=0x30200):
        card = self.machine.card(driver, address_of(len(self.cards)), vendor, model, kind=kind)
        self.cards.append(self.plug(card, place, numa))


class NvidiaNode(Node):
    def __init__(self, machine, places, nvlinks=None):
        """The places come with their NUMA nodes."""
        super().__init__(machine)
        self.cuda, self.nvml = machine.cuda(), machine.nvml()
        for index, (place, numa) in enumerate(places):
            self.add(place, numa)
            name = f"device {index}"
            self.cuda.groups[name] = {**self.cuda.groups["device 0"],
                                      "uuid": uuid_of(index), "pci": address_of(index)}
            self.nvml.groups[name] = {**self.nvml.groups["device 0"], **HEALTHY, "index": index,
                                      "uuid": f"GPU-{uuid_of(index)}", "pci": address_of(index),
                                      **({"nvlinks": " ".join(nvlinks)} if nvlinks else {})}
        self.cuda.save(), self.nvml.save()

    def use(self, gibibytes):
        for index, used in gibibytes.items():
            self.nvml.groups[f"device {index}"]["used"] = used * GIB
        self.nvml.save()

    def bridge_cards(self, a, b, links):
        self.nvml.device({"nvlinks": " ".join([address_of(b)] * links)}, a)
        self.nvml.device({"nvlinks": " ".join([address_of(a)] * links)}, b)


def lone_card(machine):
    return NvidiaNode(machine, [((0, 1), 0)])


def nvswitch_node(machine):
    """Eight GPUs with 18 links each, a pair on each PCI Express switch, and a management chip."""
    node = NvidiaNode(machine, [((i // 2, 1, i % 2), i // 4) for i in range(8)], ["switch"] * 18)
    node.plug(machine.card("ast", "0000:03:00.0", 0x1A03, 0x2000, kind=VGA), (0, 2), 0)
    return node


def small_node(machine, count=3):
    """GPUs on NVSwitches, which give each reading of health."""
    node = NvidiaNode(machine, [((i, 1), 0) for i in range(count)], ["switch"] * 18)
    for index in range(count):
        node.nvml.device({"fabric-state": 3, "channel-repair": 0, "unrepairable": 0, "mig": 0,
                          "sram-exceeded": 0, "pstate": 0, "link-generation": 5,
                          "link-width": 16}, index)
    return node


def pcie_node(machine):
    """Every distance: 0 and 1 share a switch, which 2's is beside, below a third. 3 has another
    root port, 4 another host bridge, and 5 to 7 the other socket."""
    return NvidiaNode(machine, [
        ((0, 1, 0, 0), 0), ((0, 1, 0, 1), 0), ((0, 1, 1, 0), 0), ((0, 2), 0), ((1, 1), 0),
        ((2, 1, 0), 1), ((2, 1, 1), 1), ((2, 1, 2, 0), 1)])


def large_node(machine, count):
    """Four GPUs on each switch, and half of them on each socket."""
    return NvidiaNode(machine, [((i // 4, 1, i % 4), 2 * i // count) for i in range(count)])


def instinct_node(machine):
    """Eight MI300X, each on a host bridge of its own and with one XGMI link to each other."""
    def properties(folder, **values):
        write(folder / "properties", "\n".join(f"{key} {value}" for key, value in values.items()))

    node = Node(machine)
    kfd = machine.root / "sys/class/kfd/kfd/topology/nodes"
    for socket in range(2):
        properties(kfd / str(socket), cpu_cores_count=112, simd_count=0, location_id=0, domain=0)

    for index in range(8):
        node.add((index, 1), index // 4, "amdgpu", AMD, 0x74A1, ACCELERATOR)
        node.cards[-1].set({"gpu_busy_percent": 0, "mem_info_vram_total": 192 * GIB,
                            "mem_info_vram_used": 0})
        folder = kfd / str(2 + index)
        properties(folder, cpu_cores_count=0, simd_count=1216, gfx_target_version=90402,
                   location_id=(0x80 + index) << 8, domain=0)
        properties(folder / "io_links/0", type=2, node_from=2 + index, node_to=index // 4,
                   weight=20, min_bandwidth=0, max_bandwidth=64000)
        for number, peer in enumerate(sorted(set(range(8)) - {index}), 1):
            properties(folder / f"io_links/{number}", type=11, node_from=2 + index,
                       node_to=2 + peer, weight=15, min_bandwidth=64000, max_bandwidth=64000)
    return node


class DividedNode(NvidiaNode):
    """One card under MIG. As on a real H100, it has no load, and an instance reserves nothing."""

    def __init__(self, machine):
        super().__init__(machine, [((0, 1), 0)])
        self.nvml.device({"mig": 1, "utilization": None, "encoder": None, "decoder": None,
                          "used": 12 * GIB, "compute": f"50:{7 * GIB} 60:{GIB}"})
        machine.process(50, "train"), machine.process(60, "serve")
        self.add_instance(0, "3g.40gb", 40, 11, f"50:{7 * GIB}", slot=0)
        self.add_instance(1, "1g.10gb", 10, 1, f"60:{GIB}", slot=2)

    def add_instance(self, index, profile, total, used, processes="", **more):
        name, uuid = f"NVIDIA H100 80GB HBM3 MIG {profile}", uuid_of(0x10 + index)
        self.cuda.device({"mig-uuid": uuid, "name": name, "total-memory": total * GIB}, index)
        self.nvml.set(f"device {1 + index}", {
            "uuid": f"MIG-{uuid}", "name": name, "total": total * GIB, "used": used * GIB,
            "compute": processes, **more})
