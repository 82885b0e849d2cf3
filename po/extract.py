#!/usr/bin/env python3
"""Writes the template for translators: extract.py OUTPUT [OPTION_OF_XGETTEXT...]

It has no line numbers and no dates, so it changes only when a text does.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "gpudev/record/tables"))

from generate import c_string  # noqa: E402
from model import read_enumerations, read_tables  # noqa: E402

SOURCES = ["gpudev/**/*.c", "monitor/**/*.py", "monitor/**/*.ui", "monitor/**/*.desktop*",
           "monitor/**/*.metainfo.xml*", "monitor/**/*.gschema.xml*"]
KEYWORDS = ["gpu_translate", "gpu_translate_in:1c,2", "gpu_translate_count:1,2", "N_",
            "pgettext:1c,2", "npgettext:1c,2,3"]


def find(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def tables_as_c() -> Iterator[str]:
    """The calls that the library makes with the tables' texts."""
    paths = find("gpudev/record/tables/*", "gpudev/backends/*/*")
    for row in (row for table in read_tables(paths) if table.public for row in table.rows):
        for text in [row.group, row.label, row.description] if row.translated else [row.group]:
            yield "/* xgettext:no-c-format */" if "%" in text else ""
            yield f"gpu_translate ({c_string(text)});"
    for enumeration in (each for each in read_enumerations(paths) if each.translated):
        for member in enumeration.members:
            yield f"/* Translators: {re.sub(r'[.] Since .*', '', member.description)} */"
            yield f'gpu_translate_in ("{enumeration.type_name}", {c_string(member.label)});'


def extract(options: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".c") as tables:
        print(*tables_as_c(), sep="\n", file=tables, flush=True)
        template = subprocess.check_output(
            ["xgettext", "--output=-", "--from-code=UTF-8", "--no-location", "--no-wrap",
             "--add-comments=Translators:", "--package-name=gpudev", "--foreign-user",
             *(f"--keyword={keyword}" for keyword in KEYWORDS), *options,
             tables.name, *find(*SOURCES)], encoding="utf-8")
    template = template[template.index('msgid ""'):].replace("charset=CHARSET", "charset=UTF-8")
    return re.sub(r'"POT-Creation-Date: .*\n', "", template)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(extract(sys.argv[2:]), encoding="utf-8")
