"""Drivers that can't be loaded, or that take their process down."""

import json
import re
import shutil
import time

import pytest

from machine import BUILD, GPUDEV, Driver, skip_if_emulated, write


def problems(snapshot):
    return [problem for problem in snapshot["problems"] if problem["hides-hardware"]]


def apis(snapshot):
    return [device["api"] for device in snapshot["devices"]]


ICD_CALLS = [("load", "driver"), ("GetPlatformIDs", "driver"), ("GetPlatformInfo", "platform 0"),
             ("GetDeviceIDs", "platform 0"), ("GetDeviceInfo", "device 0"), ("0x4003", "device 0")]
CUDA_CALLS = [(call, "driver") for call in ("load", "cuInit", "cuDeviceGetCount",
                                            "cuDriverGetVersion")] + [
    (f"cuDevice{call}", "device 0") for call in ("Get", "GetName", "GetAttribute", "TotalMem_v2",
                                                 "GetPCIBusId", "GetUuid_v2")]


@pytest.mark.parametrize("fault", ["abort", "segv", "exit", "scribble"])
@pytest.mark.parametrize("call, group", ICD_CALLS)
def test_an_icd_that_dies_costs_only_its_own_devices(machine, call, group, fault):
    machine.h100()
    machine.icd("broken").fault(call, fault, group)
    snapshot = machine.json()
    assert apis(snapshot) == ["cuda", "opencl"]
    [problem] = problems(snapshot)
    assert (problem["source"], problem["code"]) == (str(machine.vendors / "broken.icd"), "crashed")
    assert "libbroken-opencl.so" in problem["message"] and "Update or remove" in problem["message"]


@pytest.mark.parametrize("call, group", CUDA_CALLS)
def test_cuda_that_dies_costs_only_its_own_devices(machine, call, group):
    machine.h100()[0].fault(call, "segv", group)
    snapshot = machine.json()
    assert apis(snapshot) == ["opencl"]
    assert [(p["source"], p["code"]) for p in problems(snapshot)] == [("libcuda.so.1", "crashed")]


@pytest.mark.parametrize("fault, code", [("segv", "crashed"), ("exit", "crashed"),
                                         ("hang", "timed-out")])
def test_real_drivers_are_listed_beside_a_broken_one(machine, fault, code):
    machine.real_icd("pocl", "rusticl").cuda()
    machine.icd("broken").fault("GetPlatformIDs", fault)
    snapshot = machine.json(env={"GPUDEV_TIMEOUT": "5"})
    assert apis(snapshot) == ["cuda"] + ["opencl"] * 2
    assert [(p["source"].endswith("broken.icd"), p["code"]) for p in problems(snapshot)] == [
        (True, code)]


def test_devices_before_a_crash_are_kept(machine):
    machine.icd().device({"0x106A": "hex:" + "1" * 32, "fault.0x4003": "segv"}, 1)
    snapshot = machine.json()
    assert apis(snapshot) == ["opencl"] and problems(snapshot)[0]["code"] == "crashed"


def test_icds_that_abort_together_are_both_listed(machine):
    first = machine.icd("a")
    first.set("driver", {"rival": machine.icd("b").set("driver", {"rival": first.library}).library})
    snapshot = machine.json()
    assert apis(snapshot) == ["opencl", "opencl"] and not problems(snapshot)


@pytest.mark.parametrize("which, call, left", [(0, "cuInit", "opencl"), (1, "load", "cuda")])
def test_a_hang_ends_at_the_deadline(machine, which, call, left):
    machine.h100()[which].fault(call, "hang")
    snapshot = machine.json(env={"GPUDEV_TIMEOUT": "1.5"})
    [problem] = problems(snapshot)
    assert apis(snapshot) == [left] and problem["code"] == "timed-out"
    assert "within 1.5 s" in problem["message"]


def test_a_pipe_does_not_wait_for_what_a_driver_started(machine):
    machine.icd().fault("load", "fork")
    assert "H100" in machine.run("sh", "-c", "gpudev 2>&1 | cat", timeout=20).stdout


