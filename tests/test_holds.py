"""Holds and `gpudev run`."""

import os
import pty
import signal
import socket
import subprocess
import sys
import uuid

import pytest

import nodes
from computers import GIB
from machine import GPUDEV, give_own_uuids, write
from programs import find_probes, python, wait_until

TOO_FEW, CANNOT_START, NOT_FOUND = 75, 126, 127
SHOW = ["--", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES"]
STAY = ["--", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; exec cat"]


def server(machine, count):
    node = nodes.large_node(machine, count)
    node.ids = give_own_uuids(node.cuda, node.nvml)
    return node


@pytest.fixture
def start(machine):
    """Starts `gpudev run`, and ends it with the test."""
    jobs = []

    def start(*arguments, **how):
        jobs.append(machine.start(GPUDEV, "run", *arguments, **{"stdin": subprocess.PIPE, **how}))
        return jobs[-1]

    yield start
    for job in jobs:
        with job:
            job.kill()


def given(job):
    return job.stdout.readline().strip().split(",")


def run(machine, *arguments):
    return machine.gpudev("run", *arguments, *SHOW).stdout.strip().split(",")


def refusal(machine, *arguments, status=TOO_FEW, **how):
    result = machine.gpudev("run", *arguments, *SHOW, status=status, **how)
    assert result.stdout == ""
    return result.stderr


def become(machine, uid):
    if os.geteuid() != 0:
        pytest.skip("needs root, to become other users")
    machine.launcher = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


def is_waiting(job):
    """A job would have printed its devices and ended by then."""
    try:
        job.wait(1)
    except subprocess.TimeoutExpired:
        return True
    return False


# Many jobs

def test_sixteen_jobs_of_two_users_never_share_one_of_eight_cards(machine, start):
    node = server(machine, 8)
    taken = machine.folder / "taken"
    taken.mkdir()
    taken.chmod(0o777)
    jobs = []
    for index in range(16):
        become(machine, 200001 + index % 2)
        jobs.append(start("--wait", "--", "sh", "-ec", f"""
            mkdir {taken}/$CUDA_VISIBLE_DEVICES; echo $CUDA_VISIBLE_DEVICES
            until [ -e {machine.folder}/go ]; do sleep 0.1; done
            sleep 0.3; rmdir {taken}/$CUDA_VISIBLE_DEVICES"""))

    wait_until(lambda: len(os.listdir(taken)) == 8, 90)
    write(machine.folder / "go", "")
    assert [job.wait(90) for job in jobs] == [0] * 16
    assert {given(job)[0] for job in jobs} == set(node.ids)


def test_jobs_that_start_together_all_get_cards_without_waiting(machine, start):
    node = server(machine, 8)
    jobs = [start("-n", str(n), *STAY) for n in (1, 2, 1, 3, 1)]
    assert sorted(device for job in jobs for device in given(job)) == sorted(node.ids)


def test_a_job_that_waits_holds_nothing(machine, start):
    node = server(machine, 2)
    first = start(*STAY)
    assert given(first) == node.ids[:1]
    pair = start("-n", "2", "--wait", *SHOW)
    assert is_waiting(pair) and run(machine) == node.ids[1:]
    first.stdin.close()
    assert given(pair) == node.ids


def test_a_job_waits_for_a_process_and_for_memory(machine, start):
    node = server(machine, 1)
    node.nvml.device({"compute": "50:1000", "used": 70 * GIB})
    job = start("--wait", "memory-free>=40GiB", *SHOW)
    assert is_waiting(job)
    node.nvml.device({"compute": None})
    assert is_waiting(job)
    node.use({0: 0})
    assert given(job) == node.ids


@pytest.mark.parametrize("arguments, cause", [
    (["-n", "3"], "3 wanted, 2 found"), (["compute-capability>=12"], "is 9.0"),
    (["memory-total>1TiB"], "memory-total is"), (["fan>1"], "missing"), (["-n", "2"], "a fault")])
def test_nobody_waits_for_what_cannot_come(machine, arguments, cause):
    server(machine, 2).nvml.device({"field-4": 1}, 1)
    assert cause in refusal(machine, "--wait", *arguments, timeout=30)


def test_a_terminal_is_told_what_is_waited_for(machine, start):
    server(machine, 1)
    given(start(*STAY))
    ours, theirs = pty.openpty()
    job = start("--wait", *SHOW, stderr=theirs)
    os.close(theirs)
    with open(ours) as terminal:
        summary, cause, waiting = (terminal.readline() for _ in range(3))
        assert "1 wanted" in summary and "held by" in cause and "Waiting" in waiting
        job.send_signal(signal.SIGINT)
        assert job.wait(10) == -signal.SIGINT


# Refusals

def test_a_refusal_names_the_holder(machine, start):
    server(machine, 1)
    become(machine, 200001)
    job = start(*STAY)
    given(job)
    machine.process(job.pid, "train\x1b")
    become(machine, 200002)
    held = f"cuda:0: it is held by process {job.pid} (train\\u001b) of user 200001\n"
    assert refusal(machine).endswith(held) and refusal(machine, "--share").endswith(held)
    assert machine.gpudev("pick", status=1).stderr.endswith(held)


def test_a_compute_process_is_named_or_shared_with(machine):
    node = server(machine, 1)
    machine.process(50, "python")
    node.nvml.device({"graphics": "50:1000"})
    assert run(machine) == node.ids
    node.nvml.device({"compute": "50:1000"})
    assert "cuda:0: it is used by process 50 (python)" in refusal(machine)
    assert run(machine, "--share") == node.ids
    node.cuda.device({20: 3})
    assert "allows one process, and it has process 50" in refusal(machine, "--share")


def test_a_command_that_cannot_start_has_its_status(machine, start):
    node = server(machine, 1)
    write(machine.folder / "text", "")
    write(machine.folder / "script", "#!/no/such/interpreter")
    (machine.folder / "script").chmod(0o755)
    for program, status in [("no-such-program", NOT_FOUND), ("", NOT_FOUND), ("./no", NOT_FOUND),
                            ("./text", CANNOT_START), ("/", CANNOT_START), ("./script", NOT_FOUND)]:
        assert f"“{program}” could not be started" in machine.gpudev(
            "run", "--", program, status=status, cwd=machine.folder).stderr

    assert given(start(*STAY)) == node.ids
    machine.gpudev("run", "--wait", "--", "no-such-program", status=NOT_FOUND, timeout=30)


@pytest.mark.parametrize("words, advice", [
    ("run", "-- COMMAND"), ("run true", "-- COMMAND"), ("run --", "-- COMMAND"),
    ("-- run true", "-- COMMAND"), ("run fann>1 -- true", "nearest is “fan”"),
    ("run --json -- true", "does not take --json"), ("pick --wait", "does not take --wait")])
def test_a_wrong_command_line(machine, words, advice):
    assert advice in machine.gpudev(*words.split(), status=2).stderr


def test_a_name_that_is_taken_and_never_held_is_passed_over(machine):
    """As by a `run` that was stopped half way."""
    node = server(machine, 2)
    with socket.socket(socket.AF_UNIX) as stopped:
        stopped.bind(f"\0gpudev-hold/{node.ids[0]}")
        assert run(machine) == node.ids[1:]


# The job is the process

def test_the_streams_the_arguments_and_the_status_are_the_jobs(machine):
    server(machine, 1)
    result = machine.gpudev("run", "--", "sh", "-c", 'cat; printf "%s," "$@" >&2; exit 42', "sh",
                            "--help", "--", "", "-n", input="text", status=42)
    assert (result.stdout, result.stderr) == ("text", "--help,--,,-n,")


@pytest.mark.parametrize("setup", ["", "trap '' PIPE HUP;", "exec 7</dev/null <&- 2>&-;"])
def test_the_job_inherits_what_it_would_without_gpudev(machine, setup):
    server(machine, 1)
    for look in ("grep -E '^Sig(Blk|Ign)' /tmp/../proc/self/status", "ls /tmp/../proc/self/fd",
                 "cat /tmp/../proc/thread-self/children"):
        plain, held = (machine.run("sh", "-c", f"{setup} exec {prefix} {look}").stdout
                       for prefix in ("", "gpudev run --"))
        assert held == plain


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_job_that_is_killed_frees_its_card_at_once(machine, start, number):
    node = server(machine, 1)
    job = start(*STAY)
    given(job)
    job.send_signal(number)
    assert job.wait(10) == -number and run(machine) == node.ids
    wait_until(lambda: find_probes(machine.env["LD_LIBRARY_PATH"]) == [])


def test_a_hold_outlasts_closed_descriptors_and_not_the_job(machine, start):
    node = server(machine, 1)
    job = start("--", sys.executable, "-c", """if True:
        import os, sys
        os.closerange(3, 1000)
        if os.fork() == 0:
            os.setsid()
            print("daemon", flush=True)
        sys.stdin.read()""")
    assert given(job) == ["daemon"] and "held by" in refusal(machine)
    job.kill()
    job.wait(10)
    assert run(machine) == node.ids


def test_a_hold_outlasts_a_request_to_end_that_goes_to_every_process(machine, start):
    server(machine, 1)
    given(start(*STAY))
    wait_until(lambda: len(find_probes(machine.env["LD_LIBRARY_PATH"])) == 1)
    os.kill(*find_probes(machine.env["LD_LIBRARY_PATH"]), signal.SIGTERM)
    assert "held by" in refusal(machine)


# Jobs within jobs

@pytest.mark.parametrize("setup", ["", "unset CUDA_VISIBLE_DEVICES;"])
def test_a_job_picks_and_runs_on_its_own_cards(machine, setup):
    node = server(machine, 3)
    node.use({2: 1})
    result = machine.gpudev("run", f"uuid={node.ids[2]}", "--", "sh", "-ec", f"""{setup}
        sed -i 's/^used={GIB}/&\\ncompute=50:1000/' {node.nvml.answers}
        gpudev pick; gpudev run -- gpudev run -- gpudev pick""")
    assert result.stdout.split() == [node.ids[2]] * 2


def test_jobs_within_a_job_keep_clear_of_each_other(machine, start):
    node = server(machine, 2)
    outer = start("-n", "2", "--", "sh", "-c", "echo $GPUDEV_HELD; exec cat")
    machine.env["GPUDEV_HELD"] = outer.stdout.readline().strip()
    inner = [start(*STAY), start(*STAY)]
    assert sorted(given(job)[0] for job in inner) == sorted(node.ids)
    assert "held by" in refusal(machine)


def test_what_a_job_leaves_behind_has_no_right_to_its_cards(machine, start):
    server(machine, 1)
    stale = machine.gpudev("run", "--", "printenv", "GPUDEV_HELD").stdout.strip()
    given(start(*STAY))
    for value in (stale, "nonsense,/,", stale + "x" * 500):
        assert "held by" in refusal(machine, env={"GPUDEV_HELD": value})


# The library

def test_holds_in_python(machine):
    server(machine, 3)
    python(machine, """
        registry = Gpu.Registry.get_default()

        def refused(*arguments):
            try:
                sys.exit(registry.hold(*arguments))
            except GLib.Error as error:
                return error

        with registry.hold(2) as pair:
            assert pair.list_devices() == [registry[0], registry[1]] and pair.get_caveats() is None
            assert pair.dup_environment()[0] == "CUDA_VISIBLE_DEVICES=" + ",".join(
                device.visible_id for device in pair.list_devices())
            assert registry.pick() == [registry[2]]

            if os.fork() == 0:
                pair.release()
                os._exit(0)
            os.wait()
            assert refused(2).matches(Gio.io_error_quark(), Gio.IOErrorEnum.BUSY)
            assert refused(4).matches(Gpu.error_quark(), Gpu.Error.NOT_FOUND)
        pair.release()

        # One that is dropped is released.
        registry.hold(3)
        everything = registry.hold(3)
        threading.Timer(0.3, everything.release).start()
        everything = registry.hold(3, wait=True)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            sys.exit(registry.hold(wait=True))
        except KeyboardInterrupt:
            pass
        """)


def test_a_snapshot_knows_no_holds(machine, start):
    node = server(machine, 1)
    write(machine.folder / "node.json", machine.gpudev("--json").stdout)
    given(start(*STAY))
    assert machine.gpudev("pick", "--from", machine.folder / "node.json").stdout.split() == node.ids
    python(machine, """
        try:
            sys.exit(Gpu.Registry.new_from_snapshot(sys.argv[1]).hold())
        except GLib.Error as error:
            assert "snapshot" in error.message
        """, machine.folder / "node.json")


def test_each_job_gets_a_mig_instance_with_no_process(machine, start):
    node = nodes.DividedNode(machine)
    own = [uuid.uuid4(), uuid.uuid4()]
    for index, name in enumerate(own, 2):
        node.add_instance(index, "1g.10gb", 10, 1, slot=index + 1)
        node.cuda.device({"mig-uuid": name}, index)
        node.nvml.device({"uuid": f"MIG-{name}"}, index + 1)
    assert [given(start(*STAY)) for _ in own] == [[f"MIG-{name}"] for name in own]
    message = refusal(machine)
    assert "cuda:1: it is used by process 60 (serve)" in message and message.count("held by") == 2


def test_a_card_whose_processes_cannot_be_listed_is_not_taken_for_idle(machine):
    server(machine, 1).nvml.fault("list_processes", 999, "device 0")
    assert "failed to list" in machine.gpudev("run", "--", "true", status=75).stderr
    machine.gpudev("run", "--share", "--", "true")
