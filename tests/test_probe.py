"""Drivers and probes that crash, hang or are slow, under a monitor."""

import os
import signal
import subprocess
import time

import pytest

from machine import ADDRESS, BUILD, GPUDEV, write
from programs import command, find_probes, python, wait_until

SECOND = "0000:00:07.0"


def probes_of(machine):
    return find_probes(machine.env["LD_LIBRARY_PATH"])


@pytest.mark.parametrize("fault, code", [("abort", "crashed"), ("segv", "crashed"),
                                         ("exit", "crashed"), ("hang", "timed-out")])
@pytest.mark.parametrize("call, group", [("nvmlInit_v2", "driver"),
                                         ("nvmlDeviceGetPowerUsage", "device 0")])
def test_nvml_costs_a_problem_until_it_is_back(machine, call, group, fault, code):
    nvml = machine.h100()[2].fault(call, fault, group)
    machine.amd_card()
    python(machine, """
        nvidia, amd = monitor_of(0, 0.05), monitor_of(1, 0.05)
        amd_states = []
        amd.connect("sampled", lambda _: amd_states.append(amd.state))
        nvidia.start(), amd.start()
        run_until(lambda: nvidia.state == LOST)
        assert nvidia.problem.code.value_nick == sys.argv[2] and nvidia.power is None
        assert nvidia.problem.source == "libnvidia-ml.so.1"

        edit(sys.argv[1], "fault.", "mended.")
        run_until(lambda: nvidia.power == 412.5)
        assert nvidia.problem is None and nvidia.state == ACTIVE
        assert set(amd_states) == {ACTIVE}
        """, nvml.answers, code, env={"GPUDEV_TIMEOUT": "2"})


@pytest.mark.parametrize("fault", ["abort", "hang"])
def test_one_bad_nvidia_card_does_not_cost_the_other_for_long(machine, fault):
    nvml = machine.h100()[2].device({"pci": SECOND}, 1)
    nvml.fault("nvmlDeviceGetPowerUsage", fault, "device 0")
    machine.card("nvidia", SECOND)
    python(machine, """
        bad, good = monitor_of(0, 0.05), monitor_of(1, 0.05)
        bad.start(), good.start()
        run_until(lambda: bad.state == LOST)
        run_for(1), run_until(lambda: good.state == ACTIVE)
        states = []
        good.connect("sampled", lambda _: states.append(good.state))
        run_for(3)
        assert set(states) == {ACTIVE} and bad.state == LOST
        """, env={"GPUDEV_TIMEOUT": "1"})


def test_a_crash_quotes_the_driver_and_is_tried_ever_less_often(machine):
    calls = machine.h100()[2].fault("nvmlDeviceGetPowerUsage", "abort", "device 0").log()
    python(machine, """
        monitor = monitor_of(0, 0.01)
        monitor.start(), run_for(3)
        assert "crashed (Aborted)" in monitor.problem.message
        assert "noise on stderr" in monitor.problem.message
        """)
    assert 2 <= calls().count("nvmlInit_v2") <= 5


@pytest.mark.parametrize("fault", ["print", "scribble", "fork"])
def test_a_driver_that_only_misbehaves_still_gives_readings(machine, fault):
    machine.h100()[2].fault("nvmlDeviceGetPowerUsage", fault, "device 0")
    assert machine.readings()[0]["power"] == 412.5
    wait_until(lambda: not probes_of(machine))


def test_a_stuck_sysfs_file_costs_one_card(machine):
    stuck = machine.amd_card().set({"gpu_busy_percent": None})
    os.mkfifo(stuck.folder / "gpu_busy_percent")
    machine.amd_card("0000:04:00.0", 1)
    machine.env["GPUDEV_TIMEOUT"] = "1"
    with open(stuck.folder / "gpu_busy_percent", "r+b", buffering=0):
        first, second = machine.readings()
    assert (first["problem"]["code"], second["utilization"]) == ("timed-out", 34)


@pytest.mark.parametrize("fault, cause", [("hang", "did not answer within 1 s"),
                                          ("segv", "crashed")])
def test_free_memory_fails_by_the_deadline(machine, ask, fault, cause):
    nvml = machine.h100()[2].fault("nvmlDeviceGetMemoryInfo_v2", fault, "device 0")
    ask("scan"), ask("setenv", "GPUDEV_TIMEOUT", 1)
    assert cause in ask("free", "cuda:0")["error"]
    nvml.fault("nvmlDeviceGetMemoryInfo_v2", None, "device 0")
    assert ask("free", "cuda:0") == 63542657024


def test_a_slow_start_has_the_scans_deadline(machine):
    machine.h100()[2].fault("nvmlInit_v2", "sleep:5500")
    assert machine.readings()[0]["state"] == "active"


@pytest.mark.parametrize("whole", [False, True], ids=["the caller", "all, as a frozen cgroup"])
def test_a_pause_is_not_a_lost_card(machine, whole):
    machine.h100()[2].fault("nvmlDeviceGetPowerUsage", "sleep:100", "device 0")
    machine.env["GPUDEV_TIMEOUT"] = "1"
    monitor = machine.start(GPUDEV, "monitor", "--json", "--interval", "0.01")
    lines = [monitor.stdout.readline()]
    paused = [monitor.pid, *(probes_of(machine) if whole else [])]
    for number in (signal.SIGSTOP, signal.SIGCONT):
        for pid in paused:
            os.kill(pid, number)
        time.sleep(6.5 if number == signal.SIGSTOP else 0.5)
    monitor.terminate()
    lines += monitor.communicate()[0].splitlines()
    assert len(lines) > 2 and all('"active"' in line for line in lines)