def test_what_a_driver_prints_shows_only_when_debugging(machine):
    cuda, icd, _ = machine.h100()
    cuda.fault("cuInit", "print")
    icd.fault("load", "print")
    assert apis(machine.json()) == ["cuda", "opencl"]
    result = machine.gpudev(env={"G_MESSAGES_DEBUG": "Gpu"})
    assert "libcuda.so.1 printed: noise on stdout" in result.stdout + result.stderr
    assert "nvidia.icd printed: \\u001b[31mnoise on stderr" in result.stdout + result.stderr


def test_debugging_leaves_the_snapshot_clean(machine):
    machine.cuda().fault("cuInit", "print")
    assert machine.gpudev("--json", env={"G_MESSAGES_DEBUG": "all"}).stdout.startswith("{")


def test_a_crash_quotes_the_last_words(machine):
    skip_if_emulated("the last words of a crash are QEMU's")
    machine.icd().fault("load", "abort")
    assert re.search(r"crashed \(Aborted\).*\\u001b\[31mnoise on stderr", machine.gpudev().stdout)


@pytest.mark.parametrize("error, code, remedy", [
    (34, "stub", "LD_LIBRARY_PATH"), (100, "no-device", "CUDA_VISIBLE_DEVICES"),
    (802, "failed", "fabricmanager"), (803, "version-mismatch", "Reboot"),
    (804, "version-mismatch", "cuda-compat"), (999, "failed", "kernel's log")])
def test_each_cuda_failure_has_its_remedy(machine, error, code, remedy):
    cuda = machine.h100()[0].fault("cuInit", error)
    [problem] = problems(machine.json())
    assert problem["code"] == code and problem["source"] == str(cuda.library)
    assert remedy in problem["message"] and f"({error})" in problem["message"]


@pytest.mark.parametrize("error, code, remedy", [(9, "failed", "Load the nvidia kernel module"),
                                                 (18, "version-mismatch", "Reboot")])
def test_each_nvml_failure_has_its_remedy(machine, error, code, remedy):
    machine.h100()[2].fault("nvmlInit_v2", error)
    [card] = machine.readings()
    assert card["state"] == "unsupported" and card["problem"]["code"] == code
    assert remedy in machine.gpudev("monitor", "--once").stdout


def test_a_missing_driver_is_shown_where_it_hides_a_card(machine):
    machine.icd()
    assert "libcuda" not in machine.gpudev().stdout
    machine.card("nouveau")
    assert "install NVIDIA's driver" in machine.gpudev().stdout
    machine.card("nvidia", "0000:00:07.0")
    assert machine.readings()[1]["problem"]["code"] == "not-installed"


def test_a_library_that_is_not_cuda(machine):
    machine.cuda("nvml")
    assert "has no cuInit" in problems(machine.json())[0]["message"]


def test_wsl_libraries_come_before_the_distributions(machine):
    machine.cuda().fault("cuInit", 100)
    Driver("cuda", machine.folder / "wsl/libcuda.so.1", "h100-cuda.ini")
    [device] = machine.devices(env={
        "LD_PRELOAD": f"{BUILD}/tests/fakes/wsl.so {machine.env['LD_PRELOAD']}",
        "FAKE_WSL": str(machine.folder / "wsl")})
    assert device["warp-size"] == 32 and "driver-version" not in device


def test_no_driver_at_all_is_an_empty_list_with_reasons(machine):
    snapshot = machine.json()
    assert snapshot["devices"] == [] and not problems(snapshot)
    text = machine.gpudev("list").stdout
    assert "No device was found" in text and "registers no OpenCL driver" in text


def test_an_empty_platform_and_an_icd_without_one_raise_no_alarm(machine):
    for name, group in (("a", "device 0"), ("b", "platform 0")):
        icd = machine.icd(name)
        del icd.groups[group]
        icd.save()
    snapshot = machine.json()
    assert not snapshot["devices"] and not problems(snapshot)
    assert [platform["name"] for platform in snapshot["empty-platforms"]] == ["NVIDIA CUDA"]
    assert "NVIDIA CUDA has no device" in machine.gpudev("list").stdout


