"""Prints what dump.c does, and checks the override's attributes against the properties."""

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import GLib, GObject, Gpu  # noqa: E402


def spell(value):
    if isinstance(value, GLib.Variant):
        return value.print_(False)
    if isinstance(value, GObject.Object):
        return value.__gtype__.name
    if isinstance(value, list):
        return ";".join(value)
    if isinstance(value, float):
        return int(value * 1024)
    return int(value) if isinstance(value, int) else value or ""


for i, device in enumerate(Gpu.Registry.get_default()):
    for pspec in device.list_properties():
        value = getattr(device.props, pspec.name)
        print(f"{i} {pspec.name}={spell(value)}")

        plain = value.unpack() if isinstance(value, GLib.Variant) else value
        plain = tuple(plain) if isinstance(plain, list) else plain
        expected = plain if device.has(pspec.name) or pspec.name == "card" else None
        for _ in ("read", "stored"):
            assert getattr(device, pspec.name.replace("-", "_")) == expected, pspec.name
