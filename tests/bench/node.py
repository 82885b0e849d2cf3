"""What node.c does."""

import sys
import time
from itertools import combinations

from gi.repository import Gpu

registry = Gpu.Registry.get_default()
cards = list(Gpu.CardList.get_default())
monitors = []


def topology():
    Gpu.CardList.get_default().scan()
    for a, b in combinations(cards, 2):
        a.get_distance(b), a.count_direct_links(b)


def check():
    for card in cards:
        monitors.append(Gpu.Monitor(card=card, readings=Gpu.Readings.BASIC | Gpu.Readings.HEALTH))
        monitors[-1].sample()
        monitors[-1].list_findings()


for name, work in (("pick", lambda: registry.pick(int(sys.argv[1]))), ("topology", topology),
                   ("check", check), ("snapshot", registry.to_json)):
    start = time.perf_counter_ns()
    work()
    print(f"{name}\t{time.perf_counter_ns() - start}")