def test_an_icd_registered_twice_is_listed_once(machine):
    icd = machine.icd()
    write(machine.vendors / "same.icd", icd.library)
    write(machine.vendors / "by-name.icd", b"\xef\xbb\xbf" + icd.library.name.encode() + b"\r\n")
    snapshot = machine.json()
    assert apis(snapshot) == ["opencl"] and not problems(snapshot)
    assert not snapshot["empty-platforms"]


@pytest.mark.parametrize("content, code, cause", [("libgone.so", "not-installed", "libgone.so"),
                                                  ("", "failed", "is empty")])
def test_a_stale_icd_file(machine, content, code, cause):
    write(machine.vendors / "stale.icd", content)
    [problem] = problems(machine.json())
    assert problem["code"] == code and cause in problem["message"]


def test_the_loaders_settings_are_obeyed(machine):
    first, second = machine.icd("a"), machine.icd("b")

    def libraries(**env):
        return [device["platform"]["library"] for device in machine.devices(env=env)]

    only = [str(second.library)]
    assert libraries(OCL_ICD_VENDORS=str(machine.vendors / "b.icd")) == only
    assert libraries(OCL_ICD_VENDORS=str(second.library)) == only
    assert libraries(OCL_ICD_VENDORS="b.icd", OPENCL_VENDOR_PATH=str(machine.vendors)) == only
    assert libraries(OCL_ICD_FILENAMES=str(second.library)) == only + [str(first.library)]


LOADER = "libOpenCL.so.1"


def loader_problems(snapshot):
    return [problem for problem in snapshot["problems"] if problem["source"] == LOADER]


@pytest.mark.parametrize("name", ["libgpudev-1.0.so.0", "probe/gpudev-probe", "cli/gpudev"])
def test_nothing_links_a_loader_or_a_driver(machine, name):
    headers = machine.run("objdump", "-p", BUILD / "gpudev" / name).stdout
    needed = re.findall(r"NEEDED +(\S+)", headers)
    assert "libc.so.6" in needed
    assert [library for library in needed if re.search("OpenCL|vulkan|cuda|nvidia", library)] == []


def test_without_the_opencl_loader_all_else_works(machine):
    machine.h100()
    machine.icd("second")
    write(machine.lib / LOADER, b"")
    snapshot = machine.json()
    [problem] = [problem for problem in snapshot["problems"] if problem["api"] == "opencl"]
    assert (problem["source"], problem["code"]) == (LOADER, "not-installed")
    assert "Install the OpenCL loader" in problem["message"]
    assert apis(snapshot) == ["cuda"] and machine.readings()[0]["state"] == "active"


def test_a_missing_opencl_loader_is_advised_only_on_request(machine):
    machine.icd()
    write(machine.lib / LOADER, b"")
    assert "OpenCL" not in machine.gpudev().stdout
    assert "Install the OpenCL loader" in machine.gpudev("list").stdout


def test_a_library_that_is_not_the_opencl_loader(machine):
    machine.h100()
    Driver("nvml", machine.lib / LOADER)
    snapshot = machine.json()
    [problem] = problems(snapshot)
    assert (problem["source"], problem["code"]) == (LOADER, "failed")
    assert "has no clGetPlatformIDs" in problem["message"] and apis(snapshot) == ["cuda"]


def test_an_opencl_loader_that_crashes_is_named(machine):
    machine.h100()
    Driver("icd", machine.lib / LOADER).fault("load", "segv")
    snapshot = machine.json()
    assert apis(snapshot) == ["cuda"]
    assert [problem["code"] for problem in loader_problems(snapshot)] == ["crashed"]


def test_the_opencl_loader_needs_just_one_function(machine, ask):
    machine.real_icd("pocl")
    machine.env["OCL_ICD_FILENAMES"] = (machine.vendors / "pocl.icd").read_text().strip()
    shutil.copy(BUILD / "tests/fakes/cl-loader.so", machine.lib / LOADER)
    [device] = ask("scan")
    assert ask("handle", "cl:0")["@"] == device["@"]
    assert ask("partition", "cl:0", 1)["compute-units"] == 1


def test_a_handle_fails_only_while_the_loader_is_gone(machine, ask):
    machine.icd()
    [device] = ask("scan")
    write(machine.lib / LOADER, b"")
    assert "needs the OpenCL loader" in ask("handle", "cl:0")["error"]
    (machine.lib / LOADER).unlink()
    assert ask("handle", "cl:0")["@"] == device["@"]


