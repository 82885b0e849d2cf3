"""gpudev on Debian's own kernel, under QEMU. The machine and its made-up driver are in kernel/."""

import json
import shlex

import pytest

from kernel.guest import Guest, wait_until
from kernel.image import find_obstacle, make_initramfs
from kernel.qemu import Qemu
from sandbox import bind, make_launcher

MONITOR = "gpudev monitor --json --interval 0.5"
SANDBOX = shlex.join(make_launcher(*bind("--ro-bind", "/bin", "/gpudev", "/lib", "/lib64"))) + " "

# Six seconds of that monitor's ticks.
SOON = 12


@pytest.fixture(scope="module")
def initramfs(tmp_path_factory):
    obstacle = find_obstacle()
    if obstacle is not None:
        pytest.skip(obstacle)
    return make_initramfs(tmp_path_factory.mktemp("kernel"))


@pytest.fixture(scope="module")
def idle_machines():
    """Holds the machine that the last test left in good order, which saves the next a boot."""
    machines = []
    yield machines
    for qemu in machines:
        qemu.stop()


@pytest.fixture
def guest(initramfs, idle_machines):
    console = initramfs.with_name("console")
    qemu = idle_machines.pop() if idle_machines else Qemu(initramfs, console)
    try:
        qemu.wait_for_boot()
        guest = Guest(qemu)
        yield guest
        guest.clear()
    except BaseException:
        qemu.stop()
        print(qemu.read_console())
        raise
    idle_machines.append(qemu)


@pytest.fixture(params=["with udevd", "without udevd", "with no network", "in a sandbox"])
def place(request, guest):
    """What goes before a command to run it there.

    With no network it sees udevd's files, but no events. A sandbox sees neither.
    """
    if request.param != "without udevd":
        guest.start("systemd-udevd")
        guest.wait_for("udevadm control --ping")
    return {"with no network": "unshare --net ", "in a sandbox": SANDBOX}.get(request.param, "")


def shows(card, **values):
    """A condition on a tick. None stands for a missing value."""
    def condition(tick):
        return card.id in tick and all(tick[card.id].get(name.replace("_", "-")) == value
                                       for name, value in values.items())
    return condition


def list_pids(tick, card):
    return [process["pid"] for process in tick[card.id].get("processes", [])]


def hold(guest, node):
    """Starts a client of the node, and waits until it has that open."""
    client = guest.start("sh -c " + shlex.quote(f"exec sleep 3600 3<{node}"))
    guest.wait_for(f"test -c /proc/{client.pid}/fd/3")
    return client


def describe(guest, card):
    cards = json.loads(guest.run("gpudev cards --json"))["cards"]
    return {entry["id"]: entry for entry in cards}[card.id]


def put_to_sleep(card, delay_ms):
    card.write("power/autosuspend_delay_ms", delay_ms)
    card.write("power/control", "auto")
    card.wait_until_asleep()


def poll(guest, card):
    """Starts what a simple monitor does."""
    loop = f"while sleep 0.1; do cat {card.folder}/gpu_busy_percent; done"
    poller = guest.start("sh -c " + shlex.quote(loop))
    guest.wait_for(f"test -s {poller.log}")
    return poller


# Cards that come and go


def test_a_monitor_follows_hot_add_and_remove(guest, place):
    [fixed] = guest.plug(1, driver="bochs")
    card = guest.cards[1]
    monitor = guest.start(place + MONITOR)
    monitor.wait_for(lambda tick: list(tick) == [fixed.id])

    for _ in range(2):
        card.plug()
        monitor.wait_for(lambda tick: list(tick) == [fixed.id, card.id], within=SOON)
        card.unplug()
        monitor.wait_for(lambda tick: list(tick) == [fixed.id], within=SOON)
    assert all(tick[fixed.id]["state"] != "lost" for tick in monitor.ticks())


def test_a_half_gone_card_is_never_listed(guest):
    [card] = guest.plug(1, driver="bochs")
    watcher = guest.start("watch-cards --eager")

    for _ in range(10):
        wait_until(lambda: any(watcher.ticks()[-1:]), "the card is listed")
        card.unplug()
        wait_until(lambda: watcher.ticks()[-1] == {}, "the list is empty")
        card.plug()

    listed = {(entry["id"], entry.get("vendor-id"), entry.get("device-id"))
              for tick in watcher.ticks() for entry in tick.values()}
    assert listed == {(card.id, 0x1234, 0x1111)}


