"""Python, JavaScript, Vala and C++ see what C sees."""

import json
import re
import subprocess
import sys
import textwrap
from xml.etree.ElementTree import parse

import pytest

import programs
from fakes.vulkan_driver import VulkanDriver
from machine import BUILD, ROOT, lacks_vala, write
from tables import TABLES

SOURCES, BUILT = ROOT / "tests/bindings", BUILD / "tests/bindings"
LIBRARY = BUILD / "gpudev/libgpudev-1.0.so.0"
GIR = parse(BUILD / "gpudev/Gpu-1.0.gir")
CORE, C = ("{http://www.gtk.org/introspection/%s/1.0}" % name for name in ("core", "c"))


def command(program, language):
    if lacks_vala(language):
        pytest.skip("the Vala bindings are not built")
    return {"python": [sys.executable, SOURCES / f"{program}.py"],
            "gjs": ["gjs", "-m", SOURCES / f"{program}.js"]}.get(
                language, [BUILT / f"{program}-{language}"])


def python(machine, code):
    head = ("import gi, pytest\ngi.require_version('Gpu', '1.0')\n"
            "from gi.repository import GLib, Gpu")
    result = machine.run(sys.executable, "-c", f"{head}\n{textwrap.dedent(code)}\nprint('done')")
    assert result.stdout == "done\n"


def symbols(which):
    return {line.split()[-1].split("@")[0] for line in subprocess.check_output(
        ["nm", "-D", f"--{which}-only", LIBRARY], text=True).splitlines()}


@pytest.mark.parametrize("language", ["python", "gjs", "vala", "cpp"])
def test_every_property_is_what_c_gets(machine, language):
    machine.real_icd("pocl").cuda()
    VulkanDriver(machine, driverID=999)
    expected = sorted(machine.run(*command("dump", "c")).stdout.splitlines())
    assert len(expected) == sum(len(TABLES[f"Gpu{api}Device"].rows) + len(["card", "instance"])
                                for api in ("Cuda", "Cl", "Vk"))
    assert sorted(machine.run(*command("dump", language)).stdout.splitlines()) == expected


@pytest.mark.parametrize("language", ["python", "gjs", "vala"])
def test_readings_bind(machine, language):
    machine.h100()
    assert machine.run(*command("bind", language)).stdout == "412.5\n"


def test_gjs_has_its_own_spelling_and_can_iterate(machine):
    machine.h100()[2].device({"compute": "1:4096"})
    assert json.loads(machine.run(*command("spelling", "gjs")).stdout) == {
        "clock": [True, 1_980_000_000, "1.98 GHz"], "lookups": [412.5, None],
        "labels": ["Memory Used", "Power Limit"], "fans": [7, -1], "refusal": True, "pids": [1],
        "devices": 2, "spread": [1, 2, 1]}


def test_python_threads_finish_every_time(machine):
    machine.real_icd("pocl")
    for _ in range(20):
        machine.run(*command("threads", "python"), timeout=60)


def test_the_override(machine):
    cuda, _, _ = machine.h100()
    python(machine, f"""
        device, other = Gpu.Registry.get_default().list_devices()
        assert (device.warp_size, device.atomic_reduction_supported) == (32, None)
        assert device.max_work_item_sizes == (1024, 1024, 64) and device.peers == ()
        assert other.opencl_c_all_versions[0] == ("OpenCL C", 1 << 22)
        assert device.query("CU_DEVICE_ATTRIBUTE_WARP_SIZE") == 32 and "warp_size" in dir(device)
        assert repr(device).startswith("<Gpu.CudaDevice name='NVIDIA H100 80GB HBM3' id='cuda:")
        assert "warp" in Gpu.CudaDevice.warp_size.__doc__
        for name in ("warp_size", "l2_cache_size", "card"):
            pytest.raises(AttributeError, setattr, device, name, 1)
        pytest.raises(AttributeError, getattr, device, "wrap_size")
        error = pytest.raises(GLib.Error, device.query, "atomic_reduction_supported").value
        assert (error.domain, error.code) == ("gpu-error-quark", Gpu.Error.DRIVER)

        device.as_dict().clear()
        assert device.as_dict()["warp_size"] == 32
        assert "atomic_reduction_supported" not in device.as_dict()

        seen = []
        device.connect("notify", lambda *_: seen.append(device.compute_mode))
        assert device.compute_mode == Gpu.CudaComputeMode.DEFAULT
        with open("{cuda.library}.ini", "a") as answers:
            answers.write("20=2")
        device.refresh()
        assert seen == [device.as_dict()["compute_mode"]] == [Gpu.CudaComputeMode.PROHIBITED]
        with open("{cuda.library}.ini", "a") as answers, device.freeze_notify():
            print("\\n20=3", file=answers, flush=True)
            Gpu.Registry.get_default().scan()
            assert device.compute_mode == Gpu.CudaComputeMode.EXCLUSIVE_PROCESS
        assert Gpu.CudaDevice.from_handle(device.query_handle()) is device

        monitor = Gpu.Monitor.new(device.card)
        monitor.interval = 0.5
        assert (monitor.props.interval, monitor.power) == (0.5, None)
        pytest.raises(ValueError, setattr, monitor, "interval", 0)
        monitor.sample()
        assert (monitor.power, monitor.fan, list(monitor.processes)) == (412.5, None, [])
        assert "state='active'" in repr(monitor) and Gpu.CudaDevice().name is None
    """)


