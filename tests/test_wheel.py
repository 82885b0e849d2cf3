"""pip's routes: an sdist, the wheel that is built from it, and a git URL."""

import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from installs import PACKAGER, check_first_steps, code_block, forget_the_build, run, version
from language import PRINT_A_LABEL, add_made_up_translation, marked, use_made_up_locale

QUICKLY = "setup-args=-Doptimization=0"
PROGRAMS = {"bin/gpudev": "$ORIGIN/../lib/gpudev:$ORIGIN/../lib",
            "lib/gpudev/libgpudev-1.0.so.0": "$ORIGIN/..", "lib/gpudev/gpudev-probe": "$ORIGIN/.."}


class Venv:
    def __init__(self, folder, *options):
        self.folder = folder
        self.python, self.gpudev = folder / "bin/python", folder / "bin/gpudev"
        self.native = folder / "lib/gpudev"
        run(sys.executable, "-m", "venv", "--without-pip", *options, folder, cwd=folder.parent)

    def pip(self, *arguments):
        run(sys.executable, "-m", "pip", "--isolated", "--no-cache-dir", "--python", self.python,
            *arguments, cwd=self.folder)

    def run(self, code, *options):
        return run(self.python, *options, "-c", code, cwd=self.folder)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the unpacked sdist, as pip does when it is given one, with conda's flags."""
    folder = tmp_path_factory.mktemp("dist")
    run(PACKAGER, "wheel", folder, f"-C{QUICKLY}", cwd=folder,
        LDFLAGS=f"-Wl,--disable-new-dtags -Wl,-rpath,{folder}/conda/lib")
    assert (folder / f"gpudev-{version()}.tar.gz").exists()
    [built] = folder.glob("*.whl")
    return built


@pytest.fixture
def empty(tmp_path):
    return Venv(tmp_path / "a venv", "--system-site-packages")


@pytest.fixture
def venv(empty, wheel):
    empty.pip("install", "--no-index", wheel)
    return empty


def test_the_wheel_serves_any_python_and_holds_nothing_for_c(wheel):
    assert wheel.name.startswith(f"gpudev-{version()}-py3-none-")
    names = zipfile.ZipFile(wheel).namelist()
    assert not [name for name in names if name.endswith((".h", ".pc", ".gir", ".vapi"))]


def test_pip_takes_the_wheel_from_the_glibc_that_it_needs(venv, wheel):
    needs = run("readelf", "--version-info", *PROGRAMS, cwd=venv.folder)
    minor = max(map(int, re.findall(r"Name: GLIBC_2\.(\d+)", needs)))

    def download(minor):
        venv.pip("download", "--no-index", "--find-links", wheel.parent, "--only-binary=:all:",
                 f"--platform=manylinux_2_{minor}_{os.uname().machine}", "gpudev")

    download(minor)
    with pytest.raises(AssertionError, match="No matching distribution"):
        download(minor - 1)
    assert wheel.name.endswith(f"-manylinux_2_{minor}_{os.uname().machine}.whl")


def test_no_search_path_names_a_folder_of_the_build(venv):
    assert {part: re.findall(r"PATH\).*\[(.*)\]", run("readelf", "-d", part, cwd=venv.folder))
            for part in PROGRAMS} == {part: [path] for part, path in PROGRAMS.items()}


def test_a_wheel(machine, venv):
    machine.h100()
    forget_the_build(machine)
    check_first_steps(machine, venv.python, venv.gpudev)
    assert machine.run(venv.python, "-c", code_block("docs/getting-started.md", "python")
                       ).stdout.startswith("32 (1024, 1024, 64)\n")


def test_a_wheel_with_no_variable_at_all(venv):
    example = code_block("README.md", "python")
    assert "llvmpipe" in run("env", "-i", venv.python, "-c", example, cwd=venv.folder)
    assert "llvmpipe" in run("env", "-i", venv.gpudev, "list", cwd=venv.folder)


def test_a_git_url_with_a_translation(machine, empty, tmp_path):
    repository = tmp_path / "repository"
    run(PACKAGER, "repository", tmp_path / "source", cwd=tmp_path)
    add_made_up_translation(tmp_path / "source")
    run(tmp_path / "source/packaging/build", "repository", repository, cwd=tmp_path)
    empty.pip("install", "--no-index", "--no-build-isolation", f"--config-settings={QUICKLY}",
              f"git+{repository.as_uri()}")
    machine.h100()
    forget_the_build(machine)
    check_first_steps(machine, empty.python, empty.gpudev)
    use_made_up_locale(machine)
    assert machine.run(empty.python, "-c", PRINT_A_LABEL).stdout == marked("NPU")


