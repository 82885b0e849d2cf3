"""gpudev monitor on a terminal, as a person sees it."""

import re
import signal
import subprocess
from pathlib import Path

import pytest

from computers import GIB, RENDER, busy
from gtk_computers import SECRET, Desktop, Divided, Laptop, Server
from machine import GPUDEV
from terminal import DOWN, END, LEFT, RIGHT, UP, Terminal

TAKEN, GIVEN_BACK = b"\033[?1049h", b"\033[?7h\033[?25h\033[?1049l"
ORANGE = "d78700"


def watch(machine, *arguments, **how):
    return Terminal(machine, GPUDEV, "monitor", "--interval=0.1", *arguments, **how)


@pytest.fixture
def job():
    """A real process, and when it started. It ends with its input."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        process.started = int(Path(f"/proc/{process.pid}/stat").read_text().split()[21])
        yield process


def end(terminal, job, key, number):
    """The job has the most memory, and so is the first."""
    terminal.wait_for(rf"PROCESS.*\n +\d +{job.pid} ")
    terminal.press(DOWN + "k")
    terminal.wait_for(rf"^End process {job.pid} \(game\) of user root\?", "^y End it")
    assert job.poll() is None
    terminal.press(key)
    terminal.wait_for(f"^Sent {number.name} to process {job.pid}")
    assert job.wait(20) == -number


def play_on_radeon(desktop, job):
    desktop.add_process(job.pid, "game", started=job.started, fds={3: (
        RENDER, busy(9, gfx=0) + "drm-memory-vram:\t9000000 KiB\n")})


def test_the_desktop(machine, job):
    desktop = Desktop(machine)
    play_on_radeon(desktop, job)
    with watch(machine) as terminal:
        terminal.wait_for("Radeon RX.* ━━─── +34 % .* 52 °C +96/255 W +Active", "Clock 2.1", "█")
        assert "throttling unknown" in terminal.text
        desktop.set_throttled(False)
        terminal.wait_for("03:00.0 +last 60 s")
        assert not re.search("hrottled|Awake|▲", terminal.text)

        desktop.set_throttled(True)
        terminal.wait_for(r"^ 0  Throttled\. .*Thermal")
        assert terminal.colour_of("52 °C") == "red"
        desktop.set_throttled(False)
        terminal.wait_for(r"Throttled \d+ s ago\. .*Thermal.*, for \d+ s in all", "─▲", "Active")
        assert terminal.colour_of("52 °C") == "default"
        for span in ("10 min", "60 min", "60 s"):
            terminal.press("t")
            terminal.wait_for(f"▲ = throttled  last {span}", "─▲")

        desktop.radeon.sensors({"temp1_input": 86000})
        terminal.wait_for("86 °C")
        assert terminal.colour_of("86 °C") == ORANGE
        end(terminal, job, "y", signal.SIGTERM)


def test_the_laptop(machine, job):
    laptop = Laptop(machine)
    laptop.add_process(job.pid, "game", started=job.started, fds={3: ("/dev/nvidia0", "")})
    laptop.nvml.device({"graphics": f"70:{GIB} {job.pid}:{2 * GIB}"})
    calls = laptop.nvml.log()
    with watch(machine) as terminal:
        terminal.wait_for("GeForce RTX.*Suspended", "firefox")
        assert "Awake" not in terminal.text and calls() == []

        laptop.wake()
        terminal.wait_for(r"Awake\. It is held open by blender \(PID 70\), "
                          rf"game \(PID {job.pid}\)\.$",
                          r"Throttled\. Power Limit")
        end(terminal, job, "9", signal.SIGKILL)

        laptop.leave_idle()
        terminal.wait_for("0 % .* 61 °C +9/80 W +Resting", r"Awake\. .*blender \(PID 70\)",
                          "Its values are old", r"Throttled \d+ s ago")
        laptop.geforce.set({"power/runtime_status": "suspended"})
        terminal.wait_for("GeForce RTX.* - .*Suspended")
        assert "Awake" not in terminal.text


def test_a_card_that_may_not_sleep(machine):
    Laptop(machine).geforce.set({"power/runtime_status": "active"})
    with watch(machine) as terminal:
        terminal.wait_for(r"Awake\. .*\(PID 70\)\. Its power management is off")


def test_the_busiest_holders_are_named(machine):
    laptop = Laptop(machine)
    for pid in range(71, 75):
        laptop.add_process(pid, f"job{pid}", fds={3: ("/dev/nvidia0", "")})
    laptop.nvml.device({"graphics": " ".join(f"{pid}:{GIB}" for pid in range(70, 75)),
                        "loads": "73:20 74:50"})
    laptop.wake()
    with watch(machine, columns=160) as terminal:
        terminal.wait_for(r"held open by job74 \(PID 74\), job73 \(PID 73\), blender \(PID 70\) "
                          r"and 2 other processes\.$")


def test_the_sick_server(machine, job):
    server = Server(machine)
    server.add_process(job.pid, "game", started=job.started)
    server.nvml.device({"compute": f"{job.pid}:{70 * GIB}", "event-types": 0x801A}, 7)
    server.nvml.device({"temperature": 80}, 3)
    with watch(machine) as terminal:
        lines = terminal.wait_for(
            "^ 2  Fault: Uncorrected", "^ 5  Fault: Overheated", "^ 6  Warning: Narrow",
            r"^ 5  Throttled\. .*Thermal", "(?s)(87 %.*/700 W.*){8}", "^Load 87 %", "1–5 of 8")
        assert [line[1] for line in lines[1:9]] == list("01234567")
        assert lines[-1].startswith("q Quit") and lines[-1].endswith("c Args")
        assert terminal.colour_of("92 °C") == terminal.colour_of("Overheated") == "red"
        assert terminal.colour_of("80 °C") == terminal.colour_of("Narrow") == ORANGE

        terminal.press(LEFT * 4 + RIGHT)
        terminal.wait_for("^>5 ", "^ 5  NVIDIA.*pci:0000:85:00.0", "─▲")
        terminal.press("f")
        terminal.wait_for("FINDINGS", r"have it\s+replaced\.")
        terminal.press("\033")
        end(terminal, job, "y", signal.SIGTERM)

        server.nvml.device({"events": "8:31"}, 7)
        terminal.resize(200, 60)
        terminal.wait_for(r"^ 7  Event at [\d:]+\. .*31", "─!", "CLOCK", r"have it replaced\.",
                          *(f"pci:0000:8{index}:00.0" for index in range(8)))


def test_only_a_yes_ends_a_process(machine, job):
    play_on_radeon(Desktop(machine), job)
    with watch(machine) as terminal:
        terminal.wait_for("game")
        terminal.press("k")
        terminal.wait_for("Choose a process")
        terminal.press("y" + DOWN)
        for key in ("n", "q", "k", "\r", "\033", "\033[19~", "\033y"):
            terminal.press("k")
            terminal.wait_for("^y End it")
            terminal.press(key if len(key) == 1 else key + "n")
            terminal.wait_for("^q Quit")
    job.stdin.close()
    assert job.wait() == 0


def test_a_process_that_has_ended_is_refused(machine, job):
    play_on_radeon(Desktop(machine), job)
    with watch(machine) as terminal:
        terminal.wait_for("game")
        terminal.press(DOWN + "k")
        terminal.wait_for("^y End it")
        job.communicate()
        for keys in ("y", "k"):
            terminal.press(keys)
            terminal.wait_for(f"^Process {job.pid} has already ended", "^q Quit")
            terminal.press("x")
            terminal.wait_for(r"gnome-shell\n+q Quit")


def test_sorting_and_scrolling(machine):
    nvml = machine.h100()[2].device({
        "compute": " ".join(f"{pid}:{pid}" for pid in range(200, 300)), "loads": "250:80 260:9"})
    machine.process(270, "Zebra"), machine.process(280, "ant")
    with watch(machine) as terminal:
        def starts_with(heading, *pids):
            terminal.wait_for(heading + "".join(rf".*\n.0 +{pid} " for pid in pids))

        starts_with(r"MEMORY▼.* 1–\d+ of 100", 299, 298)
        terminal.press(END + UP)
        terminal.wait_for("–100 of 100", r"^>0 +201 .*\n 0 +200 ")
        terminal.press("r")
        terminal.wait_for("MEMORY▲", "^>0 +201 ")

        # Once the chosen process has gone, no other is chosen in its place.
        nvml.device({"compute": " ".join(f"{pid}:{pid}" for pid in range(202, 300))})
        starts_with("of 98", 202, 203)
        assert not re.search("^>", terminal.text, re.M)
        terminal.press("s")
        starts_with("LOAD▼", 250, 260)


def test_command_lines_are_shown_only_when_asked_for(machine):
    Desktop(machine)
    with watch(machine) as terminal:
        terminal.wait_for("supertuxkart")
        terminal.press("sss")
        terminal.wait_for(r"PROCESS▲\s*\n.*gnome-shell\n.*supertuxkart$")
        assert SECRET.encode() not in terminal.raw
        terminal.press("c")
        terminal.wait_for(f"supertuxkart {SECRET}")
        terminal.press("c")
        terminal.wait_for("supertuxkart$")


def test_text_stays_text_and_is_measured_in_cells(machine):
    desktop = Desktop(machine)
    desktop.radeon.set({"product_name": "e\u0301界" * 20})
    desktop.add_process(50, "\033[2J" + "界" * 40)
    with watch(machine) as terminal:
        terminal.wait_for(r"\\u001b\[2J界+…$", "…  +━.*Active$")
        heading, row = ("".join(cell.data[:1] or " " for _, cell in sorted(line.items()))
                        for line in (terminal.screen.buffer[0], terminal.screen.buffer[1]))
        assert heading.index("STATE") == row.index("Active")


def test_any_size_will_do(machine):
    Laptop(machine).wake()
    with watch(machine) as terminal:
        terminal.wait_for("blender", "firefox")
        for columns, rows in [(1, 1), (2, 40), (200, 2), (9, 5), (30, 9)]:
            start = len(terminal.raw)
            terminal.resize(columns, rows)
            terminal.press("fk\033[Bfk\f")
            terminal.wait_for_bytes(f"\033[{rows};1H".encode(), start)
        terminal.resize(50, 20)
        assert terminal.wait_for("blender$", r"(?s)(.*\n){19}q Quit")[0].startswith(" #  NAME")


def test_no_colour_and_no_unicode(machine):
    Desktop(machine).add_process(50, "café界")
    with watch(machine, NO_COLOR="1", LC_ALL="C") as terminal:
        terminal.wait_for("##--- +34 % .* 52  C", r"cafe\?\?", r"\^v Choose")
        assert terminal.raw.isascii()
        assert set(b";".join(re.findall(rb"\033\[([\d;]*)m", terminal.raw)).split(b";")) == {
            b"0", b"1", b"2", b"7"}


def test_a_dumb_terminal_gets_what_a_pipe_does(machine):
    machine.h100()
    piped = machine.gpudev("monitor", "--once").stdout.replace("\n", "\r\n").encode()
    with watch(machine, TERM="dumb") as terminal:
        terminal.wait_for_bytes(piped + b"\r\n" + piped)
        assert b"\033" not in terminal.raw and terminal.is_as_before()


def test_chosen_fields_and_cards_that_come_and_go(machine):
    with watch(machine, "--fields=power,vendor-id") as terminal:
        terminal.wait_for("The kernel shows no GPU")
        machine.amd_card()
        terminal.wait_for("ID +POWER +VENDOR-ID", "03:00.0 +96 W", "^Power 96 W")
        assert "PROCESS" not in terminal.text
        (machine.root / "sys/bus/pci/devices/0000:03:00.0").unlink()
        (machine.root / "sys/class/drm/card0").unlink()
        (machine.root / "sys/class/drm/renderD128").unlink()
        terminal.wait_for("The kernel shows no GPU")


def test_instances_have_their_own_processes(machine):
    Divided(machine)
    with watch(machine) as terminal:
        terminal.wait_for(r"^ 0\.0 .*11/40 GiB", r"^ 0\.0 +50 .*train", r"^ 0\.1 +60 .*serve")
        assert terminal.text.count("train") == 1


@pytest.mark.parametrize("how, status", [
    ("xq", 0), ("\003", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
    (signal.SIGUSR1, -signal.SIGUSR1), ("\034", -signal.SIGQUIT)])
def test_the_terminal_is_given_back(machine, how, status):
    machine.amd_card()
    with watch(machine) as terminal:
        terminal.wait_for("34 %")
        assert not terminal.is_as_before()
        (terminal.press if isinstance(how, str) else terminal.process.send_signal)(how)
        assert terminal.finish() == status
        assert terminal.raw.endswith(GIVEN_BACK) and terminal.is_as_before()


def test_ctrl_z_lends_the_terminal_until_fg(machine):
    machine.amd_card()
    script = """gpudev monitor --interval=0.1; echo stopped; read -r
                bg; echo behind; read -r; fg; echo "status $?" """
    with Terminal(machine, "bash", "-mc", script) as terminal:
        terminal.wait_for("34 %")
        terminal.press("\032")
        terminal.wait_for_bytes(b"stopped")
        lent = terminal.raw.index(GIVEN_BACK)
        assert terminal.is_as_before()

        terminal.press("\n")
        terminal.wait_for_bytes(b"behind")
        assert terminal.is_as_before() and TAKEN not in terminal.raw[lent:]

        terminal.press("\n")
        terminal.wait_for_bytes(b"q\033[0;0m Quit", lent)
        assert TAKEN in terminal.raw[lent:] and not terminal.is_as_before()
        terminal.press("q")
        terminal.wait_for_bytes(b"status 0")
