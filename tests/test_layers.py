"""The shape of the library, as docs/contributing.md draws it.

Each layer includes only those below it. No files include or call each other in a circle. A public
function is in its type's files. The library names an API only in backends/, in gpudev.h and in a
card's launch variables.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

from machine import BUILD, ROOT

LIBRARY = ROOT / "gpudev"
FILES = sorted(path.relative_to(LIBRARY).as_posix() for path in LIBRARY.rglob("*.[ch]"))

# Each layer, and those that it may include besides its own.
BELOW = {"util": set()}
BELOW["record"] = {"util"}
BELOW["backends"] = BELOW["sources"] = {"record", "util"}
BELOW["probe/pipe"] = {"backends", "sources", "record", "util"}
BELOW["probe/client"] = BELOW["probe/program"] = {"probe/pipe", *BELOW["probe/pipe"]}
BELOW["objects"] = {"probe/client", *BELOW["probe/client"]}

ROOMS = "attributes|devices|cards|monitoring|advice|snapshot"
GENERATED = {"config.h": "util", "gpu-version.h": "util", "gpu-enums.h": "record",
             "gpu-tables-private.h": "record", "gpu-getters.h": "objects"}


def layer_of(name):
    if name in GENERATED:
        return GENERATED[name]
    if name == "gpudev.h" or re.match(rf"({ROOMS})/|backends/\w+/.*-(device|platform)\b", name):
        return "objects"
    return "/".join(name.split("/")[:2 if name.startswith("probe/") else 1])


def includes(name):
    path = LIBRARY / name
    for quoted, public in re.findall(r'#include (?:"(.+)"|<gpudev/(.+)>)', path.read_text()):
        beside = path.parent / quoted
        yield beside.relative_to(LIBRARY).as_posix() if beside.is_file() else quoted or public


def test_each_layer_includes_only_those_below_it():
    upwards = [(name, header) for name in FILES if not name.startswith("cli/")
               for header in includes(name)
               if layer_of(header) not in {layer_of(name), *BELOW[layer_of(name)]}]
    assert upwards == [] and len(FILES) > 100


def test_the_command_uses_the_public_api_and_util_alone():
    assert {header for name in FILES if name.startswith("cli/") for header in includes(name)
            if not header.startswith(("cli/", "util/"))} == {"gpudev.h"}


def test_no_headers_include_each_other():
    def visit(name, trail):
        assert name not in trail, [*trail, name]
        for header in includes(name) if name in FILES else []:
            visit(header, [*trail, name])

    for name in FILES:
        visit(name, [])


@pytest.fixture(scope="module")
def symbols():
    """Maps each source file to the functions that it defines, and to the symbols that it uses.
    A back end's or a driver's table of functions is data, so a list of those calls nothing."""
    defined, used = {}, {}
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        source = (BUILD / command["file"]).resolve()
        if source.is_relative_to(LIBRARY) and command["output"].startswith("gpudev/"):
            name = source.relative_to(LIBRARY).as_posix()
            listed = subprocess.check_output(["nm", "-gP", BUILD / command["output"]], text=True)
            kinds = dict(line.split()[:2] for line in listed.splitlines())
            used[name] = {symbol for symbol, kind in kinds.items() if kind == "U"}
            defined[name] = {symbol for symbol, kind in kinds.items() if kind == "T"}
    assert set(defined) == {name for name in FILES if name.endswith(".c")}
    return defined, used


def names_in(name):
    code = re.sub(r"/\*.*?\*/", "", (LIBRARY / name).read_text(), flags=re.S)
    return set(re.findall(r"\w+", code))


def find_units(defined):
    """Maps each file to its unit: x.c, x.h, x-private.h, and each x-*.c beside them that has no
    header of its own and implements part of theirs."""
    units = {name: re.sub(r"(-private)?\.[ch]$", "", name) for name in FILES}
    declared = {}
    for name in FILES:
        if name.endswith(".h"):
            declared.setdefault(units[name], set()).update(names_in(name))

    for name in defined:
        if units[name] not in declared:
            owners = [unit for unit in declared
                      if name.startswith(f"{unit}-") and declared[unit] & defined[name]]
            units[name] = max(owners, key=len, default=units[name])
    return units


def find_circles(units, edges):
    """The groups of units that all lead to each other."""
    reached = {unit: set() for unit in units.values()}
    for start, end in edges:
        if units[start] != units[end]:
            reached[units[start]].add(units[end])
    for middle in reached:
        for ends in reached.values():
            if middle in ends:
                ends |= reached[middle]
    return sorted({tuple(sorted(other for other in reached[unit] if unit in reached[other]))
                   for unit in reached if unit in reached[unit]})


def test_no_units_include_each_other(symbols):
    edges = [(name, header) for name in FILES for header in includes(name)
             if header in FILES and header != "gpudev.h"]
    assert find_circles(find_units(symbols[0]), edges) == []


def test_no_units_call_each_other(symbols):
    """The umbrella header hides these uses from the test above."""
    defined, used = symbols
    edges = [(user, home) for user in used for home in defined if used[user] & defined[home]]
    assert find_circles(find_units(defined), edges) == []


def test_a_public_function_is_in_a_file_of_its_type(symbols):
    defined, _ = symbols
    public = {word for name in FILES if re.search(r"(?<!-private)\.h$", name)
              and "GPU_PUBLIC" in names_in(name) for word in names_in(name)}
    types = {symbol.removesuffix("get_type") for names in defined.values() for symbol in names
             if symbol.endswith("_get_type")}
    misplaced = []
    for name, functions in defined.items():
        file_prefix = Path(name).stem.replace("-", "_") + "_"
        for function in functions & public:
            own = max(filter(function.startswith, types), key=len, default=None)
            if own and own != max(filter(file_prefix.startswith, types), key=len, default=None):
                misplaced.append((name, function))
    assert misplaced == [] and "gpu_card_list_" in types


def test_a_back_ends_headers_are_its_own():
    for name in FILES:
        for header in includes(name):
            if (owner := re.match(r"backends/\w+/", header)) and name != "gpudev.h":
                assert name.startswith(owner[0]), (name, header)


def test_no_back_end_calls_up_to_the_registry():
    assert [name for name in FILES if name.startswith("backends/")
            and re.search(r"gpu_(registry|contents)_", (LIBRARY / name).read_text())] == []


@pytest.mark.parametrize("pattern", ["*.[ch]", "record/tables/*.py"])
def test_outside_the_back_ends_no_api_is_named(pattern):
    """The reference's text, which gives them as examples, and the umbrella header may. So may the
    variables that send another program to a card."""
    api = re.compile(r"cuda|opencl|vulkan|(?<![a-z])(cl|cu|vk)[_:-]|(?-i:Gpu(Cl|Vk)[A-Z])", re.I)
    named = []
    for path in LIBRARY.rglob(pattern):
        name = path.relative_to(LIBRARY).as_posix()
        if not re.match(r"cli/|backends/(\w+/|gpu-backend-list)|gpudev\.h|.*-launch\.c", name):
            code = re.sub(r"/\*\*.*?\*/", "", path.read_text(), flags=re.S)
            named += [(name, line) for line in code.splitlines() if api.search(line)]
    assert named == []
