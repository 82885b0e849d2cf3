"""Which cards a computer has: their kinds, names, order and links."""

import pytest

from computers import (ACCELERATOR, VGA, add_nodes, apu, link, link_files, pick, platform_device,
                       plug_in)
from machine import ADDRESS, AMD, INTEL, NVIDIA, Card, write

PCI_IDS = """# A comment
1002  Advanced Micro Devices, Inc. [AMD/ATI]
\t15bf  Phoenix1
\t73bf  Navi 21 [Radeon RX 6800/6800 XT / 6900 XT]
\t74a1  Aqua Vanjaram [Instinct MI300X]
10de  NVIDIA Corporation
\t2684  AD102 [GeForce RTX 4090]
\t\t1043 889d  A board's name
1a03  ASPEED Technology, Inc.
\t2000  ASPEED Graphics Family
1af4  Red Hat, Inc.
\t1050  Virtio 1.0 GPU
8086  Intel Corporation
\t56a0  DG2 [Arc A770]
\te20c  Battlemage G21 [Arc B570, as a newer list has it]"""

AMDGPU_IDS = "1.0.0\n73BF,\tC0,\tAMD Radeon RX 6900 XT\n73BF,\tC1,\tAMD Radeon RX 6800 XT"


def cards(machine):
    return machine.json("cards")["cards"]


@pytest.fixture
def lists(machine):
    """The lists of names, which differ from one distribution to the next."""
    write(machine.folder / "share/hwdata/pci.ids", PCI_IDS)
    write(machine.folder / "share/libdrm/amdgpu.ids", AMDGPU_IDS)
    machine.env["XDG_DATA_DIRS"] = str(machine.folder / "share")


@pytest.mark.parametrize("driver, address, vendor, model, pci_class, nodes, kind", [
    ("nvidia", "0000:01:00.0", NVIDIA, 0x2684, VGA, "", "discrete"),
    ("vfio-pci", "0000:01:00.0", NVIDIA, 0x2684, VGA, "", "discrete"),
    ("nvidia", "000f:01:00.0", NVIDIA, 0x2E12, VGA, "", "integrated"),
    ("i915", "0000:00:02.0", INTEL, 0x9A49, VGA, "card0 renderD128", "integrated"),
    ("i915", "0000:00:10.0", INTEL, 0x56A0, VGA, "card0 renderD128", "discrete"),
    ("xe", "0000:03:00.0", INTEL, 0xE20B, VGA, "card0 renderD128", "discrete"),
    ("radeon", "0000:00:01.0", AMD, 0x9802, VGA, "card0 renderD128", "integrated"),
    ("radeon", "0000:01:00.0", AMD, 0x6779, VGA, "card0 renderD128", "discrete"),
    ("amdgpu", "0000:05:00.0", AMD, 0x74A1, ACCELERATOR, "card0 renderD128", "discrete"),
    ("amdgpu", "0000:05:00.0", AMD, 0x74A0, ACCELERATOR, "card0 renderD128", "integrated"),
    ("amdgpu", "0002:00:00.0", AMD, 0x74B5, ACCELERATOR, "card0 renderD128", "virtual"),
    (None, "0000:05:00.0", AMD, 0x15BF, VGA, "", None),
    ("intel_vpu", "0000:00:0b.0", INTEL, 0x7D1D, ACCELERATOR, "accel0", "npu"),
    (None, "0000:00:0b.0", INTEL, 0x7D1D, ACCELERATOR, "", "npu"),
    ("amdxdna", "0000:c5:00.1", 0x1022, 0x17F0, 0x118000, "accel0", "npu"),
    ("ast", "0000:02:00.0", 0x1A03, 0x2000, VGA, "card0", "display-only"),
    ("mgag200", "0000:02:00.0", 0x102B, 0x0536, VGA, "card0", "display-only"),
    ("radeon", "0000:02:00.0", AMD, 0x515E, VGA, "card0 renderD128", "display-only"),
    ("loongson", "0000:00:06.1", 0x0014, 0x7A36, VGA, "card0", "display-only"),
    ("virtio-pci", "0000:00:01.0", 0x1AF4, 0x1050, VGA, "card0 renderD128", "virtual"),
    ("vmwgfx", "0000:00:0f.0", 0x15AD, 0x0405, VGA, "card0 renderD128", "virtual"),
])
def test_the_kind_of_a_card_on_pci(machine, driver, address, vendor, model, pci_class, nodes, kind):
    add_nodes(machine, machine.card(driver, address, vendor, model, None, pci_class),
              *nodes.split())
    assert [card.get("kind") for card in cards(machine)] == [kind]


