"""Reads the attribute tables (*.table), the enumerations (*.enums) and the shapes of drivers'
answers (*.answers).

README.md in this folder describes the formats.
"""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Iterator, Optional

# A value's type, which says how it is spelled -> how a record stores it. These become GpuValueType
# and GpuKind, in this order: the kinds from STRING on are pointers that the record owns.
KINDS = {
    "bool": "BOOLEAN",
    "int": "INT",
    "uint": "UINT",
    "hex": "UINT",
    "version": "UINT",  # packed into 10, 10 and 12 bits
    "uint64": "UINT64",
    "double": "DOUBLE",
    "float": "DOUBLE",  # a limit, and not a measurement, so people get all of its digits
    "enum": "ENUM",
    "flag": "FLAGS",  # one member of a set of flags
    "flags": "FLAGS",
    "string": "STRING",
    "words": "STRV",
    "list": "STRV",  # of texts that may hold spaces
    "numbers": "VARIANT",
    "name-versions": "VARIANT",
    "array": "VARIANT",  # of any other signature
    "object": "OBJECT",
}
SIGNATURES = {"numbers": "at", "name-versions": "a(su)"}
MARKS = {"changes", "getter", "interned", "since", "reads"}


@dataclass
class Structure:
    """A C structure that a driver fills. Its line is `structure NAME | number | needs`, and the
    rows from there to the next structure or heading are its members. Marks may follow NAME."""
    name: str
    number: int
    needs: str
    declared: bool  # by its rows, which are all of its members in order, and not by a header
    since: str

    @property
    def c_type(self) -> str:
        return f"Gpu{self.name}" if self.declared else self.name


@dataclass
class Row:
    name: str
    constants: list[str]
    number: int
    answer: str  # the shape in which the driver gives it: a type, or a name from an .answers file
    type: str
    signature: str  # of a variant
    target: str  # the enumeration or class that follows the type's colon
    unit: str
    needs: str
    description: str
    label: str  # empty where it is to be derived from the name
    group: str
    changes: bool
    getter: bool
    interned: bool
    since: str
    reads: list[str]  # the nicks of the flags that have it read
    structure: Optional[Structure]  # the one in which its first constant is a member
    translated: bool = False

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
    public: bool  # a class, and not a record that stays inside gpudev
    rows: list[Row] = field(default_factory=list)
    inherited: int = 0
    prefixes: list[str] = field(default_factory=list)  # of constants, which properties drop
    standard: str = ""  # what the version numbers under "needs" are versions of
    structures: list[Structure] = field(default_factory=list)
    reference: list[str] = field(default_factory=list)  # of a class that has no C of its own

    @property
    def own_rows(self) -> list[Row]:
        return self.rows[self.inherited:]


@dataclass
class Member:
    nick: str
    value: int
    constant: str
    description: str
    label: str = ""  # empty where it is to be derived from the nick


@dataclass
class Enumeration:
    type_name: str
    is_flags: bool
    description: str
    since: str
    translated: bool
    members: list[Member] = field(default_factory=list)


