"""What node.c does."""

import sys
import time
from itertools import combinations

from gi.repository import Gpu

registry = Gpu.Registry.get_default()
cards = list(Gpu.CardList.get_default())
wanted = int(sys.argv[1])
lookups = []


def topology():
    Gpu.CardList.get_default().scan()
    for a, b in combinations(cards, 2):
        a.get_distance(b), a.count_direct_links(b)


def look_up():
    for card in cards:
        lookups.append(Gpu.Lookup.new(registry, card.id, ["power"]))
        lookups[-1].sample()


def record():
    for lookup in lookups:
        history = Gpu.History.new(lookup.get_monitor(), None, 60)
        lookup.sample()
        history.to_csv(None, True)


for name, work in (
        ("pick", lambda: registry.pick(wanted)), ("topology", topology),
        ("hold", lambda: Gpu.Hold.new(registry, wanted, None, Gpu.HoldFlags.SHARE).release()),
        ("check", registry.check), ("lookup", look_up), ("history", record),
        ("snapshot", lambda: (registry.capture(), registry.to_json()))):
    start = time.perf_counter_ns()
    work()
    print(f"{name}\t{time.perf_counter_ns() - start}")
