// Binds a reading, and goes to a handle and back.

class Gauge : Object {
    public double watts { get; set; }
}

void main () {
    var loop = new MainLoop ();
    var gauge = new Gauge ();
    var monitor = new Gpu.Monitor (Gpu.CardList.get_default ().list_cards ()[0]);

    try {
        var device = (Gpu.ClDevice) Gpu.Registry.get_default ().find ("cl:0");
        assert (Gpu.ClDevice.from_handle (device.query_handle ()) == device);
    } catch (Error failure) {
        error ("%s", failure.message);
    }

    monitor.bind_property ("power", gauge, "watts");
    monitor.sampled.connect (() => loop.quit ());
    monitor.start ();
    loop.run ();
    print ("%g\n", gauge.watts);
}