def test_too_many_icds(machine):
    for i in range(300):
        write(machine.vendors / f"{i:03}.icd", "")
    assert "past the limit of 256" in problems(machine.json())[-1]["message"]


def test_one_cuda_device_of_several_fails(machine):
    cuda = machine.cuda().device({"uuid": "1" * 32}, 1).device({"uuid": "2" * 32}, 2)
    cuda.fault("cuDeviceGetName", 999, "device 1")
    snapshot = machine.json()
    assert [device["ordinal"] for device in snapshot["devices"]] == [0, 2]
    assert "device 1 returned error (999)" in problems(snapshot)[0]["message"]
    assert machine.gpudev("get", "cuda:2", "ordinal").stdout == "2\n"


def test_one_opencl_device_of_several_fails(machine):
    machine.icd().device({"fault.GetDeviceInfo": -5}, 1)
    snapshot = machine.json()
    assert apis(snapshot) == ["opencl"] and "error -5" in problems(snapshot)[0]["message"]


def test_absurd_device_counts(machine):
    cuda, icd, _ = machine.h100()
    cuda.set("driver", {"count": 2**31 - 1})
    icd.set("platform 0", {"count": 2**32 - 1})
    snapshot = machine.json()
    assert not snapshot["devices"] and [p["code"] for p in problems(snapshot)] == ["failed"] * 2


@pytest.mark.parametrize("fault", ["segv", "hang"])
def test_a_handle_is_refused_rather_than_load_a_bad_driver(machine, ask, fault):
    machine.env["GPUDEV_TIMEOUT"] = "1.5"
    machine.h100()
    machine.icd("broken").fault("load", fault)
    ask("scan")
    assert "broken.icd" in ask("handle", "cl:0")["error"]
    assert "broken.icd" in ask("partition", "cl:0", 1)["error"]
    assert ask("handle", "cuda:0")["api"] == "cuda"


def test_cuda_that_crashed_is_not_loaded_for_a_handle(machine, ask):
    cuda = machine.cuda().fault("cuInit", "segv")
    ask("scan")
    assert "libcuda.so.1" in ask("from-cuda", 0)["error"]
    cuda.fault("cuInit", None)
    assert ask("dlopen", "libcuda.so.1") and ask("from-cuda", 0)["warp-size"] == 32


def test_a_bad_timeout_is_named_and_costs_no_device(machine):
    machine.cuda()
    for value in ("soon", "-1", "0", "nan", "1e99"):
        snapshot = machine.json(env={"GPUDEV_TIMEOUT": value})
        assert apis(snapshot) == ["cuda"] and problems(snapshot)[0]["source"] == "GPUDEV_TIMEOUT"


@pytest.mark.parametrize("script, code", [
    (None, "not-installed"),
    ("exit 1", "failed"),
    ("echo some other program >&3; exec sleep 60", "version-mismatch"),
    (r"printf '\022\0\0\0\1\0\0\0gpudev-probe 9.9.9' >&3", "version-mismatch"),
    ("exec sleep 60", "timed-out")])
def test_a_probe_that_is_missing_or_not_ours(machine, script, code):
    if not script:
        skip_if_emulated("posix_spawn() can't tell that a program is missing")
    shutil.copy(BUILD / "gpudev/libgpudev-1.0.so.0", machine.lib)
    (machine.lib / "cli").mkdir()
    copy = shutil.copy(GPUDEV, machine.lib / "cli")
    if script:
        write(machine.lib / "probe/gpudev-probe", f"#!/bin/sh\n{script}")
        (machine.lib / "probe/gpudev-probe").chmod(0o755)
    started = time.monotonic()
    result = machine.run(copy, "--json", env={"GPUDEV_TIMEOUT": "0.1"})
    [problem] = json.loads(result.stdout)["problems"]
    assert problem["code"] == code and problem["source"].endswith("gpudev-probe")
    assert time.monotonic() - started < 30


def test_the_probe_by_hand(machine):
    assert "Run gpudev" in machine.run(BUILD / "gpudev/probe/gpudev-probe", status=2).stderr
