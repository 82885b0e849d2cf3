"""Which device is which: across APIs, cards, handles and scans."""

import shutil
import struct

import pytest

from machine import ADDRESS, AMD, UUID, write

OTHER = "ffeeddcc-bbaa-9988-7766-554433221100"


def test_devices_and_cards_are_joined_by_address_not_by_order(machine, ask):
    cuda, _, nvml = machine.h100()
    machine.card("nvidia", "0000:00:05.0")
    cuda.device({"uuid": OTHER, "pci": "0000:00:05.0"}, 1)
    nvml.device({"uuid": f"GPU-{OTHER}", "pci": "0000:00:05.0", "used": 0}, 1)
    machine.env["CUDA_VISIBLE_DEVICES"] = "1,0"
    assert [device["uuid"] for device in ask("scan")] == [OTHER, UUID, UUID]
    assert ask("card", "cuda:0")["pci-address"] == "0000:00:05.0"
    assert ask("cards")[1] == ask("card", "cuda:1") == ask("card", "cl:0")
    assert ask("free", "cuda:0") == ask("free", "cl:0") + (20 << 30) == 85017493504


def test_a_handle_follows_the_uuid_not_the_ordinal(machine, ask):
    machine.cuda().device({"uuid": OTHER}, 1)
    _, second = ask("scan")
    ask("setenv", "CUDA_VISIBLE_DEVICES", "1")
    assert "CUDA_VISIBLE_DEVICES" in ask("handle", "cuda:0")["error"]
    assert ask("handle", "cuda:1")["@"] == ask("from-cuda", 0)["@"] == second["@"]
    assert "not a CUDA device" in ask("from-cuda", 1)["error"]
    assert "not a CUDA device" in ask("from-cuda", -1)["error"]


def test_a_device_that_the_callers_driver_lacks_has_no_handle(machine, ask):
    icd, other = machine.icd("a"), machine.icd("b")
    ask("scan")
    icd.device({"0x106A": f"hex:{OTHER}"})
    (machine.vendors / "b.icd").unlink()
    assert "does not show" in ask("handle", "cl:0")["error"]
    assert str(other.library) in ask("handle", "cl:1")["error"]


def test_wide_domains(machine, ask):
    driver = machine.cuda().device({"pci": "00010000:00:06.0"})
    driver.device({"pci": "00020000:00:06.0", "uuid": OTHER}, 1)
    for address in ("10000:00:06.0", "20000:00:06.0", ADDRESS):
        machine.card("nvidia", address)
    ask("scan")
    assert [ask("card", f"cuda:{i}")["id"] for i in (0, 1)] == [
        "pci:10000:00:06.0", "pci:20000:00:06.0"]


def test_amds_topology_matches_only_where_it_is_certain(machine):
    machine.icd().device({
        "0x1030": "text:cl_amd_device_attribute_query", "0x1001": f"u32:{AMD}",
        "0x4037": "hex:" + struct.pack("I17xBBB", 1, 0xC3, 0, 0).hex(), "0x4043": "u32:64"})
    machine.amd_card("0001:c3:00.0")
    [device] = machine.devices()
    assert (device["topology-amd"], device["pci-address"]) == ("c3:00.0", "0001:c3:00.0")
    assert device["simd-width"] == 64
    machine.amd_card("0002:c3:00.0", 1)
    assert "pci-address" not in machine.devices()[0]


def test_another_vendors_card_at_the_address_is_no_match(machine, ask):
    machine.cuda()
    machine.amd_card(ADDRESS)
    ask("scan")
    assert ask("card", "cuda:0") is None


@pytest.mark.parametrize("uuid", [None, "0" * 32, UUID])
def test_twins_are_two_devices(machine, ask, uuid):
    machine.cuda().device({"uuid": uuid, "pci": None}).device({}, 1)
    machine.icd().device({"0x106A": uuid and f"hex:{uuid}", "0x410F": None,
                          "0x4008": None}).device({}, 1)
    devices = ask("scan")
    assert len({device["id"] for device in devices}) == 4
    assert all(("uuid" in device) == (uuid == UUID) for device in devices)
    assert [ask("handle", key)["@"] for key in ("cuda:0", "cuda:1", "cl:0", "cl:1")] == [
        device["@"] for device in devices]


def test_one_gpu_under_two_platforms_is_two_devices_and_one_card(machine, ask):
    machine.card("nvidia")
    icd = machine.icd()
    icd.set("platform 1", {**icd.groups["platform 0"], "0x0902": "text:Second"})
    icd.device({"platform": 1, "0x1002": "u32:66"}, 1)
    first, second = ask("scan")
    assert (first["compute-units"], second["compute-units"]) == (132, 66)
    assert second["platform"]["name"] == "Second"
    assert ask("card", "cl:0") == ask("card", "cl:1") is not None
    assert ask("handle", "cl:1")["@"] == second["@"]


