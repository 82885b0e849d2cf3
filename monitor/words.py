"""The short texts that several pages give for a card or a device."""

from typing import Optional

from gi.repository import GLib, Gpu

from translation import _

MISSING = "–"


def join(*parts: Optional[str]) -> str:
    return " · ".join(filter(None, parts))


def label_of(source: Gpu.Attributes, name: str) -> str:
    return str(source.find_info(name).get_label())


def name_of(item: Gpu.Attributes) -> str:
    return str(item.format("name") or item.format("id") or _("Unnamed"))


def place_of(card: Gpu.Card) -> str:
    """What tells a card from others of its name. Like lspci, this leaves out the usual domain."""
    return str(card.format("pci-address") or card.format("id")).removeprefix("0000:")


def is_instance(card: Gpu.Card) -> bool:
    return bool(card.kind == Gpu.CardKind.INSTANCE)


def describe_card(card: Gpu.Card) -> str:
    if is_instance(card):
        # Its profile ends its name, which a narrow row cuts short.
        return join(name_of(card).partition(" MIG ")[2], card.format_label("kind"))
    return join(card.format_label("kind"), place_of(card))


def describe_device(device: Gpu.Device) -> str:
    api = f"{device.format_label('api')} {device.format('api-version') or ''}"
    return join(api.strip(), device.format("total-memory"))


def load_or_state(monitor: Gpu.Monitor) -> str:
    if monitor.resting:
        return label_of(monitor, "resting")
    name = "utilization" if monitor.state == Gpu.MonitorState.ACTIVE else "state"
    return str(monitor.format_label(name) or MISSING)


def name_process(process: Gpu.Process) -> str:
    return _("{name} (PID {number})").format(name=process.format("name") or _("Unknown"),
                                             number=process.pid)


def format_duration(seconds: float) -> str:
    if round(seconds) < 60:
        return _("{seconds} s").format(seconds=max(round(seconds), 1))
    return _("{minutes} min").format(minutes=round(seconds / 60))


def format_time(time: float) -> str:
    return str(GLib.DateTime.new_from_unix_local(int(time)).format("%X"))
