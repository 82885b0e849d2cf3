"""Monitors of one card share a station, whatever each of them wants."""

import json

import pytest

from computers import arc
from machine import ADDRESS, Card, write
from nodes import lone_card, nvswitch_node
from programs import python
from test_sleep import can_sleep, nvidia_laptop

EVENTS = {"event-types": 0x801A, "events": "8:1", "energy": 5_000_000}


def test_fields_decide_what_is_read_whatever_the_flags(machine):
    calls = lone_card(machine).nvml.device(EVENTS).log()
    machine.amd_card()
    python(machine, """
        for position, name in ((0, "fan"), (1, "energy")):
            monitor = monitor_of(position)
            monitor.readings, monitor.fields = Gpu.Readings.HEALTH, [name]
            assert set(monitor.read().as_dict()) - {"id", "name", "time", "processes"} == {
                "state", "resting", name}
        """)
    assert not [call for call in calls() if "Clock" in call or "Remapped" in call]


def test_fields_read_back_as_set_and_the_same_ones_change_nothing(machine):
    lone_card(machine)
    python(machine, """
        monitor, ticks, notified = monitor_of(interval=1), [], []
        monitor.fields = ["findings", "memoryUsed"]
        assert list(monitor.get_fields()) == ["findings", "memory-used"]
        monitor.connect("notify::fields", lambda *_: notified.append(1))
        monitor.connect("sampled", lambda _: (ticks.append(1), monitor.set_fields(["power"])))
        monitor.start(), run_for(1)
        assert len(ticks) <= 4 and len(notified) == 1, ticks
        """)


@pytest.mark.parametrize("load, state", [(87, "ACTIVE"), (None, "LOST")])
def test_the_state_does_not_depend_on_what_is_asked(machine, load, state):
    nvml = lone_card(machine).nvml.device({"utilization": load})
    nvml.fault("nvmlDeviceGetMemoryInfo_v2", 999, "device 0")
    python(machine, f"""
        for fields in (None, ["memory-used", "power"], ["power"], ["utilization"], ["state"]):
            with monitor_of() as monitor:
                monitor.fields = fields
                assert monitor.read().state == {state}, fields
        """)


def test_a_sample_is_whole_and_a_start_delivers_at_once(machine):
    arc(machine).sensors({"name": "i915", "energy1_input": 5_000_000})
    python(machine, """
        assert monitor_of().read().power == 0
        narrow = monitor_of()
        narrow.fields = ["utilization"]
        assert narrow.read().utilization == 0

        started, powers = monitor_of(interval=0.1), []
        started.connect("sampled", lambda _: powers.append(started.power))
        started.start(), run_until(lambda: len(powers) > 1)
        assert powers[:2] == [None, 0]
        """)


def test_monitors_that_want_different_things_share_a_start_and_each_read(machine):
    nvml = lone_card(machine).nvml.device({**EVENTS, "compute": "50:1"})
    calls = nvml.log()
    machine.process(50, "job")
    write(machine.root / "proc/50/cmdline", b"job\0--secret")
    python(machine, """
        def count_reads():
            return open(sys.argv[1]).read().count("nvmlDeviceGetPowerUsage")

        usual, narrow, curious = monitors = [monitor_of(interval=0.2) for _ in range(3)]
        narrow.fields = ["power", "energy"]
        curious.readings |= Gpu.Readings.COMMANDS | Gpu.Readings.FACTS
        ticks = []
        narrow.connect("sampled", ticks.append)
        for monitor in monitors:
            monitor.start()
        run_until(lambda: len(ticks) == 3)
        Gpu.CardList.get_default().scan()
        Gpu.Registry.get_default().pick()[0].query_free_memory()

        reads, ticks[:] = count_reads(), []
        run_until(lambda: len(ticks) == 8)
        assert count_reads() - reads < 14
        assert (usual.energy, narrow.energy, narrow.temperature) == (None, 5000, None)
        assert [[process.command for process in monitor.processes] for monitor in monitors] == [
            [None], [], ["job --secret"]]
        """, nvml.groups["driver"]["log"])
    assert calls().count("nvmlInit_v2") == 1 and calls().count("nvmlDeviceGetSerial") == 2


