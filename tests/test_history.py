"""GpuHistory. Time passes by a made-up suspension of the machine, so an hour takes no time."""

import subprocess
import textwrap

import pytest

import programs
from suspension import allow_suspension

HEAD = """
import math, pathlib, pytest
monitor = monitor_of()
monitor.fields = ["power", "throttle-reasons", "state", "resting"]
answers, passed = sys.argv[1], 0

def read(after=0, **values):
    global passed
    passed += after
    pathlib.Path(os.environ["FAKE_SUSPENDED"]).write_text(str(passed))
    for key, value in values.items():
        line, = [line for line in open(answers) if line.startswith(key + "=")]
        edit(answers, "\\n" + line, f"\\n{key}={value}\\n")
    monitor.sample()

def plain(values):
    return [None if math.isnan(value) else value for value in values]
"""


@pytest.fixture
def run(machine):
    nvml = machine.h100()[2].device({"reasons": 0, "event-types": 0x801A, "events": ""})
    allow_suspension(machine)
    return lambda code, **how: programs.python(machine, HEAD + textwrap.dedent(code),
                                               nvml.answers, **how)


def test_a_short_peak_dip_or_throttle_shows_in_a_long_span(run):
    run("""
        monitor.interval = 100
        history = Gpu.History.new(monitor, None, 3600)
        read(power=100000)
        for power, throttle in [(100000, 1), (700000, 0x20), (5000, 4), (100000, 0), (90000, 1)]:
            read(100, power=power, reasons=throttle)
        end = history.get_last_time("state")
        span = end - 1350, end + 1, 3
        assert plain(history.list_highs("power", *span)) == [None, 100, 700]
        assert plain(history.list_lows("power", *span)) == [None, 100, 5]
        assert history.list_throttling(*span) == [0, 0, 0x24]

        times = history.list_times()
        assert history.list_highs("power", times[2] - 50, times[2] + 30, 4) == [700, 700, 700, 5]
        assert history.sum_throttled_time(0, end) == pytest.approx(times[3] - times[1])
        assert history.get_last_throttling() == Gpu.ThrottleReasons.POWER_CAP
        assert history.get_last_throttling_time() == times[3]
        assert plain(history.list_highs("fan", *span)) == [None] * 3
    """)


def test_a_sleep_and_a_suspended_machine_are_gaps(machine, run):
    run(f"""
        monitor.interval = 100
        history = Gpu.History.new(monitor, None, 7200)
        assert history.list_times() == [] and math.isnan(history.get_last_value("power"))
        assert abs(history.get_now() - time.time()) < 30
        read(reasons=4), read(1000)
        status = "{machine.root}/sys/devices/pci0/0000:00:06.0/power/runtime_status"
        edit(status, "active", "suspended")
        read(100)
        times = history.list_times()
        assert plain(history.list_values("power")) == [412.5, None, 412.5, None]
        assert plain(history.list_values("state")) == [1, None, 1, 2]
        assert plain(history.list_highs("power", times[0] + 1, times[2] - 1, 9)) == [None] * 9
        assert history.sum_throttled_time(0, times[3]) == 0 and times[2] - times[0] >= 1000
        assert history.get_last_value("power") == 412.5
        assert history.get_last_time("power") == times[2]
        assert len(history.to_csv(None, False).splitlines()) == 3
    """)


def test_memory_is_bounded_whatever_the_interval(run):
    run("""
        monitor.interval = 1000
        history = Gpu.History.new(monitor, None, 7200 * 100)
        read(power=1000), read(power=9000, reasons=4), read(power=2000, reasons=0x20)
        assert history.list_values("power") == [9] and history.get_last_value("power") == 2
        assert history.list_values("throttle-reasons") == [0x24]

        short = Gpu.History.new(monitor, None, 2500)
        for watts in range(6):
            read(1000, power=1000 * watts)
        assert short.list_values("power") == [3, 4, 5]
    """)


def test_the_reading_that_a_change_brings_only_adds_what_was_missing(run):
    run("""
        monitor.interval = 1000
        history = Gpu.History.new(monitor, ["memory-free"], 1000)
        monitor.start()
        run_until(history.list_times)
        edit(answers, "power=412500", "power=500000")
        monitor.fields = ["power", "memory-free"]
        run_until(lambda: monitor.has("memory-free"))
        assert history.list_values("power") == [412.5]
        assert history.list_values("memory-free") == [monitor.memory_free]
    """)


def test_events_are_kept_for_the_duration_and_in_a_bounded_number(run):
    run("""
        monitor.readings = Gpu.Readings.EVENTS | Gpu.Readings.CLOCK_EVENTS
        history = Gpu.History.new(monitor, None, 1000)
        read(), read(100, events="8:31 16:0")
        assert [event.xid for event in history.list_events()] == [31]
        assert history.list_event_times() == pytest.approx(history.list_times()[-1:], abs=1)
        event, = history.list_events()
        for _ in range(300):
            monitor.emit("event", event)
        assert len(history.list_events()) == len(history.list_event_times()) == 256
        read(2000)
        assert history.list_events() == history.list_event_times() == []
    """)


def test_its_csv_is_the_commands_in_any_locale(machine, run):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", machine.folder / "de_DE"],
                   check=True)
    ours = run("""
        import locale
        locale.setlocale(locale.LC_ALL, "")
        monitor.fields = None
        history = Gpu.History.new(monitor, ["memory-free"], 60)
        read(reasons=0x24)
        assert history.format("power", 412.5) == monitor.format("power") == "412,5 W"
        assert history.format("power", math.nan) is None
        print(history.to_csv(None, True) + history.to_csv(["memory-free", "fan"], True), end="")
    """, env={"LOCPATH": str(machine.folder), "LC_ALL": "de_DE"}).stdout
    theirs = "".join(machine.gpudev("monitor", "--once", "--csv", *fields).stdout
                     for fields in ([], ["--fields", "memory-free,fan"]))
    assert [line.partition(",")[2] for line in ours.splitlines()] == [
        line.partition(",")[2] for line in theirs.splitlines()]
    assert ",412.5," in ours and ",power-cap thermal\n" in ours


def test_a_reading_that_is_no_number_is_refused(run):
    result = run('Gpu.History.new(monitor, ["processes"], 60)', env={"G_DEBUG": ""})
    assert "no reading “processes” that is a number" in result.stderr
