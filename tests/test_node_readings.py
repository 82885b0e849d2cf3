"""The readings that a monitor must ask for, the driver's facts and a process's owner."""

import pytest

from machine import ADDRESS, write
from programs import python

NODE = {
    "video-clock": 1755, "pstate": 0, "energy": 5_000_000_500, "link-generation": 5,
    "link-width": 16, "field-5": 70, "field-6": 1, "field-94": 4, "field-230": 1,
    "field-74": 7_500_000_000, "field-75": 0, "remap-pending": 1, "remapped-corrected": 2,
    "remapped-uncorrected": 1, "gpm": 1, "gpm-2": 93, "gpm-3": 14, "gpm-5": 91, "gpm-10": 16,
    "gpm-11": 1, "gpm-12": 2, "gpm-13": 3, "gpm-20": 10, "gpm-21": 50_000, "gpm-60": 7,
    "event-types": 0x801A, "compute": "50:1"}

EXPECTED = {
    "ENERGY": {"energy": 5_000_000.5},
    "TRAFFIC": {"link_speed": 32, "link_width": 16, "link_send_rate": 10 << 20,
                "link_receive_rate": 50_000 << 20, "direct_receive_rate": 7 << 20},
    "PROFILE": {"sm_utilization": 93, "sm_occupancy": 14, "tensor_utilization": 91,
                "memory_bandwidth_utilization": 16, "fp64_utilization": 1, "fp32_utilization": 2,
                "fp16_utilization": 3},
    "HEALTH": {"lifetime_ecc_corrected_errors": 70, "lifetime_ecc_uncorrected_errors": 1,
               "link_replays": 4, "recovery_action": 1, "power_throttle_time": 7.5,
               "thermal_throttle_time": 0, "remapped_rows": 3, "remap_pending": True,
               "remap_failed": False, "link_speed": 32, "link_width": 16, "recent_xids": 0},
    "PROCESSES": {"processes_complete": True, "utilization": 87, "video_utilization": 3,
                  "encoder_utilization": 0, "decoder_utilization": 3},
    "EVENTS": {},
}


def node(machine, **more):
    machine.card("nvidia")
    return machine.nvml().device({**NODE, **more})


@pytest.mark.parametrize("flag", EXPECTED)
def test_each_flag_gives_its_readings_and_no_others(machine, flag):
    calls = node(machine).log()
    python(machine, f"""
        monitor = monitor_of()
        monitor.readings = Gpu.Readings.{flag}
        monitor.sample(), time.sleep(0.15), monitor.sample()
        found = monitor.as_dict()
        for name in ("id", "name", "state", "resting", "processes"):
            del found[name]
        assert found == {EXPECTED[flag]}, found""")
    assert not {"nvmlDeviceGetPowerUsage", "nvmlDeviceGetPcieThroughput"} & set(calls())


def test_by_default_nothing_costly_is_asked(machine):
    calls = node(machine).log()
    [card] = machine.puppet("sample")
    assert (card["video-clock-hz"], card["performance-state"]) == (1_755_000_000, 0)
    assert not [call for call in calls()
                if any(word in call for word in ("Energy", "Gpm", "Event", "Remapped", "Pcie"))
                and "ClocksEvent" not in call]


def test_a_running_monitor_takes_new_flags_at_once(machine):
    node(machine)
    python(machine, """
        monitor = monitor_of(interval=3600)
        monitor.start(), run_until(lambda: monitor.power)
        monitor.readings = Gpu.Readings.ENERGY
        run_until(lambda: monitor.energy)
        assert monitor.power is None and len(monitor.processes) == 0

        def change_back(_):
            monitor.readings = Gpu.Readings.BASIC
        monitor.connect("sampled", change_back)
        monitor.readings = Gpu.Readings.HEALTH
        run_until(lambda: monitor.power)""")


def test_traffic_without_gpm(machine):
    nvml = node(machine, gpm=0, **{"pcie-sent": 3, "pcie-received": 5, "field-139": 1 << 40})
    python(machine, """
        monitor = monitor_of()
        monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.TRAFFIC | Gpu.Readings.PROFILE
        start = time.monotonic()
        monitor.sample()
        assert (monitor.link_send_rate, monitor.link_receive_rate) == (3072, 5120)
        assert monitor.direct_receive_rate == 0
        edit(sys.argv[1], f"field-139={1 << 40}", f"field-139={(1 << 40) + 1000}")
        time.sleep(0.2), monitor.sample()
        assert 1024000 / (time.monotonic() - start) < monitor.direct_receive_rate < 1024000 / 0.2
        assert monitor.sm_utilization is None and monitor.direct_send_rate is None
        """, f"{nvml.library}.ini")