def test_a_card_that_returns_is_announced_with_its_new_nodes(guest, place):
    [card] = guest.plug(1)
    old_node = card.node()
    watcher = guest.start(place + "watch-cards")
    wait_until(watcher.ticks, "the card is listed")
    card.unplug()
    wait_until(lambda: watcher.ticks()[-1] == {}, "the list is empty")

    # A watcher that ran on could rightly announce the card before its driver had made any node.
    watcher.freeze()
    seen = len(watcher.ticks())
    assert guest.cards[1].plug().node() == old_node
    card.plug()
    watcher.thaw()

    wait_until(lambda: card.id in watcher.ticks()[-1], "the card is announced")
    announced = next(tick[card.id] for tick in watcher.ticks()[seen:] if card.id in tick)
    assert announced["primary-node"] == card.node("card")
    assert announced["render-node"] == card.node()


@pytest.mark.parametrize("place", ["with udevd", "without udevd", "with no network"], indirect=True)
def test_a_monitor_lets_go_of_nodes_that_another_card_now_has(guest, place):
    first, second = guest.plug(2)
    nodes = first.node(), second.node()
    monitor = guest.start(place + MONITOR)
    monitor.wait_for(shows(first, state="active"))

    # The swap falls between two ticks, so the monitor never sees a card without its driver.
    monitor.freeze()
    first.unbind()
    second.unbind()
    second.bind("amdgpu")
    first.bind("amdgpu")
    assert (second.node(), first.node()) == nodes
    clients = [hold(guest, card.node()) for card in (first, second)]
    monitor.thaw()

    monitor.wait_for(lambda tick: list_pids(tick, first) == [clients[0].pid]
                     and list_pids(tick, second) == [clients[1].pid], within=SOON)


@pytest.mark.parametrize("driver", [None, "vfio-pci"])
def test_a_card_leaves_its_driver_and_comes_back(guest, driver):
    [card] = guest.plug(1)
    card.write("gpu_busy_percent", 30)
    monitor = guest.start(MONITOR)
    monitor.wait_for(shows(card, state="active", utilization=30, temperature=45))

    card.unbind()
    if driver is not None:
        guest.run(f"modprobe {driver}")
        card.bind(driver)

    # vfio-pci lets a card sleep while no virtual machine has it.
    state = "suspended" if driver is not None else "unsupported"
    monitor.wait_for(shows(card, state=state, utilization=None, temperature=None), within=SOON)
    described = describe(guest, card)
    assert described.get("kernel-driver") == driver
    assert (described.get("primary-node"), described.get("render-node")) == (None, None)

    if driver is not None:
        card.unbind()
    card.bind("amdgpu")
    card.write("gpu_busy_percent", 70)
    monitor.wait_for(shows(card, state="active", utilization=70, temperature=45), within=SOON)
    assert describe(guest, card)["render-node"] == card.node()
    assert all(card.id in tick for tick in monitor.ticks())


# Containers


@pytest.mark.parametrize("enter", [
    "mount --bind /tmp/root/dev /dev && exec", "exec chroot /tmp/root",
], ids=["mount namespace", "chroot"])
def test_a_client_with_a_renamed_node_counts_on_its_own_card(guest, enter):
    other, card = guest.plug(2)
    card.write("gpu_busy_percent", 50)
    alias = other.node()

    guest.run(f"mkdir -p /tmp/root/bin /tmp/root/dev/dri && cp -a {card.node()} /tmp/root{alias}")
    guest.run("cp -a /bin/busybox /bin/sh /tmp/root/bin")
    script = f"{enter} /bin/sh -c 'exec /bin/busybox sleep 3600 3<{alias}'"
    client = guest.start("unshare --mount sh -c " + shlex.quote(script))
    guest.wait_for(f"readlink /proc/{client.pid}/fd/3 | grep {alias}")

    monitor = guest.start(MONITOR)
    tick = monitor.next_ticks(3)[-1]
    assert (list_pids(tick, card), list_pids(tick, other)) == ([client.pid], [])
    assert tick[card.id]["processes-complete"] is True
    assert tick[card.id]["processes"][0]["memory-used"] == 64 << 20

    # A busy host may spoil the rate of one tick.
    monitor.wait_for(lambda tick: 45 < tick[card.id]["processes"][0].get("utilization", 0) < 55)


