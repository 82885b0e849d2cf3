"""One question has one answer, through `get`, `monitor --fields`, `pick` and the library."""

import json
import re

import pytest

import nodes
from computers import GIB, link
from fakes.vulkan_driver import VulkanDriver
from machine import ADDRESS, UUID, write
from programs import python
from tables import TABLES
from test_node_readings import NODE

CARD = f"pci:{ADDRESS}"
OF_CARDS = ["GpuMonitor", "GpuCard"]
OF_APIS = {"cuda": ["GpuCudaDevice"], "cl": ["GpuClDevice", "GpuClPlatform"], "vk": ["GpuVkDevice"]}
OF_DEVICES = ["GpuDevice", *sum(OF_APIS.values(), [])]


def spell(row):
    first, *others = row.name.split("-")
    spellings = [row.name, row.name.replace("-", "_"), *row.constants]
    # A digit has no capital.
    if all(word[0].isalpha() for word in others):
        spellings.append(first + "".join(word.capitalize() for word in others))
    return spellings


def rows_of(tables):
    return [row for table in tables for row in TABLES[table].rows]


def names_of(tables):
    return sorted({name for row in rows_of(tables) for name in spell(row)})


def full_card(machine):
    cuda, icd, nvml = machine.h100()
    nvml.device({**NODE, "index": 3, "field-230": 0})
    machine.process(50, "trainer")
    VulkanDriver(machine)
    write(machine.root / f"proc/driver/nvidia/gpus/{ADDRESS}/information", "Device Minor: \t 3")
    return cuda, icd, nvml


def ask_library(machine, key, names):
    """The values, and the message for each other name."""
    return json.loads(python(machine, """
        import json
        registry, key = Gpu.Registry.peek_default(), sys.argv[1]
        names, values, refusals = json.load(sys.stdin), {}, {}
        for name in names:
            try:
                Gpu.Lookup.new(registry, key, [name])
            except GLib.Error as error:
                refusals[name] = error.message
        names = [name for name in names if name not in refusals]
        lookup = Gpu.Lookup.new(registry, key, names)
        lookup.sample()
        for name in names:
            try:
                values[name] = json.loads(lookup.find(name).query_json(name))
            except GLib.Error as error:
                refusals[name] = error.message
        print(json.dumps([values, refusals]))
        """, key, input=json.dumps(names)).stdout)


def one_of_each_cause(refusals):
    """A command stops at its first refusal, so these take a process each."""
    return {re.sub(r"“.*?”|\(.*|\d+", "", message): name
            for name, message in refusals.items()}.values()


@pytest.mark.parametrize("key", ["cuda:0", "cl:0", "vk:0", CARD, ADDRESS])
def test_every_name_has_one_value_or_one_refusal(machine, key):
    full_card(machine)
    api = OF_APIS.get(key.split(":")[0])
    known = names_of(OF_CARDS + (["GpuDevice", *api] if api else OF_DEVICES))
    values, refusals = ask_library(machine, key, names_of(OF_CARDS + OF_DEVICES))
    assert len(values) > 400 and {name for name, message in refusals.items()
                                  if message.startswith("There is no attribute")} == (
        set(names_of(OF_CARDS + OF_DEVICES)) - set(known))

    assert machine.json("get", key, *values) == values
    for name in one_of_each_cause(refusals):
        assert machine.gpudev("get", key, name, status=1).stderr == f"gpudev: {refusals[name]}\n"

    # A row starts with its card's id, and spells a name that has underscores with dashes.
    [row] = machine.json("monitor", "--once", key, "--fields", ",".join(known))["cards"]
    assert row == {name.replace("_", "-") if name.islower() else name: value
                   for name, value in values.items()} | {"id": CARD}

    for attribute in rows_of(OF_CARDS + OF_DEVICES):
        own = [name for name in spell(attribute) if name not in attribute.constants]
        assert all(values.get(name) == values.get(attribute.name) for name in own), own


@pytest.mark.parametrize("key", OF_APIS)
def test_a_constant_has_the_value_of_its_attribute(machine, key):
    full_card(machine)
    values, _ = ask_library(machine, f"{key}:0", names_of(OF_APIS[key]))
    device = machine.json("show", f"{key}:0")
    for table, owner in zip(OF_APIS[key], [device, device.get("platform")]):
        expected = {constant: owner[row.name] for row in TABLES[table].rows
                    for constant in row.constants if row.name in owner}
        assert len(expected) > 5 and expected.items() <= values.items()


