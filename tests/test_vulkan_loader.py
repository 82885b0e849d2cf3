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
