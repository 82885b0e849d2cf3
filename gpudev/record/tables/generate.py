#!/usr/bin/env python3
"""Writes the C that follows from the attribute tables: generate.py OUTPUT_FOLDER TABLE..."""

import hashlib
import json
import sys
from pathlib import Path
from typing import Iterable, Iterator

from labels import derive_label
from model import (KINDS, Enumeration, Member, Row, Structure, Table, read_answers,
                   read_enumerations, read_tables, snake)

PUBLIC_HEAD = """#pragma once

#if !defined(GPUDEV_INSIDE) && !defined(GPUDEV_COMPILATION)
#error "Only <gpudev/gpudev.h> can be included directly."
#endif

#include <gpudev/gpu-version.h>

G_BEGIN_DECLS
"""

# Kind -> C type, accessor of the record, annotations, what a missing value reads as.
GETTERS = {
    "BOOLEAN": ("gboolean", "get_uint", "", "`FALSE`"),
    "INT": ("int", "get_int", "", "0"),
    "UINT": ("guint", "get_uint", "", "0"),
    "UINT64": ("guint64", "get_uint", "", "0"),
    "DOUBLE": ("double", "get_double", "", "NaN"),
    "ENUM": ("{}", "get_enum", "", "the first member"),
    "FLAGS": ("{}", "get_uint", "", "0"),
    "STRING": ("const char *", "get_pointer", "(nullable): ", "`NULL`"),
    "STRV": ("const char *const *", "get_pointer", "(transfer none) (nullable): ", "`NULL`"),
    "VARIANT": ("GVariant *", "get_pointer", "(transfer none) (nullable): ", "`NULL`"),
    "OBJECT": ("{} *", "get_pointer", "(transfer none) (nullable): ", "`NULL`"),
}


def c_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else "NULL"


def c_name(name: str) -> str:
    return name.replace("-", "_").upper()


def member_name(enumeration: Enumeration, member: Member) -> str:
    return c_name(f"{snake(enumeration.type_name)}_{member.nick}")


def row_index(table: Table, row: Row) -> str:
    return c_name(f"{snake(table.type_name)}_ROW_{row.name}")


def comment(*lines: str) -> str:
    return "\n".join(["/**", *(f" * {line}".rstrip() for line in lines), " */"])


def since(version: str) -> list[str]:
    return ["", f"Since: {version}"] if version else []


def enums_header(enumerations: list[Enumeration]) -> Iterator[str]:
    yield PUBLIC_HEAD
    for enumeration in enumerations:
        name = snake(enumeration.type_name)
        yield comment(f"{enumeration.type_name}:",
                      *(f"@{member_name(enumeration, m)}: {m.description}"
                        + (f" (`{m.constant}`)" if m.constant else "")
                        for m in enumeration.members),
                      "", enumeration.description, *since(enumeration.since))
        yield "typedef enum\n{"
        for member in enumeration.members:
            value = member.value - (1 << 32) if member.value >= 1 << 31 else member.value
            yield f"  {member_name(enumeration, member)} = {value},"
        yield f"}} {enumeration.type_name};\n"
        yield f"#define GPU_TYPE_{c_name(name[4:])} ({name}_get_type ())"
        yield f"GPU_PUBLIC GType {name}_get_type (void);\n"
    yield "G_END_DECLS"


def getter_signature(table: Table, row: Row) -> str:
    c_type = GETTERS[row.kind][0].format(row.target)
    return f"{c_type} {snake(table.type_name)}_get_{row.identifier} ({table.type_name} *self)"


def getters_header(tables: list[Table]) -> Iterator[str]:
    yield PUBLIC_HEAD
    for table in (table for table in tables if table.reference):
        name = snake(table.type_name)
        yield f"#define GPU_TYPE_{c_name(name[4:])} ({name}_get_type ())\nGPU_PUBLIC"
        yield (f"G_DECLARE_FINAL_TYPE ({table.type_name}, {name}, GPU, {c_name(name[4:])}, "
               "GObject)\n")
    for table in tables:
        for row in (row for row in table.own_rows if row.getter):
            yield f"GPU_PUBLIC {getter_signature(table, row)};"
    yield "\nG_END_DECLS"


def list_macro(name: str, items: list[str]) -> str:
    return " \\\n  ".join([f"#define {c_name(name)}(X)", *(f"X ({item})" for item in items)]) + "\n"


def declaration(table: Table, structure: Structure) -> str:
    """The back end names a C type after each answer, such as GpuThingDeviceBool."""
    members = (f"{table.type_name}{row.answer.title()} {row.constants[0]};"
               for row in table.rows if row.structure is structure)
    return f"{structure.c_type}, {' '.join(members)}"


