"""Leads PyGObject to the wheel's gpudev.

PyGObject looks for a typelib before it runs any of our code, so gpudev.pth imports this module
whenever Python starts. It must stay quick, and does nothing until a program imports gi.
"""

import sys

# Importing typing would take several milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any, Optional


class Finder:
    def find_spec(self, name: str, path: "Any" = None,
                  target: "Any" = None) -> "Optional[ModuleSpec]":
        if name == "gi":
            from . import parts
            return parts.find_gi(self)
        if name == "gi.repository.Gpu":
            from . import parts
            parts.load_library()  # PyGObject's own finder then makes the module.
        if name == "gi.overrides.Gpu":
            from . import parts
            return parts.find_override()
        return None


sys.meta_path.insert(0, Finder())

if "gi" in sys.modules:
    from . import parts
    parts.offer_typelib()
