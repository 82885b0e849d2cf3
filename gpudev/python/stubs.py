"""Prints Gpu.pyi: stubs.py GIR TABLE...

The attributes come from the tables and the methods from the GIR, as the override presents them.
"""

import re
import sys
from pathlib import Path
from typing import Iterator, Optional
from xml.etree.ElementTree import Element, parse

from model import Row, read_tables

NS = {"": "http://www.gtk.org/introspection/core/1.0"}

HEAD = '''# Generated from the attribute tables.
import builtins
from typing import Any, Callable, Iterator, Optional, Sequence

from gi.repository import Gio, GObject  # type: ignore

VERSION: str
MAJOR_VERSION: int
MINOR_VERSION: int
MICRO_VERSION: int

class _Kept:
    def has(self, name: str) -> bool: ...
    def format(self, name: str) -> Optional[str]: ...
    def as_dict(self) -> dict[str, Any]: ...
'''

KINDS = {"BOOLEAN": "bool", "INT": "int", "UINT": "int", "UINT64": "int", "DOUBLE": "float",
         "STRING": "str", "STRV": "tuple[str, ...]"}
FIELDS = {"b": "bool", "d": "float", "s": "str", "t": "int", "u": "int"}
BASIC = {"none": "None", "gboolean": "bool", "gdouble": "float", "utf8": "str", "filename": "str",
         "gpointer": "Any", "GType": "Any", "Gio.AsyncReadyCallback": "Callable[..., Any]",
         "InterruptFunc": "Callable[..., bool]"}

# What the override adds or changes.
OVERRIDES = {
    "Attributes": {"query": "def query(self, name: str) -> Any: ...",
                   "lookup": "def lookup(self, name: str) -> Any: ...",
                   "list_values": "def list_values(self, changing: bool)"
                                  " -> tuple[builtins.list[Any], builtins.list[str]]: ...",
                   "bind": "def bind(self, name: str, target: GObject.Object, property: str,"
                           " fallback: Any = ...) -> GObject.Binding: ...",
                   "bind_format": "def bind_format(self, name: str, target: GObject.Object,"
                                  " property: str, fallback: Optional[str] = ...)"
                                  " -> GObject.Binding: ...",
                   "as_dict": "def as_dict(self) -> dict[str, Any]: ..."},
    "Device": {"card": "@property\n    def card(self) -> Optional[Card]: ...",
               "instance": "@property\n    def instance(self) -> Optional[Card]: ..."},
    "Card": {"instances": "@property\n    def instances(self) -> Any: ..."},
    "Hold": {"__enter__": "def __enter__(self) -> Hold: ...",
             "__exit__": "def __exit__(self, *exception: Any) -> None: ..."},
    "Lookup": {"query": "def query(self, name: str) -> Any: ..."},
    "Monitor": {"card": "@property\n    def card(self) -> Card: ...",
                "fields": "fields: Optional[Sequence[str]]",
                "read": "def read(self) -> Reading: ...",
                "watch": "def watch(self, interval: Optional[float] = ...,"
                         " count: Optional[int] = ...) -> Iterator[Reading]: ...",
                "__enter__": "def __enter__(self) -> Monitor: ...",
                "__exit__": "def __exit__(self, *exception: Any) -> None: ..."},
    "Registry": {"scan": "def scan(self, apis: Api = ...) -> None: ...",
                 "hold": "def hold(self, n: int = ..., requirements: Optional[Sequence[str]] = ...,"
                         " *, wait: bool = ..., share: bool = ...) -> Hold: ...",
                 "pick": "def pick(self, n: int = ..., requirements: Optional[Sequence[str]] = ...)"
                         " -> builtins.list[CudaDevice]: ...",
                 "list_devices": "def list_devices(self, apis: Api = ..., types: DeviceType = ...)"
                                 " -> builtins.list[Device]: ..."},
}
ITEMS = {"Registry": "Device", "CardList": "Card"}

# The override's copies of objects: the class that each copies, and its types where they differ.
KEPT: dict[str, tuple[str, dict[str, str]]] = {
    "Reading": ("Monitor", {"time": "float", "problem": "Optional[ProblemReading]",
                            "processes": "tuple[ProcessReading, ...]"}),
    "ProcessReading": ("Process", {}), "ProblemReading": ("Problem", {}),
}


def item_hint(signature: str) -> str:
    """The type of an array's items, which are plain values or tuples of them."""
    fields = ", ".join(FIELDS[letter] for letter in signature[1:].strip("()"))
    return f"tuple[{fields}]" if "(" in signature else fields


