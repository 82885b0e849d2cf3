"""What the window shows, which is this computer or a snapshot, and when its drivers are asked."""

from typing import Callable, Optional

from gi.repository import Gio, GLib, GObject, Gpu

from watch import Watch

# A scan starts several drivers, which would take the processor from the first frames.
SCAN_DELAY_MS = 300


def is_display_only(card: Gpu.Card) -> bool:
    return bool(card.kind == Gpu.CardKind.DISPLAY_ONLY)


class Computer(GObject.Object):
    # The cards, the devices or the problems are different, or a scan has begun or ended.
    __gsignals__ = {"changed": (GObject.SignalFlags.RUN_LAST, None, ())}

    def __init__(self, registry: Gpu.Registry, settings: Gio.Settings,
                 snapshot_name: Optional[str] = None) -> None:
        """This computer's cards are read from now until it is closed."""
        super().__init__()
        self.registry, self.cards, self.settings = registry, registry.get_cards(), settings
        self.snapshot_name = snapshot_name
        self.live = snapshot_name is None
        self.watches: dict[Gpu.Card, Watch] = {}
        self.hidden = True
        self.scans = self.timer = 0
        self.needs_scan = self.live
        self.described: set[Gpu.Card] = set()  # the cards whose drivers were asked for facts

        # The registry and its cards outlive the window.
        self.handlers: list[tuple[GObject.Object, int]] = []
        self.follow(self.cards, "items-changed", self.follow_hotplug)
        self.follow(registry, "items-changed", self.update)
        self.follow(registry, "problems-changed", self.update)
        self.update()

    def follow(self, source: GObject.Object, signal: str, act: Callable[[], None]) -> None:
        self.handlers.append((source, source.connect(signal, lambda *args: act())))

    def close(self) -> None:
        self.set_hidden(True)
        while self.handlers:
            GObject.signal_handler_disconnect(*self.handlers.pop())
        for watch in self.watches.values():
            watch.stop()

    def list_gpus(self) -> list[Gpu.Card]:
        return [card for card in self.cards if not is_display_only(card)]

    def list_gpus_and_instances(self) -> list[Gpu.Card]:
        return [each for card in self.list_gpus() for each in (card, *card.instances)]

    def list_problems(self) -> list[Gpu.Problem]:
        """Those that may hide a GPU."""
        return [problem for problem in self.registry.list_problems()
                if problem.hides_hardware is not False]

    def watch(self, card: Gpu.Card) -> Watch:
        if card not in self.watches:
            self.watches[card] = Watch(card, self.live, self.settings)
            self.watches[card].set_hidden(self.hidden)
            self.follow(card, "notify::power-state", self.queue_scan)
            self.follow(card.instances, "items-changed", self.update)
        return self.watches[card]

    def update(self) -> None:
        gpus = self.list_gpus_and_instances()
        for gone in self.watches.keys() - {*gpus, *self.cards}:
            self.watches.pop(gone).stop()
        for card in gpus:
            self.watch(card)
        self.emit("changed")

    def set_hidden(self, hidden: bool) -> None:
        self.hidden = hidden
        for watch in self.watches.values():
            watch.set_hidden(hidden)
        self.queue_scan()

    def follow_hotplug(self) -> None:
        self.needs_scan = True
        self.described &= set(self.cards)
        self.queue_scan()
        self.update()

    def list_awake(self) -> set[Gpu.Card]:
        return {card for card in self.list_gpus() if card.power_state != Gpu.PowerState.SUSPENDED}

    def scan_is_due(self) -> bool:
        """A scan for devices starts each driver, which wakes its cards. One for facts does not."""
        return self.needs_scan and len(self.list_awake()) == len(self.list_gpus())

    def is_scanning(self) -> bool:
        return self.scans > 0 or self.scan_is_due()

    def queue_scan(self) -> None:
        if self.live and not self.hidden and not self.timer:
            self.timer = GLib.timeout_add(SCAN_DELAY_MS, self.scan_what_is_awake)

    def scan_what_is_awake(self) -> bool:
        self.timer = 0
        if self.hidden:
            return GLib.SOURCE_REMOVE

        if not (awake := self.list_awake()) <= self.described:
            self.described |= awake
            self.cards.scan_async(None, None)
        if self.scan_is_due():
            self.scan()
        return GLib.SOURCE_REMOVE

    def scan_again(self) -> None:
        self.cards.scan_async(None, None)  # MIG instances may have been made or destroyed
        self.scan()

    def scan(self) -> None:
        def count(change: int) -> None:
            self.scans += change
            self.emit("changed")

        self.needs_scan = False
        self.registry.scan_async(Gpu.Api.ALL, None, lambda *args: count(-1))
        count(+1)