@pytest.mark.parametrize("name, kind", [
    ("NVIDIA A10-4Q", "virtual"), ("GRID T4-16C", "virtual"), ("GRID A100-1-5CME", "virtual"),
    ("GRID M10-1B4", "virtual"), ("NVIDIA A100-SXM4-40GB", "discrete"), ("GRID K520", "discrete"),
    ("NVIDIA H20-3e", "discrete"), ("NVIDIA P106-100", "discrete"),
    ("NVIDIA GeForce RTX 2070 with Max-Q", "discrete")])
def test_a_guests_share_of_an_nvidia_card_is_virtual(machine, name, kind):
    machine.card("nvidia")
    write(machine.root / f"proc/driver/nvidia/gpus/{ADDRESS}/information", f"Model: \t\t {name}")
    assert pick(cards(machine)[0], "name", "kind") == [name, kind]
    assert machine.puppet("facts")[0]["kind"] == kind


def test_an_intel_card_of_a_new_model_is_not_integrated_in_a_guest(machine):
    machine.card("xe", "0000:00:10.0", INTEL, 0xFFF0, 0, VGA).sensors({"name": "xe"})
    assert cards(machine)[0]["kind"] == "discrete"


def test_a_device_of_the_npus_class_is_a_card_only_with_an_accel_node(machine):
    add_nodes(machine, machine.card("amdxdna", "0000:c5:00.1", 0x1022, 0x1502, None, 0x118000),
              "accel0")
    machine.card("proc_thermal", "0000:00:04.0", INTEL, 0x9A03, None, 0x118000)
    assert [pick(card, "id", "render-node") for card in cards(machine)] == [
        ["pci:0000:c5:00.1", "/dev/accel/accel0"]]


def test_cards_are_in_order_of_kind_and_then_of_address(machine):
    add_nodes(machine, machine.card("ast", "0000:00:01.0", 0x1A03, 0x2000, None, VGA), "card5")
    add_nodes(machine, machine.card("intel_vpu", "0000:00:0b.0", INTEL, 0x7D1D, None, ACCELERATOR),
              "accel0")
    machine.card(None, "0000:02:00.0", 0x1ED5, 0x0100, None, VGA)
    apu(machine)
    machine.card("nvidia", "10000:01:00.0")
    machine.card("nvidia", "2000:01:00.0")
    parent = machine.amd_card("0000:e3:00.0", 1)
    link(machine.card("vfio-pci", "0000:e3:02.0", AMD, 0x73AE, None, VGA).folder / "physfn",
         parent.folder)
    assert [pick(card, "pci-address", "kind") for card in cards(machine)] == [
        ["0000:e3:00.0", "discrete"], ["2000:01:00.0", "discrete"], ["10000:01:00.0", "discrete"],
        ["0000:c4:00.0", "integrated"], ["0000:02:00.0", None], ["0000:00:0b.0", "npu"],
        ["0000:e3:02.0", "virtual"], ["0000:00:01.0", "display-only"]]


@pytest.mark.parametrize("vendor, model, files, name", [
    (AMD, 0x73BF, {"revision": "0xc1"}, "AMD Radeon RX 6800 XT"),
    (AMD, 0x73BF, {"revision": "0xc0"}, "AMD Radeon RX 6900 XT"),
    (AMD, 0x73BF, {"revision": "0xc1", "product_name": ""}, "AMD Radeon RX 6800 XT"),
    (AMD, 0x73BF, {"revision": "0x55"}, "AMD Radeon RX 6800/6800 XT / 6900 XT"),
    (AMD, 0x74A1, {}, "AMD Instinct MI300X"),
    (AMD, 0x74A1, {"product_name": "AMD Instinct MI300X OAM"}, "AMD Instinct MI300X OAM"),
    (NVIDIA, 0x2684, {}, "NVIDIA GeForce RTX 4090"),
    (INTEL, 0x56A0, {}, "Intel Arc A770"),
    (INTEL, 0xE20B, {}, "Intel Arc B580"),
    (INTEL, 0x7D55, {}, "Intel Arc Graphics (Meteor Lake)"),
    (INTEL, 0x7D67, {}, "Intel Graphics (Arrow Lake)"),
    (INTEL, 0x7D56, {}, "Intel device 7d56"),
    (AMD, 0x75A3, {}, "AMD Instinct MI355X"),
    (INTEL, 0xE20C, {}, "Intel Arc B570, as a newer list has it"),
    (AMD, 0x15BF, {"revision": "0xdd"}, "AMD Radeon 740M/760M/780M"),
    (INTEL, 0xFFF0, {}, "Intel device fff0"),
    (0x1A03, 0x2000, {}, "ASPEED Graphics Family"),
    (0x1AF4, 0x1050, {}, "Red Hat Virtio 1.0 GPU"),
    (0xABCD, 0x0001, {}, "Vendor abcd device 0001"),
])
def test_names(machine, lists, vendor, model, files, name):
    machine.card("amdgpu" if vendor == AMD else None, vendor=vendor, model=model).set(files)
    assert cards(machine)[0]["name"] == name


