"""Picking devices for a job, on the servers of nodes.py."""

import os
import shutil
import socket
import sys
import time

import pytest

import nodes
from computers import GIB
from machine import BUILD, ROOT, write
from nodes import address_of, id_of, uuid_of
from programs import python

EXAMPLES = ROOT / "bindings-examples/python"


def picked(machine, *arguments):
    ids = machine.gpudev("pick", *arguments).stdout.removesuffix("\n").split(",")
    return [[f"GPU-{uuid_of(index)}" for index in range(64)].index(name) for name in ids]


def refusal(machine, *arguments, status=1):
    result = machine.gpudev("pick", *arguments, status=status)
    assert result.stdout == ""
    return result.stderr


# Picking

def test_one_device_is_the_emptiest_with_no_fault(machine):
    node = nodes.pcie_node(machine)
    node.use({index: 9 for index in range(8)} | {3: 0, 6: 1})
    assert picked(machine) == [3]
    node.nvml.device({"field-4": 1}, 3)
    assert picked(machine) == [6]
    assert [device["uuid"] for device in machine.json("pick")["devices"]] == [uuid_of(6)]


def test_each_preference_outweighs_those_after_it(machine):
    node = nodes.large_node(machine, 6)
    node.use({2: 41, 3: 30, 4: 35, 5: 39})
    node.nvml.fault("nvmlDeviceGetHandle", 4, "device 0")
    node.nvml.device({"compute": "50:1000"}, 1).device({"remap-pending": 1}, 3)
    order = []
    for _ in range(6):
        order += picked(machine, *(f"uuid!={uuid_of(index)}" for index in order))
    assert order == [4, 5, 3, 1, 2, 0]


def test_empty_cards_come_before_a_close_pair_that_is_full(machine):
    nodes.pcie_node(machine).use({0: 79, 1: 79, 5: 79, 6: 79})
    assert picked(machine, "-n", "2") == [2, 3]
    assert picked(machine, "-n", "5") == [0, 2, 3, 4, 7]


def test_an_unchecked_card_is_taken_with_a_word(machine):
    nodes.lone_card(machine)
    assert machine.gpudev("pick").stderr == ""
    write(machine.lib / "libnvidia-ml.so.1", b"")
    result = machine.gpudev("pick")
    assert result.stdout == f"GPU-{uuid_of(0)}\n"
    [line] = result.stderr.splitlines()
    assert "cuda:0 is taken, though its card was not checked" in line and "libnvidia-ml" in line


def test_nothing_is_picked_without_the_probe(machine):
    nodes.lone_card(machine)
    (machine.lib / "probe").mkdir()
    shutil.copy(BUILD / "gpudev/libgpudev-1.0.so.0", machine.lib)
    probe = shutil.copy(BUILD / "gpudev/probe/gpudev-probe", machine.lib / "probe")
    python(machine, """
        registry = Gpu.Registry.get_default()
        os.unlink(sys.argv[1])
        try:
            sys.exit(registry.pick())
        except GLib.Error as error:
            assert error.matches(Gio.io_error_quark(), Gio.IOErrorEnum.FAILED), error
        """, probe)
    assert "gpudev-probe could not be started" in refusal(machine)
    assert "gpudev-probe" in machine.gpudev("run", "--", "true", status=125).stderr


def test_a_device_that_allows_no_new_process_is_refused(machine):
    node = nodes.large_node(machine, 3)
    node.cuda.device({20: 2}, 0).device({20: 3}, 1).device({20: 3}, 2)
    node.nvml.device({"compute": "50:1000"}, 1).device({"graphics": "51:1000"}, 2)
    _, prohibited, taken = refusal(machine, "-n", "2").splitlines()
    assert "allows no process" in prohibited and "it has process 50" in taken
    assert picked(machine) == [2]


def test_one_mig_instance_is_picked_and_never_several(machine):
    node = nodes.DividedNode(machine)
    node.add_instance(2, "1g.10gb", 10, 2, slot=3)
    assert machine.gpudev("pick").stdout == f"MIG-{uuid_of(0x12)}\n"
    assert refusal(machine, "-n", "2").count("it is a MIG instance") == 3
    assert "3 found, 0 suitable" in refusal(machine, f"uuid!=GPU-{uuid_of(0)}")


