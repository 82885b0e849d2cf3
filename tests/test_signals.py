"""Signals to a card's processes. The processes are real, and so is their /proc."""

import os
import shutil
import subprocess
import textwrap

import pytest

from programs import python

PRELUDE = """
import subprocess
from pathlib import Path
Code = Gio.IOErrorEnum

def start(**how):
    '''It ends with its input, so none outlives the test.'''
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE, **how)

def see(pid):
    edit(sys.argv[1], "compute=", f"compute={pid}:5")
    monitor = monitor_of()
    monitor.sample()
    edit(sys.argv[1], f"compute={pid}:5", "compute=")
    [process] = monitor.processes
    assert process.pid == pid
    return process

def assert_refused(process, code, words):
    for call in (process.check_signal, lambda: process.send_signal(signal.SIGKILL)):
        try:
            call()
        except GLib.Error as error:
            assert error.matches(Gio.io_error_quark(), code) and words in error.message, error
        else:
            raise AssertionError("it was not refused")

def assert_untouched(child):
    child.stdin.close()
    assert child.wait() == 0
"""


def run(machine, source):
    nvml = machine.h100()[2].device({"compute": ""})
    shutil.rmtree(machine.root / "proc/1")
    python(machine, PRELUDE + textwrap.dedent(source), nvml.answers)


def enter_pid_namespace(machine, *options):
    """The made-up /proc/self still says that it is the first, so NVML's numbers are believed."""
    machine.launcher = ["unshare", "--map-root-user", "--pid", "--kill-child", *options]
    result = subprocess.run([*machine.launcher, "true"], capture_output=True, text=True)
    if result.returncode != 0:
        pytest.skip(f"there are no PID namespaces here: {result.stderr.strip()}")


def test_a_process_is_signalled_until_it_has_ended(machine):
    run(machine, """
        child = start()
        process = see(child.pid)
        descriptors = os.listdir("/tmp/../proc/self/fd")
        assert process.check_signal() and child.poll() is None

        for number in (-1, 65):
            try:
                process.send_signal(number)
                assert False
            except GLib.Error as error:
                assert error.code == Code.INVALID_ARGUMENT and str(number) in error.message

        assert process.send_signal(signal.SIGUSR1)
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert_refused(process, Code.NOT_FOUND, f"Process {child.pid} has already ended")
        assert child.wait() == -signal.SIGUSR1
        assert_refused(process, Code.NOT_FOUND, "has already ended")
        assert len(os.listdir("/tmp/../proc/self/fd")) <= len(descriptors)

        assert_refused(Gpu.Process(), Code.NOT_SUPPORTED, "has no number")
    """)


def test_a_number_that_is_used_again_gets_no_signal(machine):
    enter_pid_namespace(machine, "--mount-proc")
    run(machine, """
        def come_next(pid):
            Path("/proc/sys/kernel/ns_last_pid").write_text(str(pid - 1))

        come_next(500)
        first = start()
        process = see(500)
        assert_untouched(first)

        time.sleep(0.02)  # /proc counts a start time in hundredths of a second
        come_next(500)
        second = start()
        assert second.pid == 500
        assert_refused(process, Code.NOT_FOUND, "another has its number")
        assert see(500).check_signal()
        assert_untouched(second)

        come_next(500)
        thread = threading.Thread(target=threading.Event().wait, daemon=True)
        thread.start()
        assert thread.native_id == 500
        assert_refused(process, Code.NOT_FOUND, "has already ended")
    """)


def test_numbers_from_another_namespaces_proc_get_no_signal(machine):
    """The test's own number, which /proc has, is given to a child in the namespace."""
    enter_pid_namespace(machine)
    run(machine, f"""
        Path("/proc/sys/kernel/ns_last_pid").write_text("{os.getpid() - 1}")
        child = start()
        assert child.pid == {os.getpid()}
        process = see(child.pid)
        assert process.name.startswith("py")
        assert_refused(process, Code.NOT_SUPPORTED, "/proc is not that of this PID namespace")
        assert_untouched(child)
    """)


@pytest.mark.parametrize("holds_a_node", [False, True])
def test_nvidias_numbers_in_a_container_get_no_signal(machine, holds_a_node):
    machine.namespace(4026532000)
    run(machine, f"""
        child = start()
        if {holds_a_node}:
            folder = Path("{machine.root}/proc/%d/fd" % child.pid)
            folder.mkdir(parents=True)
            (folder / "3").symlink_to("/dev/nvidia0")
        process = see(child.pid)
        assert process.name == {"cat" if holds_a_node else None!r}
        assert_refused(process, Code.NOT_SUPPORTED, "in this container")
        assert_untouched(child)
    """)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's process")
def test_another_users_process_is_refused(machine):
    machine.launcher = ["setpriv", "--bounding-set=-kill"]
    run(machine, """
        child = start(user=4321)
        assert_refused(see(child.pid), Code.PERMISSION_DENIED, "belongs to another user")
        assert_untouched(child)
    """)


def test_a_snapshot_has_no_process_to_signal(machine):
    run(machine, f"""
        child = start()
        edit(sys.argv[1], "compute=", f"compute={{child.pid}}:5")
        path = "{machine.folder}/snapshot.json"
        Path(path).write_bytes(subprocess.check_output(["gpudev", "--json"]))
        monitor = Gpu.Monitor(card=Gpu.Registry.new_from_snapshot(path).find("cuda:0").card)
        monitor.sample()
        assert monitor.state == ACTIVE and len(monitor.processes) == 0
    """)