def test_no_command_line_is_opened_without_the_flag(machine):
    lone_card(machine).nvml.device({"compute": "50:1"})
    machine.process(50, "job")
    python(machine, """
        os.mkfifo(sys.argv[1])  # whoever opens this waits for good
        with open(sys.argv[1], "r+b", buffering=0):
            assert monitor_of().read().processes[0].name == "job"
        """, machine.root / "proc/50/cmdline")


@pytest.mark.parametrize("started", [True, False], ids=["started", "sampled"])
def test_no_event_is_lost_by_any_change(machine, started):
    nvml = lone_card(machine).nvml.device(EVENTS)
    python(machine, f"""
        import random
        dice, heard, R = random.Random(7), [], Gpu.Readings
        monitor, other = monitor_of(interval=0.03), monitor_of(interval=0.02)
        monitor.readings, other.readings = R.EVENTS, R.CLOCK_EVENTS
        monitor.connect("event", lambda _, event: heard.append(event.xid))
        monitor.sample(), other.start()
        if {started}:
            monitor.start()

        for xid in range(2, 60):
            edit(sys.argv[1], f"8:{{xid - 1}}\\n", f"8:{{xid - 1}} 16:0 16:0 8:{{xid}}\\n")
            for _ in range(dice.randrange(3)):
                dice.choice([
                    lambda: monitor.set_readings(R.EVENTS | dice.choice([R.BASIC, R.ENERGY])),
                    lambda: monitor.set_fields(dice.choice([[], ["power"], ["findings"]])),
                    lambda: monitor.set_interval(dice.choice([0.01, 0.5])),
                    lambda: run_for(0.02), lambda: time.sleep(0.11), monitor.sample])()
        monitor.sample()
        assert heard == list(range(2, 60)), heard
        """, nvml.answers)


def test_changes_of_the_clocks_push_out_no_error(machine):
    nvml = lone_card(machine).nvml.device(EVENTS)
    python(machine, """
        slow, fast, heard = monitor_of(), monitor_of(), []
        slow.readings, fast.readings = Gpu.Readings.EVENTS, Gpu.Readings.CLOCK_EVENTS
        slow.connect("event", lambda _, event: heard.append(event.xid))
        slow.sample(), fast.sample()
        edit(sys.argv[1], "events=8:1", "events=8:1 8:79" + " 16:0" * 150)
        fast.sample(), fast.sample(), fast.sample(), slow.sample()
        assert heard == [79]
        """, nvml.answers)


def test_monitors_share_a_rest_which_only_allow_sleep_ends(machine):
    nvidia_laptop(machine, "Enabled (fine-grained)")
    nvml = machine.nvml().device({"utilization": 0, "decoder": 0, **EVENTS})
    nvml.log()
    python(machine, """
        first, second = monitor_of(interval=0.05), monitor_of(interval=0.07)
        first.fields, second.fields = ["power"], ["temperature", "memory-total"]
        first.start(), run_for(1), second.start()
        run_until(lambda: first.resting and second.resting)
        calls = open(sys.argv[1]).read()
        assert calls.count("nvmlInit_v2") == calls.count("nvmlShutdown") == 1

        for fields in (["energy"], None, ["findings"], ["power-limit"]):
            first.fields, first.readings = fields, first.readings ^ Gpu.Readings.EVENTS
            run_for(0.15)
            assert first.resting and second.resting
        assert monitor_of().read().resting and open(sys.argv[1]).read() == calls
        assert (first.power_limit, second.memory_total) == (700, 85520809984)

        first.allow_sleep = False
        run_until(lambda: second.temperature)
        second.connect("notify::resting", lambda *_: os._exit(1))
        run_for(3.5)
        """, nvml.groups["driver"]["log"])