def snake(type_name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", type_name).lower()


def property_name(constant: str, prefixes: list[str]) -> str:
    name = re.sub(f"^({'|'.join(prefixes)})", "", constant)
    return re.sub(r"_(?=\d)", "", name).replace("_", "-").lower()


def property_name_of_member(member: str) -> str:
    """As in the names of constants, a digit stays with the word before it."""
    word_start = r"_|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])"
    return re.sub(word_start, "-", member).lower()


def _lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield f"{path}:{number}", [cell.strip() for cell in line.split("|")]


def _is_translated(path: Path) -> bool:
    """A back end's files have a driver's own terms, which stay as its manual has them."""
    return path.resolve().parent == Path(__file__).resolve().parent


def _read_marks(where: str, words: list[str], known: set[str] = MARKS) -> dict[str, str]:
    marks = {name: value for name, _, value in (word.partition(":") for word in words)}
    if unknown := set(marks) - known:
        raise SystemExit(f"{where}: unknown mark {unknown.pop()!r}")
    return marks


def _read_row(where: str, cells: list[str], table: Table, group: str,
              structure: Optional[Structure], answers: dict[str, str]) -> Row:
    if len(cells) not in (6, 7):
        raise SystemExit(f"{where}: a row has 6 or 7 columns, not {len(cells)}")
    names, number, type_words, unit, needs, description, *label = cells
    spellings = [name.strip() for name in names.split(",")]
    if structure is not None and "-" not in spellings[0]:
        name = property_name_of_member(spellings[0])
    elif spellings[0][0].islower():
        name = spellings.pop(0)
    else:
        name = property_name(spellings[0], table.prefixes)
    if structure is not None:
        needs = structure.needs

    full_type, *mark_words = type_words.split()
    marks = {"since": structure.since if structure else "", **_read_marks(where, mark_words)}
    answer, _, target = full_type.partition(":")
    value_type, _, signature = answers.get(answer, answer).partition(":")
    if value_type not in KINDS:
        raise SystemExit(f"{where}: unknown type {answer!r}")

    return Row(name, spellings, int(number or "0", 0), answer, value_type,
               SIGNATURES.get(value_type, signature), target, unit, needs, description,
               "".join(label), group, "changes" in marks, "getter" in marks, "interned" in marks,
               marks["since"], re.findall(r"[^+]+", marks.get("reads", "")), structure)


def _add_row(where: str, table: Table, row: Row) -> None:
    index = next((i for i, old in enumerate(table.rows) if old.name == row.name), None)
    if index is None:
        if not row.description:
            raise SystemExit(f"{where}: {row.name} has no description")
        table.rows.append(row)
    elif index < table.inherited and table.rows[index].kind == row.kind:
        table.rows[index] = replace(table.rows[index], constants=row.constants, number=row.number,
                                    answer=row.answer, needs=row.needs, structure=row.structure)
    else:
        raise SystemExit(f"{where}: {row.name} is already there")


def read_answers(paths: list[Path]) -> dict[str, str]:
    """Maps each shape of answer that a back end declares to the type of its value."""
    return {cells[0]: cells[1] for path in paths if path.suffix == ".answers"
            for _, cells in _lines(path)}


def read_tables(paths: list[Path]) -> list[Table]:
    """Returns the tables in order. A parent's file comes before its subclasses'."""
    tables: dict[str, Table] = {}
    answers = read_answers(paths)
    for path in (path for path in paths if path.suffix == ".table"):
        table: Optional[Table] = None
        structure: Optional[Structure] = None
        group = ""
        for where, cells in _lines(path):
            keyword, *words = cells[0].split()
            if len(cells) == 1 and keyword in ("class", "record"):
                name, *parent = words
                rows = list(tables[parent[0]].rows) if parent else []
                table = Table(name, "".join(parent), keyword == "class", rows, len(rows))
                tables[name] = table
            elif table is None:
                raise SystemExit(f"{where}: a row comes before the class line")
            elif keyword == ">":
                table.reference.append("|".join(cells)[2:])
            elif len(cells) == 1 and keyword == "prefixes":
                table.prefixes = words
            elif len(cells) == 1 and keyword == "standard":
                table.standard = " ".join(words)
            elif len(cells) == 3 and keyword == "structure":
                marks = _read_marks(where, words[1:], {"declared", "since"})
                structure = Structure(words[0], int(cells[1] or "0", 0), cells[2],
                                      "declared" in marks, marks.get("since", ""))
                table.structures.append(structure)
            elif keyword.startswith("["):
                group, structure = cells[0].strip("[]"), None
            else:
                row = _read_row(where, cells, table, group, structure, answers)
                row.translated = table.public and _is_translated(path)
                _add_row(where, table, row)
    return list(tables.values())


def read_enumerations(paths: list[Path]) -> list[Enumeration]:
    found: list[Enumeration] = []
    for path in (path for path in paths if path.suffix == ".enums"):
        for where, cells in _lines(path):
            if cells[0].startswith(("enum ", "flags ")):
                kind, name, *marks = cells[0].split()
                since = _read_marks(where, marks).get("since", "")
                found.append(Enumeration(name, kind == "flags", cells[1], since,
                                         _is_translated(path)))
            elif len(cells) in (4, 5) and found:
                found[-1].members.append(Member(cells[0], int(cells[1], 0), *cells[2:]))
            else:
                raise SystemExit(f"{where}: expected nick | value | constant | description | label")
    return found
