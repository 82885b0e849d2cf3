"""Builds and runs bindings-examples/ against some gpudev."""

import sys

from machine import UUID

LISTING = ["NVIDIA H100 80GB HBM3: 79.2 GiB"]


def run_all(machine, sources, built):
    """The machine has the fake CUDA and the real PoCL."""
    def lines(*command):
        return machine.run(*command).stdout.splitlines()

    for command in ([built / "list-c"], [built / "list-vala"],
                    [sys.executable, sources / "python/list_devices.py"],
                    ["gjs", "-m", sources / "javascript/list.js"]):
        listing = lines(*command)
        assert len(listing) == 2 and listing[:1] == LISTING

    for command in ([built / "run-kernel"], [sys.executable, sources / "python/run_kernel.py"]):
        assert lines(*command)[0].endswith(": 1 4 9 16")
    for command in ([built / "pick-vala"], ["gjs", "-m", sources / "javascript/pick.js"]):
        assert lines(*command)[0].startswith(("cuda:0 NVIDIA", "cl:0 "))

    assert lines(sys.executable, sources / "python/fork_workers.py") == [
        f"worker {number} has GPU-{UUID}" for number in (0, 1)]
    assert lines(sys.executable, sources / "python/log_readings.py", "1")[0].startswith("time,id")
