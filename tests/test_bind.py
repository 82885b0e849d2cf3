"""bind() and bind_format(): missing values, conversions, lifetimes and errors."""

import shutil

import pytest

from machine import BUILD
from programs import python
from test_bindings import command

TARGET = """
        import pytest, weakref
        from gi.repository import GObject

        class Target(GObject.Object):
            real = GObject.Property(type=float, default=2.5)
            whole = GObject.Property(type=int)
            percent = GObject.Property(type=int, minimum=0, maximum=100)
            size = GObject.Property(type=GObject.TYPE_UINT64)
            is_on = GObject.Property(type=bool, default=False)
            text = GObject.Property(type=str, default="nothing")
            state = GObject.Property(type=Gpu.MonitorState, default=Gpu.MonitorState.UNKNOWN)
            model = GObject.Property(type=GObject.Object)
            fixed = GObject.Property(type=int, flags=GObject.ParamFlags.READABLE)

        monitor, target = monitor_of(), Target()
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="Xvfb is not installed")
@pytest.mark.parametrize("language", ["python", "gjs", "vala"])
def test_gtk_widgets_follow_a_reading_through_missing_and_back(machine, language):
    program = command("gtk_bind", language)
    if language == "vala" and not (BUILD / "tests/bindings/gtk_bind-vala").exists():
        pytest.skip("GTK 4's headers are not installed")
    load = machine.amd_card().folder / "mem_busy_percent"

    # Only the program runs on the fake sysfs; the X server needs the real one.
    preload = machine.env.pop("LD_PRELOAD")
    result = machine.run(
        "xvfb-run", "-a", "env", f"LD_PRELOAD={preload}", *program, load,
        "12", "nonsense", "0", "nonsense", "80",
        env={"GDK_BACKEND": "x11", "GSK_RENDERER": "cairo", "GTK_A11Y": "none",
             "GDK_DEBUG": "gl-disable", "GSETTINGS_BACKEND": "memory", "GIO_USE_VFS": "local",
             "DBUS_SESSION_BUS_ADDRESS": "disabled:", "G_DEBUG": "fatal-warnings"})
    assert result.stdout.splitlines() == ["1|Unknown", "12|12 %", "1|Unknown", "0|0 %",
                                          "1|Unknown", "80|80 %"]


def test_values_are_converted_and_held_to_the_range(machine):
    machine.h100()[2].device({"power": 412700})
    python(machine, TARGET + """
        for name, property, fallback, missing, present in [
                ("power", "real", None, 2.5, 412.7), ("power", "whole", -1, -1, 413),
                ("power", "percent", 0.0, 0, 100), ("power", "text", None, "nothing", "412.7"),
                ("memoryUsed", "size", 1 << 40, 1 << 40, 20 << 30),
                ("memory_used", "whole", 3, 3, 2**31 - 1), ("memory-used", "real", 0, 0, 20 << 30),
                ("encoder-utilization", "isOn", True, True, False),
                ("power", "is_on", False, False, True), ("resting", "real", 5, 5, 0),
                ("state", "state", LOST, LOST, ACTIVE), ("state", "state", 0, 0, ACTIVE),
                ("state", "whole", -1, -1, 1), ("throttle-reasons", "real", None, 2.5, 4),
                ("state", "text", "?", "?", "active"), ("fan", "real", 9, 9, 9)]:
            monitor, target = monitor_of(), Target()
            binding = monitor.bind(name, target, property, fallback)
            before = target.get_property(binding.props.target_property)
            monitor.sample()
            after = target.get_property(binding.props.target_property)
            assert (before, after) == (missing, present), (name, property, before, after)

        monitor.bind("processes", target, "model")
        assert target.model is monitor.processes

        for name, text in [("power", "412.7 W"), ("state", "Active"), ("resting", "No"),
                           ("throttleReasons", "Power Limit"), ("fan", "nothing")]:
            monitor.bind_format(name, target, "text")
            assert target.text == text, target.text

        Gpu.Registry.get_default()[0].bind("CU_DEVICE_ATTRIBUTE_WARP_SIZE", target, "whole")
        assert target.whole == 32""")


def test_a_binding_ends_with_either_object_or_when_asked(machine):
    machine.h100()
    python(machine, TARGET + """
        monitor.bind("power", target, "real", 7).unbind()
        monitor.sample()
        assert target.real == 7

        monitor, gone = monitor_of(), []
        monitor.bind("power", target, "real").weak_ref(gone.append, "first binding")
        del target
        gc.collect()
        assert gone == ["first binding"]
        monitor.sample()

        target = Target()
        binding = monitor.bind("power", target, "real")
        monitor.weak_ref(gone.append, "monitor")
        del monitor
        assert gone[1:] == ["monitor"] and target.real == 412.5 and binding.props.source is None""")


def test_what_cannot_be_bound_says_why(machine):
    machine.h100()
    python(machine, TARGET + """
        with pytest.raises(GLib.Error, match="no attribute “powr”; the nearest is “power”") as bad:
            monitor.bind("powr", target, "real")
        assert bad.value.code == Gpu.Error.UNKNOWN_ATTRIBUTE

        for bind, arguments, words in [
                (monitor.bind, ("power", target, "rael"), "has no property “rael”"),
                (monitor.bind, ("power", target, "fixed"), "fixed can't be set"),
                (monitor.bind, ("power", monitor_of(), "card"), "card can't be set"),
                (monitor.bind, ("name", target, "real"), "“name” gives a gchararray"),
                (monitor.bind, ("recovery-action", target, "state"), "takes a GpuMonitorState"),
                (monitor.bind_format, ("power", target, "real"), "takes a gdouble"),
                (monitor.bind, ("power", target, "real", "none"), 'the fallback "none"'),
                (monitor.bind, ("power", target, "real", float("nan")), "the fallback"),
                (monitor.bind, ("power", target, "size", -1), "the fallback -1"),
                (monitor.bind, ("power", target, "percent", 101), "the fallback 101")]:
            with pytest.raises(GLib.Error, match=words) as bad:
                bind(*arguments)
            assert bad.value.matches(Gio.io_error_quark(), Gio.IOErrorEnum.INVALID_ARGUMENT)

        monitor.sample()
        assert (target.real, target.size, target.percent) == (2.5, 0, 0)""")