def attribute(row: Row) -> str:
    if row.kind == "VARIANT":
        hint = f"tuple[{item_hint(row.signature)}, ...]"
    else:
        hint = KINDS.get(row.kind) or row.target[3:]
    item = re.search(r"a list of Gpu(\w+)", row.description)
    hint = f"Sequence[{item[1]}]" if item else f"Optional[{hint}]"
    unit = f" Unit: {row.unit}." if row.unit else ""
    return (f"@property\n    def {row.identifier}(self) -> {hint}:\n"
            f'        """{row.description}{unit}"""')


def hint_of(node: Optional[Element]) -> str:
    assert node is not None
    array, plain = node.find("array", NS), node.find("type", NS)
    if array is not None:
        return f"builtins.list[{hint_of(array)}]"
    name = "" if plain is None else plain.get("name", "")
    hint = BASIC.get(name) or ("int" if name[0] == "g" else name if "GLib" not in name else "Any")
    return f"Optional[{hint}]" if node.get("nullable") else hint


def function(node: Element, name: str) -> str:
    arguments = ["self"] if node.tag.endswith("method") else []
    for parameter in node.findall("parameters/parameter", NS):
        argument = parameter.get("name", "")
        if argument == "user_data":
            arguments.append("*user_data: Any")
        elif not argument.startswith("n_") and argument != "destroy":
            arguments.append(f"{argument}: {'Any' if argument == 'handle' else hint_of(parameter)}")
    result = hint_of(node.find("return-value", NS))
    return f"def {name}({', '.join(arguments)}) -> {result}: ..."


def other_property(node: Element) -> str:
    """A property that is no attribute, such as a setting."""
    name = node.get("name", "").replace("-", "_")
    if node.get("writable") and not node.get("construct-only"):
        return f"{name}: {hint_of(node)}"
    return f"@property\n    def {name}(self) -> {hint_of(node)}: ..."


def members(node: Element, rows: list[Row]) -> Iterator[str]:
    name = node.get("name", "")
    yield from map(attribute, rows)
    yield from OVERRIDES.get(name, {}).values()
    if rows:
        known = {*(row.name for row in rows), *OVERRIDES.get(name, {})}
        yield from (other_property(child) for child in node.findall("property", NS)
                    if child.get("name") not in known)
    for child in node:
        own = child.get("shadows", child.get("name", ""))
        if (child.tag.endswith(("}method", "}function", "}constructor"))
                and child.get("introspectable") != "0" and not child.get("shadowed-by")
                and own not in OVERRIDES.get(name, {})):
            yield "@staticmethod\n    " * (not child.tag.endswith("method")) + function(child, own)
    if name in ITEMS:
        yield f"def __iter__(self) -> Iterator[{ITEMS[name]}]: ..."
        yield f"def __getitem__(self, index: int) -> {ITEMS[name]}: ..."
        yield "def __len__(self) -> int: ..."


def kept_members(rows: list[Row], hints: dict[str, str]) -> Iterator[str]:
    yield from (attribute(row) for row in rows if row.name not in hints)
    yield from (f"@property\n    def {name}(self) -> {hint}: ..." for name, hint in hints.items())


def main() -> None:
    gir, *paths = map(Path, sys.argv[1:])
    tables = {table.type_name[3:]: table.own_rows for table in read_tables(paths)
              if table.public}
    print(HEAD)
    for name, (source, hints) in KEPT.items():
        print(f"class {name}(_Kept):", *kept_members(tables[source], hints), sep="\n    ",
              end="\n\n")
    for node in parse(gir).findall("namespace/*", NS):
        name, tag = node.get("name", ""), node.tag.partition("}")[2]
        if tag in ("enumeration", "bitfield"):
            body = [f"{m.get('name', '').upper()}: {name}" for m in node.findall("member", NS)]
            body += (["value_nick: str"] if tag == "enumeration" else
                     [f"def __{op}__(self, other: int) -> {name}: ..." for op in ("or", "and")]
                     + [f"def __invert__(self) -> {name}: ..."])
            body += ["@property\n    def label(self) -> str: ..."] * (name != "Error")
            body += members(node, [])
            bases = ["int"]
        elif tag in ("class", "interface") or name == "AttributeInfo":
            body = list(members(node, tables.get(name, [])))
            bases = [node.get("parent", "object")]
            if bases == ["GObject.Object"] and name in tables:
                bases.insert(0, "Attributes")
        else:
            if tag == "function":
                print(function(node, name), end="\n\n")
            continue
        print(f"class {name}({', '.join(bases)}):", *body, sep="\n    ", end="\n\n")


if __name__ == "__main__":
    main()
