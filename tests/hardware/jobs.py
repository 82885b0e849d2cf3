"""The part of check.py that runs jobs on the first GPU, which must be idle. Run it with a Python
that has PyTorch."""

import os
import subprocess
import sys
import time

from checking import check, failures

TRAIN = """
import sys, torch
total = torch.ones(1000, device="cuda").sum().item()
print(torch.cuda.device_count(), f"GPU-{torch.cuda.get_device_properties(0).uuid}", total,
      flush=True)
sys.stdin.read()
"""


def start(*command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def finish(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def main():
    card = finish("gpudev", "get", "cuda:0", "visible-id").stdout.strip()
    run = ["gpudev", "run", f"uuid={card}"]

    first = start(*run, "--", sys.executable, "-c", TRAIN)
    seen = first.stdout.readline().split()
    check("run gives PyTorch the card", seen == ["1", card, "1000.0"], seen)

    refused = finish(*run, "--", "true")
    check("a second run is refused, and told the holder", refused.returncode == 75
          and f"held by process {first.pid} " in refused.stderr, refused.stderr.strip())

    second = start(*run, "--wait", "--", "sh", "-c", "echo $CUDA_VISIBLE_DEVICES; gpudev pick")
    time.sleep(3)
    check("with --wait, it waits", second.poll() is None)
    first.kill()
    killed = time.monotonic()
    given = second.stdout.readline().strip()
    check("it gets the card once the first is killed", given == card,
          f"after {time.monotonic() - killed:.2f} s")
    check("a pick inside it gets that card", second.stdout.readline().strip() == card)
    second.communicate()
    first.communicate()

    os.environ["CUDA_VISIBLE_DEVICES"] = card
    stranger = start(sys.executable, "-c", TRAIN)
    stranger.stdout.readline()
    refused = finish(*run, "--", "true")
    check("a card with a process is refused", refused.returncode == 75
          and "used by " in refused.stderr, refused.stderr.strip())
    shared = finish(*run, "--share", "--", "true")
    check("--share takes it, as a checked card", (shared.returncode, shared.stderr) == (0, ""),
          shared.stderr)
    stranger.communicate()
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
