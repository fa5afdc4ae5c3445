"""Sends imports of the project's code to the stage, wherever an editable install points.

editgate puts this file first on PYTHONPATH when the stage is not mounted at the project's path.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

PROJECT = os.environ.get("EDITGATE_PROJECT", "")
STAGE = os.environ.get("EDITGATE_STAGE", "")


def staged(path: str) -> str:
    """Where `path` is in the stage. Installed packages stay where they are."""
    real = os.path.realpath(path)
    inside = os.path.isabs(path) and (real + os.sep).startswith(PROJECT + os.sep)
    if not inside or {"site-packages", "dist-packages"} & set(real.split(os.sep)):
        return path
    if any(prefix.startswith(PROJECT + os.sep) and real.startswith(prefix + os.sep) for prefix in PREFIXES):
        return path
    return STAGE + real[len(PROJECT) :]


class Redirect:
    """Asks the other finders, among them those of setuptools and hatch, and moves what they find."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        finders = (getattr(finder, "find_spec", None) for finder in later)
        spec: ModuleSpec | None = next(filter(None, (find(name, path, target) for find in finders if find)), None)
        if spec is None or not spec.has_location or spec.origin is None:
            if spec is not None and spec.submodule_search_locations is not None:
                moved = [staged(folder) for folder in spec.submodule_search_locations]
                if moved != list(spec.submodule_search_locations):
                    spec.submodule_search_locations = moved
            return spec
        origin = staged(spec.origin)
        if origin == spec.origin:
            return spec
        if not os.path.exists(origin):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, origin)


def run_the_next_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


PREFIXES = {os.path.realpath(sys.prefix), os.path.realpath(sys.base_prefix)}
if PROJECT and STAGE:
    sys.path[:] = [staged(entry) for entry in sys.path]
    sys.meta_path.insert(0, Redirect())
run_the_next_sitecustomize()
