"""The part of check.py that runs gpudev monitor in a terminal, while jobs come and go on a GPU that
is otherwise idle. Run it with a Python that has PyTorch, which only the jobs import. If OUT names a
folder, the terminal's bytes are saved there."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path

from checking import LOAD, check, failures

COLUMNS, ROWS = 100, 30
BUSY, IDLE = r"Load (9\d|100) %", "Load 0 %"


class Session:
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.modes, self.raw = termios.tcgetattr(self.theirs), b""
        self.monitor = subprocess.Popen(
            ["gpudev", "monitor", "cuda:0"], stdin=self.theirs, stdout=self.theirs,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "NO_COLOR": ""})

    def watch(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if select.select([self.ours], [], [], left)[0]:
                self.raw += os.read(self.ours, 1 << 16)

    def read_screen(self):
        """The monitor writes whole lines, each after its number."""
        text = re.sub(r"\033\[[?\d;]*[hlmK]", "", self.raw.decode(errors="replace"))
        lines = dict(re.findall(r"\033\[(\d+);1H([^\033]*)", text))
        return "\n".join(lines[number] for number in sorted(lines, key=int))

    def shows(self, pattern, keys="", seconds=30):
        os.write(self.ours, keys.encode())
        end = time.monotonic() + seconds
        while not (found := re.search(pattern, self.read_screen())) and time.monotonic() < end:
            self.watch(0.2)
        return found


@contextmanager
def working(session):
    with subprocess.Popen([sys.executable, "-c", LOAD], stdout=subprocess.DEVNULL) as job:
        try:
            check("it shows the load", session.shows(BUSY, seconds=120))
            yield job
        finally:
            job.kill()


def check_ending(session, job):
    """Only this check's own job is ever ended."""
    answer = session.shows(r"End process (\d+)|Process \d+ .*", "\033[Bk", 5)
    check("k asks, or says why it can't", answer, answer and answer[0])
    if answer and answer[1] == str(job.pid):
        session.shows("Sent SIGTERM", "y", 5)
        check("y ends the job", job.wait(30) == -signal.SIGTERM)
    else:
        print("skip ending the job: its number is not known to be this namespace's")
        session.shows("q Quit", "n", 5)


def check_session(session):
    check("it starts idle", session.shows(IDLE))
    with working(session):
        session.watch(15)
    check("it is idle again", session.shows(IDLE))
    session.watch(6)

    with working(session) as job:
        session.watch(25)
        screen = session.read_screen()
        print(screen)
        check("it fits", len(screen.split("\n")) <= ROWS
              and max(map(len, screen.split("\n"))) <= COLUMNS)
        check("it has bars and graphs", "━━━" in screen and "███" in screen)
        check("it lists the job", re.search(r"(?s)PROCESS.*\d [MG]iB", screen))
        check_ending(session, job)

    os.write(session.ours, b"q")
    session.watch(1)
    check("q gives the terminal back", session.monitor.wait(30) == 0
          and termios.tcgetattr(session.theirs) == session.modes
          and session.raw.endswith(b"\033[?1049l"))


def main():
    session = Session()
    try:
        check_session(session)
    finally:
        session.monitor.kill()
        if os.environ.get("OUT"):
            Path(os.environ["OUT"], f"monitor-{COLUMNS}x{ROWS}.raw").write_bytes(session.raw)
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