@pytest.mark.parametrize("which", ["supervisor", "worker"])
def test_a_probe_that_is_killed_is_started_again(machine, which):
    machine.h100()
    python(machine, """
        monitors = [monitor_of(0, 0.05), monitor_of(0, 0.05)]
        for monitor in monitors:
            monitor.start()
        for _ in range(2):
            run_until(lambda: all(monitor.power == 412.5 for monitor in monitors))
            run_until(lambda: len(find_probes()) == 2)
            os.kill(find_probes()[sys.argv[1] == "worker"], signal.SIGKILL)
            run_until(lambda: all(monitor.state == LOST for monitor in monitors))
            assert {monitor.problem.code for monitor in monitors} == {Gpu.ProblemCode.CRASHED}
        """, which)


def test_a_probe_that_stops_answering_is_replaced(machine):
    machine.h100()
    python(machine, """
        monitor = monitor_of()
        monitor.sample()
        for pid in find_probes():
            os.kill(pid, signal.SIGSTOP)
        began = time.monotonic()
        monitor.sample()
        assert time.monotonic() - began < 7
        assert monitor.problem.code == Gpu.ProblemCode.TIMED_OUT
        run_until(lambda: monitor.sample() or monitor.state == ACTIVE)
        """)
    wait_until(lambda: not probes_of(machine))


@pytest.mark.parametrize("script, code", [
    (None, "not-installed"), ("exit 1", "failed"),
    ("echo some other program >&3; exec sleep 60", "version-mismatch"),
    ("exec sleep 60", "timed-out")])
def test_a_probe_that_is_missing_or_not_ours(machine, script, code):
    machine.amd_card()
    write(machine.lib / "libgpudev-1.0.so.0", (BUILD / "gpudev/libgpudev-1.0.so.0").read_bytes())
    if script:
        write(machine.lib / "probe/gpudev-probe", f"#!/bin/sh\n{script}")
        (machine.lib / "probe/gpudev-probe").chmod(0o755)
    write(machine.lib / "cli/gpudev", GPUDEV.read_bytes())
    (machine.lib / "cli/gpudev").chmod(0o755)
    result = machine.run(machine.lib / "cli/gpudev", "monitor", "--once", "--json",
                         env={"GPUDEV_TIMEOUT": "0.1"})
    assert f'"code":"{code}"' in result.stdout and '"state":"lost"' in result.stdout


@pytest.mark.parametrize("work", [
    "monitor = monitor_of(0, 0.01); monitor.start(); run_for(0.3)",
    "Gpu.Registry.peek_default().scan_async(Gpu.Api.ALL, None, None); run_for(0.3)"],
    ids=["a monitor", "a scan"])
def test_no_probe_outlives_a_caller_that_is_killed(machine, work):
    """The drivers hang, and a forked child keeps every socket open."""
    cuda, _, nvml = machine.h100()
    cuda.fault("cuInit", "hang")
    nvml.fault("nvmlDeviceGetPowerUsage", "hang", "device 0")
    machine.env["GPUDEV_TIMEOUT"] = "3600"
    caller = machine.start(*command(f"""
        {work}
        if os.fork() != 0:
            print(flush=True)
        sys.stdin.read()
        """), stdin=subprocess.PIPE)
    caller.stdout.readline()
    assert len(probes_of(machine)) >= 2
    caller.kill()
    wait_until(lambda: not probes_of(machine), 4)
    caller.communicate()


def test_the_probe_leaves_with_the_last_monitor(machine):
    machine.h100()
    machine.amd_card()
    python(machine, """
        monitors = [monitor_of(0), monitor_of(0), monitor_of(1)]
        for monitor in monitors:
            monitor.sample()
        assert len(find_probes()) == 3

        reader, writer = os.pipe()
        if os.fork() == 0:
            os.close(writer), os.read(reader, 1), os._exit(0)
        del monitors[:2]
        run_until(lambda: len(find_probes()) == 2)
        monitors[0].stop()
        run_until(lambda: not find_probes())
        """)


def test_a_caller_that_stops_reading_gets_a_fresh_reading_and_no_backlog(machine):
    nvml = machine.h100()[2]
    nvml.log()
    python(machine, """
        def count_reads():
            return open(sys.argv[2]).read().count("nvmlDeviceGetPowerUsage")

        monitor, seen = monitor_of(0, 0.001), []
        monitor.connect("sampled", lambda _: seen.append(monitor.utilization))
        monitor.start(), run_until(lambda: seen)

        reads = count_reads()
        time.sleep(0.7), edit(sys.argv[1], "utilization=87", "utilization=5"), time.sleep(0.3)
        assert count_reads() <= reads + 1
        seen.clear(), run_until(lambda: seen)
        assert seen[0] == 5
        """, nvml.answers, nvml.groups["driver"]["log"])


def test_a_card_that_changes_its_driver_changes_its_worker(machine, ask):
    card = machine.card("nouveau").sensors({"temp1_input": 40000})
    calls = machine.nvml().log()
    assert ask("sample")[0]["temperature"] == 40 and calls() == []
    for driver, temperature in (("nvidia", 61), ("nouveau", 40)):
        card.set({"uevent": f"DRIVER={driver}\nPCI_CLASS=30200\nPCI_ID=10DE:2330\n"
                            f"PCI_SLOT_NAME={ADDRESS}"})
        assert ask("sample")[0]["temperature"] == temperature
    assert calls()[-1] == "nvmlShutdown"


def test_a_reading_that_is_larger_than_the_socket(machine):
    machine.h100()[2].device({"compute": " ".join(f"{pid}:1" for pid in range(1000, 21000))})
    assert len(machine.readings()[0]["processes"]) == 20000
