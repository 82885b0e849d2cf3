"""The shape of the library, as docs/contributing.md draws it."""

import re

import pytest

from machine import ROOT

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
