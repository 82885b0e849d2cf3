"""An emulated machine with empty PCIe slots, a shell, and no network."""

import json
import socket
import subprocess

from kernel.image import QEMU, find_kernel

SLOTS = (1, 2, 3)

# The seconds that anything may take. Only a failing test waits this long.
PATIENCE = 120

KERNEL_OPTIONS = [
    "console=ttyS0", "no_console_suspend", "loglevel=5", "intel_iommu=on",
    # A crash ends QEMU at once, so that no test waits for it.
    "oops=panic", "panic=-1",
    # On a busy host, the kernel's check of its timer would fail the boot.
    "no_timer_check",
]


def list_arguments(initramfs, console, shell, monitor):
    arguments = [
        "-machine", "q35", "-accel", "tcg", "-m", "512", "-nodefaults", "-no-user-config",
        "-nic", "none", "-display", "none", "-no-reboot", "-device", "intel-iommu",
        "-kernel", find_kernel(), "-initrd", initramfs,
        "-append", " ".join(KERNEL_OPTIONS),
        "-serial", f"file:{console}",
        "-chardev", f"socket,id=shell,fd={shell}", "-serial", "chardev:shell",
        "-chardev", f"socket,id=monitor,fd={monitor}", "-mon", "monitor,mode=control",
    ]
    for slot in SLOTS:
        arguments += ["-device", f"pcie-root-port,id=slot{slot},chassis={slot},pref32-reserve=64M"]
    return arguments


def open_stream(end):
    end.settimeout(PATIENCE)
    with end:
        return end.makefile("rwb")


def send_line(stream, line):
    stream.write(line.encode() + b"\n")
    stream.flush()


class Qemu:
    def __init__(self, initramfs, console):
        shell, their_shell = socket.socketpair()
        monitor, their_monitor = socket.socketpair()
        self.shell, self.monitor = open_stream(shell), open_stream(monitor)
        self.console = console
        self.booted = False

        # With setpriv, QEMU ends even if the tests are killed.
        with their_shell, their_monitor:
            ends = their_shell.fileno(), their_monitor.fileno()
            self.process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", QEMU,
                 *list_arguments(initramfs, console, *ends)],
                stdin=subprocess.DEVNULL, pass_fds=ends)

    def wait_for_boot(self):
        if not self.booted:
            assert self.shell.readline() == b"ready\n", "The guest did not boot"
            self.ask("qmp_capabilities")
            self.booted = True

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE)
        self.shell.close()
        self.monitor.close()

    def ask(self, command, **arguments):
        """Sends a command to QEMU itself. The greeting and any events are passed over."""
        send_line(self.monitor, json.dumps({"execute": command, "arguments": arguments}))
        for line in self.monitor:
            answer = json.loads(line)
            assert "error" not in answer, answer
            if "return" in answer:
                return answer["return"]
        raise EOFError("QEMU has ended")

    def send(self, command):
        """Starts one line of shell in the guest; see init."""
        send_line(self.shell, command)

    def receive(self):
        """Returns the status and the output of what was sent."""
        head = self.shell.readline()
        if not head:
            raise EOFError("QEMU has ended")
        status, length = map(int, head.split())
        return status, self.shell.read(length).decode()

    def run(self, command):
        self.send(command)
        return self.receive()

    def read_console(self):
        return self.console.read_text(errors="replace")
