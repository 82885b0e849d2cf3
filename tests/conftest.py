import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from machine import BUILD, Machine


@pytest.fixture
def machine():
    # Not in pytest's own folder, which a test that runs gpudev as another user could not enter.
    with tempfile.TemporaryDirectory(prefix="gpudev-test-") as folder:
        os.chmod(folder, 0o755)
        yield Machine(Path(folder))


@pytest.fixture
def ask(machine):
    """Sends a command to one lasting process that uses the library; see c/puppet.c."""
    started = []

    def send(*words):
        if not started:
            started.append(machine.start(BUILD / "tests/c/puppet", stdin=subprocess.PIPE))
        print(*words, file=started[0].stdin, flush=True)
        return json.loads(started[0].stdout.readline())

    yield send
    for process in started:
        process.communicate(timeout=60)
        assert process.returncode == 0