@pytest.mark.parametrize("name, key", [
    ("uuid", f"GPU-{uuid_of(0)}"), ("uuid", uuid_of(0).upper()), ("uuid", f"cuda:{uuid_of(0)}"),
    ("pci-address", f"0000{address_of(0)}"), ("pciAddress", address_of(0)[5:]),
    ("pci-address", id_of(0)), ("id", id_of(0)), ("id", "cuda:0")])
def test_keys_compare_as_keys(machine, name, key):
    nodes.large_node(machine, 2).use({1: 1})
    assert picked(machine, f"{name}!={key}") == [1]
    assert "1 suitable" in refusal(machine, "-n", "2", f"{name}={key}")


def test_the_help_has_the_syntax_of_a_requirement(machine):
    assert "NAME OP VALUE" in machine.gpudev("pick", "--help").stdout


def test_closeness_comes_before_memory(machine):
    node = nodes.pcie_node(machine)
    node.use({0: 30, 1: 30, 5: 20, 6: 20})
    assert [picked(machine, "-n", n) for n in "2345"] == [
        [5, 6], [5, 6, 7], [0, 1, 2, 3], [0, 1, 2, 3, 4]]
    node.bridge_cards(0, 7, 4)
    assert picked(machine, "-n", "2") == [0, 7]
    node.bridge_cards(1, 5, 12)
    assert picked(machine, "-n", "2") == [1, 5]


def test_through_nvswitch_memory_decides(machine):
    nodes.nvswitch_node(machine).use({0: 1, 2: 1, 3: 1, 5: 1, 6: 1})
    assert picked(machine, "-n", "3") == [1, 4, 7]


