"""gpudev under the real bubblewrap. The namespaces and the folders are real, and the cards are not;
test_kernel.py has a sandbox with the kernel's own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from computers import RENDER, Span, busy, intel_igpu, pick
from machine import AMD, BUILD, GPUDEV, NVIDIA, write
from sandbox import bind, make_launcher

SYSTEM = bind("--ro-bind-try", "/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/passwd")
RC6 = "drm/card0/gt/gt0/rc6_residency_ms"


@pytest.fixture(scope="module", autouse=True)
def bubblewrap():
    if shutil.which("bwrap") is None:
        pytest.skip("bubblewrap is not here; ./dev test installs it")
    result = subprocess.run([*make_launcher(*SYSTEM), "true"], capture_output=True, text=True)
    if result.returncode != 0:
        pytest.skip(f"bubblewrap can't make a sandbox here: {result.stderr.strip()}")


def enter(machine, *mounts):
    """The sandbox has the system's libraries, and none of its data."""
    shutil.rmtree(machine.root / "proc/self")
    machine.env["XDG_DATA_DIRS"] = str(machine.folder / "app")
    machine.env["XDG_DATA_HOME"] = str(machine.folder / "home")
    machine.launcher = make_launcher(*SYSTEM, "--tmpfs", "/usr/share", *bind("--ro-bind", BUILD),
                                     *bind("--bind", machine.folder), *mounts)


def enter_with_made_up_host(machine):
    (machine.folder / "host").mkdir()
    enter(machine, "--ro-bind", machine.folder / "host", "/run/host/usr/share")


def names(machine):
    return [card["name"] for card in machine.json("cards")["cards"]]


def write_pci_ids(path, device, product):
    write(path, f"#\n10de  NVIDIA Corporation\n\t{device:04x}  Chip [{product}]")


def test_devices_are_listed_with_their_card(machine):
    machine.h100()
    outside = machine.devices()
    enter(machine)
    assert [pick(device, "id", "total-memory", "card") for device in machine.devices()] == [
        pick(device, "id", "total-memory", "card") for device in outside]
    assert [device["api"] for device in outside] == ["cuda", "opencl"]


def test_a_real_driver_is_listed(machine):
    machine.real_icd("pocl").env["POCL_CACHE_DIR"] = str(machine.folder / "cache")
    enter(machine)
    assert [device["platform"]["name"] for device in machine.devices()] == [
        "Portable Computing Language"]


def test_readings_are_those_of_outside(machine):
    machine.amd_card()
    machine.h100()
    outside = machine.readings()
    enter(machine)
    wanted = ("state", "utilization", "memory-used", "temperature", "power")
    for ours, theirs in zip(machine.readings(), outside, strict=True):
        assert pick(ours, *wanted) == pick(theirs, *wanted) and None not in pick(ours, *wanted)
        assert (ours["processes-complete"], theirs["processes-complete"]) == (False, True)


def test_names_come_from_the_real_hosts_lists(machine):
    machine.amd_card().set({"revision": "0xc1"})
    machine.card("nouveau", "0000:04:00.0", NVIDIA, 0x2204)
    enter(machine, "--ro-bind", "/usr", "/run/host/usr")
    assert names(machine) == ["AMD Radeon RX 6800 XT", "NVIDIA GeForce RTX 3090"]


def test_with_no_list_a_name_is_the_maker_and_the_number(machine):
    machine.amd_card().set({"revision": "0xc1"})
    enter(machine)
    assert names(machine) == ["AMD device 73bf"]


@pytest.mark.parametrize("place", ["home", "app", "host"])
@pytest.mark.parametrize("subfolder", ["hwdata", "misc"])
def test_each_place_is_searched_for_names(machine, place, subfolder):
    machine.amd_card().set({"revision": "0xc1"})
    machine.card("nouveau")
    enter_with_made_up_host(machine)
    write_pci_ids(machine.folder / place / subfolder / "pci.ids", 0x2330, "Listed")
    write(machine.folder / place / "libdrm/amdgpu.ids", "1.0.0\n73BF,\tC1,\tRadeon Listed")
    assert names(machine) == ["NVIDIA Listed", "AMD Radeon Listed"]


