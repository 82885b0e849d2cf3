// Does what gtk_bind.py does.

void main (string[] args) {
    Gtk.init ();
    var loop = new MainLoop ();
    var box = new Gtk.Box (HORIZONTAL, 0);
    var bar = new Gtk.LevelBar.for_interval (0, 100);
    var label = new Gtk.Label (null);
    box.append (bar);
    box.append (label);
    var window = new Gtk.Window () { child = box };
    window.present ();

    var monitor = new Gpu.Monitor (Gpu.CardList.get_default ().list_cards ()[0]) { interval = 0.05 };
    try {
        monitor.bind ("memory-utilization", bar, "value", 1);
        monitor.bind_format ("memory-utilization", label, "label", "Unknown");
    } catch (Error failure) {
        error ("%s", failure.message);
    }

    string? shown = null;
    var next = 2;
    Func<Gpu.Monitor> show = () => {
        if (label.label == shown)
            return;
        shown = label.label;
        print ("%g|%s\n", bar.value, shown);
        try {
            if (next < args.length)
                FileUtils.set_contents (args[1], args[next++]);
            else
                loop.quit ();
        } catch (FileError failure) {
            error ("%s", failure.message);
        }
    };

    show (monitor);
    monitor.sampled.connect (() => show (monitor));
    monitor.start ();
    loop.run ();
}
