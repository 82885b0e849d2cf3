"""Prints the bash completion with the attributes' names in it: completion.py SCRIPT TABLE..."""

import sys
from pathlib import Path

from model import read_tables

PLACE = "    # The build puts the tables' names here.\n"


def main() -> None:
    script, *paths = map(Path, sys.argv[1:])
    before, after = script.read_text(encoding="utf-8").split(PLACE)
    cases = (f"    {table.type_name.removeprefix('Gpu').lower()}) "
             f"echo {' '.join(row.name for row in table.rows)} ;;\n"
             for table in read_tables(paths) if table.public)
    print(before, *cases, after, sep="", end="")


if __name__ == "__main__":
    main()
