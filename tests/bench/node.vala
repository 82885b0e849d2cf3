// What node.c does.

int64 last;

void lap (string name) {
    print ("%s\t%f\n", name, (get_monotonic_time () - last) * 1000.0);
    last = get_monotonic_time ();
}

void main (string[] args) {
    var registry = Gpu.Registry.get_default ();
    var cards = Gpu.CardList.get_default ().list_cards ();
    Gpu.Monitor[] monitors = {};

    last = get_monotonic_time ();
    try {
        registry.pick (uint.parse (args[1]), null);
    } catch (Error failure) {
        error ("%s", failure.message);
    }
    lap ("pick");

    Gpu.CardList.get_default ().scan ();
    for (int a = 0; a < cards.length; a++) {
        for (int b = 0; b < a; b++) {
            cards[a].get_distance (cards[b]);
            cards[a].count_direct_links (cards[b]);
        }
    }
    lap ("topology");

    foreach (var card in cards) {
        var monitor = new Gpu.Monitor (card) { readings = Gpu.Readings.BASIC | Gpu.Readings.HEALTH };
        monitors += monitor;
        monitor.sample ();
        monitor.list_findings ();
    }
    lap ("check");

    registry.to_json ();
    lap ("snapshot");
}
