"""What the window shows, which is this computer or a snapshot, and when its drivers are asked."""

from typing import Optional

from gi.repository import GObject, Gpu

from watch import Watch


def is_display_only(card: Gpu.Card) -> bool:
    return bool(card.kind == Gpu.CardKind.DISPLAY_ONLY)


class Computer(GObject.Object):
    # The cards, the devices or the problems are different, or a scan has begun or ended.
    __gsignals__ = {"changed": (GObject.SignalFlags.RUN_LAST, None, ())}

    def __init__(self, registry: Gpu.Registry, snapshot_name: Optional[str] = None) -> None:
        super().__init__()
        self.registry, self.cards = registry, registry.get_cards()
        self.snapshot_name = snapshot_name
        self.live = snapshot_name is None
        self.watches: dict[Gpu.Card, Watch] = {}
        self.paused = True
        self.scans = 0
        self.needs_scan = self.live
        self.described: set[Gpu.Card] = set()  # the cards whose drivers were asked for facts

        self.cards.connect("items-changed", lambda *_: self.follow_hotplug())
        registry.connect("items-changed", lambda *_: self.emit("changed"))
        registry.connect("problems-changed", lambda *_: self.emit("changed"))

    def list_gpus(self) -> list[Gpu.Card]:
        return [card for card in self.cards if not is_display_only(card)]

    def list_gpus_and_instances(self) -> list[Gpu.Card]:
        return [each for card in self.list_gpus() for each in (card, *card.instances)]

    def watch(self, card: Gpu.Card) -> Watch:
        if card not in self.watches:
            self.watches[card] = Watch(card, self.live)
            self.watches[card].set_paused(self.paused)
            card.connect("notify::power-state", lambda *_: self.scan_what_is_awake())
            card.instances.connect("items-changed", lambda *_: self.emit("changed"))
        return self.watches[card]

    def set_paused(self, paused: bool) -> None:
        if paused == self.paused:
            return

        if not paused:
            self.cards.refresh()  # a card may have fallen asleep in the meantime
        self.paused = paused
        for watch in self.watches.values():
            watch.set_paused(paused)
        self.scan_what_is_awake()

    def follow_hotplug(self) -> None:
        self.needs_scan = True
        self.described &= set(self.cards)
        self.emit("changed")
        self.scan_what_is_awake()

    def scan_what_is_awake(self) -> None:
        """A scan for devices starts each driver, which wakes its cards. One for facts does not."""
        if self.paused or not self.live:
            return

        gpus = self.list_gpus()
        awake = {card for card in gpus if card.power_state != Gpu.PowerState.SUSPENDED}
        if not awake <= self.described:
            self.described |= awake
            self.cards.scan_async(None, None)
        if self.needs_scan and len(awake) == len(gpus):
            self.scan()

    def scan_again(self) -> None:
        self.cards.scan_async(None, None)  # MIG instances may have been made or destroyed
        self.scan()

    def scan(self) -> None:
        def count(change: int) -> None:
            self.scans += change
            self.emit("changed")

        self.needs_scan = False
        self.registry.scan_async(Gpu.Api.ALL, None, lambda *_: count(-1))
        count(+1)
