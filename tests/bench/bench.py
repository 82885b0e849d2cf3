"""Times gpudev and each peer that is present: bench.py BUILD_FOLDER [SECTION...]

The peers in Python run under the first python3 on PATH, and gpudev under this one.
"""

import importlib
import os
import sys
from pathlib import Path

SECTIONS = {"programs": "on_gpu", "busy": "on_gpu", "python": "on_gpu", "ticks": "on_gpu",
            "drivers": "without_gpu", "reads": "without_gpu", "window": "without_gpu",
            "processes": "growth", "cards": "growth", "devices": "growth"}

built = Path(sys.argv[1], "tests/bench").resolve()
for variable in ("PATH", "LD_LIBRARY_PATH", "GI_TYPELIB_PATH"):
    os.environ[variable] = ":".join(filter(None, [str(built), os.environ.get(variable)]))
os.environ.setdefault("RUSTICL_ENABLE", "llvmpipe")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["GPUDEV_BUILD"] = sys.argv[1]
sys.path.append(str(Path(__file__).resolve().parent.parent))

if set(sys.argv[2:]) - set(SECTIONS):
    sys.exit(f"The sections are {', '.join(SECTIONS)}")
for section in sys.argv[2:] or SECTIONS:
    getattr(importlib.import_module(SECTIONS[section]), section)()
