"""Reads the attribute tables (*.table) and the enumerations (*.enums).

docs/contributing.md describes both formats.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Optional

# A table's type -> how a record stores it. The type also tells a reader what the driver sends.
KINDS = {
    "bool": "BOOLEAN", "int": "INT", "uint": "UINT", "hex": "UINT", "version": "UINT",
    "uint64": "UINT64", "size": "UINT64", "double": "DOUBLE",
    "string": "STRING", "uuid": "STRING", "luid": "STRING",
    "pci-bus-info": "STRING", "topology-amd": "STRING",
    "words": "STRV", "list": "STRV", "enums": "STRV", "intptr-enums": "STRV",
    "partition-type": "STRV", "devices": "STRV", "string-pointers": "STRV",
    "sizes": "VARIANT", "uints": "VARIANT",
    "name-versions": "VARIANT", "queue-families": "VARIANT",
    "enum": "ENUM", "flag": "FLAGS", "flags": "FLAGS", "bool-fields": "FLAGS",
    "object": "OBJECT",
}
SIGNATURES = {
    "sizes": "at", "uints": "at",
    "name-versions": "a(su)", "queue-families": "a(sttu)",
}


@dataclass
class Row:
    name: str
    constants: list[str]
    number: int
    type: str
    target: str  # the enumeration or class that follows the type's colon
    unit: str
    needs: str
    description: str
    group: str
    changes: bool
    getter: bool

    @property
    def kind(self) -> str:
        return KINDS[self.type]

    @property
    def identifier(self) -> str:
        return self.name.replace("-", "_")


@dataclass
class Table:
    type_name: str
    parent: str
    rows: list[Row] = field(default_factory=list)
    inherited: int = 0

    @property
    def own_rows(self) -> list[Row]:
        return self.rows[self.inherited:]


@dataclass
class Member:
    nick: str
    value: int
    constant: str
    description: str


@dataclass
class Enumeration:
    type_name: str
    is_flags: bool
    description: str
    members: list[Member] = field(default_factory=list)


def snake(type_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", type_name).lower()


def property_name(constant: str) -> str:
    name = re.sub(r"^(CU_DEVICE_ATTRIBUTE_|CL_DEVICE_|CL_PLATFORM_|CL_)", "", constant)
    return re.sub(r"_(?=\d)", "", name).replace("_", "-").lower()


def _lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}:{number}", [cell.strip() for cell in line.split("|")]


def _read_row(where: str, cells: list[str], group: str) -> Row:
    if len(cells) != 6:
        raise SystemExit(f"{where}: a row has 6 columns, not {len(cells)}")
    names, number, type_words, unit, needs, description = cells
    spellings = [name.strip() for name in names.split(",")]
    name = spellings.pop(0) if spellings[0][0].islower() else property_name(spellings[0])
    full_type, *marks = type_words.split()
    base, _, target = full_type.partition(":")
    if base not in KINDS or set(marks) - {"changes", "getter"}:
        raise SystemExit(f"{where}: unknown type {type_words!r}")
    return Row(name, spellings, int(number or "0", 0), base, target, unit, needs, description,
               group, "changes" in marks, "getter" in marks)


def _add_row(where: str, table: Table, row: Row) -> None:
    index = next((i for i, old in enumerate(table.rows) if old.name == row.name), None)
    if index is None:
        if not row.description:
            raise SystemExit(f"{where}: {row.name} has no description")
        table.rows.append(row)
    elif index < table.inherited and table.rows[index].kind == row.kind:
        table.rows[index] = replace(table.rows[index], constants=row.constants, number=row.number,
                                    type=row.type, needs=row.needs)
    else:
        raise SystemExit(f"{where}: {row.name} is already there")


def read_tables(paths: list[Path]) -> list[Table]:
    """Returns the tables in order. A parent's file comes before its subclasses'."""
    tables: dict[str, Table] = {}
    for path in (path for path in paths if path.suffix == ".table"):
        table: Optional[Table] = None
        group = ""
        for where, cells in _lines(path):
            if cells[0].startswith("class "):
                _, name, *parent = cells[0].split()
                rows = list(tables[parent[0]].rows) if parent else []
                table = tables[name] = Table(name, "".join(parent), rows, len(rows))
            elif cells[0].startswith("["):
                group = cells[0].strip("[]")
            elif table is None:
                raise SystemExit(f"{where}: a row comes before the class line")
            else:
                _add_row(where, table, _read_row(where, cells, group))
    return list(tables.values())


def read_enumerations(paths: list[Path]) -> list[Enumeration]:
    found: list[Enumeration] = []
    for path in (path for path in paths if path.suffix == ".enums"):
        for where, cells in _lines(path):
            if cells[0].startswith(("enum ", "flags ")):
                kind, name = cells[0].split()
                found.append(Enumeration(name, kind == "flags", cells[1]))
            elif len(cells) == 4 and found:
                found[-1].members.append(Member(cells[0], int(cells[1], 0), cells[2], cells[3]))
            else:
                raise SystemExit(f"{where}: expected nick | value | constant | description")
    return found
