"""What programs do to monitors and registries by accident: threads, forks, signals and time."""

import pytest

from machine import INTEL
from programs import python


def test_a_process_that_does_everything_has_no_driver_and_no_thread(machine):
    machine.h100()
    python(machine, """
        device = Gpu.Registry.get_default().find("cuda:0")
        monitor = monitor_of(0, 0.01)
        monitor.sample(), monitor.start(), run_for(0.1)
        assert device.query_free_memory() == monitor.memory_free and device.refresh()

        maps = open("/tmp/../proc/self/maps").read()
        assert "libgpudev" in maps and os.environ["LD_LIBRARY_PATH"].split(":")[0] not in maps
        assert len(os.listdir("/tmp/../proc/self/task")) == 1
        """)


@pytest.mark.parametrize("toggled", [False, True])
def test_the_collector_may_free_a_started_monitor_in_any_thread(machine, toggled):
    machine.h100()
    python(machine, """
        def make_garbage():
            for _ in range(10):
                cycle = [monitor_of(0, 0.001)]
                cycle.append(cycle)
                if sys.argv[1] == "True":
                    cycle[0].own_attribute = 1
                cycle[0].start()
            return running

        def collect():
            while running:
                gc.collect(), time.sleep(0.002)

        gc.disable()
        running, collector = True, threading.Thread(target=collect)
        collector.start(), GLib.timeout_add(5, make_garbage), run_for(4)
        running = False
        collector.join(), run_for(0.1), gc.collect()
        run_until(lambda: not find_probes())
        """, toggled)


def test_two_monitors_each_have_their_own_span(machine):
    card = machine.card("i915", "0000:03:00.0", INTEL, 0x56A5, 0).sensors({"energy1_input": 7})
    python(machine, """
        slow, quick = monitor_of(), monitor_of()
        start = time.monotonic()
        slow.sample(), quick.sample(), time.sleep(0.5)
        edit(sys.argv[1], "7", "50000007")
        quick.sample(), time.sleep(0.5)
        assert 50 / (time.monotonic() - start) < quick.power <= 100
        quick.sample(), slow.sample()
        assert quick.power == 0 and 50 / (time.monotonic() - start) < slow.power <= 50
        """, card.folder / "hwmon/hwmon3/energy1_input")


def test_start_gives_a_fresh_reading(machine):
    python(machine, """
        first, second = monitor_of(0, 600), monitor_of(0, 600)
        first.start(), run_until(lambda: first.utilization == 87)
        for monitor, old, new in ((second, 87, 5), (first, 5, 6)):
            edit(sys.argv[1], f"\\nutilization={old}", f"\\nutilization={new}")
            monitor.stop(), monitor.start()
            run_until(lambda: monitor.utilization == new, 10)
        """, machine.h100()[2].answers)


def test_a_forked_child_has_its_own_monitors_and_leaves_its_parents(machine):
    machine.h100()
    python(machine, """
        inherited, ticks = monitor_of(0, 0.02), []
        inherited.connect("sampled", ticks.append)
        inherited.start(), run_until(lambda: ticks)
        if os.fork() == 0:
            ticks.clear()
            own = monitor_of(0, 0.02)
            own.start(), run_until(lambda: own.power == 412.5), run_for(0.2)
            assert ticks == []
            inherited.sample()
            assert len(ticks) == 1 and inherited.state == ACTIVE
            inherited.stop(), own.stop()
            os._exit(0)

        states = set()
        inherited.connect("sampled", lambda _: states.add(inherited.state))
        assert os.wait()[1] == 0
        ticks.clear(), run_until(lambda: len(ticks) > 3)
        assert states == {ACTIVE}
        """)


def test_a_child_that_is_forked_during_the_first_scan_scans_for_itself(machine):
    machine.cuda().fault("cuInit", "sleep:700")
    python(machine, """
        scanner = threading.Thread(target=Gpu.Registry.get_default)
        scanner.start(), time.sleep(0.3)
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(len(Gpu.Registry.get_default()) != 1)
        assert len(Gpu.Registry.get_default()) == 1 and os.wait()[1] == 0
        """)


@pytest.mark.parametrize("call", [
    "Gpu.Registry.get_default()", "registry.scan()", "device.refresh()",
    "device.query_free_memory()", "monitor_of().sample()"])
@pytest.mark.parametrize("number, exception", [("SIGINT", "KeyboardInterrupt"),
                                               ("SIGTERM", "SystemExit")])
def test_a_signals_exception_ends_a_blocking_call(machine, call, number, exception):
    cuda, icd, nvml = machine.h100()
    icd.fault("load", "hang")
    nvml.fault("nvmlInit_v2", "hang")
    python(machine, f"""
        registry = Gpu.Registry.peek_default()
        registry.scan(Gpu.Api.CUDA)
        device = registry[0]
        assert device.compute_mode == device.as_dict()["compute_mode"] == 0

        edit(sys.argv[1], "[driver]", "[driver]\\nfault.cuInit=hang")
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.{number})).start()
        try:
            {call}
            os._exit(1)
        except {exception}:
            pass

        edit(sys.argv[1], "fault.cuInit=hang", ""), edit(sys.argv[1], "\\n20=0", "\\n20=2")
        assert device.refresh() and device.compute_mode == device.as_dict()["compute_mode"] == 2
        run_until(lambda: not find_probes())
        """, cuda.answers, env={"GPUDEV_TIMEOUT": "3600"})


