"""The variables that start a program on a card."""

import sys
import uuid

import pytest

from computers import ACCELERATOR, VGA, apu, platform_device
from fakes.vulkan_driver import VulkanDriver
from machine import AMD, INTEL, NVIDIA, ROOT, write
from programs import python

NODES = ["card0", "renderD128"]


def environments(machine, cards="Gpu.CardList.get_default()"):
    lines = python(machine, f"for card in {cards}: print(*card.dup_launch_environment())").stdout
    return [dict(variable.split("=", 1) for variable in line.split())
            for line in lines.splitlines()]


@pytest.mark.parametrize("uevent, tag", [
    ("OF_FULLNAME=/axi/v3d@2000000\nMODALIAS=of:Nv3dT(null)Cbrcm,2712-v3d", "2000000_v3d"),
    ("OF_FULLNAME=/soc@0/gpu", "gpu"), ("MODALIAS=platform:etnaviv", "etnaviv"),
    ("", "1002000000_v3d")], ids=["a Pi 5", "no address", "no device tree", "the kernel's name"])
def test_a_card_off_pci_has_mesas_name(machine, uevent, tag):
    platform_device(machine, "1002000000.v3d", "v3d", nodes=NODES).set(
        {"uevent": f"DRIVER=v3d\n{uevent}"})
    assert environments(machine) == [{"DRI_PRIME": f"platform-{tag}"}]


def test_an_adreno_has_the_name_of_the_device_with_its_node(machine):
    platform_device(machine, "ae01000.display-controller", "msm_dpu", nodes=NODES).set(
        {"uevent": "DRIVER=msm_dpu\nOF_FULLNAME=/soc@0/mdss@ae00000/display-controller@ae01000"})
    platform_device(machine, "5000000.gpu", "adreno", "qcom,adreno-618.0")
    assert environments(machine) == [{"DRI_PRIME": "platform-ae01000_display-controller"}]


def test_what_cannot_draw_has_no_variables(machine):
    for node, (model, pci_class) in enumerate([(0x738C, 0x38000), (0x740F, 0x38000),
                                               (0x74A1, ACCELERATOR), (0x7FFF, ACCELERATOR)]):
        machine.card("amdgpu", f"0000:1{node}:00.0", AMD, model, node, pci_class)
    platform_device(machine, "fdab0000.npu", "RKNPU", nodes=["card5", "renderD133"])
    platform_device(machine, "exynos-drm", "exynos-drm", nodes=["card6", "renderD134"])
    assert environments(machine) == [{}] * 6


def test_a_driver_with_no_vulkan_of_its_own_hides_no_others(machine):
    machine.card("radeon", "0000:01:00.0", AMD, 0x6779, 0, VGA)
    [variables] = environments(machine)
    assert variables["DRI_PRIME"] == "pci-0000_01_00_0"
    assert "VK_LOADER_DRIVERS_SELECT" not in variables


def test_a_card_of_a_snapshot_is_not_taken_for_this_machines(machine):
    card = platform_device(machine, "fb000000.gpu", "panthor", nodes=NODES)
    write(machine.folder / "saved.json", machine.gpudev("--json").stdout)
    card.set({"uevent": "DRIVER=v3d\nOF_FULLNAME=/axi/v3d@2000000"})
    cards = f"Gpu.Registry.new_from_snapshot('{machine.folder}/saved.json').get_cards()"
    assert environments(machine, cards) == [{"DRI_PRIME": "platform-fb000000_gpu"}]


def test_twins_are_told_apart_by_address_alone(machine):
    machine.amd_card()
    machine.amd_card("0000:04:00.0", 1)
    assert environments(machine)[1] == {"DRI_PRIME": "pci-0000_04_00_0",
                                        "VK_LOADER_DRIVERS_SELECT": "*radeon*,amd_*"}


def test_vulkan_shows_a_program_that_card_alone(machine):
    """This goes through the real loader and Mesa's layer, with the manifests' usual names."""
    machine.card("nvidia", "0000:01:00.0")
    machine.amd_card(node=1)
    apu(machine)
    machine.card("xe", "0000:05:00.0", INTEL, 0xE20B, 2, VGA)

    def device(name, vendor, model, bus, kind=2):
        return {"deviceName": name, "vendorID": vendor, "deviceID": model, "pciBus": bus,
                "pciDevice": 0, "deviceType": kind, "deviceUUID": uuid.UUID(int=bus)}

    VulkanDriver(machine, "nvidia_icd", **device("GeForce", NVIDIA, 0x2330, 1))
    VulkanDriver(machine, "intel_icd.x86_64", **device("Arc", INTEL, 0xE20B, 5))
    VulkanDriver(machine, "radeon_icd.x86_64", **device("Radeon", AMD, 0x73BF, 3)).device(
        device("APU", AMD, 0x1681, 0xC4, kind=1), 1)
    machine.env.update(DISPLAY="", WAYLAND_DISPLAY="")
    seen = [machine.run(sys.executable, ROOT / "tests/vulkan_names.py", env=variables).stdout
            for variables in environments(machine)]
    assert seen == ["GeForce\n", "Radeon\n", "Arc\n", "APU\n"]
