"""What the override adds for Python: plain dictionaries, watching, and a clear import error."""

import shutil
import subprocess
import sys

import pytest

from fakes.vulkan_driver import VulkanDriver
from machine import BUILD
from programs import python

CHECK_PLAIN = """
        import json, pickle

        def check_plain(value):
            assert type(value) in (bool, int, float, str, tuple, dict), value
            if type(value) in (tuple, dict):
                for inner in value.values() if type(value) is dict else value:
                    check_plain(inner)

        def checked(obj):
            values = obj.as_dict()
            check_plain(values)
            assert pickle.loads(pickle.dumps(values)) == values == obj.as_dict()
            assert json.loads(json.dumps(values, allow_nan=False)).keys() == values.keys()
            return values
"""


def test_every_class_gives_plain_data(machine):
    _, _, nvml = machine.h100()
    nvml.device({"compute": "50:4096", "field-4": 3})
    machine.process(50, "train")
    machine.icd("broken").fault("load", "segv")
    VulkanDriver(machine)
    python(machine, CHECK_PLAIN + """
        registry, monitor = Gpu.Registry.get_default(), monitor_of()
        monitor.sample()
        device = registry.find("cl:0")
        assert len(registry) == 3 and monitor.list_findings() and registry.list_problems()
        for obj in (*registry, device.platform, monitor, monitor.card, *monitor.processes,
                    *monitor.list_findings(), *registry.list_problems(), Gpu.Event()):
            values = checked(obj)
            for name in (info.get_name().replace("-", "_") for info in obj.list()):
                assert (name in values) == obj.has(name), name
                if name not in ("platform", "processes"):
                    assert values.get(name) == getattr(obj, name), name
                if type(variant := obj.get_property(name)) is GLib.Variant:
                    assert values[name] == tuple(variant.unpack()), name

        assert device.as_dict()["card"] == "pci:0000:00:06.0"
        assert device.as_dict()["device_type"] & Gpu.DeviceType.GPU
        device.as_dict()["platform"].clear()
        assert device.as_dict()["platform"] == device.platform.as_dict() != {}
        assert [(p["pid"], p["name"]) for p in monitor.as_dict()["processes"]] == [(50, "train")]
        """)


def test_a_dictionary_is_of_one_reading_while_another_thread_samples(machine):
    card = machine.amd_card()
    python(machine, """
        monitor, seen = monitor_of(), set()

        def sample():
            for used in range(1, 150):
                GLib.file_set_contents(sys.argv[1], str(used).encode())
                monitor.sample()

        thread = threading.Thread(target=sample)
        thread.start()
        while thread.is_alive():
            if "memory_used" in (values := monitor.as_dict()):
                seen.add(values["memory_used"])
                assert values["memory_used"] + values["memory_free"] == values["memory_total"]
        assert len(seen) > 1 and monitor.as_dict()["memory_used"] == 149
        """, card.folder / "mem_info_vram_used")


def test_missing_is_none_and_zero_is_zero_at_every_read(machine):
    machine.h100()
    python(machine, """
        def read(monitor):
            return (monitor.state, monitor.encoder_utilization, monitor.ecc_uncorrected_errors,
                    monitor.resting, monitor.memory_used)

        unread, sampled = monitor_of(), monitor_of()
        sampled.sample()
        for _ in range(2):
            assert read(unread) == (None,) * 5 and read(sampled) == (ACTIVE, 0, 0, False, 20 << 30)
        """)


