"""Python, GJS and Vala call every public function, under valgrind. See bindings/calls.py."""

import os
import shutil
import sys

import pytest

from bindings import calls
from examples import compile_program
from fakes.vulkan_driver import VulkanDriver
from machine import BUILD, give_own_uuids, lacks_vala, write

GIR = BUILD / "gpudev/Gpu-1.0.gir"

# Debian 12's valgrind has no pidfds, so there these end in an error; see test_signals.py.
NEED_PIDFDS = {"gpu_process_check_signal", "gpu_process_send_signal"}


@pytest.mark.parametrize("language, writer, command", [
    ("py", calls.Python, ["--undef-value-errors=no", sys.executable, "-B", "calls.py"]),
    ("js", calls.Gjs, ["--undef-value-errors=no", "gjs", "calls.js"]),
    ("vala", calls.Vala, ["--leak-check=full", "--errors-for-leak-kinds=definite",
                          "--show-leak-kinds=definite", "./calls"]),
], ids=["python", "gjs", "vala"])
def test_every_function_can_be_called(machine, language, writer, command):
    if lacks_vala(language):
        pytest.skip("the Vala bindings are not built")
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")

    cuda, _, nvml = machine.h100()
    give_own_uuids(cuda, nvml.device({"compute": f"{os.getpid()}:4096", "remap-pending": 1}))
    write(machine.manifests / "broken.json", "{")
    VulkanDriver(machine)
    write(machine.folder / "snapshot.json", machine.gpudev("--json").stdout)

    library = calls.Library(GIR)
    write(machine.folder / f"calls.{language}", writer(library).write())
    if language == "vala":
        compile_program(machine.folder / "calls.vala")
    result = machine.run("valgrind", "-q", "--error-exitcode=99", *command, cwd=machine.folder,
                         env={"PYTHONMALLOC": "malloc", "GJS_DISABLE_JIT": "1",
                              "GPUDEV_TIMEOUT": "60"}, timeout=600)

    succeeded = set(result.stdout.split())
    succeeded |= {name.replace("_async", "_finish") for name in succeeded}
    assert {function.c_name for function in library.functions} - succeeded <= NEED_PIDFDS


@pytest.mark.parametrize("old, new, message", [
    ('<parameter name="extension"', '<parameter name="novelty"', "needs “novelty”"),
    ('<class name="Event"', '<class name="Novelty"', "needs an object")])
def test_a_function_that_cannot_be_called_is_not_passed_over(tmp_path, old, new, message):
    write(tmp_path / "Gpu.gir", GIR.read_text().replace(old, new))
    with pytest.raises(LookupError, match=message):
        calls.Python(calls.Library(tmp_path / "Gpu.gir")).write()