def test_a_card_that_slept_through_a_scan_gets_its_facts_when_it_wakes(machine):
    machine.h100()
    card = Card(machine.root / "sys/devices/pci0" / ADDRESS)
    card.set({"power/runtime_status": "suspended", "max_link_width": 16,
              "max_link_speed": "16.0 GT/s PCIe"})
    python(machine, """
        cards, monitor = Gpu.CardList.get_default(), monitor_of(interval=0.05)
        [card] = cards
        cards.scan(), monitor.start(), run_until(lambda: monitor.state is not None)
        assert (card.uuid, card.link_width) == (None, None)

        edit(sys.argv[1], "suspended", "active")
        run_until(lambda: card.uuid and monitor.power)
        assert (card.link_width, card.max_link_width) == (16, 16)

        edit(sys.argv[1], "active", "suspended")
        run_until(lambda: monitor.state == Gpu.MonitorState.SUSPENDED)
        cards.refresh()
        assert (monitor.memory_total, monitor.power) == (85520809984, None)
        assert (card.link_width, card.max_link_width) == (None, 16) and card.uuid
        """, card.folder / "power/runtime_status")


def test_only_a_capture_gives_a_snapshot_its_reading_even_in_a_rest(machine):
    can_sleep(machine.amd_card().set({"gpu_busy_percent": 0}), 9000)
    python(machine, """
        import json
        def save():
            return json.loads(registry.to_json())["cards"][0]

        registry, monitor = Gpu.Registry.peek_default(), monitor_of(interval=0.05)
        monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.HEALTH
        monitor.start(), run_until(lambda: monitor.resting)
        assert "reading" not in save()
        assert finish(registry.capture_async, registry.capture_finish)
        assert save()["reading"]["power"] == 96 and "driver-version" in save()
        """)


def test_a_process_is_not_called_idle_after_the_clock_is_set_back(machine):
    nvml = lone_card(machine).nvml
    nvml.device({"compute": "1:4096", "loads": "1:90", "clock-ahead": 3600})
    python(machine, """
        monitor = monitor_of()
        assert monitor.read().processes[0].utilization == 90
        edit(sys.argv[1], "clock-ahead=3600", "clock-ahead=0"), time.sleep(1)
        assert monitor.read().processes[0].utilization == 90
        """, nvml.answers)


def test_many_long_command_lines_are_shortened(machine):
    pids = range(1000, 6000)
    for pid in pids:
        machine.process(pid, "python3")
        write(machine.root / f"proc/{pid}/cmdline", b"python3\0" + b"\xff" * 5000)
    lone_card(machine).nvml.device({"compute": " ".join(f"{pid}:4096" for pid in pids)})
    python(machine, """
        monitor = monitor_of()
        monitor.readings |= Gpu.Readings.COMMANDS
        monitor.sample()
        commands = [process.command for process in monitor.list_processes()]
        assert monitor.state == ACTIVE and len(commands) == 5000, monitor.problem
        assert all(text.startswith("python3 ") and len(text) > 500 for text in commands)
        """)


def test_running_follows_start_and_stop(machine):
    machine.amd_card()
    python(machine, """
        monitor, seen = monitor_of(), []
        monitor.connect("notify::running", lambda *_: seen.append(monitor.props.running))
        monitor.sample(), monitor.start(), monitor.start(), monitor.stop(), monitor.stop()
        assert seen == [True, False]
        """)


def test_a_tick_wakes_the_station_once_and_the_supervisor_never(machine):
    machine.h100()
    python(machine, """
        import glob
        def count_sleeps(pid):
            return sum(int(open(path).read().split("\\nvoluntary_ctxt_switches:")[1].split()[0])
                       for path in glob.glob(f"/tmp/../proc/{pid}/task/*/status"))

        monitor, ticks = monitor_of(interval=0.1), []
        monitor.connect("sampled", ticks.append)
        monitor.start(), run_until(lambda: len(ticks) == 3)
        probes = find_probes()
        before = [count_sleeps(pid) for pid in probes]
        run_until(lambda: len(ticks) == 23)
        supervisor, worker = (count_sleeps(pid) - old for pid, old in zip(probes, before))
        assert supervisor <= 2 and worker < 35, (supervisor, worker)
        """)


def test_a_capture_and_the_command_save_the_same_snapshot(machine):
    """The window's is compared in gtk_scenarios.py."""
    nvswitch_node(machine)
    captured = json.loads(machine.puppet("capture", "snapshot"))
    assert {**captured, "time": None} == {**machine.json(), "time": None}
    assert sum(card["reading"]["state"] == "active" for card in captured["cards"]) == 8
