"""This build keeps each promise of the last release's API and ABI. See api.py."""

import copy
import re
from xml.etree.ElementTree import fromstring

import pytest

import api
from machine import DATA

RELEASED = api.from_text((DATA / "released-api.txt").read_text())
NEXT = "0.3"


@pytest.fixture(scope="module")
def build():
    return {"gir": api.read_gir(), "headers": api.read_headers(), "library": api.read_library()}


def test_nothing_that_was_released_is_broken(build):
    assert len(RELEASED) > 1500
    assert api.find_breaks(RELEASED, api.describe(**build)) == []


def test_each_new_name_says_since_when(build):
    def since(node, top):
        """A member can say it only in its text."""
        said = node.tag == "member" and re.search(r"Since (\d+\.\d+)", node.findtext("doc", ""))
        return said[1] if said else node.get("version") or top.get("version")

    assert [name for name, node, top in api.walk(build["gir"]) if name not in RELEASED
            and not top.get("glib_is-gtype-struct-for") and since(node, top) != NEXT] == []


def find_breaks_after(build, name, path, change):
    """The change is None to remove the node, XML to add to it, or attributes, with None to unset.
    Only the type that holds the name is kept, which is quicker."""
    [top] = [top for each, _, top in api.walk(build["gir"]) if each == name]
    gir = fromstring("<repository><namespace/></repository>")
    gir[0].append(copy.deepcopy(top))
    before = api.describe(gir, "", build["library"])

    [named] = [node for each, node, _ in api.walk(gir) if each == name]
    node = named.find(path)
    if change is None:
        next(parent for parent in gir.iter() if node in list(parent)).remove(node)
    elif isinstance(change, str):
        node.append(fromstring(change))
    else:
        node.attrib = {key: value for key, value in (node.attrib | change).items() if value}
    return api.find_breaks(before, api.describe(gir, "", build["library"]))


FIND, KEY = "Gpu.Registry.find()", "parameters/parameter"


@pytest.mark.parametrize("name, path, change", [
    ("Gpu.Card", ".", None),
    ("Gpu.Card", ".", {"parent": "Device"}),
    ("Gpu.Card", ".", {"abstract": "1"}),
    ("Gpu.Card", "implements", None),
    ("Gpu.CardClass", ".", "<field name='more'><type name='gint' c_type='int'/></field>"),
    ("Gpu.Attributes", ".", "<prerequisite name='Gio.ListModel'/>"),
    (FIND, ".", None),
    (FIND, ".", {"throws": None}),
    (FIND, ".", {"introspectable": "0"}),
    (FIND, ".", {"shadowed-by": "scan"}),
    (FIND, KEY, None),
    (FIND, KEY, {"name": "other"}),
    (FIND, KEY, {"transfer-ownership": "full"}),
    (FIND, KEY, {"direction": "inout"}),
    (FIND, f"{KEY}/type", {"c_type": "char*"}),
    (FIND, f"{KEY}/type", {"name": "filename"}),
    (FIND, "parameters", "<parameter name='more'><type name='gint' c_type='int'/></parameter>"),
    (FIND, "return-value", {"transfer-ownership": "none"}),
    (FIND, "return-value", {"nullable": "1"}),
    ("Gpu.Registry.list_devices()", "return-value/array/type", {"name": "Card"}),
    ("Gpu.Registry.scan_async()", "parameters/*[@name='cancellable']", {"nullable": None}),
    ("Gpu.Registry.scan_async()", "parameters/*[@name='callback']", {"scope": "call"}),
    ("Gpu.Monitor:interval", ".", None),
    ("Gpu.Monitor:interval", "type", {"name": "gint64"}),
    ("Gpu.Monitor:interval", ".", {"readable": "0"}),
    ("Gpu.Monitor:interval", ".", {"writable": None}),
    ("Gpu.Monitor:interval", ".", {"construct-only": "1"}),
    ("Gpu.Monitor::event", ".", None),
    ("Gpu.Monitor::event", f"{KEY}/type", {"name": "Finding"}),
    ("Gpu.Monitor::event", "return-value/type", {"name": "gboolean"}),
    ("Gpu.CardKind.npu", ".", None),
    ("Gpu.CardKind.npu", ".", {"value": "77"}),
    ("Gpu.CardKind.npu", ".", {"glib_nick": "other"}),
    ("Gpu.CardKind.npu", ".", {"c_identifier": "GPU_OTHER"}),
    ("Gpu.Error", ".", {"glib_error-domain": "other"})])
def test_a_break_is_found(build, name, path, change):
    assert name in RELEASED
    assert [line for line in find_breaks_after(build, name, path, change)
            if line.startswith(f"{name}: ")]


@pytest.mark.parametrize("name, path, change", [
    ("Gpu.Card", ".", "<implements name='Gio.ListModel'/>"),
    ("Gpu.Card", ".", "<property name='more'><type name='gint'/></property>"),
    ("Gpu.CardKind", ".", "<member name='more' value='77'/>"),
    ("Gpu.Card:name", ".", {"writable": "1"}),
    (FIND, ".", {"deprecated": "1"}),
    (FIND, KEY, {"nullable": "1"}),
    ("Gpu.Registry.dup_key()", "return-value", {"nullable": None})])
def test_an_addition_passes(build, name, path, change):
    assert find_breaks_after(build, name, path, change) == []


@pytest.mark.parametrize("part, old, new, name", [
    ("library", ".so.0]", ".so.1]", "library"),
    ("library", " gpu_registry_find\n", " other\n", FIND),
    ("headers", "#define GPU_CHECK_VERSION(", "#define OTHER(", "GPU_CHECK_VERSION"),
    ("headers", "(gpu_card_get_type ())", "(other ())", "GPU_TYPE_CARD"),
    ("headers", "GPU_IS_CARD ", "OTHER ", "GPU_IS_CARD")])
def test_a_break_that_the_gir_does_not_show_is_found(build, part, old, new, name):
    changed = api.describe(**build | {part: build[part].replace(old, new)})
    assert [line for line in api.find_breaks(RELEASED, changed) if line.startswith(f"{name}: ")]