def test_pyopencl_leads_to_the_listed_instance_and_back(machine):
    pytest.importorskip("pyopencl", reason="pyopencl is not installed")
    python(machine.real_icd("pocl"), """
        import pyopencl as cl
        theirs = cl.get_platforms()[0].get_devices()[0]
        ours = Gpu.ClDevice.from_handle(theirs.int_ptr)
        assert ours is Gpu.Registry.get_default()[0] is Gpu.ClDevice.from_handle(theirs)
        assert cl.Device.from_int_ptr(ours.query_handle()) == theirs
        assert Gpu.ClPlatform.from_handle(theirs.platform) is ours.platform
        assert Gpu.ClDevice.from_handle(0) is None

        part = theirs.create_sub_devices([cl.device_partition_property.EQUALLY, 1])[0]
        before = part.reference_count
        wrapped = Gpu.ClDevice.from_handle(part)
        assert wrapped.parent_device is ours and part.reference_count == before + 1
        assert wrapped.refresh() and wrapped.reference_count == before + 1
        del wrapped
        assert part.reference_count == before
    """)


# A program's own use of Vulkan. open_vulkan() returns an instance and its physical devices.
VULKAN = """
        import ctypes, pytest, struct
        loader = ctypes.CDLL("libvulkan.so.1")

        def open_vulkan(minor):
            application = ctypes.create_string_buffer(
                struct.pack("IPPIPII", 0, 0, 0, 0, 0, 0, 1 << 22 | minor << 12))
            info = struct.pack("IPIPIPIP", 1, 0, 0, ctypes.addressof(application), 0, 0, 0, 0)
            instance, count = ctypes.c_void_p(), ctypes.c_uint32(8)
            found = (ctypes.c_void_p * 8)()
            assert loader.vkCreateInstance(info, None, ctypes.byref(instance)) == 0
            assert loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), found) == 0
            return instance.value, found[:count.value]
"""


@pytest.mark.parametrize("minor", [0, 3])
def test_a_vulkan_handle_leads_to_the_listed_instance(machine, minor):
    programs.python(machine.real_vulkan("lvp"), VULKAN + f"""
        instance, [handle] = open_vulkan({minor})
        device = Gpu.VkDevice.from_handle(instance, handle)
        assert len(Gpu.Registry.peek_default()) == 0 and device.driver_name == "llvmpipe"
        assert device is Gpu.Registry.get_default().find("vk:0")
        assert device.has_extension("VK_KHR_8bit_storage") and not device.has_extension("VK_KHR")
        assert device.check_version(1, 3) and not device.check_version(2, 0)
        assert device.query("maxImageDimension2D") == device.max_image_dimension2d > 0
        assert Gpu.VkDevice.from_handle(instance, 0) is None

        other, [others_handle] = open_vulkan({minor})
        assert Gpu.VkDevice.from_handle(other, others_handle) is device
        with pytest.raises(GLib.Error, match="not a device of"):
            Gpu.VkDevice.from_handle(other, handle)

        for dead in (instance, other):
            loader.vkDestroyInstance(ctypes.c_void_p(dead), None)
        assert device.refresh() and finish(device.refresh_async, device.refresh_finish)
        with pytest.raises(GLib.Error, match="no handle of its own"):
            finish(device.load_async, device.load_finish)
    """)


def test_vulkan_handles_of_two_gpus_of_one_model(machine):
    VulkanDriver(machine).device({"deviceUUID": b"other", "pciDevice": 7}, 1)
    programs.python(machine, VULKAN + """
        instance, handles = open_vulkan(1)
        chosen = os.environ["VK_DRIVER_FILES"]
        os.environ["VK_DRIVER_FILES"] = "/nowhere"
        with pytest.raises(GLib.Error, match="does not find NVIDIA H100"):
            Gpu.VkDevice.from_handle(instance, handles[0])

        os.environ["VK_DRIVER_FILES"] = chosen
        devices = [Gpu.VkDevice.from_handle(instance, handle) for handle in handles]
        assert set(devices) == set(Gpu.Registry.get_default()) and len(set(devices)) == 2

        instance, handles = open_vulkan(0)
        with pytest.raises(GLib.Error, match="2 devices look like"):
            Gpu.VkDevice.from_handle(instance, handles[0])
    """)


