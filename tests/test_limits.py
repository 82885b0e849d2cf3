"""The promises hold with the supervisor stopped or killed, and with nothing left to start it."""

import itertools
import os

import pytest

from nodes import lone_card
from programs import command, find_probes, python, wait_until

SUBREAPER = """
        import ctypes
        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER

        def has_children():
            try:
                return os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
"""
USERS = itertools.count()
CALLS = {
    "pick": "registry.pick()", "capture": "registry.capture()", "sample": "monitor.sample()",
    "scan": "registry.scan()", "cards": "cards.scan()", "free": "registry[0].query_free_memory()"}


def probes_of(machine):
    return find_probes(machine.env["LD_LIBRARY_PATH"])


def as_a_user_of_its_own(machine):
    """RLIMIT_NPROC counts a user's processes, and does not hold root."""
    if os.geteuid() != 0:
        pytest.skip("needs root, to become an unused user")
    uid = 100_000_000 + os.getpid() * 100 + next(USERS)
    machine.launcher = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("limit", ["NOFILE", "NPROC"])
def test_a_blocking_call_survives_any_limit_and_leaves_nothing(machine, limit, call):
    lone_card(machine)
    if limit == "NPROC":
        as_a_user_of_its_own(machine)
    python(machine, f"""
        import contextlib, resource
        def count(what):
            return len(os.listdir(f"/tmp/../proc/self/{{what}}"))

        registry, cards = Gpu.Registry.get_default(), Gpu.CardList.get_default()
        monitor = monitor_of()
        run_for(0.05)
        limit, descriptors = resource.RLIMIT_{limit}, count("fd")
        usual = resource.getrlimit(limit)
        for room in range(7):
            run_until(lambda: not find_probes())
            taken = descriptors - 1 if limit == resource.RLIMIT_NOFILE else 1
            resource.setrlimit(limit, (taken + room, usual[1]))
            began = time.monotonic()
            with contextlib.suppress(GLib.Error):
                {call}
            monitor.stop()
            resource.setrlimit(limit, usual)
            assert time.monotonic() - began < 4, room
            assert (count("task"), count("fd")) == (1, descriptors), room
        """)


@pytest.mark.parametrize("limit, cause", [(4, "got no process"), (5, "got no thread")])
def test_a_probe_that_gets_no_process_or_thread_says_so_at_once(machine, limit, cause):
    """The caller, the supervisor, and the first card's worker and station are four."""
    lone_card(machine), machine.amd_card()
    as_a_user_of_its_own(machine)
    python(machine, f"""
        import resource
        other = monitor_of(0)
        other.sample()
        supervisor = find_probes()[0]
        resource.prlimit(supervisor, resource.RLIMIT_NPROC, ({limit}, {limit}))
        monitor = monitor_of(1)
        monitor.sample()
        assert "{cause}" in monitor.problem.message and "limits" in monitor.problem.message
        """)


@pytest.mark.parametrize("room", range(7, 16))
def test_a_probe_that_has_too_few_descriptors_says_so_at_once(machine, room):
    lone_card(machine)
    python(machine, f"""
        import resource
        monitor = monitor_of()
        resource.setrlimit(resource.RLIMIT_NOFILE, ({room}, {room}))
        began = time.monotonic()
        monitor.sample()
        assert time.monotonic() - began < 4
        assert monitor.state == ACTIVE or "open files" in monitor.problem.message, (
            monitor.problem.message)
        """)


def test_a_stopped_supervisor_holds_up_no_monitor(machine):
    lone_card(machine)
    python(machine, """
        old = monitor_of()
        old.sample()
        os.kill(find_probes()[0], signal.SIGSTOP)
        began = time.monotonic()
        assert old.read().state == ACTIVE and monitor_of().read().state == ACTIVE
        assert time.monotonic() - began < 3
        """)


def test_a_hang_under_a_stopped_supervisor_takes_five_seconds(machine):
    nvml = lone_card(machine).nvml
    python(machine, """
        monitor = monitor_of()
        monitor.sample()
        os.kill(find_probes()[0], signal.SIGSTOP)
        edit(sys.argv[1], "power=", "fault.nvmlDeviceGetPowerUsage=hang\\npower=")
        began = time.monotonic()
        assert monitor.read().problem.code == Gpu.ProblemCode.TIMED_OUT
        assert time.monotonic() - began < 7
        """, nvml.answers)
    wait_until(lambda: not probes_of(machine))


def test_a_stopped_supervisor_does_not_outlive_its_caller(machine):
    lone_card(machine)
    machine.start(*command("""
        monitor = monitor_of()
        monitor.sample()
        os.kill(find_probes()[0], signal.SIGSTOP), time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGKILL)
        """)).communicate()
    wait_until(lambda: not probes_of(machine), 4)


@pytest.mark.parametrize("number", ["SIGSTOP", "SIGKILL"])
def test_a_subreaper_is_left_no_child_within_two_seconds(machine, number):
    lone_card(machine).nvml.fault("load", "fork")
    python(machine, SUBREAPER + f"""
        monitor = monitor_of()
        monitor.sample()
        os.kill(find_probes()[0], signal.{number}), time.sleep(0.2)
        monitor.sample()
        began = time.monotonic()
        monitor.stop()
        assert time.monotonic() - began < 3 and not has_children()
        """)


def test_a_drivers_child_does_not_outlive_a_killed_supervisor(machine):
    lone_card(machine).nvml.fault("load", "fork")
    python(machine, """
        monitor = monitor_of()
        monitor.sample()
        assert len(find_probes()) == 3
        os.kill(find_probes()[0], signal.SIGKILL)
        run_until(lambda: not find_probes(), 4)
        """)


@pytest.mark.parametrize("use", ["sample", "stop"])
def test_a_daemon_keeps_its_own_files_when_it_uses_an_inherited_monitor(machine, use):
    lone_card(machine)
    python(machine, f"""
        import socket
        monitor = monitor_of()
        monitor.sample()
        if os.fork() == 0:
            os.closerange(3, 256)
            own = [end for _ in range(4) for end in socket.socketpair()]
            inodes = [os.fstat(end.fileno()).st_ino for end in own]
            monitor.{use}()
            os._exit([os.fstat(end.fileno()).st_ino for end in own] != inodes)
        assert os.wait()[1] == 0 and monitor.read().state == ACTIVE
        """)


def test_a_driver_that_writes_frames_of_its_own_costs_readings_only_while_it_does(machine):
    nvml = lone_card(machine).nvml.fault("nvmlDeviceGetPowerUsage", "babble:0", "device 0")
    python(machine, """
        for seed in range(40):
            with monitor_of() as monitor:
                monitor.sample()
                assert monitor.power == 412.5 or monitor.problem.message, seed
            edit(sys.argv[1], f"babble:{seed}", f"babble:{seed + 1}")

        monitor = monitor_of(interval=0.05)
        monitor.start(), run_for(0.3)
        edit(sys.argv[1], "fault.", "mended.")
        run_until(lambda: monitor.power == 412.5)
        """, nvml.answers, env={"GPUDEV_TIMEOUT": "0.3"})
    wait_until(lambda: not probes_of(machine))
