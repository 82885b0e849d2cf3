"""What a build promises to programs, one name a line. To renew the baseline at a release:

    python3 tests/api.py > tests/data/released-api.txt

A promise is worded so that only a break takes it away: "takes NULL" and "gives no NULL", but never
their opposites. So a later build is compatible if it makes all of a release's promises. Nothing
here depends on the architecture, or on what only some versions of the scanner write.
"""

import re
import subprocess
from xml.etree.ElementTree import iterparse

from machine import BUILD, ROOT

# How each kind of thing is named in the file.
SPELLINGS = {
    **dict.fromkeys(["class", "interface", "record", "union", "enumeration", "bitfield", "alias",
                     "callback", "constant", "member"], ".{}"),
    **dict.fromkeys(["function", "method", "constructor"], ".{}()"),
    "virtual-method": "->{}()", "property": ":{}", "glib_signal": "::{}"}
VERSION = re.compile(r"GPU_(M\w+_)?VERSION")
INTERNAL = {"GPU_PUBLIC", "GPU_DECLARE_INTERNAL_TYPE"}


def read_gir(build=BUILD):
    """With XML's namespaces shortened: "type", "c_type", "glib_nick"."""
    def shorten(name):
        return re.sub(r"{.*/(\w+)/1.0}", r"\1_", name).removeprefix("core_")

    for _, node in iterparse(build / "gpudev/Gpu-1.0.gir"):
        node.tag = shorten(node.tag)
        node.attrib = {shorten(name): value for name, value in node.attrib.items()}
    return node


def read_headers(build=BUILD, root=ROOT):
    flags = subprocess.check_output(["pkg-config", "--cflags", "gio-2.0"], text=True).split()
    return subprocess.check_output(["cc", "-E", "-dD", f"-I{root}", f"-I{build}", *flags, "-"],
                                   input="#include <gpudev/gpudev.h>", text=True)


def read_library(build=BUILD):
    return subprocess.check_output(["readelf", "--wide", "--dynamic", "--dyn-syms",
                                    build / "gpudev/libgpudev-1.0.so"], text=True)


def walk(gir):
    """Gives each name, its node, and the node of the type that it is in, or else its own again."""
    for top in gir.find("namespace"):
        if top.tag in SPELLINGS:
            name = "Gpu" + SPELLINGS[top.tag].format(top.get("name"))
            yield name, top, top
            for node in top:
                if node.tag in SPELLINGS:
                    yield name + SPELLINGS[node.tag].format(node.get("name")), node, top


def settings(node, *names):
    return [f"{name}={node.get(name)}" for name in names if node.get(name) is not None]


def spell(holder):
    """The type of a parameter, result, property or field, with those of its items, and its use."""
    words = settings(holder, "direction", "transfer-ownership", "caller-allocates", "scope",
                     "closure", "destroy", "skip", "bits")
    for node in holder.iter():
        if node.tag in ("type", "array", "varargs"):
            words += [node.get("name", node.tag),
                      *settings(node, "length", "zero-terminated", "fixed-size")]
    return " ".join(words).replace("transfer-ownership=none ", "").replace("-ownership", "")


def c_type(holder):
    return next((node.get("c_type") for node in holder.iter() if node.get("c_type")), "?")


def promises_of_call(node):
    result, parameters = node.find("return-value"), node.findall("parameters/*")
    if node.tag != "glib_signal":
        types = [*map(c_type, parameters), *["GError**"] * (node.get("throws") == "1")]
        yield f"{c_type(result)} ({', '.join(types)})"
    yield f"({', '.join(each.get('name') + ': ' + spell(each) for each in parameters)})"
    yield f"returns {spell(result)}"

    for each in (result, *parameters):
        name, direction = each.get("name", "result"), each.get("direction", "in")
        if each is not result and direction != "out" and each.get("nullable"):
            yield f"{name} takes NULL"
        if each.get("optional"):
            yield f"{name} is optional"
        if ((each is result or direction != "in") and not each.get("nullable")
                and c_type(each).count("*") > (each is not result)):
            yield f"{name} gives no NULL"


def promises_of_property(node):
    yield spell(node)
    if node.get("readable") != "0":
        yield "readable"
    if node.get("writable"):
        yield "writable at first"
    if node.get("writable") and not node.get("construct-only"):
        yield "writable later"


def promises_of_type(node):
    yield from (f"implements {each.get('name')}" for each in node.findall("implements"))
    if node.tag == "class" and not node.get("abstract"):
        yield "concrete"
    if node.tag == "interface":
        yield f"requires {[each.get('name') for each in node.findall('prerequisite')]}"
    # All fields in one promise, since they make the size and the offsets.
    if fields := node.findall("field"):
        yield " ".join(f"{each.get('name')}: {c_type(each)} {spell(each)};" for each in fields)


def promises_of(node, exported):
    yield node.tag
    yield from settings(node, "c_type", "parent", "glib_type-name", "glib_nick",
                        "glib_error-domain", "when", "detailed", "action", "shadows")
    if not VERSION.fullmatch(node.get("c_type", "")):
        yield from settings(node, "value")
    for symbol in filter(None, [node.get("c_identifier"), node.get("glib_get-type")]):
        if node.tag == "member" or symbol in exported:
            yield symbol

    if node.find("return-value") is not None:
        yield from promises_of_call(node)
    elif node.tag == "property":
        yield from promises_of_property(node)
    elif node.tag in ("alias", "constant"):
        yield spell(node)
    else:
        yield from promises_of_type(node)


def promises_to_bindings(node):
    """They hide the length of an array."""
    if node.get("introspectable") == "0":
        return
    lengths = {array.get("length") for array in node.iterfind("return-value/array")}
    lengths |= {array.get("length") for array in node.iterfind("parameters/*/array")}
    shown = [each.get("name") for index, each in enumerate(node.iterfind("parameters/parameter"))
             if str(index) not in lengths]
    yield " ".join(["bound", *shown])


def describe(gir, headers, library):
    """Maps each name to its promises, from what the three read_*() give."""
    exported = set(re.findall(r" \d+ (gpu_\w+)$", library, re.M))
    api = {"library": [*re.findall(r"soname: \[(.*)\]", library),
                       *(node.get("name") for node in gir if node.tag in ("package", "c_include"))]}
    nodes = {name: node for name, node, _ in walk(gir)}
    for name, node in nodes.items():
        # With (rename-to), bindings call another function by this name.
        other = node.get("shadowed-by")
        called = nodes[f"{name.rpartition('.')[0]}.{other}()"] if other else node
        api[name] = [*promises_of(node, exported), *promises_to_bindings(called)]
    for name, body in sorted(re.findall(r"^#define (GPU_\w+)(.*)", headers, re.M)):
        if name not in INTERNAL:
            api[name] = ["macro" if VERSION.fullmatch(name) else "macro " + body.replace(" ", "")]
    for name in re.findall(r"inline \w+[ *]+(GPU_\w+|glib_autoptr_cleanup_Gpu\w+) ?\(", headers):
        api[name] = ["inline"]
    return api


def to_text(api):
    return "".join("\t".join([name, *api[name]]) + "\n" for name in sorted(api))


def from_text(text):
    return {name: promises for name, *promises in (line.split("\t") for line in text.splitlines())}


def find_breaks(released, api):
    return [f"{name}: {promise}" for name, promises in released.items() for promise in promises
            if promise not in api.get(name, [])]


if __name__ == "__main__":
    print(to_text(describe(read_gir(), read_headers(), read_library())), end="")
