"""What the tests do in the GTK monitor's window: gtk_scenarios.py COMPUTER SCENARIO"""

import json
import math
import shutil
import subprocess
from itertools import groupby

from gtk_driver import (click, file, find, has_scanned, keep_working, open_tab, open_window, run,
                        says, select, texts, until, wait_for_readings)
from gi.repository import Adw, Gpu, Gtk

from graph import Graph
from gtk_computers import SECRET
from machine import GPUDEV, ROOT
from programs import find_probes

SHOWN_MARKUP = "<b>&\\u001b"


def graphs(page):
    return {graph.topic.reading for graph in find(page, Graph)}


def list_kept(page, name):
    """With None for each gap."""
    values = page.activity.watch.history.list_values(name)
    return [value for value, _ in groupby(None if math.isnan(each) else each for each in values)]


def opening_wakes_nothing(laptop):
    cuda_calls, nvml_calls = laptop.cuda.log(), laptop.nvml.log()
    keep_working(laptop)
    window = open_window()
    until(lambda: says(window.sidebar, "Discrete", "Suspended", "Integrated", " %"))
    assert window.right.title.get_title() == "Overview"

    intel = select(window, 2)
    until(lambda: graphs(intel) == {"utilization", "video-utilization", "clock-hz"})
    until(lambda: says(intel, "firefox", "480.0 MiB", "can’t be seen", "leaves them out"))

    geforce = select(window, 1)
    until(lambda: says(geforce, "Suspended", "asleep"))
    open_tab(geforce, "details")
    until(lambda: says(geforce, "0000:01:00.0"))
    devices = open_tab(geforce, "devices")
    until(lambda: says(devices, "Wake and Scan"))
    assert cuda_calls() == nvml_calls() == []

    click(devices, "Wake and Scan")
    until(lambda: says(devices, "CUDA · cuda:0", "Warp Size"))


def a_card_wakes(laptop):
    window = open_window()
    page = select(window, 1)
    until(lambda: says(page, "Suspended"))
    laptop.geforce.set({"power/runtime_status": "active"})
    until(lambda: says(page, "61 W of 80 W", "blender", "PCIe Receive Rate", "“power/control”"))
    assert "tensor-utilization" not in graphs(page)
    until(lambda: has_scanned(window) and len(window.machine.registry) == 1)
    until(lambda: window.item.uuid is not None)


def a_radeon_without_opencl(desktop):
    window = open_window()
    page = window.page.get_child()
    until(lambda: says(page, "96 W of 255 W", "System Memory Used", "512.0 MiB", "supertuxkart"))
    assert graphs(page) == {"utilization", "video-utilization", "memory-used", "power",
                            "temperature", "clock-hz", "fan"}
    until(lambda: has_scanned(window))
    assert list(window.sidebar.entries) == [window.item] and not says(window, "OpenCL")

    desktop.radeon.set({"hwmon/hwmon3/power1_average": "unreadable"})
    until(lambda: not says(page, "96 W"))
    desktop.radeon.sensors({"power1_average": 120 * 10**6})
    until(lambda: list_kept(page, "power")[-1] == 120)
    assert list_kept(page, "power")[-3:] == [96, None, 120]

    open_tab(page, "details")
    until(lambda: says(page, "Kernel Driver", "amdgpu", "Fan Speed", "1100 rpm"))
    assert not says(page, "Performance State")
    open_tab(page, "devices")
    until(lambda: says(page, "Vulkan · vk:0", "RADV", "Subgroup Size"))


def hotplug(desktop):
    window = open_window()
    first = window.item
    added = desktop.machine.amd_card("0000:04:00.0", 1).set({"gpu_busy_percent": 77})
    until(lambda: says(window.sidebar, "Overview", "04:00.0", "77 %"))
    assert window.item is first
    overview = select(window, 0)
    until(lambda: says(overview, "03:00.0", "04:00.0"))

    select(window, 2)
    root = desktop.machine.root
    for link in ("bus/pci/devices/0000:04:00.0", "class/drm/card1", "class/drm/renderD129"):
        (root / "sys" / link).unlink()
    shutil.rmtree(added.folder)
    until(lambda: says(window, "was removed") and window.item is first)
    assert not says(window.sidebar, "04:00.0") and not says(window.sidebar, "Overview")