@pytest.mark.parametrize("driver, vendor, model, name", [
    ("amdgpu", AMD, 0x73BF, "AMD Radeon RX 6800 XT"), ("i915", INTEL, 0x56A0, "Intel Arc A770")])
def test_a_card_with_no_compute_driver_is_listed(machine, lists, driver, vendor, model, name):
    machine.card(driver, "0000:03:00.0", vendor, model, 0, VGA).set({"revision": "0xc1"})
    result = machine.gpudev()
    assert name in result.stdout
    assert "NVIDIA" not in result.stdout + result.stderr


ROOT_PORT = ("1022:14DB", 16, 8)
NAVI_SWITCH = [("1002:1478", 16, 8), ("1002:1479", 32, 16)]
ARC_SWITCH = [("8086:4FA0", 16, 8), ("8086:4FA4", 2.5, 1)]
THUNDERBOLT = [("8086:9A23", 2.5, 4), ("8086:15EF", 2.5, 4), ("8086:15EF", 8, 4)]
CHIPSET = [ROOT_PORT, ("1022:43F4", 16, 4), ("1022:43F5", 8, 2)]


@pytest.mark.parametrize("vendor, own, bridges, expected", [
    pytest.param(AMD, (32, 16), [ROOT_PORT, *NAVI_SWITCH], [16, 8], id="Navi"),
    pytest.param(AMD, (8, 16), [ROOT_PORT, ("1022:1470", 8, 4), ("1022:1471", 8, 16)], [8, 4],
                 id="Vega"),
    pytest.param(AMD, (16, 16), [ROOT_PORT, ("1002:14A0", 8, 8), ("1002:14A1", 16, 16),
                                 *NAVI_SWITCH], [8, 8], id="two switches on the card"),
    pytest.param(AMD, (8, 2), CHIPSET, [8, 2], id="Polaris on AMD's chipset"),
    pytest.param(AMD, (32, 16), [*THUNDERBOLT, ("1002:1478", 8, 4), NAVI_SWITCH[1]], [8, 4],
                 id="Navi in a dock"),
    pytest.param(INTEL, (2.5, 1), [("8086:A70D", 32, 16), *ARC_SWITCH], [16, 8], id="Arc"),
    pytest.param(INTEL, (2.5, 1), [*THUNDERBOLT, ("8086:4FA0", 8, 4), ARC_SWITCH[1]], [8, 4],
                 id="Arc in Intel's dock"),
    pytest.param(INTEL, (2.5, 1), [("1B36:000C", 16, 32)], [None, None], id="Arc in a guest"),
    pytest.param(NVIDIA, (8, 4), THUNDERBOLT, [8, 4], id="GeForce in a dock"),
    pytest.param(NVIDIA, (32, 16), [ROOT_PORT, ("1000:C030", 16, 8), ("1000:C030", 32, 16)],
                 [32, 16], id="on a server's switch"),
])
def test_the_link_is_the_one_to_the_slot(machine, vendor, own, bridges, expected):
    plug_in(machine, machine.card(None, "0000:20:00.0", vendor, 0x56A0).set(link_files(*own)),
            bridges)
    [card] = cards(machine)
    assert pick(card, "link-speed", "link-width") == expected
    assert pick(card, "max-link-speed", "max-link-width") == expected


@pytest.mark.parametrize("files, expected", [
    ({"pp_dpm_pcie": "0: 2.5GT/s, x1 250Mhz \n1: 16.0GT/s, x8 1143Mhz *"}, [16, 8]),
    ({"pp_dpm_pcie": "0: 2.5GT/s, x1 250Mhz *\n1: 16.0GT/s, x8 1143Mhz "}, [2.5, 1]),
    ({"pp_dpm_pcie": "0: 16.0GT/s, x8 1143Mhz *", "power/control": "auto"}, [None, None]),
    ({"pp_dpm_pcie": "*\n0: *\n1: 8.0GT/s, x *"}, [None, None]),
    ({}, [None, None]),
], ids=["fast", "slow", "able to sleep", "junk", "no levels"])
def test_a_radeon_whose_switch_is_hidden_has_its_firmwares_link(machine, files, expected):
    machine.amd_card().set({**link_files(32, 16), "pp_dpm_socclk": "0: 418Mhz *", **files})
    assert pick(cards(machine)[0], "link-speed", "link-width", "max-link-speed") == [
        *expected, None]