@pytest.mark.parametrize("first", ["pass", "import gi; gi.require_version('Gpu', '1.0')"])
def test_the_wheel_wins_over_another_gpudev(machine, venv, first):
    """The machine's variables all name the build, and they outrank a gpudev in /usr."""
    machine.h100()
    paths = machine.run(venv.python, "-c", f"""if True:
        {first}
        from gi.repository import Gpu
        import gi, sys
        assert Gpu.Registry.get_default().find("cuda:0").warp_size == 32
        print(gi.Repository.get_default().get_typelib_path("Gpu"))
        print(sys.modules["gi.overrides.Gpu"].__file__)
        for path in {{line[line.index("/"):] for line in open("/proc/self/maps")
                     if "libgpudev" in line}}:
            print(path, end="")
        """, env={"LD_PRELOAD": ""}).stdout.splitlines()
    assert len(paths) == 3 and all(path.startswith(f"{venv.folder}/") for path in paths), paths


def test_the_wheel_starts_its_own_probe(machine, venv):
    machine.h100()
    probe, log = venv.native / "gpudev-probe", machine.folder / "log"
    real = probe.rename(venv.native / "real")
    probe.write_text(f"#!/bin/sh\necho >>'{log}'\nexec '{real}' \"$@\"\n")
    probe.chmod(0o755)
    for command in ([venv.gpudev], [venv.python, "-c", code_block("README.md", "python")]):
        assert "H100" in machine.run(*command).stdout
        assert log.exists()
        log.unlink()


@pytest.mark.parametrize("part", PROGRAMS)
def test_the_environments_own_glib_comes_first(venv, part):
    """Conda keeps one there."""
    def find_glib():
        listing = run("ldd", venv.folder / part, cwd=venv.folder)
        return Path(re.findall(r"libglib-2.0.so.0 => (.*) \(", listing)[0])

    own = shutil.copy(find_glib(), venv.folder / "lib")
    assert find_glib().samefile(own)


@pytest.mark.parametrize("program", ["pass", "from gi.repository import GLib"])
def test_other_programs_get_no_variable_and_no_library(empty, wheel, program):
    def observe():
        modules, rest = empty.run(f"""if True:
            {program}
            import os, sys
            print(*sys.modules)
            print(os.environ, "libgpudev" in open("/proc/self/maps").read(), flush=True)
            os.system("env")
            """).split("\n", 1)
        return {name for name in modules.split() if not name.startswith("_gpudev")}, rest

    before = observe()
    empty.pip("install", "--no-index", wheel)
    assert observe() == before


def test_the_hook_takes_under_a_millisecond(venv):
    # The best of many, since other tests run beside this one.
    assert min(int(re.findall(r"(\d+) \| +_gpudev$", venv.run("pass", "-Ximporttime"), re.M)[0])
               for _ in range(30)) < 1000


def test_a_type_checker_finds_the_stubs(venv):
    said = run("mypy", "--python-executable", venv.python, "-c",
               "from gi.repository import Gpu; reveal_type(Gpu.Registry.get_default())",
               cwd=venv.folder)
    assert '"gi.repository.Gpu.Registry"' in said


def test_without_pygobject_the_command_works(machine, wheel, tmp_path):
    venv = Venv(tmp_path / "venv")
    venv.pip("install", "--no-index", wheel)
    machine.h100()
    forget_the_build(machine)
    assert "H100" in machine.run(venv.gpudev).stdout
    assert "No module named 'gi'" in machine.run(venv.python, "-c", "import gi", status=1).stderr


def test_a_damaged_install_fails_only_its_own_import(machine, venv):
    """It does not fall back on the other gpudev, which the machine's variables name."""
    code = "from gi.repository import GLib; print('GLib'); from gi.repository import Gpu"
    (venv.native / "libgpudev-1.0.so.0").write_text("")
    result = machine.run(venv.python, "-c", code, status=1)
    assert result.stdout == "GLib\n" and "ImportError: gpudev's library does not" in result.stderr

    venv.native.rename(venv.folder / "elsewhere")
    result = machine.run(venv.python, "-c", code, status=1)
    assert result.stdout == "GLib\n" and "Reinstall gpudev" in result.stderr


def test_uninstalling_leaves_nothing(empty, wheel):
    # pip would remove site-packages itself, if gpudev were all that it held.
    (next(empty.folder.glob("lib/*/site-packages")) / "other.py").touch()
    before = set(empty.folder.rglob("*"))
    empty.pip("install", "--no-index", wheel)
    empty.run("from gi.repository import Gpu")
    empty.pip("uninstall", "--yes", "gpudev")
    assert set(empty.folder.rglob("*")) == before