def test_pick_compares_the_value_that_get_gives(machine):
    full_card(machine)
    tables = [*OF_CARDS, "GpuDevice", "GpuCudaDevice"]
    types = {name: row.type for row in rows_of(tables) for name in spell(row)}
    values, refusals = ask_library(machine, "cuda:0", list(types))
    comparable = {name for name in types if types[name] not in ("object", "numbers", "array")}

    requirements = [f"{name}={member if isinstance(member, str) else json.dumps(member)}"
                    for name, value in values.items() if name in comparable
                    for member in (value if isinstance(value, list) else [value])]
    assert len(requirements) > 600
    assert machine.gpudev("pick", *requirements).stdout == f"GPU-{UUID}\n"

    missing = {name: why for name, why in refusals.items() if types[name] in ("int", "double")}
    for name in one_of_each_cause(missing):
        assert missing[name] in machine.gpudev("pick", f"{name}=1", status=1).stderr
    assert "no attribute “CL_DEVICE_NAME”" in machine.gpudev(
        "pick", "CL_DEVICE_NAME=a", status=2).stderr


def test_a_name_has_one_type_wherever_pick_finds_it():
    """A requirement is parsed before it is known whose value it will be held against."""
    seen = {}
    for row in rows_of([*OF_CARDS, "GpuDevice", "GpuCudaDevice"]):
        sort = (row.type, row.target, row.unit)
        assert seen.setdefault(row.name, sort) == sort, row.name


def test_diff_ignores_every_spelling(machine):
    full_card(machine)
    before = machine.folder / "before.json"
    before.write_text(machine.gpudev("--json").stdout)
    after = before.read_text().replace('"warp-size": 32', '"warp-size": 64').replace(
        '"icd-suffix-khr": "NV"', '"icd-suffix-khr": "X"')

    def differences(*names):
        found = machine.json("diff", before, "-", "--ignore", ",".join(names), input=after)
        return [change["attribute"] for change in found["differences"]]

    assert differences("warpSize") == differences("CU_DEVICE_ATTRIBUTE_WARP_SIZE") == [
        "platform.icd-suffix-khr"]
    assert differences("CL_PLATFORM_ICD_SUFFIX_KHR") == differences("platform.icd_suffix_khr") == [
        "warp-size"]
    assert differences(*names_of(OF_CARDS + OF_DEVICES)) == []


# The order

def test_the_reading_comes_before_the_card(machine):
    machine.h100()[2].device({"link-width": 4})
    for key in ("cuda:0", "0"):
        assert machine.gpudev("get", key, "link-width").stdout == "4\n"
    machine.gpudev("pick", "link-width=4")


def test_a_missing_value_falls_through(machine):
    machine.h100()[1].device({"0x106A": None})
    assert machine.json("get", "cl:0", "uuid", "link-width") == {"uuid": UUID, "link-width": 16}


def test_a_platform_does_not_answer_for_its_device(machine):
    machine.icd().device({"0x102B": None})
    assert "“name” is missing" in machine.gpudev("get", "cl:0", "name", status=1).stderr


@pytest.mark.parametrize("key, name, started", [
    ("0", "name", []), ("0", "uuid", []), ("0", "gpu-overlap", ["cuda"]),
    ("0", "CL_PLATFORM_NAME", ["cl"]), ("0", "compute-units", ["cuda", "cl"]),
    (ADDRESS, "kernel-driver", []), (ADDRESS, "name", ["cuda", "cl"]), ("cl:0", "power", ["cl"])])
def test_only_the_apis_that_are_needed_start(machine, key, name, started):
    cuda, icd, _ = (driver.log() for driver in machine.h100())
    machine.gpudev("get", key, name)
    assert [api for api, calls in {"cuda": cuda, "cl": icd}.items() if calls()] == started


def test_many_cards_start_an_api_once(machine):
    calls = nodes.large_node(machine, 4).cuda.log()
    cards = machine.json("monitor", "--once", "--fields", "ordinal")["cards"]
    assert [card["ordinal"] for card in cards] == [0, 1, 2, 3] and calls().count("cuInit") == 1


