"""Binds a reading."""

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import GLib, GObject, Gpu  # noqa: E402


class Gauge(GObject.Object):
    watts = GObject.Property(type=float)


loop, gauge = GLib.MainLoop(), Gauge()
monitor = Gpu.Monitor.new(Gpu.CardList.get_default()[0])
monitor.bind_property("power", gauge, "watts")
monitor.connect("sampled", lambda _: loop.quit())
monitor.start()
loop.run()
print(gauge.watts)