def structure_macros(table: Table) -> Iterator[str]:
    """Lists from which a reader has the compiler find each member's place and size."""
    name = snake(table.type_name)
    yield list_macro(f"{name}_declarations",
                     [declaration(table, s) for s in table.structures if s.declared])
    yield list_macro(f"{name}_structures",
                     [f"{s.c_type}, {s.number}, {c_string(s.needs)}" for s in table.structures])
    yield list_macro(f"{name}_members",
                     [f"{index}, {row.structure.c_type}, {row.constants[0]}"
                      for index, row in enumerate(table.rows) if row.structure])


def private_enum(type_name: str, prefix: str, members: Iterable[str]) -> Iterator[str]:
    yield "typedef enum\n{"
    yield from (f"  {prefix}_{c_name(member)}," for member in members)
    yield f"}} {type_name};\n"


def private_header(tables: list[Table], answers: list[str], digest: str) -> Iterator[str]:
    yield '#pragma once\n\n#include <gpudev/gpu-enums.h>\n'
    yield '#include "record/gpu-table-private.h"\n'
    yield f'#define GPU_TABLES_DIGEST "{digest}"\n'
    yield from private_enum("GpuKind", "GPU_KIND", dict.fromkeys(KINDS.values()))
    yield from private_enum("GpuValueType", "GPU_VALUE", KINDS)
    yield from private_enum("GpuAnswer", "GPU_ANSWER", answers)
    for table in tables:
        yield f"extern const GpuTable {snake(table.type_name)}_table;\nenum\n{{"
        for index, row in enumerate(table.own_rows, table.inherited):
            yield f"  {row_index(table, row)} = {index},"
        yield "};\n"
        if table.structures:
            yield from structure_macros(table)
    yield f"extern const GpuTable *const gpu_tables[{len(tables)}];\n"
    yield "/* In the library alone. Rows and tables have indices into it. */"
    yield "extern GType (*const gpu_gtypes[]) (void);\n"
    yield "/* In the library alone. It ends with an empty item. */"
    yield "extern const GpuEnumLabels gpu_enum_labels[];"


def targets(tables: list[Table]) -> list[str]:
    return sorted({row.target for table in tables for row in table.rows if row.target}
                  | {table.type_name for table in tables if table.public})


def tables_source(tables: list[Table], enumerations: list[Enumeration]) -> Iterator[str]:
    """Plain data that names no GType, so that the probe can link it."""
    yield '#include "gpu-tables-private.h"\n'
    for enumeration in enumerations:
        yield f"const GFlagsValue {snake(enumeration.type_name)}_values[] = {{"
        for m in enumeration.members:
            yield f'  {{ (guint) {m.value}, "{member_name(enumeration, m)}", "{m.nick}" }},'
        yield "  { 0, NULL, NULL },\n};\n"
    gtypes = targets(tables)
    for table in tables:
        name = snake(table.type_name)
        yield f"static const GpuRow {name}_rows[] = {{"
        for row in table.rows:
            has_values = row.target and row.kind != "OBJECT"
            fields = [
                c_string(row.name), c_string("".join(row.constants[:1])),
                c_string(" ".join(row.constants[1:])), c_string(row.unit), c_string(row.group),
                c_string(row.label or derive_label(row.name)), c_string(row.description),
                c_string(row.needs), c_string(row.signature),
                f"{snake(row.target)}_values" if has_values else "NULL",
                hex(row.number), f"GPU_ANSWER_{c_name(row.answer)}",
                f"GPU_VALUE_{c_name(row.type)}", f"GPU_KIND_{row.kind}",
                str(gtypes.index(row.target) if row.target else 0), str(row.changes).upper(),
                str(row.translated).upper(),
                " | ".join(f"GPU_READINGS_{c_name(nick)}" for nick in row.reads) or "0",
            ]
            yield f"  {{ {', '.join(fields)} }},"
        yield "};"
        yield f"static GType {name}_type;"
        yield f"static GParamSpec *{name}_pspecs[{len(table.rows)}];"
        yield f"static GHashTable *{name}_index;"
        parent = f"&{snake(table.parent)}_table" if table.parent else "NULL"
        gtype = gtypes.index(table.type_name) if table.public else 0
        yield (f"const GpuTable {name}_table = {{ {name}_rows, {len(table.rows)}, {parent}, "
               f"{gtype}, "
               f"&{name}_type, {name}_pspecs, &{name}_index }};\n")
    yield "const GpuTable *const gpu_tables[] = {"
    yield from (f"  &{snake(table.type_name)}_table," for table in tables)
    yield "};"


def enum_type(enumeration: Enumeration) -> str:
    name = snake(enumeration.type_name)
    kind = "flags" if enumeration.is_flags else "enum"
    return f"""extern const GFlagsValue {name}_values[];

GType
{name}_get_type (void)
{{
  static gsize type;

  if (g_once_init_enter (&type))
    g_once_init_leave (&type, g_{kind}_register_static ("{enumeration.type_name}",
                                                        (gconstpointer) {name}_values));
  return type;
}}
"""