def test_a_signal_handler_that_returns_does_not_end_a_scan(machine):
    machine.cuda().fault("cuInit", "sleep:400")
    python(machine, """
        alarms = []
        signal.signal(signal.SIGALRM, lambda *_: alarms.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
        assert len(Gpu.Registry.get_default()) == 1 and len(alarms) > 3
        signal.setitimer(signal.ITIMER_REAL, 0)
        """)


@pytest.mark.parametrize("newer", ["registry.scan()", "registry[0].refresh()"])
def test_an_older_scan_does_not_undo_a_newer_answer(machine, newer):
    python(machine, f"""
        registry, results = Gpu.Registry.get_default(), []
        registry.scan_async(Gpu.Api.ALL, None, lambda _, result: results.append(result))
        time.sleep(0.5), edit(sys.argv[1], "\\n20=0", "\\n20=2")
        {newer}
        run_until(lambda: results)
        assert registry[0].compute_mode == Gpu.CudaComputeMode.PROHIBITED
        """, machine.cuda().answers)


def test_an_older_scan_does_not_bring_back_a_device(machine):
    python(machine, """
        registry, results = Gpu.Registry.get_default(), []
        registry.scan_async(Gpu.Api.ALL, None, lambda _, result: results.append(result))
        time.sleep(0.5), edit(sys.argv[1], "[driver]", "[driver]\\nfault.cuInit=100")
        registry.scan(), run_until(lambda: results)
        assert len(registry) == 0 and registry.list_problems()[0].code == Gpu.ProblemCode.NO_DEVICE
        """, machine.cuda().answers)


@pytest.mark.parametrize("model, start, meddle", [
    ("Gpu.Registry.peek_default()", "model.scan(Gpu.Api.OPENCL)", "Gpu.Registry.get_default()"),
    ("Gpu.CardList.get_default()", "unplug(); model.refresh()", "unplug(), model.refresh()")])
def test_signals_come_in_order_when_a_handler_changes_the_list(machine, model, start, meddle):
    machine.h100()
    machine.amd_card("0000:03:00.0", None), machine.amd_card("0000:04:00.0", None)
    python(machine, f"""
        def unplug():
            os.unlink(os.path.join(sys.argv[1], sorted(os.listdir(sys.argv[1]))[0]))

        def meddle(*_):
            model.disconnect(meddler)
            {meddle}

        def follow(_, position, removed, added):
            copy[position:position + removed] = model[position:position + added]
            agreed.append(copy == list(model))

        model = {model}
        copy, agreed = list(model), []
        meddler = model.connect("items-changed", meddle)
        model.connect("items-changed", follow)
        {start}
        assert agreed == [True, True] and copy == list(model)
        """, machine.root / "sys/bus/pci/devices")


def test_the_async_forms(machine):
    python(machine, """
        device, other = Gpu.Registry.get_default()
        assert finish(device.query_free_memory_async,
                      device.query_free_memory_finish) == 63542657024

        monitor = monitor_of()
        assert finish(monitor.sample_async, monitor.sample_finish) and monitor.power == 412.5

        for mode in (2, 3):
            edit(sys.argv[1], f"\\n20={int(device.compute_mode)}", f"\\n20={mode}")
            threads = []
            handler = device.connect("notify", lambda *_: threads.append(threading.get_ident()))
            assert finish(device.refresh_async, device.refresh_finish)
            assert device.compute_mode == mode and threads == [threading.get_ident()]
            device.disconnect(handler)

            assert finish(device.load_async, device.load_finish)
            assert Gpu.CudaDevice.from_handle(0) is device

        assert finish(other.load_async, other.load_finish) and other.query_handle()
        """, machine.h100()[0].answers)


@pytest.mark.parametrize("subject, name", [
    ("device", "refresh"), ("device", "query_free_memory"), ("device", "load"),
    ("monitor", "sample")])
def test_each_async_form_can_be_cancelled(machine, subject, name):
    cuda, _, nvml = machine.h100()
    nvml.fault("nvmlInit_v2", "hang")
    python(machine, f"""
        device, monitor = Gpu.Registry.get_default()[0], monitor_of()
        edit(sys.argv[1], "[driver]", "[driver]\\nfault.cuInit=hang")
        cancellable = Gio.Cancellable()
        GLib.timeout_add(200, cancellable.cancel)
        try:
            finish({subject}.{name}_async, {subject}.{name}_finish, cancellable=cancellable)
            sys.exit("it answered")
        except GLib.Error as error:
            assert error.matches(Gio.io_error_quark(), Gio.IOErrorEnum.CANCELLED)
        run_until(lambda: not find_probes())
        """, cuda.answers, env={"GPUDEV_TIMEOUT": "3600"})
