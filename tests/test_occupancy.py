"""CUDA's occupancy, against a real H100's answers and against NVIDIA's cuda_occupancy.h."""

import csv
import json
import random
import re
import subprocess

import pytest

from headers import find
from machine import DATA, ROOT, write
from programs import python

KIB = 1024
OLD_SNAPSHOT = DATA / "format-1-h200.json"

# A multiprocessor's threads, registers and KiB of shared memory; then a block's registers and KiB.
CHIPS = {
    "2.0": (1536, 32768, 48, 32768, 48), "2.1": (1536, 32768, 48, 32768, 48),
    "3.0": (2048, 65536, 48, 65536, 48), "3.2": (2048, 65536, 48, 32768, 48),
    "3.5": (2048, 65536, 48, 65536, 48), "3.7": (2048, 131072, 112, 65536, 48),
    "5.0": (2048, 65536, 64, 65536, 48), "5.2": (2048, 65536, 96, 65536, 48),
    "5.3": (2048, 65536, 64, 32768, 48), "6.0": (2048, 65536, 64, 65536, 48),
    "6.1": (2048, 65536, 96, 65536, 48), "6.2": (2048, 65536, 64, 32768, 48),
    "7.0": (2048, 65536, 96, 65536, 96), "7.2": (2048, 65536, 96, 65536, 96),
    "7.5": (1024, 65536, 64, 65536, 64), "8.0": (2048, 65536, 164, 65536, 163),
    "8.6": (1536, 65536, 100, 65536, 99), "8.7": (1536, 65536, 164, 65536, 163),
    "8.9": (1536, 65536, 100, 65536, 99), "9.0": (2048, 65536, 228, 65536, 227),
    "10.0": (2048, 65536, 228, 65536, 227), "10.1": (1536, 65536, 228, 65536, 227),
    "10.3": (2048, 65536, 228, 65536, 227), "11.0": (1536, 65536, 228, 65536, 227),
    "12.0": (1536, 65536, 100, 65536, 99), "12.1": (1536, 65536, 100, 65536, 99),
}

# Prints the blocks and the best size for each kernel that it reads, or -1 for a failure.
WITNESS = r"""
#include <stdio.h>
#include <stdlib.h>
#include "cuda_occupancy.h"
#define ARG(i) atoi (argv[i])
int main (int argc, char **argv) {
  cudaOccDeviceProp device = {
    .computeMajor = ARG (1), .computeMinor = ARG (2), .maxThreadsPerMultiprocessor = ARG (3),
    .regsPerMultiprocessor = ARG (4), .sharedMemPerMultiprocessor = ARG (5) * 1024,
    .regsPerBlock = ARG (6), .sharedMemPerBlockOptin = ARG (7) * 1024,
    .reservedSharedMemPerBlock = ARG (1) >= 8 ? 1024 : 0, .sharedMemPerBlock = 48 * 1024,
    .maxThreadsPerBlock = 1024, .warpSize = 32, .numSms = 1 };
  cudaOccDeviceState state = { CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT };
  cudaOccFuncAttributes kernel = {
    .maxThreadsPerBlock = 1024, .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, .numBlockBarriers = 1,
    .maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin };
  int threads, bytes, grid, size;
  while (scanf ("%d %d %d", &threads, &kernel.numRegs, &bytes) == 3) {
    cudaOccResult result;
    printf ("%d ", cudaOccMaxActiveBlocksPerMultiprocessor (
      &result, &device, &kernel, &state, threads, bytes)
      ? -1 : result.activeBlocksPerMultiprocessor);
    printf ("%d\n", cudaOccMaxPotentialOccupancyBlockSize (
      &grid, &size, &device, &kernel, &state, NULL, bytes) ? -1 : size);
  }
}
"""


def ask(machine, kernels, snapshot=""):
    """The blocks and the best size for each kernel. A failure is its message."""
    return json.loads(python(machine, """
        import json
        device = (Gpu.Registry.new_from_snapshot(sys.argv[1]) if sys.argv[1]
                  else Gpu.Registry.get_default()).find("cuda:0")

        def call(method, *arguments):
            try:
                return method(*arguments)
            except GLib.Error as error:
                assert error.matches(Gpu.error_quark(), Gpu.Error.MISSING)
                return error.message

        print(json.dumps([[call(device.count_active_blocks, *kernel),
                           call(device.suggest_block_size, *kernel[1:])]
                          for kernel in json.load(sys.stdin)]))
        """, snapshot, input=json.dumps(kernels)).stdout)