def test_a_mig_instance_maps_to_its_card(machine, ask):
    cuda, _, nvml = machine.h100()
    cuda.device({"mig-uuid": OTHER})
    nvml.device({"uuid": f"MIG-{OTHER}", "pci": None, "total": 1000, "used": 1, "reserved": 0}, 1)
    nvml.device({"utilization": None, "fault.nvmlDeviceGetMemoryInfo_v2": 4,
                 "compute": "70:100 70:20"})
    ask("scan")
    assert ask("card", f"MIG-{OTHER}")["pci-address"] == ADDRESS and ask("free", "cuda:0") == 999
    [card] = ask("sample")
    assert not {"utilization", "memory-used"} & set(card) and card["temperature"] == 61
    assert card["processes"][0]["memory-used"] == 120


def test_a_jetson_has_no_address_and_no_nvml(machine, ask):
    machine.cuda().device({"pci": "0000:00:00.0", 18: 1})
    assert "pci-address" not in ask("scan")[0] and ask("card", "cuda:0") is None
    assert "libnvidia-ml.so.1" in ask("free", "cuda:0")["error"]


def test_free_memory_without_nvml(machine, ask):
    machine.amd_card(ADDRESS)
    machine.icd().device({"0x1001": f"u32:{AMD}"}).device({"0x410F": "u32:0 9 0 0"}, 1)
    ask("scan")
    assert ask("free", "cl:0") == 13 << 30
    assert "Nothing on this machine" in ask("free", "cl:1")["error"]


def test_the_order_is_cuda_then_gpus_then_the_rest(machine):
    machine.icd("a").device({"0x1000": "u64:2", "0x102B": "text:cpu"})
    machine.icd("b").fault("load", "sleep:200").device({"0x102B": "text:slow"})
    machine.icd("c").device({"0x102B": "text:quick"})
    machine.cuda().fault("cuInit", "sleep:300").device({"name": "cuda"})
    assert [device["name"] for device in machine.devices()] == ["cuda", "slow", "quick", "cpu"]


@pytest.mark.parametrize("key, api", [
    ("cuda:0", "cuda"), ("cl:0", "opencl"), ("CUDA:0", "cuda"), (UUID, "cuda"),
    (f"GPU-{UUID}", "cuda"), (f"cl:gpu-{UUID.upper()}", "opencl"), (f"cuda:{UUID}", "cuda"),
    (ADDRESS, "cuda"), ("cl:00000000:00:06.0", "opencl"), ("00:06.0", "cuda"),
    ("cuda:0:0:6.0", "cuda")])
def test_find(machine, key, api):
    machine.h100()
    assert machine.gpudev("get", key, "api").stdout == f"{api}\n"


@pytest.mark.parametrize("key, nearest", [
    ("cuda:1", "cuda:0"), ("cl0", "cl:0"), ("H100", "cuda:0"),
    ("0001:00:06.0", "cuda:0"), ("cuda:-0", "cuda:0")])
def test_find_suggests(machine, key, nearest):
    machine.h100()
    assert f"the nearest is “{nearest}" in machine.gpudev("show", key, status=1).stderr


@pytest.mark.parametrize("key", ["", "x" * 100000], ids=len)
def test_find_suggests_nothing_that_is_far(machine, key):
    machine.h100()
    assert "nearest" not in machine.gpudev("show", key, status=1).stderr


def test_a_card_keeps_its_compute_node_while_it_sleeps(machine, ask):
    card = machine.card("nvidia").set({"power/runtime_status": "suspended"})
    write(machine.root / f"proc/driver/nvidia/gpus/{ADDRESS}/information", "Device Minor: \t 3")
    assert "compute-node" not in ask("cards")[0]
    for status in ("active", "suspended"):
        card.set({"power/runtime_status": status})
        assert ask("cards")[0]["compute-node"] == "/dev/nvidia3"
    card.set({"uevent": (card.folder / "uevent").read_text().replace("nvidia", "vfio-pci")})
    assert "compute-node" not in ask("cards")[0]


def test_a_scan_reports_the_difference_and_keeps_instances(machine, ask):
    cuda, _, _ = machine.h100()
    before = ask("scan")
    assert ask("events") == [[0, 0, 2]]
    assert ask("scan") == before and ask("events") == []

    cuda.device({"uuid": OTHER}, 1).device({20: 3})
    after = ask("scan", 1)
    assert ask("events") == ["device-count", "compute-mode", [1, 0, 1]]
    assert [after[0]["@"], after[2]] == [before[0]["@"], before[1]]

    cuda.fault("cuInit", 100)
    assert ask("scan") == before[1:] and ask("events") == [[0, 2, 0]]
    cuda.fault("cuInit", None)
    assert ask("scan") == after


