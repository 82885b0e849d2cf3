"""Runs short Python programs on a made-up machine, and looks at the probes that they start."""

import os
import sys
import textwrap
import time
from pathlib import Path

PRELUDE = f"""
import gc, os, signal, sys, threading, time
sys.path.insert(0, {str(Path(__file__).parent)!r})
from gi.repository import Gio, GLib, Gpu
from programs import edit, find_probes
ACTIVE, LOST = Gpu.MonitorState.ACTIVE, Gpu.MonitorState.LOST

def monitor_of(position=0, interval=1):
    return Gpu.Monitor(card=Gpu.CardList.get_default()[position], interval=interval)

def run_for(seconds):
    end = time.monotonic() + seconds
    run_until(lambda: time.monotonic() > end, seconds + 1)

def run_until(condition, limit=30):
    end = time.monotonic() + limit
    waker = GLib.timeout_add(10, lambda: True)
    while not condition():
        assert time.monotonic() < end, "it did not come about"
        GLib.MainContext.default().iteration(True)
    GLib.source_remove(waker)

def finish(start, end, *arguments, cancellable=None):
    results = []
    start(*arguments, cancellable, lambda _, result: results.append(result))
    run_until(lambda: results)
    return end(results[0])
"""


def command(source, *arguments):
    return [sys.executable, "-B", "-c", PRELUDE + textwrap.dedent(source), *map(str, arguments)]


def python(machine, source, *arguments, **how):
    from machine import BUILD
    if not (BUILD / "gpudev/Gpu-1.0.typelib").exists():
        import pytest
        pytest.skip("this build has no bindings; the plain build runs this test")
    result = machine.run(*command(source, *arguments), **{"timeout": 90, **how})
    assert "Traceback" not in result.stderr, result.stderr
    return result


def edit(path, old, new):
    """Changes a file at once, since the probe may be reading it."""
    text = Path(path).read_text()
    assert old in text
    Path(f"{path}.new").write_text(text.replace(old, new))
    os.rename(f"{path}.new", path)


def find_probes(library_path=None):
    """The probe's processes on one made-up machine, supervisors before workers.
    The path goes round umockdev's /proc."""
    mark = f"LD_LIBRARY_PATH={library_path or os.environ['LD_LIBRARY_PATH']}\0".encode()
    found = {}
    for folder in Path("/tmp/../proc").glob("[0-9]*"):
        try:
            status = (folder / "stat").read_text()
            if "(gpudev-probe)" in status and mark in (folder / "environ").read_bytes():
                found[int(folder.name)] = int(status.split()[3])
        except OSError:
            continue
    return sorted(found, key=lambda pid: found[pid] in found)


def wait_until(condition, limit=20):
    end = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < end, "it did not come about"
        time.sleep(0.02)