def test_each_monitor_is_told_of_each_event_once_even_by_a_lost_card(machine):
    nvml = node(machine, events="16:0")
    python(machine, """
        heard = {monitor_of(): [], monitor_of(): []}
        for monitor, events in heard.items():
            monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.EVENTS
            monitor.connect("event", lambda _, e, events=events: events.append(e))
            monitor.sample()
        first, second = heard
        edit(sys.argv[1], "events=16:0", "events=16:0 2:0 0x8000:0 8:9999")
        first.sample(), first.sample()
        edit(sys.argv[1], " 8:9999", " 8:9999 8:79\\nfault.nvmlDeviceGetPowerUsage=15")
        first.sample(), first.sample(), second.sample()

        assert first.state == LOST
        for events in heard.values():
            assert [(event.kind.value_nick, event.xid) for event in events] == [
                ("ecc-error", None), ("reset", None), ("xid", 9999), ("xid", 79)]
            assert events[-1].message == "Xid 79: The GPU has fallen off the bus."
        """, f"{nvml.library}.ini")


def test_the_drivers_facts_come_with_a_scan_and_outlive_a_refresh_and_a_sleep(machine):
    nvml = node(machine, **{
        "serial": "1650", "index": 3, "vbios": "96.00", "architecture": 9, "max-clock": 1980,
        "max-memory-clock": 2619, "min-power-limit": 200000, "max-power-limit": 700000,
        "default-power-limit": 650000, "slowdown": 89, "shutdown": 92, "ecc": 1, "mig": 0,
        "nvlinks": "switch down 0000:1b:00.0"})
    calls = nvml.log()
    python(machine, """
        cards = Gpu.CardList.get_default()
        [card] = cards
        before, changed = card.as_dict(), []
        card.connect("notify::uuid", lambda *_: changed.append(card.uuid))
        assert finish(cards.scan_async, cards.scan_finish) and len(changed) == 1
        cards.refresh()
        assert {name: value for name, value in card.as_dict().items() if name not in before} == {
            "uuid": "00112233-4455-6677-8899-aabbccddeeff", "serial": "1650", "driver_index": 3,
            "vbios_version": "96.00", "architecture": "Hopper", "max_clock_hz": 1980000000,
            "max_memory_clock_hz": 2619000000, "min_power_limit": 200, "max_power_limit": 700,
            "default_power_limit": 650, "slowdown_temperature": 89, "shutdown_temperature": 92,
            "ecc_enabled": True, "mig_enabled": False, "direct_links": ("switch", "0000:1b:00.0")}
        edit(sys.argv[1], "active", "suspended")
        cards.scan()
        assert card.serial == "1650" and "libnvidia" not in open("/proc/self/maps").read()
        """, machine.root / "sys/devices/pci0" / ADDRESS / "power/runtime_status")
    assert calls().count("nvmlInit_v2") == 1


def test_a_crash_during_the_scan_costs_that_cards_facts_alone(machine):
    node(machine).fault("nvmlDeviceGetSerial", "segv", "device 0")
    python(machine, """
        cards = Gpu.CardList.get_default()
        cards.scan()
        assert cards[0].uuid is None and cards[0].name""")


@pytest.mark.parametrize("given, code", [(True, "failed"), (False, "no-device")])
def test_a_card_that_nvml_lacks_is_broken_only_if_it_was_given(machine, given, code):
    node(machine, pci="0000:99:00.0")
    write(machine.root / f"proc/driver/nvidia/gpus/{ADDRESS}/information", "Device Minor: \t 7")
    if given:
        write(machine.root / "dev/nvidia7", "")
    assert machine.readings()[0]["problem"]["code"] == code


def test_whose_a_process_is(machine):
    node(machine, compute="50:1 5000001:1")
    machine.process(50, "python3"), machine.process(5000001, "bare")
    for name, text in {"status": "Name:\tpython3\nUid:\t0\t5\t5\t5\n",
                       "cmdline": b"python3\0train.py\0--lr\0\xff\0",
                       "cgroup": "5:cpu:/\n4:memory:/slurm/job_7\n0::/a\n"}.items():
        write(machine.root / "proc/50" / name, text)
    python(machine, """
        monitor = monitor_of()
        monitor.sample()
        assert monitor.processes[0].command is None
        monitor.readings |= Gpu.Readings.COMMANDS
        monitor.sample(), monitor.sample()
        found = [(p.uid, p.user, p.command, p.cgroup) for p in monitor.processes]
        assert found == [
            (0, "root", "python3 train.py --lr \\ufffd", "/slurm/job_7"), (None,) * 4], found""")


def test_a_running_monitor_changes_its_readings_in_the_same_probe(machine):
    node(machine)
    python(machine, """
        monitor = monitor_of(interval=0.05)
        monitor.start()
        run_until(lambda: monitor.power)
        before = find_probes()
        monitor.readings = Gpu.Readings.ENERGY
        monitor.set_fields(["energy"])
        run_until(lambda: monitor.energy)
        assert monitor.power is None and before and find_probes() == before""")


def test_the_field_findings_reads_what_findings_need(machine):
    node(machine, reasons=0xC0, **{"field-4": 3, "remap-failed": 1})
    python(machine, """
        whole, narrow = monitor_of(), monitor_of()
        whole.readings = narrow.readings = Gpu.Readings.BASIC | Gpu.Readings.HEALTH
        narrow.fields = ["findings"]
        whole.sample(), narrow.sample()
        expected = [finding.message for finding in whole.list_findings()]
        assert len(expected) == 6 and narrow.fan is narrow.clock_hz is None
        assert [finding.message for finding in narrow.list_findings()] == expected""")
