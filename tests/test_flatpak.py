"""An application in real Flatpak, whose probe runs on the host. The cards are made up."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from computers import RENDER, Span, busy, intel_igpu
from flatpaks import LIBRARIES, PERMISSION, SPAWN, Installation, Session, list_children
from gtk_computers import ENVIRONMENT, XVFB
from installs import run
from machine import BUILD, ROOT
from programs import find_probes, python, wait_until

ON_HOST = "Gpu.set_probe_on_host(True)"
FALLBACK_LIMIT = 3  # the second that is promised, and room for a loaded machine


@pytest.fixture(scope="module")
def installation():
    assert SPAWN.exists(), "install flatpak and flatpak-xdg-utils"
    with tempfile.TemporaryDirectory(prefix="gpudev-test-") as folder:
        yield Installation(Path(folder))


@pytest.fixture
def session(installation, machine):
    intel_igpu(machine)
    play(machine, 1)
    session = Session(installation, machine)
    yield session
    session.close()


def play(machine, milliseconds):
    machine.process(5000, "game", fds={3: (RENDER, busy(1, render=milliseconds))})


def start_on_host(session):
    application = session.start(PERMISSION)
    application.ask(ON_HOST)
    assert application.ask("read()")["processes"]["game"] == 5000
    return application


def list_hosts_probes(session):
    return find_probes(session.machine.lib)


def assert_reads_in_sandbox(application):
    application.ask("None")
    asked = time.monotonic()
    reading = application.ask("read()")
    assert reading == {"state": "active", "complete": False, "processes": {}, "load": None}
    assert time.monotonic() - asked < FALLBACK_LIMIT


def test_the_hosts_processes_and_their_load_are_seen(session):
    application = start_on_host(session)
    span = Span(lambda _: [application.ask("read()")], lambda: play(session.machine, 101))
    assert span.card == {"state": "active", "complete": True, "processes": {"game": 5000},
                         "load": span.load(100)}
    assert application.ask("os.path.exists('/proc/5000')") is False


def test_the_probe_runs_on_the_runtimes_libraries(session, installation):
    start_on_host(session)
    supervisor = list_hosts_probes(session)[0]
    assert os.readlink(f"/proc/{supervisor}/ns/pid") == os.readlink("/proc/self/ns/pid")
    libraries = {word for word in Path(f"/proc/{supervisor}/maps").read_text().split()
                 if ".so" in word}
    assert any("/libc.so" in path for path in libraries)
    assert all(path.startswith(str(installation.folder)) for path in libraries), libraries


def test_the_permission_alone_changes_nothing(session):
    assert_reads_in_sandbox(session.start(PERMISSION))
    assert list_hosts_probes(session) == []


def test_outside_flatpak_the_call_changes_nothing(machine):
    intel_igpu(machine)
    python(machine, f"""
        {ON_HOST}
        monitor = monitor_of()
        monitor.sample()
        assert monitor.state == ACTIVE and len(find_probes()) == 2
    """)


def test_without_the_permission_the_probe_runs_in_the_sandbox(session):
    application = session.start()
    application.ask(ON_HOST)
    assert_reads_in_sandbox(application)
    assert list_hosts_probes(session) == []


@pytest.mark.parametrize("fault", ["_exit (1)", "pause ()"])
def test_a_probe_that_fails_on_the_host_runs_in_the_sandbox(session, fault):
    application = session.start(PERMISSION)
    application.ask(ON_HOST)
    helper = session.find_helper()
    own = list_children(helper)

    mark = session.machine.folder / "mark"
    session.break_host(f'symlink (".", "{mark}"); {fault}')
    assert_reads_in_sandbox(application)
    wait_until(lambda: mark.exists() and list_children(helper) == own)


def test_a_host_that_does_not_answer_is_not_waited_for(session):
    application = session.start(PERMISSION)
    application.ask(ON_HOST)
    helper = session.find_helper()
    own = list_children(helper)

    os.kill(helper, signal.SIGSTOP)
    try:
        assert_reads_in_sandbox(application)
    finally:
        os.kill(helper, signal.SIGCONT)
    wait_until(lambda: list_children(helper) == own and not list_hosts_probes(session))


@pytest.mark.parametrize("stopped", [False, True])
def test_the_probe_dies_with_the_application(session, stopped):
    application = start_on_host(session)
    probes = list_hosts_probes(session)
    assert len(probes) == 2
    for pid in probes if stopped else ():
        os.kill(pid, signal.SIGSTOP)

    os.kill(application.find_pid(), signal.SIGKILL)
    wait_until(lambda: not list_hosts_probes(session))


def test_a_hosts_process_is_not_taken_for_the_sandboxs(session):
    """The two have the same number, and even the same start time."""
    application = session.start(PERMISSION)
    application.ask(ON_HOST)
    pid = application.ask("start_child()")
    started = application.ask(f"int(open('/proc/{pid}/stat').read().split()[21])")
    session.machine.process(pid, "twin", started, {3: (RENDER, busy(2, render=1))})

    assert application.ask("read()")["processes"]["twin"] == pid
    assert "outside this application's sandbox" in application.ask(
        f"try_to_kill(next(p for p in monitor.processes if p.pid == {pid}))")
    assert application.ask("end_child()") == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can choose a sandbox's next PID")
def test_a_stuck_probe_is_killed_and_not_the_sandboxs_process_of_its_number(session):
    application = start_on_host(session)
    probes = list_hosts_probes(session)
    subprocess.run(["nsenter", "--pid", f"--target={application.find_pid()}", "sh", "-c",
                    f"echo {probes[0] - 1} > /proc/sys/kernel/ns_last_pid"], check=True)
    assert application.ask("start_child()") == probes[0]

    for pid in probes:
        os.kill(pid, signal.SIGSTOP)
    assert application.ask("read()")["state"] == "lost"
    wait_until(lambda: not set(probes) & set(list_hosts_probes(session)))
    assert application.ask("end_child()") == 0
    wait_until(lambda: "game" in application.ask("read()")["processes"])


def test_the_window_lists_the_hosts_processes(session, installation):
    """GTK comes from the host, since it would take long to put into the runtime."""
    variables = {
        **ENVIRONMENT, "GPUDEV_BUILD": BUILD, "XDG_DATA_DIRS": "/run/host/usr/share",
        "LD_LIBRARY_PATH": f"{installation.library_folder}:{LIBRARIES}:/run/host{LIBRARIES}"}
    del variables["DBUS_SESSION_BUS_ADDRESS"]
    [schema] = BUILD.glob("monitor/*.gschema.xml")
    command = session.make_python_command(
        PERMISSION, "--socket=x11", "--filesystem=host-os:ro", f"--filesystem={ROOT}:ro",
        f"--filesystem={BUILD}:ro", f"--cwd={ROOT}/tests",
        f"--own-name={schema.name.removesuffix('.gschema.xml')}",
        *(f"--env={name}={value}" for name, value in variables.items()))
    run(*XVFB, *command, "-c", "from gtk_driver import *; window = open_window(); "
        "until(lambda: says(window, 'game', '5000'))", cwd=ROOT, **session.env)