@pytest.mark.parametrize("device, name", [(0x2330, "NVIDIA Ours"), (0x1111, "NVIDIA Theirs")])
def test_the_host_names_what_the_sandboxs_list_lacks(machine, device, name):
    machine.card("nouveau")
    machine.card("amdgpu", "0000:03:00.0", AMD, 0x73BF).set({"revision": "0xc1"})
    enter_with_made_up_host(machine)
    write_pci_ids(machine.folder / "app/misc/pci.ids", device, "Ours")
    write_pci_ids(machine.folder / "host/hwdata/pci.ids", 0x2330, "Theirs")
    write(machine.folder / "app/libdrm/amdgpu.ids", "1.0.0\n73BF,\tC0,\tAMD Another")
    write(machine.folder / "host/libdrm/amdgpu.ids", "1.0.0\n73BF,\tC1,\tAMD Newer")
    assert names(machine) == [name, "AMD Newer"]


def test_a_runtime_with_no_opencl_loader(machine):
    machine.h100()
    enter(machine)

    # The runtime has just the libraries that these programs name.
    listing = machine.run("ldd", GPUDEV, BUILD / "gpudev/probe/gpudev-probe").stdout
    libraries = {word for word in listing.split() if word.startswith("/") and ".so" in word}
    machine.launcher = make_launcher(*bind("--ro-bind", *libraries, BUILD, machine.folder))

    snapshot = machine.json()
    assert [device["api"] for device in snapshot["devices"]] == ["cuda"]
    [problem] = [problem for problem in snapshot["problems"] if problem["api"] == "opencl"]
    assert pick(problem, "source", "code") == ["libOpenCL.so.1", "not-installed"]
    assert "No such file" in problem["message"]


@pytest.mark.parametrize("has_idle_counter", [False, True])
def test_the_sandboxs_own_load_is_not_taken_for_the_cards(machine, ask, has_idle_counter):
    def work(milliseconds):
        machine.process(50, "ours", fds={3: (RENDER, busy(1, render=milliseconds))})

    intel_igpu(machine).set({RC6: 5000} if has_idle_counter else {})
    work(1)
    enter(machine)
    span = Span(ask, lambda: work(101))
    assert span.card["processes"][0]["utilization"] == span.load(100)
    assert pick(span.card, "utilization", "video-utilization") == [None, None]


def test_a_card_that_was_powered_down_is_known_to_be_idle(machine, ask):
    card = intel_igpu(machine).set({RC6: 5000})
    enter(machine)
    assert Span(ask, lambda: card.set({RC6: 65000})).card["utilization"] == 0


def test_the_hosts_numbers_get_no_name_of_the_sandbox(machine):
    """Number 2 is the command's, and the next few are its probe's."""
    pids = [1, 2, 3, 4, 5, os.getpid()]
    machine.h100()[2].device({"compute": " ".join(f"{pid}:5" for pid in pids)})
    enter(machine)
    shutil.rmtree(machine.root / "proc")
    processes = machine.readings()[0]["processes"]
    assert sorted(process["pid"] for process in processes) == pids
    assert all(process["memory-used"] == 5 for process in processes)
    assert {"name", "uid", "user", "cgroup"}.isdisjoint(set().union(*processes))


@pytest.fixture
def strangers_pid():
    """A process of another user."""
    if os.geteuid() == 0:
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=4321) as process:
            yield process.pid
    elif Path("/proc/1").stat().st_uid != os.geteuid():
        yield 1
    else:
        pytest.skip("no other user's process is known here")


def test_a_user_from_outside_the_namespace_is_not_nobody(machine, strangers_pid):
    """Like Toolbx's containers, this sandbox sees the host's processes."""
    machine.h100()[2].device({"compute": f"{strangers_pid}:6 {os.getpid()}:5"})
    shutil.rmtree(machine.root / "proc/1")
    machine.launcher = ["bwrap", "--unshare-user", "--uid", "1000", *bind("--dev-bind", "/")]
    processes = {process["pid"]: process for process in machine.readings()[0]["processes"]}
    assert "name" in processes[strangers_pid]
    assert pick(processes[strangers_pid], "uid", "user") == [None, None]
    assert processes[os.getpid()]["uid"] == 1000


def test_a_new_card_is_noticed_with_no_udev(machine):
    machine.amd_card()
    enter(machine)
    with machine.start(GPUDEV, *"monitor --json --interval 0.25 --count 60".split()) as monitor:
        counts = (len(json.loads(line)["cards"]) for line in monitor.stdout)
        assert next(counts) == 1
        machine.amd_card("0000:04:00.0", 1)
        assert 2 in counts
        monitor.terminate()
