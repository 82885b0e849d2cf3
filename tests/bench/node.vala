// What node.c does.

int64 last;

void lap (string name) {
    print ("%s\t%f\n", name, (get_monotonic_time () - last) * 1000.0);
    last = get_monotonic_time ();
}

void main (string[] args) {
    try {
        run (uint.parse (args[1]));
    } catch (Error failure) {
        error ("%s", failure.message);
    }
}

void run (uint wanted) throws Error {
    var registry = Gpu.Registry.get_default ();
    var cards = Gpu.CardList.get_default ().list_cards ();
    Gpu.Lookup[] lookups = {};

    last = get_monotonic_time ();
    registry.pick (wanted, null);
    lap ("pick");

    Gpu.CardList.get_default ().scan ();
    for (int a = 0; a < cards.length; a++) {
        for (int b = 0; b < a; b++) {
            cards[a].get_distance (cards[b]);
            cards[a].count_direct_links (cards[b]);
        }
    }
    lap ("topology");

    new Gpu.Hold (registry, wanted, null, SHARE).release ();
    lap ("hold");

    registry.check (null, 0);
    lap ("check");

    foreach (var card in cards) {
        lookups += new Gpu.Lookup (registry, card.id, { "power" });
        lookups[lookups.length - 1].sample ();
    }
    lap ("lookup");

    foreach (var lookup in lookups) {
        var history = new Gpu.History (lookup.get_monitor (), null, 60);
        lookup.sample ();
        history.to_csv (null, true);
    }
    lap ("history");

    registry.capture ();
    registry.to_json ();
    lap ("snapshot");
}
