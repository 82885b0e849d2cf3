"""The list models of devices, cards and processes."""

import os

import pytest

from computers import RENDER, fdinfo
from programs import python


@pytest.mark.parametrize("model, item, change, counts", [
    ("Gpu.Registry.peek_default()", "Device", "model.scan()", (0, 2)),
    ("Gpu.CardList.get_default()", "Card", "os.unlink(sys.argv[1]), model.refresh()", (2, 1)),
    ("monitor.props.processes", "Process", "monitor.sample()", (0, 1))])
def test_a_list_has_the_properties_of_gios_lists(machine, model, item, change, counts):
    machine.h100(), machine.amd_card()
    machine.process(50, "train", fds={3: (RENDER, fdinfo(1))})
    python(machine, f"""
        monitor = Gpu.Monitor(card=Gpu.CardList.get_default().find("0000:03:00.0"))
        model = {model}
        counts = [model.get_property("n-items")]
        model.connect("notify", lambda _, pspec: counts.append(model.get_property(pspec.name)))
        assert model.get_property("item-type") == model.get_item_type() == Gpu.{item}.__gtype__
        {change}
        assert tuple(counts) == {counts}, counts
        """, machine.root / "sys/bus/pci/devices/0000:03:00.0")


def test_processes_that_end_together_are_one_change(machine):
    machine.amd_card()
    for pid in range(100, 300):
        machine.process(pid, "worker", fds={3: (RENDER, fdinfo(pid))})
    python(machine, """
        import shutil
        monitor, changes = monitor_of(), []
        monitor.sample()
        before = list(monitor.props.processes)
        monitor.props.processes.connect("items-changed", lambda _, *change: changes.append(change))
        monitor.sample()
        assert len(before) == 200 and changes == []

        for process in before[1::2]:
            shutil.rmtree(f"{sys.argv[1]}/{process.pid}")
        monitor.sample()
        assert changes == [(1, 199, 99)] and list(monitor.props.processes) == before[::2]
        """, machine.root / "proc")


PLUG = """
        def unplug():
            os.rename(sys.argv[1], os.path.dirname(sys.argv[1]) + "-unplugged")

        def plug_in():
            os.rename(os.path.dirname(sys.argv[1]) + "-unplugged", sys.argv[1])

        def count_wakeups(seconds):
            over, turns = [], 0
            GLib.timeout_add(int(seconds * 1000), over.append, True)
            while not over:
                turns += GLib.MainContext.default().iteration(True)
            return turns - 1
"""
SLOT = "sys/bus/pci/devices/0000:00:06.0"
WITHOUT_UDEVD = pytest.mark.skipif(os.path.exists("/run/udev/control"),
                                   reason="udevd runs here, so the library does not poll")


def test_a_new_card_list_shows_this_machine(machine):
    machine.h100()
    python(machine, PLUG + """
        cards, default, changes = Gpu.CardList(), Gpu.CardList.get_default(), []
        cards.connect("items-changed", lambda _, *change: changes.append(change))
        assert list(cards) == list(default) and len(cards) == 1 and cards != default
        unplug(), cards.refresh()
        assert len(cards) == len(default) == 0
        plug_in(), default.refresh()
        assert changes == [(0, 1, 0), (0, 0, 1)]

        del cards
        gc.collect(), unplug(), default.refresh()
        assert len(changes) == 2
        """, machine.root / SLOT)


@WITHOUT_UDEVD
@pytest.mark.parametrize("emitter, signal", [
    ("cards", "items-changed"), ("cards", "notify::n-items"),
    ("Gpu.Registry.get_default()[0]", "notify::card")])
def test_sysfs_is_polled_only_while_someone_listens(machine, emitter, signal):
    machine.h100()
    python(machine, PLUG + f"""
        cards, heard = Gpu.CardList.get_default(), []
        emitter = {emitter}
        run_for(2.1), unplug()
        assert count_wakeups(2.1) == 0

        handler = emitter.connect("{signal}", lambda *_: heard.append(len(cards)))
        assert len(cards) == 1, "a read emitted a signal"
        run_until(lambda: heard == [0], 1)
        plug_in(), run_until(lambda: heard == [0, 1])

        emitter.disconnect(handler), run_for(2.1)
        assert count_wakeups(2.1) == 0
        """, machine.root / SLOT)


@WITHOUT_UDEVD
def test_a_list_that_is_only_read_follows_hotplug(machine):
    machine.h100()
    python(machine, PLUG + """
        cards = Gpu.CardList.get_default()
        run_for(0.1), unplug(), run_for(2.1)
        assert len(cards) == 0
        plug_in(), run_for(2.1)
        assert len(cards.list_cards()) == 1
        """, machine.root / SLOT)
