"""Puts the wheel's typelib, library and override before those of any other gpudev."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Optional

PACKAGE = os.path.dirname(os.path.abspath(__file__))
LIBRARY = "libgpudev-1.0.so.0"


def find_folder() -> "Optional[str]":
    """pip puts lib/gpudev at the environment's root, which is some way above this package."""
    folder = PACKAGE
    while folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        if os.path.isdir(f"{folder}/lib/gpudev"):
            return f"{folder}/lib/gpudev"
    return None


def offer_typelib() -> None:
    """Every program that imports gi runs this, so it must not fail. load_library() complains."""
    gi, folder = sys.modules["gi"], find_folder()
    if folder is None or not hasattr(gi, "Repository"):
        return

    repository = gi.Repository.get_default()
    if hasattr(repository, "prepend_search_path"):
        repository.prepend_search_path(folder)
        return

    # An older PyGObject has that function only in a typelib. Calling it by its description saves
    # importing GLib and GObject for a program that may not want them.
    try:
        repository.require("GIRepository", "2.0")
    except gi._gi.RepositoryError:
        return
    for method in repository.find_by_name("GIRepository", "Repository").get_methods():
        if method.get_name() == "prepend_search_path":
            method.invoke(folder)


class GiLoader:
    """Stands in for the loader of gi, to offer the typelib before gi.require_version() can run."""

    def __init__(self, loader: "Any") -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        assert module.__spec__ is not None
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        offer_typelib()


def find_gi(our_finder: "Any") -> "Optional[ModuleSpec]":
    for finder in sys.meta_path[sys.meta_path.index(our_finder) + 1:]:
        spec: "Any" = finder.find_spec("gi", None) if hasattr(finder, "find_spec") else None
        if spec is not None:
            if spec.loader is not None:
                spec.loader = GiLoader(spec.loader)
            return spec
    return None


def load_library() -> None:
    """The typelib names the library with no folder, and gets the one that is already loaded."""
    import ctypes

    folder = find_folder()
    if folder is None:
        raise ImportError(f"gpudev's lib/gpudev is in no folder above {PACKAGE}. Reinstall gpudev.")
    try:
        ctypes.CDLL(f"{folder}/{LIBRARY}")
    except OSError as error:
        raise ImportError(f"gpudev's library does not load: {error}. It needs GLib 2.68, json-c "
                          "and libudev.") from None

    repository = sys.modules["gi"].Repository.get_default()
    if not repository.enumerate_versions("Gpu"):
        raise ImportError(f"PyGObject does not find the typelib in {folder}. Install the typelib "
                          "GIRepository-2.0, or reinstall gpudev.")


def find_override() -> "Optional[ModuleSpec]":
    from importlib.util import spec_from_file_location

    return spec_from_file_location("gi.overrides.Gpu", f"{PACKAGE}/Gpu.py")