def a_sick_server(server):
    server.nvml.fault("nvmlDeviceGetMemoryInfo_v2", 15, "device 7")
    window = open_window()
    overview = window.page.get_child()
    until(lambda: len(overview.notices.notices) == 4 and says(window.sidebar, "87 %", "Lost"))
    assert [[notice.title, notice.card[-7:]] for notice in overview.notices.notices] == [
        ["Uncorrected Memory Errors", "82:00.0"], ["Overheated", "85:00.0"],
        ["Not Responding", "87:00.0"], ["Narrow PCIe Link", "86:00.0"]]
    assert len({text for text in texts(window.sidebar) if "Discrete" in text}) == 8
    assert len(overview.tiles) == 8 and not says(window, "Display Only")

    overview.notices.get_row_at_index(1).activate()
    page = window.page.get_child()
    until(lambda: says(page, "Check its cooling", "Throttled", "Hardware Slowdown for"))
    until(lambda: graphs(page) >= {"sm-utilization", "tensor-utilization", "link-receive-rate",
                                   "direct-receive-rate"})
    assert window.item.pci_address == "0000:85:00.0" and says(page, "71 %", "root · PID 4205")
    server.nvml.device({"reasons": 0}, 5)
    until(lambda: says(page, " s Ago") and not says(page, "Overheated"))

    lost = select(window, 8)
    until(lambda: says(lost, "Not Responding"))
    window.activate_action("win.show-other-hardware")
    until(lambda: says(window.sidebar, "Display Only"))
    chip = select(window, 9)
    until(lambda: says(chip, "offers no readings"))


def costly_readings_follow_the_screen(server):
    server.nvml.log()
    log = server.nvml.library.with_name("libnvidia-ml.so.1.log")
    window = open_window()
    until(lambda: has_scanned(window) and all(card.uuid for card in window.machine.list_gpus()))

    def wait_for_calls(*wanted):
        """For each kind of call, the number of devices that get it."""
        def count():
            log.write_text("")
            wait_for_readings(window.machine.watch(window.machine.cards[0]).monitor)
            calls = [line.split(" ", 1) for line in log.read_text().splitlines()]
            return tuple(len({call[-1] for call in calls if kind in call[0]})
                         for kind in ("PowerUsage", "GpmSampleGet", "RunningProcesses"))

        until(lambda: count() == wanted)

    wait_for_calls(8, 0, 8)
    select(window, 1)
    wait_for_calls(8, 1, 1)
    window.set_visible(False)
    wait_for_calls(8, 0, 0)


def without_time(snapshot):
    return {**json.loads(snapshot), "time": None}


def snapshots(server):
    window = open_window()
    saved = server.machine.folder / "<saved>.json"
    until(lambda: has_scanned(window))
    window.save_snapshot(file(saved))
    until(saved.exists)
    assert all("reading" in card for card in json.loads(saved.read_text())["cards"])
    printed = subprocess.run([GPUDEV, "--json"], capture_output=True, check=True).stdout
    assert without_time(saved.read_text()) == without_time(printed)

    window.open_snapshot(file(ROOT / "meson.build"))
    assert "line 1" in window.dialog.get_body() and window.computer is window.machine
    window.dialog.close()

    window.open_snapshot(file(saved))
    until(lambda: says(window, "<saved>.json", ", saved ", "Overheated", "Narrow PCIe Link"))
    page = select(window, 1)
    until(lambda: says(page, "412.5 W of 700 W"))
    assert not says(page, "Processes") and not says(page, "History")
    open_tab(page, "devices")
    until(lambda: says(page, "cuda:0"))

    window.open_snapshot(file(ROOT / "data/snapshots/h100.json"))
    until(lambda: says(window.page, "NVIDIA H100", "Hopper"))
    click(window.snapshot_bar, "Close")
    until(lambda: says(window.sidebar, "87:00.0") and not says(window, "Snapshot"))
    window.close()

    until(lambda: not find_probes())
    calls = server.nvml.log()
    window = open_window(saved)
    window.set_default_size(360, 640)
    until(lambda: says(window.right.widget, "Overheated", "Snapshot <saved>.json")
          and not window.sidebar.get_mapped())
    assert calls() == [] and not find_probes()


def a_narrow_dark_window(server):
    Adw.StyleManager.get_default().set_color_scheme(Adw.ColorScheme.FORCE_DARK)
    window = open_window()
    window.set_default_size(360, 640)

    def assert_fits():
        assert window.measure(Gtk.Orientation.HORIZONTAL, -1)[0] <= 360 + 10  # and its border

    until(lambda: says(window, "Overheated") and not window.sidebar.get_mapped())
    assert_fits()
    window.activate_action("win.back")
    until(window.sidebar.get_mapped)
    page = select(window, 6)
    for tab, text in [("activity", "Tensor"), ("details", "switch × 18"), ("devices", "Warp Size")]:
        open_tab(page, tab)
        until(lambda: says(page, text))
        assert_fits()


def instances(divided):
    window = open_window()
    until(lambda: says(window.sidebar, "3g.40gb · MIG Instance", "11.0 GiB", "1g.10gb"))
    page = select(window, 2)
    until(lambda: says(page, "serve") and graphs(page) == {"memory-used"})
    assert not says(page, "train")

    divided.node.nvml.device({"uuid": None}, 1)
    window.activate_action("win.scan")
    until(lambda: not says(window.sidebar, "3g.40gb"))


