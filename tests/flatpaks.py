"""Real Flatpak with no Flathub: a runtime made of this system's files, and a session to run in."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import gi

from installs import run
from machine import BUILD, write

APP, RUNTIME = "test.gpudev.Application", "test.gpudev.Platform"
SPAWN = Path("/usr/libexec/flatpak-xdg-utils/flatpak-spawn")
PERMISSION = "--talk-name=org.freedesktop.Flatpak"
LIBRARIES = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH"))
PRELOAD = "libumockdev-preload.so.0"

# Answers each line of Python with its value.
PROGRAM = """
import json, os, signal, subprocess, sys, time
from gi.repository import Gio, GLib, Gpu

def read():
    monitor.sample()
    return {"state": monitor.state.value_nick, "complete": monitor.processes_complete,
            "load": monitor.utilization, "processes": {p.name: p.pid for p in monitor.processes}}

def try_to_kill(process):
    try:
        return process.send_signal(signal.SIGKILL)
    except GLib.Error as error:
        return error.message

def start_child():
    global child
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    return child.pid

def end_child():
    child.stdin.close()
    return child.wait()

monitor = Gpu.Monitor(card=Gpu.CardList.get_default()[0])
for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
"""


def copy_into(files, *paths):
    """A runtime's files are its /usr."""
    for path in map(Path, paths):
        place = files / str(path).removeprefix("/usr").lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, place, ignore=shutil.ignore_patterns("test", "config-*", "Gpu*"))
        else:
            shutil.copy(path, place)


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.env = {
            "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(folder / "home"),
            "FLATPAK_SYSTEM_DIR": str(folder / "system"),
            "FLATPAK_CONFIG_DIR": str(folder / "config"),
            "FLATPAK_TRIGGERSDIR": str(folder / "triggers"),
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }
        self.make_application(folder / "app")
        self.make_runtime(folder / "runtime")
        self.flatpak("build-export", "--disable-fsync", "--runtime", "--files=files", "repo",
                     "runtime")
        self.flatpak("build-export", "--disable-fsync", "repo", "app")
        self.flatpak("remote-add", "--user", "--no-gpg-verify", "local", "repo")
        self.flatpak("install", "--user", "--noninteractive", "local", APP)

    def flatpak(self, *arguments):
        return run("flatpak", *arguments, cwd=self.folder, **self.env)

    def make_application(self, folder):
        stage = self.folder / "stage"
        run("meson", "install", "--no-rebuild", "--destdir", stage, cwd=BUILD)
        [command] = stage.glob("**/bin/gpudev")
        files = Path(shutil.copytree(command.parent.parent, folder / "files", symlinks=True))
        write(files / "program.py", PROGRAM)

        def find(name):
            return Path("/app") / next(files.glob(f"**/{name}")).parent.relative_to(files)

        self.library = next(files.glob("**/libgpudev-1.0.so.0"))
        self.library_folder = find(self.library.name)
        ref = f"{RUNTIME}/{self.flatpak('--default-arch').strip()}/master"
        write(folder / "metadata", f"[Application]\nname={APP}\nruntime={ref}\nsdk={ref}")
        self.flatpak("build-finish", folder, "--command=gpudev",
                     f"--env=LD_LIBRARY_PATH={self.library_folder}",
                     f"--env=GI_TYPELIB_PATH={find('Gpu-1.0.typelib')}",
                     f"--env=PYTHONPATH={find('gi/overrides').parent}")

    def make_runtime(self, folder):
        files, binding = folder / "files", Path(gi.__file__).parent
        loaded = [sys.executable, "/usr/bin/cat", LIBRARIES / PRELOAD]
        listing = run("ldd", SPAWN, self.library, *loaded, *binding.glob("*.so"), cwd=self.folder)
        needed = {word for word in listing.split() if word.startswith("/") and word[-1] != ":"}
        copy_into(files, sysconfig.get_path("stdlib"), binding, binding.parent / "cairo",
                  LIBRARIES / "girepository-1.0", *loaded, *needed)
        for program in (SPAWN, "/usr/sbin/ldconfig"):
            shutil.copy(program, files / "bin")
        write(files / "etc/ld.so.conf", b"")
        write(folder / "metadata", f"[Runtime]\nname={RUNTIME}")


class Session:
    """A bus of its own. What that starts is the host, and sees the whole made-up machine. A sandbox
    gets the machine's cards, and its own real /proc."""

    def __init__(self, installation, machine):
        self.machine, self.started = machine, []
        self.fault = machine.folder / "fault.so"
        self.inside = machine.folder / "inside"
        self.inside.mkdir()
        (self.inside / "sys").symlink_to(machine.root / "sys")
        (machine.folder / "run").mkdir(mode=0o700)

        self.env = {**installation.env, "XDG_RUNTIME_DIR": str(machine.folder / "run")}
        self.bus = subprocess.Popen(
            ["dbus-run-session", "--", "sh", "-c", "echo $DBUS_SESSION_BUS_ADDRESS; exec cat"],
            env={**self.env, "LD_PRELOAD": f"{PRELOAD}:{self.fault}",
                 "UMOCKDEV_DIR": str(machine.root), "LD_LIBRARY_PATH": str(machine.lib)},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.env["DBUS_SESSION_BUS_ADDRESS"] = self.bus.stdout.readline().strip()

    def make_python_command(self, *options):
        return ["flatpak", "run", "--user", "--die-with-parent", "--no-a11y-bus",
                "--no-documents-portal", f"--filesystem={self.machine.folder}",
                f"--env=LD_PRELOAD={PRELOAD}", f"--env=UMOCKDEV_DIR={self.inside}",
                f"--command={sys.executable}", *options, APP, "-B"]

    def start(self, *options):
        self.started.append(subprocess.Popen(
            [*self.make_python_command(*options), "/app/program.py"],
            env=self.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return Application(self.started[-1])

    def break_host(self, statement):
        """Each program that the host starts from now on does this first."""
        subprocess.run(["cc", "-shared", "-include", "unistd.h", "-xc", "-", "-o", self.fault],
                       input=f"[[gnu::constructor]] static void fault () {{ {statement}; }}",
                       text=True, check=True)

    def find_helper(self):
        answer = run("dbus-send", "--print-reply", "--dest=org.freedesktop.DBus", "/",
                     "org.freedesktop.DBus.GetConnectionUnixProcessID",
                     "string:org.freedesktop.Flatpak", cwd=self.machine.folder, **self.env)
        return int(answer.split()[-1])

    def close(self):
        for process in self.started:
            process.kill()
        for process in (*self.started, self.bus):
            process.communicate(timeout=30)


def list_children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Application:
    def __init__(self, process):
        self.process = process

    def ask(self, code):
        print(code, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def find_pid(self):
        """Its number on the host. It is the first child of the sandbox's first process."""
        return list_children(list_children(self.process.pid)[-1])[0]