def test_readings_can_be_kept(machine):
    _, _, nvml = machine.h100()
    nvml.device({"compute": "50:4096"})
    machine.process(50, "train")
    python(machine, CHECK_PLAIN + """
        import pytest
        changes = [("compute=50:4096", "compute=50:8192"),
                   ("[device 0]", "[device 0]\\nfault.nvmlDeviceGetUtilizationRates=segv")]
        kept = []
        with monitor_of() as monitor:
            for reading in monitor.watch(0.05, count=3):
                kept.append(reading)
                if changes:
                    edit(sys.argv[1], *changes.pop(0))
        run_until(lambda: not find_probes())
        assert checked(monitor)["problem"]["code"] == Gpu.ProblemCode.CRASHED

        for first, second, third in (kept, pickle.loads(pickle.dumps(kept))):
            assert (first.power, first.fan, first.problem) == (412.5, None, None)
            assert first.state is ACTIVE and first.throttle_reasons.label == "Power Limit"
            assert [r.processes[0].memory_used for r in (first, second)] == [4096, 8192]
            assert (third.state, third.power, third.problem.code.label) == (LOST, None, "Crashed")
            assert time.time() - 60 < first.time < second.time < third.time <= time.time()
            assert (first.format("memory-used"), first.format("fan")) == ("20.0 GiB", None)
            assert first.has("clockHz") and not third.has("clock_hz")
            assert checked(first)["processes"][0]["name"] == "train" and checked(third)["problem"]
            assert repr(first).startswith("<Gpu.Reading name=") and "power" in dir(first)
            pytest.raises(AttributeError, getattr, first, "powr")
            pytest.raises(AttributeError, setattr, first, "power", 1)

        for arguments in [(-1,), (float("nan"),), (1, -1)]:
            pytest.raises(ValueError, monitor.watch, *arguments)
        assert list(monitor.watch(count=0)) == []""", nvml.answers)


def test_watching_keeps_its_beat_and_does_not_catch_up(machine):
    machine.h100()
    python(machine, """
        # The clock moves only in sleeps, so the machine's load has no say.
        now, times = 0, []

        def sleep(seconds):
            global now
            now += seconds

        time.sleep, time.monotonic = sleep, lambda: now
        for work, _ in zip([3, 9, 35, 0, 0, 0], monitor_of(interval=10).watch()):
            times.append(now)
            sleep(work)
        assert times == [0, 10, 20, 55, 65, 75], times""")


def test_ctrl_c_ends_watching(machine):
    machine.h100()
    python(machine, """
        import pytest
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            for reading in monitor_of().watch(3600):
                threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()""")


def import_error(machine):
    """The typelib is copied, since the loader would look for the library beside it."""
    shutil.copy(BUILD / "gpudev/Gpu-1.0.typelib", machine.folder)
    result = machine.run(sys.executable, "-B", "-c", "from gi.repository import Gpu", status=1,
                         env={"LD_LIBRARY_PATH": str(machine.lib), "G_DEBUG": "",
                              "GI_TYPELIB_PATH": str(machine.folder)})
    return result.stderr.splitlines()[-1]


def test_a_library_that_does_not_load_is_an_import_error_with_the_cause(machine):
    (machine.lib / "libgpudev-1.0.so.0").write_bytes(b"")
    message = import_error(machine)
    assert message.startswith("ImportError: gpudev's typelib was found")
    assert "libgpudev-1.0.so.0: file too short" in message


def test_another_versions_library_is_an_import_error(machine):
    subprocess.run(["cc", "-shared", "-xc", "-", "-o", machine.lib / "libgpudev-1.0.so.0"],
                   input=b"int gpu_error_quark (void) { return 1; }", check=True)
    assert import_error(machine).startswith("ImportError: libgpudev-1.0.so.0 does not belong")


def test_blocking_calls_leave_nothing_behind(machine):
    machine.h100()
    python(machine, """
        def resident():
            pages = int(open("/tmp/../proc/self/statm").read().split()[1])
            return pages * os.sysconf("SC_PAGESIZE")

        monitor, sizes = monitor_of(), []
        for count in (1000, 10000):
            for _ in range(count):
                monitor.sample()
                monitor.as_dict()
            sizes.append(resident())
        assert sizes[1] - sizes[0] < 300_000, sizes""")