def processes(workstation):
    window = open_window()
    page = select(window, 1)
    until(lambda: says(page, SHOWN_MARKUP, "root · PID 50", "Unknown", "PID 5000001"))
    assert not says(window, SECRET)
    window.activate_action("win.show-commands")
    until(lambda: says(page, SECRET))
    window.activate_action("win.show-commands")
    until(lambda: says(page, "PID 50") and not says(page, SECRET))

    rows = page.activity.processes.list
    focused = rows.get_row_at_index(1)
    assert focused.grab_focus() and says(focused, "PID 50")
    workstation.nvml.device({"compute": "50:9000 5000001:200"})
    until(lambda: focused.get_index() == 0)
    assert window.get_focus() is focused
    workstation.nvml.device({"compute": "50:1 5000001:200"})
    until(lambda: focused.get_index() == 1)
    click(page, "Name")
    assert focused.get_index() == 0
    workstation.nvml.device({"compute": None})
    until(lambda: says(page, "No process uses this card"))


def devices_and_problems(workstation):
    window = open_window()
    until(lambda: has_scanned(window))
    assert says(window.sidebar, SHOWN_MARKUP) and says(window.page, SHOWN_MARKUP)

    page = select(window, 1)
    window.activate_action("win.search")
    assert window.get_focus().is_ancestor(page.details)
    attributes = open_tab(page, "devices").get_child()
    until(lambda: len(texts(attributes)) > 400)
    attributes.entry.set_text("WARP_SIZE")
    until(lambda: len(texts(attributes.list)) < 9)
    assert says(attributes, "Warp Size", "32", "The number of threads in a warp.")
    attributes.entry.set_text("no such thing")
    until(lambda: says(attributes, "No Results"))

    assert says(select(window, 3), "<broken>.icd", "Update or remove")
    window.activate_action("win.show-other-hardware")
    assert says(select(window, 4), "Portable Computing Language")

    window.activate_action("win.copy")
    copied = []
    window.get_clipboard().read_text_async(None, lambda c, r: copied.append(c.read_text_finish(r)))
    until(lambda: copied)
    assert "CUDA 13.0" in copied[0] and "<broken>.icd" in copied[0] and SECRET not in copied[0]


def nvml_crashes(workstation):
    window = open_window()
    page = select(window, 1)
    until(lambda: says(page, "412.5 W"))
    workstation.nvml.fault("nvmlDeviceGetPowerUsage", "segv", "device 0")
    until(lambda: says(page, "Not Responding", "libnvidia-ml") and says(window.sidebar, "Lost"))
    assert not says(page, "412.5 W")

    workstation.radeon.set({"gpu_busy_percent": 55})
    until(lambda: says(window.sidebar, "55 %"))
    workstation.nvml.device({"fault.nvmlDeviceGetPowerUsage": None, "power": 100000})
    until(lambda: says(page, "100 W of 700 W") and not says(page, "Not Responding"))


def minimised(desktop):
    window = open_window()
    until(lambda: has_scanned(window) and says(window, "96 W"))
    wait_for_readings(window.page.get_child().activity.watch.monitor)
    window.minimize()
    until(lambda: not window.visibility.seen)

    desktop.radeon.sensors({"power1_average": 120 * 10**6})
    until(lambda: 120 in list_kept(window.page.get_child(), "power"))
    assert says(window, "96 W")

    # Wayland lets a program raise its window only by showing it anew.
    window.set_visible(False)
    window.present()
    until(lambda: says(window, "120 W"))


def choosing_a_file(desktop):
    def list_dialogs():
        return [top for top in Gtk.Window.list_toplevels() if top.get_mapped() and top != window]

    window = open_window()
    for action, button in [("win.open", "Open"), ("win.save", "Save")]:
        window.activate_action(action)
        until(lambda: any(button in texts(dialog) for dialog in list_dialogs()))
        list_dialogs()[0].close()
        until(lambda: not list_dialogs())
    assert window.computer is window.machine


def a_hanging_icd(workstation):
    window = open_window()
    until(lambda: len(window.machine.registry) == 2)
    page = select(window, 1)
    until(lambda: says(page, "87 %"))
    assert window.spinner.get_spinning() and window.machine.scans == 1


def no_gpu(bare):
    window = open_window()
    until(lambda: says(window.page, "No GPU Found", "registers no OpenCL driver"))


def a_device_with_no_card(bare):
    window = open_window()
    until(lambda: says(window, "Vulkan 1.", "Subgroup Size"))
    assert isinstance(window.item, Gpu.VkDevice)


if __name__ == "__main__":
    run(globals())
