"""The short texts that several pages give for a card or a device."""

from typing import Optional

from gi.repository import Gpu

MISSING = "–"


def join(*parts: Optional[str]) -> str:
    return " · ".join(filter(None, parts))


def label_of(source: Gpu.Attributes, name: str) -> str:
    return str(source.find_info(name).get_label())


def name_of(item: Gpu.Attributes) -> str:
    return str(item.format("name") or item.format("id") or "Unnamed")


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


def value_of(monitor: Gpu.Monitor, name: str, limit: Optional[str] = None) -> str:
    """Such as “412.5 W of 700 W”."""
    value = monitor.format(name)
    if value is not None and limit is not None and monitor.has(limit):
        return f"{value} of {monitor.format(limit)}"
    return str(value or MISSING)