@pytest.mark.parametrize("driver, compatible, nodes, name, kind", [
    ("panfrost", "rockchip,rk3399-mali", "card1 renderD128", "Rockchip RK3399 Mali", "integrated"),
    ("panthor", "rockchip,rk3588-mali", "card1 renderD128", "Rockchip RK3588 Mali", "integrated"),
    ("mali", "arm,mali-bifrost", "", "Arm Mali Bifrost", "integrated"),
    ("v3d", "brcm,2712-v3d", "card0 renderD128", "Broadcom 2712 V3D", "integrated"),
    ("gk20a", "nvidia,ga10b", "", "NVIDIA GA10B", "integrated"),
    ("vc4-drm", "brcm,bcm2712-vc6", "card1", "Broadcom BCM2712 VC6", "display-only"),
    ("drm", "nvidia,tegra234-host1x", "card0 renderD128", "NVIDIA TEGRA234 HOST1X", "display-only"),
    ("rocket", "rockchip,rk3588-rknn-core", "accel0", "Rockchip RK3588 Rknn Core", "npu"),
])
def test_the_parts_of_a_board(machine, driver, compatible, nodes, name, kind):
    platform_device(machine, "fb000000.part", driver, compatible, nodes.split())
    assert [pick(card, "name", "kind") for card in cards(machine)] == [[name, kind]]


def test_an_adreno_has_the_nodes_of_its_display_controller(machine):
    platform_device(machine, "ae01000.display-controller", "msm_dpu", "qcom,sc7180-dpu",
                    ["card0", "renderD128"])
    platform_device(machine, "5000000.gpu", "adreno", "qcom,adreno-618.0")
    assert [pick(card, "name", "kind", "render-node") for card in cards(machine)] == [
        ["Qualcomm Adreno 618.0", "integrated", "/dev/dri/renderD128"]]


def test_msm_keeps_its_nodes_beside_a_gpu_that_is_no_adreno(machine):
    platform_device(machine, "display", "msm", nodes=["card0", "renderD128"])
    platform_device(machine, "gpu", "mali")
    assert [card["id"] for card in cards(machine)] == ["drm:display", "platform:gpu"]


def test_virtios_nodes_may_belong_to_a_child(machine):
    card = machine.card("virtio-pci", "0000:00:01.0", 0x1AF4, 0x1050, None, VGA)
    add_nodes(machine, Card(card.folder / "virtio0").set({"uevent": "DRIVER=virtio_gpu"}),
              "card0", "renderD128")
    assert [pick(card, "id", "render-node") for card in cards(machine)] == [
        ["pci:0000:00:01.0", "/dev/dri/renderD128"]]


def test_the_partitions_of_an_instinct_are_no_cards(machine):
    machine.card("amdgpu", "0000:05:00.0", AMD, 0x74A1, 0, ACCELERATOR)
    for n, name in enumerate(["amdgpu_xcp_0", "amdgpu_xcp.1"], 1):
        add_nodes(machine, Card(machine.root / "sys/devices/platform" / name).set({"uevent": ""}),
                  f"card{n}", f"renderD{128 + n}")
    assert [card["id"] for card in cards(machine)] == ["pci:0000:05:00.0"]


@pytest.mark.parametrize("connectors, default", [
    ([], 1), (["card0-DP-1"], 0), (["card0-DP-1", "card1-DP-2"], 1),
    (["card0-eDP-1", "card1-DP-2"], 0)])
def test_one_card_draws_the_desktop(machine, connectors, default):
    machine.amd_card("0000:03:00.0", 0).set({"boot_vga": 0}), machine.amd_card("0000:04:00.0", 1)
    for name in connectors:
        write(machine.root / "sys/class/drm" / name / "enabled", "enabled")
    assert [card["is-default"] for card in machine.json("cards")["cards"]] == [
        default == 0, default == 1]


def test_a_boards_gpu_draws_for_its_display_controller(machine):
    platform_device(machine, "display", "rockchip-drm", nodes=["card0"])
    platform_device(machine, "fde60000.gpu", "panfrost", nodes=["card1", "renderD128"])
    write(machine.root / "sys/class/drm/card0-HDMI-A-1/enabled", "enabled")
    assert [(card["kind"], card["is-default"]) for card in machine.json("cards")["cards"]] == [
        ("integrated", True), ("display-only", False)]