@pytest.mark.parametrize("count", [16, 64])
def test_half_of_a_large_node_is_picked_at_once(machine, count):
    def timed(n):
        start = time.monotonic()
        return picked(machine, "-n", str(n)), time.monotonic() - start

    nodes.large_node(machine, count).use({1: 2, count - 1: 1})
    (_, no_choice), (half, seconds) = timed(count), timed(count // 2)
    assert half == list(range(count // 2, count)) and seconds < 3 * no_choice + 1


def test_cards_are_sampled_side_by_side(machine):
    node = nodes.nvswitch_node(machine)
    for index in range(8):
        node.nvml.fault("nvmlDeviceGetUtilizationRates", "sleep:2000", f"device {index}")
    start = time.monotonic()
    assert picked(machine) == [0] and 2 <= time.monotonic() - start < 12


def test_too_few_says_why_each_other_device_was_refused(machine):
    node = nodes.large_node(machine, 4)
    node.use({1: 50})
    node.nvml.device({"reasons": 0x40}, 2).device({"temperature": None}, 3)
    message = refusal(machine, "-n", "2", "memory-free>=40GiB", "temperature<80")
    summary, *lines = message.splitlines()
    assert "2 wanted, 4 found, 1 suitable" in summary and len(lines) == 3
    assert "cuda:1: memory-free is 30" in lines[0] and "“memory-free>=40GiB”" in lines[0]
    assert "cuda:2: its card has a fault" in lines[1] and "too hot" in lines[1]
    assert "cuda:3: it does not meet “temperature<80”, since “temperature” is missing" in lines[2]


def test_a_device_with_no_card_has_its_own_free_memory(machine):
    machine.cuda(), machine.nvml()
    assert machine.gpudev("pick", "memory-free>50GiB").stdout.startswith("GPU-")
    assert "memory-free is 59.2 GiB" in refusal(machine, "memory-free>60GiB")


def test_a_mig_instance_has_only_its_share_of_the_memory(machine):
    node = nodes.lone_card(machine)
    node.cuda.device({"mig-uuid": uuid_of(9)})
    node.nvml.device({"uuid": f"MIG-{uuid_of(9)}", "pci": None, "total": 11 * GIB}, 1)
    assert machine.gpudev("pick", "memory-free=10GiB").stdout == f"MIG-{uuid_of(9)}\n"
    assert "memory-free is 10" in refusal(machine, "memory-free>=40GiB")


MET = ["memory-free>=80GiB", "memory-free = 81920 MiB", "memory_free>85GB", "memory-free>0",
       "compute-capability>=8.0", "compute-capability<10.0", "compute-capability==9",
       "driver-version>580.99", "supports-fp64=true", "integrated!=true", "vendor-id=0x10de",
       "name=NVIDIA H100 80GB HBM3", "name!=A100", "clock-hz>=1.98GHz", "temperature<=61C",
       "utilization<90%", "power<0.5kW", "state=active", "throttle-reasons!=thermal",
       "device-type=gpu", "CU_DEVICE_ATTRIBUTE_WARP_SIZE=32", "remap-pending=false",
       "numa-node=0", "maxLinkWidth>=16"]
UNMET = ["memory-free>80GiB", "compute-capability>=10.0", "compute-capability!=9.0", "name>=1",
         "supports-fp64=false", "throttle-reasons!=idle", "fan>=0", "fan!=1"]


def test_requirements_that_are_met(machine):
    nodes.lone_card(machine)
    assert picked(machine, *MET) == [0]


@pytest.mark.parametrize("requirement", UNMET)
def test_a_requirement_that_is_not_met(machine, requirement):
    nodes.lone_card(machine)
    assert f"does not meet “{requirement}”" in refusal(machine, requirement)


@pytest.mark.parametrize("requirement, advice", [
    ("memory-fre>=1", "nearest is “memory-free”"),
    ("compute-capabilty>=8", "nearest is “compute-capability”"),
    ("memory-free>=40Gi", "nearest is “GiB”"), ("power<3GiB", "attribute called “GiB”\n"),
    ("compute-units>3W", "has no unit"), ("state=activ", "nearest is “active”"),
    ("supports-fp64=ture", "nearest is “true”"), ("supports-fp64>false", "no order"),
    ("memory-free=>1", "“=>” is not one of"), ("memory-free", "NAME OP VALUE"),
    ("memory-free>=", "NAME OP VALUE"), (">=1", "NAME OP VALUE"), ("", "NAME OP VALUE"),
    ("power<nan", "not a number"), ("compute-capability>=8.x", "not a version"),
    ("uuid!=GPU-0011", "not a whole UUID"), ("pci-address!=80", "not a PCI address"),
    ("id!=0", "not an id"),
    ("processes=1", "can't be compared"), ("max-work-item-sizes=1", "can't be compared"),
])
def test_a_bad_requirement_is_named_even_with_no_device(machine, requirement, advice):
    message = refusal(machine, requirement, status=2)
    assert f"“{requirement}”" in message and advice in message


def test_text_from_a_driver_or_an_argument_stays_text(machine):
    nodes.lone_card(machine).cuda.device({"name": b"a\x1b[2J\nb"})
    assert refusal(machine, "name=c").count("\n") == 2
    assert "a\\u001b[2J" in refusal(machine, "name=c")
    assert "\\u001b" in refusal(machine, b"\x1b\xff=1", status=2)


def test_pick_in_python(machine):
    nodes.pcie_node(machine).use({0: 1})
    python(machine, """
        registry = Gpu.Registry.get_default()
        assert registry.pick() == registry.pick(1, None) == [registry[1]]
        assert registry.pick(2) == [registry[5], registry[6]]
        assert registry.pick(requirements="memory-used>0") == [registry[0]]

        for arguments, domain in [((9,), "gpu-error-quark"), ((0,), "g-io-error-quark"),
                                  ((1, ("fann>1",)), "g-io-error-quark")]:
            try:
                sys.exit(registry.pick(*arguments))
            except GLib.Error as error:
                assert error.domain == domain
        """)


def test_ctrl_c_ends_a_pick(machine):
    nodes.pcie_node(machine).nvml.fault("nvmlInit_v2", "hang")
    python(machine, """
        registry = Gpu.Registry.get_default()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        start = time.monotonic()
        try:
            sys.exit(registry.pick(2))
        except KeyboardInterrupt:
            assert time.monotonic() - start < 4
        """)


def test_a_machine_with_no_card(machine):
    assert "1 wanted, 0 found" in refusal(machine)


# The examples

def test_the_launcher_pins_each_worker_near_its_gpu(machine):
    node = nodes.pcie_node(machine)
    allowed = sorted(os.sched_getaffinity(0))
    node.use({0: 70})
    node.cards[5].set({"local_cpulist": f"{allowed[-1]},9000-9001"})
    node.cards[6].set({"local_cpulist": "9000"})
    worker = ("import os; e = os.environ; os.write(1, f\"{e['RANK']} {e['CUDA_VISIBLE_DEVICES']} "
              "{sorted(os.sched_getaffinity(0))}\\n\".encode())")
    launch = [sys.executable, EXAMPLES / "pin_workers.py"]

    result = machine.run(*launch, "2", "memory-free>=40GiB", "--", sys.executable, "-c", worker)
    assert sorted(result.stdout.splitlines()) == [f"0 GPU-{uuid_of(5)} {allowed[-1:]}",
                                                  f"1 GPU-{uuid_of(6)} {allowed}"]
    assert "9 wanted" in machine.run(*launch, "9", "--", "true", status=1).stderr
    assert machine.run(*launch, "1", "--", "false", status=1).stderr == ""


def test_the_wrapper_reports_energy_and_peak_memory(machine):
    node = nodes.large_node(machine, 2)
    node.nvml.device({"energy": 5000000})
    job = (f"sed -i 's/^used=0/used={7 * GIB}/; s/^energy=.*/energy=5250000/' $0; sleep 2; "
           "sed -i 's/^used=.*/used=0/' $0; exit 7")
    result = machine.run(sys.executable, EXAMPLES / "measure_job.py", "sh", "-c", job,
                         node.nvml.answers, status=7)
    assert result.stderr.splitlines() == [f"{id_of(0)}: energy 250 J, peak memory 7.0 GiB",
                                          f"{id_of(1)}: energy unknown, peak memory 7.0 GiB"]


def test_slurms_gres_conf(machine):
    node = nodes.large_node(machine, 3)
    node.bridge_cards(0, 2, 12)
    machine.card("ast", "0000:03:00.0", 0x1A03, 0x2000, 0, 0x30000)
    example = [sys.executable, EXAMPLES / "gres_conf.py"]
    for index, minor in enumerate([2, 0, 1]):
        write(machine.root / f"proc/driver/nvidia/gpus/{address_of(index)}/information",
              f"Model: \t\t NVIDIA H100 80GB HBM3\nDevice Minor: \t {minor}")
        write(machine.root / f"dev/nvidia{minor}", "")

    start = f"NodeName={socket.gethostname().split('.')[0]} Name=gpu Type=nvidia_h100_80gb_hbm3"
    assert machine.run(*example).stdout.splitlines() == [
        f"{start} File=/dev/nvidia{minor} Links={links} Flags=nvidia_gpu_env"
        for minor, links in [(2, "-1,0,12"), (0, "0,-1,0"), (1, "12,0,-1")]]


def test_slurms_gres_conf_for_a_radeon(machine):
    machine.amd_card()
    assert machine.run(sys.executable, EXAMPLES / "gres_conf.py").stdout.split()[3:] == [
        "File=/dev/dri/renderD128", "Links=-1", "Flags=amd_gpu_env"]


@pytest.mark.parametrize("command, early", [
    ("pick", True), ("get cuda:0 memory-free", True), ("get cuda:0 name", False)])
def test_nvml_starts_beside_cuda_if_a_reading_is_to_follow(machine, command, early):
    cuda, _, nvml = machine.h100()
    cuda.fault("cuInit", "hang")
    calls = nvml.log()
    machine.gpudev(*command.split(), status=1, env={"GPUDEV_TIMEOUT": "1"})
    assert any(call.startswith("nvmlInit") for call in calls()) == early


def test_a_lookup_lets_the_driver_go_with_its_monitor(machine):
    nvml = machine.h100()[2]
    nvml.log()
    python(machine, """
        import time
        lookup = Gpu.Lookup.new(Gpu.Registry.peek_default(), "cuda:0", ["power"])
        lookup.sample()
        assert lookup.query("power") == 412.5
        lookup.get_monitor().stop()
        deadline = time.monotonic() + 20
        while "nvmlShutdown" not in open(sys.argv[1]).read():
            assert time.monotonic() < deadline
            time.sleep(0.02)
        """, nvml.groups["driver"]["log"])
