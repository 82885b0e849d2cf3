// Times property reads from Vala, and prints "NAME<tab>NANOSECONDS" lines.

delegate int Read ();

void measure (string name, Read read) {
    const int REPEATS = 200000;
    var times = new List<int> ();

    for (int round = 0; round < 9; round++) {
        int64 start = get_monotonic_time ();
        for (int i = 0; i < REPEATS; i++) {
            read ();
        }
        times.insert_sorted ((int) (get_monotonic_time () - start), (a, b) => a - b);
    }
    print ("%s\t%f\n", name, times.nth_data (4) * 1000.0 / REPEATS);
}

void main () {
    var plain = new Bench.Plain ();
    var device = (Gpu.ClDevice) Gpu.Registry.get_default ().list_devices (OPENCL, ALL)[0];

    measure ("plain", () => plain.warp_size);
    measure ("own", () => (int) device.max_samplers);
}
