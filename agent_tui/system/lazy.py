"""Loads a package's names as they are used, where its `__init__` would import them all.

The Anthropic SDK lists some 3,000 modules that way, and a request needs a few dozen.
"""

import re
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

_IMPORT = re.compile(r"^from (\.\w[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


class LazyFinder:
    """For `sys.meta_path`. `names` matches packages whose `__init__` only gathers names."""

    def __init__(self, names: str) -> None:
        self._names = re.compile(names)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._names.fullmatch(name) else None
        if spec and spec.submodule_search_locations and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _LazyLoader(name, spec.loader.path)
        return spec


class _LazyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        imports = _IMPORT.findall(self.get_data(self.path).decode())

        def find(name: str) -> object:
            unrenamed = re.compile(rf"(?<!\w)(?<! as ){name}\b(?! as (?!{name}\b))")
            for source, names in imports:
                if name in names and unrenamed.search(names):
                    setattr(module, name, value := getattr(import_module(source, self.name), name))
                    return value
            if name.startswith("__") or PathFinder.find_spec(name, module.__path__):
                raise AttributeError(name)  # so the import system looks for a submodule
            del module.__getattr__  # the name is made some other way, so it all has to run
            SourceFileLoader.exec_module(self, module)
            return getattr(module, name)

        module.__getattr__ = find  # type: ignore[method-assign]
