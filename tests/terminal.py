"""A terminal for a program on a made-up machine, which shows what a person would see."""

import os
import pty
import re
import select
import termios
import time

import pyte

END_OF_FRAME = b"\033[?2026l"
UP, DOWN, RIGHT, LEFT, END = "\033[A", "\033[B", "\033[C", "\033[D", "\033[F"


class Terminal:
    def __init__(self, machine, *command, columns=80, rows=24, **env):
        machine.env.update({"TERM": "xterm", "NO_COLOR": "", **env})
        self.ours, self.theirs = pty.openpty()
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.resize(columns, rows)
        self.modes = termios.tcgetattr(self.theirs)
        self.raw, self.fed = b"", 0
        self.process = machine.start("setsid", "--ctty", *command, stdin=self.theirs,
                                     stdout=self.theirs, stderr=self.theirs, cwd=machine.folder)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        termios.tcsetwinsize(self.theirs, (rows, columns))

    def press(self, keys):
        os.write(self.ours, keys.encode())

    def read_until(self, condition):
        end = time.monotonic() + 60
        while not (found := condition()):
            assert select.select([self.ours], [], [], max(end - time.monotonic(), 0))[0] and (
                time.monotonic() < end), f"{self.text}\n{self.raw[-300:]}"
            self.raw += os.read(self.ours, 1 << 16)
        return found

    def wait_for_bytes(self, wanted, start=0):
        self.read_until(lambda: wanted in self.raw[start:])

    def wait_for(self, *patterns):
        """Until a whole frame has each of the patterns. Returns its lines."""
        def is_shown():
            if (end := self.raw.rfind(END_OF_FRAME, self.fed)) >= 0:
                self.stream.feed(self.raw[self.fed:end])
                self.fed = end + len(END_OF_FRAME)
            text = self.text
            return all(re.search(pattern, text, re.M) for pattern in patterns)

        self.read_until(is_shown)
        return self.text.split("\n")

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def colour_of(self, text):
        y, line = next((y, line) for y, line in enumerate(self.screen.display) if text in line)
        return self.screen.buffer[y][line.index(text)].fg

    def is_as_before(self):
        return termios.tcgetattr(self.theirs) == self.modes

    def finish(self):
        """Returns the exit status. A program can't end while its output waits to be read."""
        while self.process.poll() is None or select.select([self.ours], [], [], 0)[0]:
            if select.select([self.ours], [], [], 0.02)[0]:
                self.raw += os.read(self.ours, 1 << 16)
        return self.process.returncode