def test_flags_can_be_cleared(machine):
    machine.h100()
    python(machine, """
        from gi.repository import GObject
        monitor = monitor_of()
        monitor.readings &= ~Gpu.Readings.PROCESSES
        assert monitor.readings == Gpu.Readings.BASIC
        monitor.set_readings(~Gpu.Readings.BASIC)
        assert monitor.readings & Gpu.Readings.ENERGY and not monitor.readings & Gpu.Readings.BASIC
        assert len(Gpu.Registry.get_default().list_devices(Gpu.Api.ALL & ~Gpu.Api.CUDA)) == 1

        kinds = [kind for name in dir(Gpu) if isinstance(kind := getattr(Gpu, name), type)
                 and issubclass(kind, GObject.GFlags)]
        assert len(kinds) > 10
        for kind in kinds:
            for flag in (found for found in vars(kind).values() if isinstance(found, kind)):
                assert type(flag & ~flag) is kind and flag & ~flag == 0 and ~~flag == flag""")


def test_each_setting_can_be_set_and_is_no_reading(machine):
    machine.h100()
    python(machine, """
        import pytest
        from gi.repository import GObject
        monitor = monitor_of()
        reading = monitor.read()
        for pspec in GObject.list_properties(Gpu.Monitor):
            name = pspec.name.replace("-", "_")
            if monitor.find_info(name) is None:
                assert name not in monitor.as_dict() and not hasattr(reading, name)
            if name == "card" or not pspec.flags & GObject.ParamFlags.WRITABLE:
                pytest.raises(AttributeError, setattr, monitor, name, None)
            else:
                value = {"interval": 2, "readings": Gpu.Readings.ENERGY, "fields": ["power"]}.get(
                    name, not getattr(monitor, name))
                setattr(monitor, name, value)
                assert getattr(monitor, name) == monitor.get_property(name) == value

        for name, value in [("interval", float("nan")), ("readings", 1 << 30), ("fields", "powr")]:
            pytest.raises(ValueError, setattr, monitor, name, value)
        for name, value in [("interval", "1"), ("readings", Gpu.Api.CUDA), ("readings", None)]:
            pytest.raises(TypeError, setattr, monitor, name, value)""")


def test_the_version_at_run_time_is_the_commands(machine):
    printed = python(machine, """
        print(Gpu.get_major_version(), Gpu.get_minor_version(), Gpu.get_micro_version(), sep=".")
        """).stdout
    assert machine.gpudev("--version").stdout == f"gpudev {printed}"


@pytest.mark.parametrize("call", [
    "Gpu.Registry.peek_default().capture()", "Gpu.Monitor.sample_all([monitor_of(), monitor_of()])",
    "Gpu.CardList.get_default().scan()",
    "Gpu.Lookup.new(Gpu.Registry.peek_default(), 'cuda:0', ['name'])",
    "Gpu.Lookup.new(Gpu.Registry.peek_default(), 'pci:0000:00:06.0', ['power']).sample()"])
def test_ctrl_c_ends_a_call_that_waits_for_a_hung_driver(machine, call):
    cuda, _, nvml = machine.h100()
    cuda.fault("cuInit", "hang")
    nvml.fault("nvmlInit_v2", "hang")
    python(machine, f"""
        import pytest
        signal.signal(signal.SIGINT, signal.default_int_handler)
        start = time.monotonic()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            {call}
        assert time.monotonic() - start < 4""", env={"GPUDEV_TIMEOUT": "60"})


def test_a_lookup_gives_values(machine):
    machine.h100()
    python(machine, """
        import pytest
        names = ["maxWorkItemSizes", "power", "kernel_driver", "fan"]
        lookup = Gpu.Lookup.new(Gpu.Registry.peek_default(), "cuda:0", names)
        lookup.sample()
        assert [lookup.query(name) for name in names[:3]] == [(1024, 1024, 64), 412.5, "nvidia"]
        with pytest.raises(GLib.Error, match="fan"):
            lookup.query("fan")""")