def enum_labels(enumerations: list[Enumeration]) -> Iterator[str]:
    yield "const GpuEnumLabels gpu_enum_labels[] = {"
    for enumeration in enumerations:
        name = snake(enumeration.type_name)
        context = c_string(enumeration.type_name if enumeration.translated else "")
        yield f"  {{ {name}_get_type, {context}, (const GFlagsValue[]){{"
        for m in sorted(enumeration.members, key=lambda member: member.value):
            yield f"    {{ (guint) {m.value}, NULL, {c_string(m.label or derive_label(m.nick))} }},"
        yield "    { 0, NULL, NULL } } },"
    yield "  { NULL, NULL },\n};\n"


def describe(table: Table, row: Row) -> list[str]:
    facts = [f"Unit: {row.unit}." if row.unit else "",
             f"A variant of type `{row.signature}`." if row.signature else "",
             "From " + ", ".join(f"`{c}`" for c in row.constants) + "." if row.constants else "",
             f"It is in `{row.structure.name}`." if row.structure else "",
             "Needs " + " or ".join(f"{table.standard} {need}" if need[0].isdigit() else f"`{need}`"
                                    for need in row.needs.split()) + "." if row.needs else "",
             "The value can change." if row.changes else "",
             "It is read with "
             + " or ".join(f"`GPU_READINGS_{c_name(nick)}`" for nick in row.reads)
             + "." if row.reads else ""]
    return [row.description, "", " ".join(fact for fact in facts if fact)]


def getter(table: Table, row: Row, subclasses: list[Table]) -> str:
    _, accessor, annotations, missing = GETTERS[row.kind]
    name = snake(table.type_name)
    lent = row.changes and "pointer" in accessor and not row.interned
    lifetime = ["What this returns is valid until the value changes."] if lent else []
    fallback = {"NaN": "NAN", "the first member": "0"}.get(missing, missing.strip("`"))
    checks = [f"gpu_record_object_is (self, &{snake(exact.type_name)}_table)"
              for exact in subclasses or [table]] + [f"GPU_IS_{name[4:].upper()} (self)"]
    docs = comment(f"{name}_get_{row.identifier}: (get-property {row.name})",
                   f"@self: a `{table.type_name}`", "", *describe(table, row), *lifetime, "",
                   f"Returns: {annotations}the value, or {missing} where it is missing",
                   *since(row.since))
    return f"""{docs}
{getter_signature(table, row)}
{{
  g_return_val_if_fail ({" || ".join(checks)}, {fallback});

  return gpu_record_{"get_interned" if row.interned else accessor} (
      gpu_record_of (self), {row_index(table, row)});
}}
"""


def record_type(table: Table) -> str:
    return f"""{comment(f"{table.type_name}:", "", *table.reference)}
struct _{table.type_name}
{{
  GpuRecordObject parent_instance;
}};

GPU_DEFINE_RECORD_TYPE ({table.type_name}, {snake(table.type_name)})
"""


def types_source(tables: list[Table], enumerations: list[Enumeration]) -> Iterator[str]:
    """The GTypes, the typed getters, and the properties' documentation for the scanner."""
    yield '#include "attributes/gpu-attributes-private.h"\n'
    yield from (record_type(table) for table in tables if table.reference)
    yield from map(enum_type, enumerations)
    yield from enum_labels(enumerations)
    yield "GType (*const gpu_gtypes[]) (void) = {"
    yield from (f"  {snake(target)}_get_type," for target in targets(tables))
    yield "};\n"
    for table in (table for table in tables if table.public):
        subclasses = [other for other in tables if other.parent == table.type_name]
        for index, row in enumerate(table.own_rows, table.inherited):
            served = [c for subclass in subclasses for c in subclass.rows[index].constants]
            yield comment(f"{table.type_name}:{row.name}:", "", *describe(table, row),
                          *(f"Serves `{constant}`." for constant in served), *since(row.since))
            if row.getter:
                yield getter(table, row, subclasses)


def main() -> None:
    folder, *paths = map(Path, sys.argv[1:])
    tables, enumerations = read_tables(paths), read_enumerations(paths)
    layout = ([(row.name, row.type, row.reads) for table in tables for row in table.rows],
              [(member.nick, member.value) for each in enumerations for member in each.members])
    digest = hashlib.sha256(repr(layout).encode()).hexdigest()[:12]
    for name, lines in {
        "gpu-enums.h": enums_header(enumerations),
        "gpu-getters.h": getters_header(tables),
        "gpu-tables-private.h": private_header(tables, [*KINDS, *read_answers(paths)], digest),
        "gpu-tables.c": tables_source(tables, enumerations),
        "gpu-types.c": types_source(tables, enumerations),
    }.items():
        text = "\n".join(["/* Generated from the attribute tables. */\n", *lines, ""])
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