def test_a_sandbox_reads_the_card_and_its_own_clients(guest):
    [card] = guest.plug(1)
    card.write("gpu_busy_percent", 50)
    outsider = hold(guest, card.node())
    script = f"sleep 3600 3<{card.node()} & exec {MONITOR}"
    monitor = guest.start(SANDBOX + "sh -c " + shlex.quote(script))

    monitor.wait_for(lambda tick: list_pids(tick, card))
    tick = monitor.wait_for(shows(card, state="active", utilization=50, temperature=45,
                                  processes_complete=False))
    [process] = tick[card.id]["processes"]
    assert (process["name"], process["uid"], process["memory-used"]) == ("sleep", 1000, 64 << 20)
    assert process["pid"] != outsider.pid

    listed = json.loads(guest.run(SANDBOX + "gpudev cards --json"))
    assert listed["cards"] == [describe(guest, card)]


# Freezes, each longer than the five seconds after which a reading is late


@pytest.fixture(params=[0, 700], ids=["between reads", "during a read"])
def watched(request, guest):
    """A healthy card and its monitor. A read that outlasts the interval is always in flight."""
    [card] = guest.plug(1)
    card.write("gpu_busy_percent", 30)
    guest.run(f"echo {request.param} >/sys/module/made_up_gpu/parameters/read_ms")
    monitor = guest.start(MONITOR)
    monitor.wait_for(shows(card, utilization=30))
    return card, monitor


def assert_never_lost(card, monitor):
    card.write("gpu_busy_percent", 70)
    monitor.wait_for(shows(card, utilization=70))
    monitor.next_ticks(2)
    assert {tick[card.id]["state"] for tick in monitor.ticks()} == {"active"}


def test_a_frozen_cgroup_loses_no_card(guest, watched):
    card, monitor = watched
    assert "gpudev-probe" in monitor.list_processes()
    monitor.freeze()
    guest.run("sleep 6")
    monitor.thaw()
    assert_never_lost(card, monitor)


def test_a_suspended_system_loses_no_card(guest, watched):
    guest.suspend(6)
    assert_never_lost(*watched)


# Sleep


@pytest.mark.parametrize("held", [False, True], ids=["unused", "held open"])
def test_a_suspended_card_is_not_woken(guest, held):
    card, awake = guest.plug(2)
    awake.write("gpu_busy_percent", 30)
    hold(guest, awake.node())
    if held:
        hold(guest, card.node())
        hold(guest, card.node("card"))
    put_to_sleep(card, delay_ms=100)
    active_time = card.read("power/runtime_active_time")

    for command in "", "--json", "cards", "monitor --once", "metrics":
        guest.run(f"gpudev {command}")
        assert card.read("power/runtime_active_time") == active_time, command

    assert describe(guest, card)["power-state"] == "suspended"
    ticks = guest.start(MONITOR).next_ticks(SOON)
    assert card.read("power/runtime_active_time") == active_time
    assert shows(card, state="suspended", utilization=None)(ticks[-1])
    assert shows(awake, state="active", utilization=30)(ticks[-1])


def test_control_a_plain_read_wakes_the_card(guest):
    [card] = guest.plug(1)
    client = hold(guest, card.node())
    put_to_sleep(card, delay_ms=100)

    for path in (f"{card.folder}/gpu_busy_percent", f"{card.folder}/hwmon/*/temp1_input",
                 f"{card.folder}/config", f"/proc/{client.pid}/fdinfo/3"):
        before = int(card.read("power/runtime_active_time"))
        guest.run(f"cat {path} >/dev/null")
        card.wait_until_asleep()
        assert int(card.read("power/runtime_active_time")) > before, path