def test_a_mig_instance_has_its_own_memory_through_every_door(machine):
    node = nodes.lone_card(machine)
    for index in (0, 1):
        uuid = nodes.uuid_of(8 + index)
        node.cuda.device({"mig-uuid": uuid}, index)
        node.nvml.device({"uuid": f"MIG-{uuid}", "pci": None, "total": (11 + index) * GIB},
                         1 + index)
    assert machine.json("get", "cuda:0", "memory-free") == {"memory-free": 10 * GIB}
    assert machine.json("get", "0", "memory-free") == {"memory-free": 80 * GIB}
    cards = machine.json("monitor", "--once", "cuda:0", "cuda:1", "--fields=memory-free")["cards"]
    assert [card["memory-free"] for card in cards] == [10 * GIB, 11 * GIB]
    assert machine.gpudev("pick", "memory-free=10GiB").stdout == f"MIG-{nodes.uuid_of(8)}\n"

    # With no instances in it, as from gpudev 0.2, a snapshot has the card's reading alone.
    saved = {"input": machine.gpudev("--json").stdout}
    assert "its own" in cause(machine, "cuda:0", "memory-free", "--from", "-", **saved)
    assert machine.json("get", "cuda:0", "power", "--from", "-", **saved) == {"power": 412.5}
    machine.gpudev("pick", "memory-free>=40GiB", "--from", "-", status=1, **saved)


# Why a value is missing

def cause(machine, key, name, *arguments, **keywords):
    message = machine.gpudev("get", key, name, *arguments, status=1, **keywords).stderr
    assert message.startswith(f"gpudev: “{name}” is missing: ")
    return message


def test_the_drivers_refusal_is_in_words(machine):
    machine.h100()[2].fault("nvmlDeviceGetPowerUsage", 4, "device 0")
    assert "driver does not offer it" in cause(machine, "cuda:0", "fan")
    assert "no permission" in cause(machine, "cuda:0", "power")


@pytest.mark.parametrize("name", ["power", "serial", "link-width"])
def test_a_sleeping_card_is_the_cause(machine, name):
    machine.nvml()
    machine.card("nvidia").set({"power/runtime_status": "suspended"})
    assert "asleep" in cause(machine, "0", name)


@pytest.mark.parametrize("name", ["power", "serial"])
def test_the_monitors_problem_is_the_cause(machine, name):
    machine.h100()[2].fault("nvmlInit_v2", 18)
    assert machine.readings()[0]["problem"]["message"] in cause(machine, "0", name)


@pytest.mark.parametrize("name", ["power", "kernel-driver", "processes"])
def test_a_device_with_no_card_says_so(machine, name):
    machine.icd().device({"0x1001": "u32:1"})
    assert "no card" in cause(machine, "cl:0", name)
    assert "no card" in cause(machine, "cl:0", name, "--from", "-",
                              input=machine.gpudev("--json").stdout)


def test_a_card_with_no_such_device_says_so(machine):
    machine.amd_card()
    assert "no device" in cause(machine, "0", "warp-size")


# Keys

def two_cards(machine):
    full_card(machine)
    machine.amd_card()
    folder = machine.root / "dev/dri"
    write(folder / "renderD128", "")
    link(folder / "by-path/pci-0000:03:00.0-render", folder / "renderD128")


@pytest.mark.parametrize("key, card", [
    *((key, CARD) for key in ("0", "/dev/nvidia3", CARD, "PCI:00:06.0", ADDRESS, f"gpu-{UUID}")),
    *((key, "pci:0000:03:00.0") for key in (
        "1", "/dev/dri/card0", "/dev/dri/renderD128", "/dev/dri/by-path/pci-0000:03:00.0-render"))])
def test_a_key_names_one_card_through_every_door(machine, key, card):
    two_cards(machine)
    address = card.removeprefix("pci:")
    assert machine.json("get", key, "pci-address") == {"pci-address": address}
    assert machine.json("show", key)["pci-address"] == address
    assert [row["id"] for row in machine.json("monitor", "--once", key)["cards"]] == [card]
    python(machine, """
        lookup = Gpu.Lookup.new(Gpu.Registry.peek_default(), sys.argv[1], None)
        card = lookup.get_monitor().card
        assert card.id == sys.argv[2] and card is Gpu.CardList.get_default().find(sys.argv[1])
        """, key, card)


@pytest.mark.parametrize("key, is_device", [
    ("0", False), ("/dev/nvidia3", False), (CARD, False), (ADDRESS, True), (UUID, True)])
def test_only_a_bare_uuid_or_address_may_mean_a_device(machine, key, is_device):
    two_cards(machine)
    assert (machine.json("get", key, "id")["id"] != CARD) == is_device
    assert ("api" in machine.json("show", key)) == is_device


@pytest.mark.parametrize("key", ["1", "10", "/dev/nvidia0", "/dev/null"])
def test_a_wrong_key_of_a_card_starts_no_api_and_suggests_no_other(machine, key):
    cuda = machine.h100()[0].log()
    assert machine.gpudev("monitor", key, status=1).stderr == f"gpudev: There is no card “{key}”\n"
    assert cuda() == []