def save(machine, changes):
    """A snapshot of an H200 with these attributes. None removes one."""
    snapshot = json.loads(OLD_SNAPSHOT.read_text())
    device = snapshot["devices"][0] | changes
    snapshot["devices"] = [{name: value for name, value in device.items() if value is not None}]
    write(machine.folder / "saved.json", json.dumps(snapshot))
    return machine.folder / "saved.json"


def capability(text):
    major, minor = map(int, text.split("."))
    return {"compute-capability": text, "compute-capability-major": major,
            "compute-capability-minor": minor}


@pytest.mark.parametrize("snapshot", ["", ROOT / "data/snapshots/h100.json", OLD_SNAPSHOT],
                         ids=["live", "0.1", "0.2"])
def test_a_real_drivers_answers(machine, snapshot):
    machine.cuda()
    _, *lines = csv.reader((DATA / "h100-occupancy.csv").read_text().splitlines())
    rows = [[int(cell) for cell in line] for line in lines]
    answers = ask(machine, [row[:3] for row in rows], snapshot)
    assert len(rows) == 864 and [blocks for blocks, _ in answers] == [row[3] for row in rows]


@pytest.fixture(scope="module")
def witness(tmp_path_factory):
    program = tmp_path_factory.mktemp("occupancy") / "witness"
    subprocess.run(["cc", "-O1", "-xc", "-", f"-I{find('cuda_occupancy.h').parent}", "-o", program],
                   input=WITNESS, text=True, check=True)
    return program


def test_each_known_capability_is_tried():
    table = (ROOT / "gpudev/backends/cuda/gpu-cuda-chip.c").read_text()
    assert [".".join(pair) for pair in re.findall(r'{ (\d+), (\d+), "', table)] == list(CHIPS)


@pytest.mark.parametrize("chip", CHIPS)
def test_nvidias_header(machine, witness, chip):
    threads, registers, shared, block_registers, block_shared = CHIPS[chip]
    choose = random.Random(chip)
    kernels = [[choose.randint(1, choose.choice([64, 256, 1100])),
                choose.randint(0, choose.choice([40, 128, 260])),
                choose.randint(0, choose.choice([0, 8, block_shared + 2]) * KIB)]
               for _ in range(3000)]
    kernels += [[size, count, block_shared * KIB + over] for size in (32, 1024, 1025)
                for count in (0, 64, 255, 256, 257) for over in (0, 1)]
    lines = subprocess.check_output([witness, *chip.split("."), *map(str, CHIPS[chip])], text=True,
                                    input="".join("%d %d %d\n" % (*kernel,) for kernel in kernels))

    # With no limit on blocks from the driver, gpudev's own is held against the header's too.
    ours = ask(machine, kernels, save(machine, {
        **capability(chip), "max-threads-per-multiprocessor": threads,
        "max-registers-per-multiprocessor": registers, "max-registers-per-block": block_registers,
        "max-shared-memory-per-multiprocessor": shared * KIB,
        "max-shared-memory-per-block-optin": block_shared * KIB if float(chip) >= 7 else 0,
        "reserved-shared-memory-per-block": KIB if float(chip) >= 8 else None,
        "max-blocks-per-multiprocessor": None}))
    assert [" ".join("-1" if isinstance(answer, str) else str(answer) for answer in pair)
            for pair in ours] == lines.splitlines()
    assert float(chip) < 3 or len({blocks for blocks, _ in ours}) > 10


def test_an_impossible_kernel_holds_no_block(machine):
    most = 2**32 - 1
    assert ask(machine, [[0, 32, 0], [1025, 32, 0], [most, 32, 0], [1024, 65, 0], [32, most, 0],
                         [32, 32, 227 * KIB + 1], [32, 32, 2**64 - 1]], OLD_SNAPSHOT) == [
        [0, 1024], [0, 1024], [0, 1024], [0, 896], [0, 0], [0, 0], [0, 0]]


def test_the_drivers_own_limit_on_blocks_counts(machine):
    saved = save(machine, {"max-blocks-per-multiprocessor": 5})
    assert ask(machine, [[32, 16, 0]], saved) == [[5, 1024]]


@pytest.mark.parametrize("changes, cause", [
    (capability("9.1"), "compute capability 9.1"), (capability("13.0"), "compute capability 13.0"),
    ({"compute-capability": None, "compute-capability-minor": None}, "capability (missing)"),
    ({"reserved-shared-memory-per-block": None}, "per-block, which is missing"),
    ({"warp-size": 0}, "warp-size, which is out of range"),
    ({"max-threads-per-block": -1}, "max-threads-per-block, which is out of range"),
    ({"max-shared-memory-per-block-optin": 2**63}, "optin, which is out of range")])
def test_nothing_is_guessed(machine, changes, cause):
    [[blocks, size]] = ask(machine, [[128, 32, 0]], save(machine, changes))
    assert cause in blocks and cause in size
