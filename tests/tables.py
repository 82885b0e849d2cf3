"""The project's attribute tables, for tests that hold them against something else."""

import importlib.util
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_spec = importlib.util.spec_from_file_location("model", ROOT / "gpudev/record/tables/model.py")
model = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(model)

_paths = sorted(ROOT.glob("gpudev/record/tables/*.*")) + sorted(ROOT.glob("gpudev/backends/*/*.*"))
TABLES = {table.type_name: table for table in model.read_tables(_paths)}
ENUMS = {enum.type_name: enum for enum in model.read_enumerations(_paths)}
ROWS = {constant: row for table in TABLES.values() for row in table.rows
        for constant in row.constants}


def to_number(row, value):
    """The driver's own number for a value from a snapshot."""
    if not row.target:
        return int(value)
    numbers = {member.nick: member.value for member in ENUMS[row.target].members}
    nicks = value if isinstance(value, list) else [value]
    return sum(numbers[nick] if nick in numbers else int(str(nick), 0) for nick in nicks)