@pytest.mark.parametrize("bound", [False, True])
def test_refresh(machine, ask, bound):
    cuda, icd, _ = machine.h100()
    ask("scan")
    if bound:
        ask("handle", "cuda:0"), ask("handle", "cl:0")
    ask("events")
    cuda.device({17: 1, 20: None, 10: 64})
    icd.device({"0x1027": "u32:0"})
    device = ask("refresh", "cuda:0")
    assert device["kernel-exec-timeout"] and "compute-mode" not in device
    assert device["warp-size"] == 32 and ask("refresh", "cl:0")["available"] is False
    assert ask("events") == ["compute-mode", "kernel-exec-timeout", "available"]
    cuda.fault("cuInit", 803)
    assert "Reboot" in ask("refresh", "cuda:0")["error"]


def test_refresh_does_not_wait_for_another_driver(machine, ask):
    machine.env["GPUDEV_TIMEOUT"] = "3600"
    machine.icd()
    ask("scan")
    machine.icd("slow").fault("load", "hang")
    assert ask("refresh", "cl:0")["available"]


def test_partitioning_names_what_is_wrong(machine, ask):
    icd = machine.icd("a")
    machine.icd("old").set("platform 0", {"0x0901": "text:OpenCL 1.1"})
    ask("scan")
    assert ask("partition", "cl:0", 1)["parent-device"]["name"] == "NVIDIA H100 80GB HBM3"
    assert "at least one" in ask("partition", "cl:0", 0)["error"]
    assert "need OpenCL 1.2" in ask("partition", "cl:1", 1)["error"]
    icd.fault("CreateSubDevices", -18, "device 0")
    ask("refresh", "cl:0")
    assert "error -18" in ask("partition", "cl:0", 1)["error"]


def replace_card(machine, *arguments, **keywords):
    shutil.rmtree(machine.root / "sys/devices/pci0" / ADDRESS)
    (machine.root / "sys/bus/pci/devices" / ADDRESS).unlink()
    return machine.card(*arguments, **keywords)


def test_another_model_in_the_slot_is_another_card(machine, ask):
    machine.h100()
    ask("scan"), ask("sample")
    [before] = ask("cards")
    replace_card(machine, "nvidia", model=0x2335)
    assert ask("sample")[0]["state"] == "lost"
    assert ask("cards")[0]["@"] != before["@"] and ask("card", "cuda:0") is None

    replace_card(machine, "nvidia")
    assert ask("cards") == [before] == [ask("card", "cuda:0")]
    assert ask("sample")[0]["power"] == 412.5


@pytest.mark.parametrize("uuid", [None, f"hex:{UUID}"], ids=["no UUID", "a UUID of the slot"])
def test_another_model_in_the_slot_is_another_device(machine, ask, uuid):
    icd = machine.icd().device({"0x106A": uuid})
    [before] = ask("scan")
    icd.device({"0x102B": "text:Another"})
    assert "No driver reports" in ask("refresh", "cl:0")["error"]
    [after] = ask("scan")
    assert after["name"] == "Another" and after["@"] != before["@"]


def test_a_gpu_that_has_moved_has_its_new_card(machine, ask):
    cuda = machine.h100()[0]
    machine.card("nvidia", "0000:00:07.0")
    before = ask("scan", 1)[0]
    ask("events")
    cuda.device({"pci": "0000:00:07.0", 34: 7})
    after = ask("scan", 1)[0]
    assert after["@"] == before["@"] and ask("card", "cuda:0")["id"] == "pci:0000:00:07.0"
    assert ask("events") == ["pci-address", "pci-device-id", "card"]


@pytest.mark.parametrize("look", ["scan", "cards"])
def test_a_device_follows_its_card_and_notifies(machine, ask, look):
    machine.cuda()
    ask("cards"), ask("scan"), ask("events")
    assert ask("card", "cuda:0") is None
    machine.card("nvidia")
    ask(look)
    assert ask("events") == ["card"] and ask("cards")[0] == ask("card", "cuda:0")
    (machine.root / "sys/bus/pci/devices" / ADDRESS).unlink()
    ask(look)
    assert ask("events") == ["card"] and ask("card", "cuda:0") is None


def test_a_key_names_one_device(machine, ask):
    machine.cuda().device({"uuid": OTHER}, 1)
    ask("scan")
    ask("setenv", "CUDA_VISIBLE_DEVICES", "1,0")
    assert ask("refresh", "cuda:1")["ordinal"] == 0
    ask("scan", 2)
    assert [ask("show", key)["uuid"] for key in ("cuda:0", "cuda:1")] == [UUID, OTHER]

    path = machine.folder / "box.json"
    ask("save", path)
    listing = machine.gpudev("--from", path, "list").stdout
    assert listing.count("cuda:0") == listing.count("cuda:1") == 1

    ask("scan")
    assert [ask("show", key)["uuid"] for key in ("cuda:0", "cuda:1")] == [OTHER, UUID]
