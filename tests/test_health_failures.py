"""Whatever fails, a card that was not seen is not healthy, and gpudev's own trouble is no fault."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from machine import BUILD, GPUDEV, ROOT, write
from nodes import id_of, small_node
from programs import find_probes, wait_until
from test_limits import as_a_user_of_its_own

CALLS = re.findall(r'F \(\w+, "(\w+)"',
                   (ROOT / "gpudev/sources/nvml/gpu-nvml-private.h").read_text())

# Every error of nvml.h, but those which say that a card has no such thing.
ERRORS = [*sorted(set(range(1, 31)) - {2, 3, 13}), 999]
NO_PERMISSION, SHORTAGES, NOT_GIVEN = 4, (20, 23), (4, 6, 17)

# Each call whose failure would hide a finding, and that finding's cause.
HIDES = {
    "nvmlDeviceGetFieldValues": {"field-4": 1},
    "nvmlDeviceGetRemappedRows": {"remap-failed": 1},
    "nvmlDeviceGetRepairStatus": {"channel-repair": 1},
    "nvmlDeviceGetUnrepairableMemoryFlag_v1": {"unrepairable": 1},
    "nvmlDeviceGetSramEccErrorStatus": {"sram-exceeded": 1},
    "nvmlDeviceGetGpuFabricInfoV": {"fabric-state": 1},
    "nvmlDeviceGetCurrentClocksEventReasons": {"reasons": 0x48},
    "nvmlDeviceGetNvLinkState": {"nvlinks": "switch"},
    "nvmlDeviceGetNvLinkRemoteDeviceType": {"nvlinks": "switch"},
    "nvmlDeviceGetMigMode": {"nvlinks": "switch"},
    "nvmlDeviceGetCurrPcieLinkGeneration": {"link-generation": 1},
    "nvmlDeviceGetCurrPcieLinkWidth": {"link-width": 4},
}


def check(machine, *launcher):
    result = subprocess.run([*machine.launcher, *launcher, GPUDEV, "check", "--json"], timeout=120,
                            env=machine.env, capture_output=True, text=True)
    return result.returncode, json.loads(result.stdout or "null")


def codes(report, index):
    return [found["code"] for found in report["findings"] if found.get("card") == id_of(index)]


@pytest.mark.parametrize("call", HIDES)
def test_no_error_of_a_call_hides_a_finding(machine, call):
    nvml = small_node(machine, 2).nvml.device(HIDES[call], 1)
    assert codes(check(machine)[1], 1) not in ([], ["unchecked"])
    for error in ERRORS:
        nvml.fault(call, error, "device 1")
        status, report = check(machine)
        if error == NO_PERMISSION and "Sram" in call:
            assert status == 0 and "Only root" in report["notes"][0]
        else:
            assert status in (1, 3) and codes(report, 1) and not codes(report, 0), error
        assert error not in SHORTAGES or status == 1


@pytest.mark.parametrize("call", [call for call in CALLS if "Handle" not in call and
                                  call.startswith("nvmlDevice")])
def test_a_failed_call_accuses_no_other_card_and_invents_no_cause(machine, call):
    nvml = small_node(machine, 2).nvml
    for error in [3, 15, 20, *random.Random(call).sample(ERRORS, 3)]:
        nvml.fault(call, error, "device 1")
        status, report = check(machine)
        allowed = {15: "lost", 16: "needs-reset"}.get(error)
        if error == 3 and call == "nvmlDeviceGetNvLinkState":
            allowed = "links-down"  # a card with no link up may say so
        assert codes(report, 0) == [] and set(codes(report, 1)) <= {"unchecked", allowed}, error
        assert (id_of(1) in report["checked"]) == (status != 1)


@pytest.mark.parametrize("call, group", [("nvmlInit_v2", "driver"),
                                         ("nvmlDeviceGetHandle", "device 0")])
def test_a_card_that_cannot_be_opened_is_never_healthy(machine, call, group):
    nvml = small_node(machine, 1).nvml
    for error in [*ERRORS, 2, 3, 13]:
        nvml.fault(call, error, group)
        status, report = check(machine)
        assert status in (1, 3) or (error in NOT_GIVEN and report["verdict"] == "skipped"), error
        assert error not in SHORTAGES or status == 1


@pytest.mark.parametrize("fault", ["abort", "segv", "exit", "hang"])
def test_a_driver_that_fails_on_one_card_accuses_that_alone(machine, fault):
    nvml = small_node(machine).nvml.fault("nvmlDeviceGetRemappedRows", fault, "device 1")
    nvml.fault("nvmlDeviceGetRemappedRows", "sleep:200", "device 2")
    machine.env["GPUDEV_TIMEOUT"] = "3" if fault == "hang" else "30"
    status, report = check(machine)
    assert (status, [codes(report, index) for index in range(3)]) == (3, [[], ["lost"], []])


def test_a_slow_call_is_no_fault_within_the_timeout(machine):
    small_node(machine, 1).nvml.fault("nvmlDeviceGetRemappedRows", "sleep:5500", "device 0")
    with machine.start(GPUDEV, "metrics") as metrics:
        assert check(machine)[1]["verdict"] == "healthy"
        assert "gpudev_finding" not in metrics.communicate()[0]


@pytest.mark.parametrize("probe", [None, b"no program", b"#!/bin/sh\n", b"#!/bin/sh\necho 1 >&3\n",
                                   b"#!/bin/sh\nkill -SEGV $$\n", b"#!/bin/sh\nexec sleep 60\n"])
def test_a_probe_that_is_missing_or_is_none_is_no_fault(machine, probe):
    small_node(machine, 2)
    folder = machine.folder / "package"
    write(folder / "probe/gpudev-probe", probe or b"")
    (folder / "probe/gpudev-probe").chmod(0o755 if probe else 0)
    shutil.copy(BUILD / "gpudev/libgpudev-1.0.so.0", folder)
    machine.env.update(LD_LIBRARY_PATH=f"{machine.lib}:{folder}", GPUDEV_TIMEOUT="0.5")
    status, report = check(machine)
    assert (status, report["checked"], codes(report, 1)) == (1, [], ["unchecked"])


@pytest.mark.parametrize("limit, amounts", [("nofile", range(4, 40)), ("nproc", range(1, 14))])
def test_no_limit_makes_a_fault_or_hides_one(machine, limit, amounts):
    small_node(machine, 2).nvml.device({"field-4": 1}, 1)
    statuses = set()
    for amount in amounts:
        if limit == "nproc":
            as_a_user_of_its_own(machine)
        status, report = check(machine, "prlimit", f"--{limit}={amount}")
        statuses.add(status)
        if report is not None:  # else the command itself could not start
            assert status in (1, 3) and set(codes(report, 0)) <= {"unchecked"}, (amount, report)
            assert set(codes(report, 1)) <= {"unchecked", "ecc-errors"}, (amount, report)
    assert {1, 3} <= statuses and 0 not in statuses


@pytest.mark.parametrize("workers", [False, True])
def test_a_probe_that_is_killed_is_no_fault(machine, workers):
    node = small_node(machine, 1)
    calls = node.nvml.fault("nvmlInit_v2", "hang").log(), node.cuda.fault("cuInit", "hang").log()
    with machine.start(GPUDEV, "check", "--json") as command:
        wait_until(lambda: "nvmlInit_v2" in calls[0]() and "cuInit" in calls[1]())
        while command.poll() is None:
            probes = find_probes(machine.env["LD_LIBRARY_PATH"])
            for pid in probes:
                try:
                    stat = Path(f"/proc/{pid}/stat").read_text()
                    parent = int(stat.rpartition(")")[2].split()[1])
                    if (parent in probes) == workers:
                        os.kill(pid, signal.SIGKILL)
                except (FileNotFoundError, ProcessLookupError):
                    continue
        assert (command.returncode, codes(json.load(command.stdout), 0)) == (1, ["unchecked"])


def test_with_no_sysfs_nothing_is_known(machine):
    small_node(machine, 1)
    shutil.rmtree(machine.root / "sys/bus/pci/devices"), shutil.rmtree(machine.root / "sys/devices")
    (machine.root / "sys/bus/pci/devices").mkdir()
    status, report = check(machine)
    assert status == 1 and "no card" in report["findings"][0]["message"]