def test_control_plain_polling_keeps_the_card_awake(guest):
    [card] = guest.plug(1)
    poller = poll(guest, card)
    card.write("power/autosuspend_delay_ms", 3000)
    card.write("power/control", "auto")

    guest.run("sleep 6")
    assert card.read("power/runtime_suspended_time") == "0"
    poller.stop()
    card.wait_until_asleep()


def test_an_idle_card_falls_asleep_under_two_monitors(guest):
    [card] = guest.plug(1)

    # Reading this idle client's fdinfo during a rest would keep the card awake.
    hold(guest, card.node())
    put_to_sleep(card, delay_ms=1000)

    # Each program's first rest is spent in vain, so only rests that line up can let the card sleep.
    poller = poll(guest, card)
    monitors = []
    for _ in range(2):
        monitors.append(guest.start("gpudev monitor --json --interval 0.25"))
        monitors[-1].wait_for(shows(card, resting=True))
        monitors[-1].wait_for(shows(card, resting=False))
    poller.stop()

    card.wait_until_asleep()
    for monitor in monitors:
        monitor.wait_for(shows(card, state="suspended"))


def test_a_new_holder_ends_a_rest(guest):
    [card] = guest.plug(1)
    put_to_sleep(card, delay_ms=100)

    # The rest would last for a quarter of an hour.
    card.write("power/autosuspend_delay_ms", 600_000)
    card.read("gpu_busy_percent")
    monitor = guest.start(MONITOR)
    monitor.wait_for(shows(card, resting=True))
    assert all(map(shows(card, resting=True, utilization=None), monitor.next_ticks(3)))

    card.write("gpu_busy_percent", 80)
    client = hold(guest, card.node())
    tick = monitor.wait_for(shows(card, resting=False, utilization=80), within=2)
    assert list_pids(tick, card) == [client.pid]


def test_xids_are_read_from_the_kernels_log_by_those_who_may(guest):
    """The card passes for NVIDIA's by a file over its uevent, and has the fake NVML."""
    [card] = guest.plug(1)
    guest.run("sed 's/DRIVER=.*/DRIVER=nvidia/; s/PCI_ID=.*/PCI_ID=10DE:2330/'"
              f" {card.folder}/uevent >/tmp/uevent")
    guest.run(f"mount --bind /tmp/uevent {card.folder}/uevent")
    guest.run(rf"printf '[driver]\n[device 0]\npci={card.address}\nutilization=1\nfield-230=0\n'"
              " >/fakes/libnvidia-ml.so.1.ini")
    guest.run("mkdir -p /etc && echo user:x:1000:1000::/:/bin/sh >/etc/passwd && chmod 755 /")
    card.write("power/control", "on")
    command = "env LD_LIBRARY_PATH=/gpudev:/fakes /gpudev/cli/gpudev"

    def log(*texts):
        for text in texts:
            guest.run(f"echo '<6>NVRM: {text}' >/dev/kmsg")

    def xid(number):
        return f"Xid (PCI:{card.address[:-2]}): {number}, pid=1, name=job, Ch 00"

    def check(user):
        report = json.loads(guest.run(f"su {user} -c '{command} check --json'" if user else
                                      f"{command} check --json"))
        return [finding["code"] for finding in report["findings"]], len(report["notes"])

    log(xid(79), "loading NVIDIA UNIX x86_64 Kernel Module", xid(31))
    assert check(None) == ([], 0)

    monitor = guest.start(command + MONITOR.removeprefix("gpudev"))
    monitor.wait_for(shows(card, recent_xids=0))
    log(xid(48), xid(63))
    assert monitor.wait_for(shows(card, recent_xids=2, xid=48))[card.id]["xid-age"] < 60
    monitor.stop()
    assert f'gpudev_recent_xids{{card="{card.id}"}} 2' in guest.run(f"{command} metrics")

    for restricted, seen in ((0, (["xid"], 0)), (1, ([], 1))):
        guest.run(f"echo {restricted} >/proc/sys/kernel/dmesg_restrict")
        assert (check(None), check("user")) == ((["xid"], 0), seen)
    guest.run(f"umount -l {card.folder}/uevent && rm /etc/passwd")