def test_the_stubs_give_types(machine):
    write(machine.folder / "gi/__init__.pyi", "")
    write(machine.folder / "gi/repository/__init__.pyi", "")
    write(machine.folder / "gi/repository/Gpu.pyi", (BUILD / "gpudev/python/Gpu.pyi").read_bytes())
    write(machine.folder / "use.py", textwrap.dedent("""
        from gi.repository import Gpu
        for device in Gpu.Registry.get_default():
            if isinstance(device, Gpu.CudaDevice):
                reveal_type((device.warp_size, device.max_work_item_sizes, device.format("a")))
                device.warp_size = 1"""))
    lines = subprocess.run([sys.executable, "-m", "mypy", "use.py"], cwd=machine.folder, text=True,
                           capture_output=True).stdout.replace("builtins.", "").splitlines()
    assert len(lines) == 3 and "read-only" in lines[1], lines
    assert re.search(r"\[(Union\[)?int(,| \|) None.*tuple\[int, \.\.\.\].*str", lines[0])


def test_the_stubs_know_readings_and_bindings(machine):
    write(machine.folder / "gi/__init__.pyi", "")
    write(machine.folder / "gi/repository/__init__.pyi", "")
    write(machine.folder / "gi/repository/Gpu.pyi", (BUILD / "gpudev/python/Gpu.pyi").read_bytes())
    write(machine.folder / "use.py", textwrap.dedent("""
        from typing import Optional
        from gi.repository import Gpu
        with Gpu.Monitor.new(Gpu.CardList.get_default()[0]) as monitor:
            monitor.bind_format("power", monitor, "label").unbind()
            for reading in monitor.watch(0.5, count=2):
                pid: Optional[int] = reading.processes[0].pid
                text: str = Gpu.CardKind.NPU.label + str(reading.time + 1)
                power: float = reading.power"""))
    lines = subprocess.run([sys.executable, "-m", "mypy", "use.py"], cwd=machine.folder, text=True,
                           capture_output=True).stdout.splitlines()
    assert len(lines) == 2 and lines[0].startswith("use.py:9: error: Incompatible types"), lines


def test_the_stubs_have_every_function_and_are_valid():
    stubs = BUILD / "gpudev/python/Gpu.pyi"
    names = {node.get("shadows", node.get("name")) for node in GIR.iter()
             if node.get(f"{C}identifier", "").islower()}
    assert names - set(re.findall(r"def (\w+)", stubs.read_text())) == set()
    subprocess.run([sys.executable, "-m", "mypy", "--cache-dir=/dev/null", stubs], check=True,
                   cwd=stubs.parent)


def test_the_exports_are_the_girs():
    described = {value for node in GIR.iter() for key, value in node.items()
                 if key == f"{C}identifier" and value.islower() or key.endswith("get-type")}
    assert symbols("defined") == described and all(name.startswith("gpu_") for name in described)


def test_no_symbol_that_json_glib_has_too():
    assert not symbols("undefined") & {"json_object_get_type", "json_object_equal",
                                       "json_object_iter_next"}


def test_every_property_is_documented():
    docs = {("Gpu" + node.get("name"), prop.get("name")): prop.findtext(f"{CORE}doc")
            for node in GIR.iter(f"{CORE}class") for prop in node.iter(f"{CORE}property")}
    assert all(docs.values())
    for table in (table for table in TABLES.values() if table.public):
        for row in table.rows:
            text = docs.get((table.type_name, row.name)) or docs[table.parent, row.name]
            assert all(fact in text for fact in (row.description, row.unit, *row.constants))


def test_gjs_lists_values(machine):
    machine.h100()
    values = json.loads(machine.run("gjs", "-c", """
        const device = imports.gi.Gpu.Registry.get_default().get_item(0);
        const [values, names] = device.list_values(false);
        print(JSON.stringify(Object.fromEntries(names.map((name, i) => [name, values[i]]))));
        """).stdout)
    assert (values["name"], values["warp-size"]) == ("NVIDIA H100 80GB HBM3", 32)


def test_vala_owns_the_items_of_each_list():
    if lacks_vala("vala"):
        pytest.skip("the Vala bindings are not built")
    weak = re.findall(r"<weak (?!Gpu.AttributeInfo>|string>).*? (\w+) \(",
                      (BUILD / "gpudev/gpudev-1.0.vapi").read_text())
    assert weak == [], "name the type of their items in gpudev/Gpu-1.0.metadata"


def test_each_asynchronous_call_has_the_names_that_a_scanner_pairs():
    """From these a newer scanner derives `finish-func`, an annotation that 1.74 refuses."""
    for top in GIR.iterfind(f"{CORE}namespace/*"):
        names = {node.get("name") for node in top}
        for node in top.iterfind(f"*/*/{CORE}parameter/*[@name='Gio.AsyncReadyCallback']/../../.."):
            assert node.get("name").endswith("_async")
            assert node.get("name").replace("_async", "_finish") in names


def test_a_monitor_with_no_card_has_no_wakefulness(machine):
    machine.icd()
    python(machine, """
        lookup = Gpu.Lookup.new(Gpu.Registry.get_default(), "cl:0", ["power"])
        lookup.sample()
        for monitor in Gpu.Monitor(), lookup.get_monitor():
            assert monitor.card is None and monitor.explain_wakefulness() is None
    """)
