"""Which Vulkan devices gpudev lists, and in what order, against the real loader."""

import sys
import uuid

import pytest

from fakes.vulkan_driver import VulkanDriver, write_manifest
from machine import ROOT

OTHER, INTEGRATED, DISCRETE, VIRTUAL, CPU = range(5)


def add_driver(machine, name, **values):
    return VulkanDriver(machine, name, deviceName=name,
                        deviceUUID=uuid.uuid5(uuid.NAMESPACE_OID, name), **values)


def ask_loader(machine, **env):
    return machine.run(sys.executable, ROOT / "tests/vulkan_names.py",
                       env={"NODEVICE_SELECT": "1", **env}).stdout.split()


def names_in(snapshot):
    return [device["name"] for device in snapshot["devices"] if device["api"] == "vulkan"]


def check(machine, expected, **env):
    assert names_in(machine.json(env=env)) == ask_loader(machine, **env) == expected.split()


@pytest.mark.parametrize("patterns, matched", [
    ("a*.json", ""), ("?lpha.json", ""), ("al*", "alpha"), ("*TA.json", "beta"), ("*ph*", "alpha"),
    ("*l*h*", ""), ("alpha", ""), ("x,,beta.json", "beta"), ("*", "alpha beta"),
    ("~all~", "alpha beta"), ("x," * 15 + ",al*,be*", "alpha")])
def test_the_patterns_of_a_filter(machine, patterns, matched):
    add_driver(machine, "alpha", pciDevice=1)
    add_driver(machine, "beta", pciDevice=2)
    others = " ".join(name for name in ("alpha", "beta") if name not in matched)
    check(machine, matched, VK_LOADER_DRIVERS_SELECT=patterns)
    check(machine, others, VK_LOADER_DRIVERS_DISABLE=patterns)


@pytest.mark.parametrize("patterns", ["", ","])
def test_a_filter_with_no_pattern_is_none(machine, patterns):
    add_driver(machine, "alpha")
    check(machine, "alpha", VK_LOADER_DRIVERS_SELECT=patterns)


@pytest.mark.parametrize("variable", ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"])
def test_an_empty_list_of_manifests_names_no_driver(machine, variable):
    manifest = str(add_driver(machine, "alpha").manifest)
    del machine.env["VK_DRIVER_FILES"]
    machine.env.update(VK_ADD_DRIVER_FILES=manifest, VK_ICD_FILENAMES=manifest)
    machine.env[variable] = ""
    check(machine, "")
    [problem] = [problem for problem in machine.json()["problems"] if problem["api"] == "vulkan"]
    assert problem["source"] == variable and "Unset it" in problem["message"]


def test_a_portability_driver_is_listed(machine):
    driver = add_driver(machine, "alpha")
    write_manifest(driver.manifest, driver.library, is_portability_driver=True)
    check(machine, "alpha")


@pytest.fixture
def crowd(machine):
    """The names of the manifests go against the loader's order."""
    add_driver(machine, "a-new-type", deviceType=9, deviceID=1)
    add_driver(machine, "b-cpu", deviceType=CPU, deviceID=2, extensions="")
    add_driver(machine, "c-other", deviceType=OTHER, deviceID=3)
    add_driver(machine, "d-virtual", deviceType=VIRTUAL, deviceID=4)
    add_driver(machine, "e-integrated", deviceType=INTEGRATED, deviceID=5, pciDevice=2)
    add_driver(machine, "f-off-pci", vendorID=0x10, deviceID=0x01, extensions="")
    add_driver(machine, "g-off-pci", vendorID=0x10, deviceID=0x11, extensions="")
    add_driver(machine, "h-between", deviceID=6, pciBus=2, pciFunction=1)
    add_driver(machine, "i-near", pciBus=2).device(
        {"deviceName": "i-far", "deviceUUID": uuid.UUID(int=1), "pciDomain": 1, "pciBus": 1}, 1)
    return ("i-near h-between i-far g-off-pci f-off-pci e-integrated d-virtual c-other b-cpu "
            "a-new-type")


def test_devices_go_by_type_and_then_by_address(machine, crowd):
    check(machine, crowd)
    assert machine.gpudev("get", "vk:1", "name").stdout == "h-between\n"


@pytest.mark.parametrize("choice, first", [
    ("10de:5", "e-integrated"), ("0x10de:0x2", "b-cpu"), ("10de:2330", "i-near"),
    ("10de:ffff", "i-near"), ("10de", "i-near")])
def test_the_chosen_device_comes_first(machine, crowd, choice, first):
    check(machine, f"{first} {crowd.replace(first, '')}", VK_LOADER_DEVICE_SELECT=choice)
    assert machine.gpudev("get", "vk:0", "name", env={"VK_LOADER_DEVICE_SELECT": choice}
                          ).stdout == f"{first}\n"


def test_a_snapshot_keeps_the_order_in_which_it_was_saved(machine):
    add_driver(machine, "a", deviceType=INTEGRATED)
    add_driver(machine, "b")
    saved = machine.gpudev("--json", env={"VK_LOADER_DISABLE_SELECT": "1"}).stdout
    assert names_in(machine.json()) == ["b", "a"]
    assert names_in(machine.json("--from", "-", input=saved)) == ["a", "b"]


def test_a_new_device_takes_its_place_at_the_next_scan(machine, ask):
    add_driver(machine, "a", deviceType=INTEGRATED)
    assert [device["name"] for device in ask("scan")] == ["a"]
    add_driver(machine, "b")
    assert [device["name"] for device in ask("scan")] == ["b", "a"]
