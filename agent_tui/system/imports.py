"""Heavy imports, kept off the event loop."""

import asyncio
import gc
import importlib
import sys
from concurrent.futures import Future, ThreadPoolExecutor

from agent_tui.system.lazy import LazyFinder

# One at a time: imports that run side by side can deadlock on each other's module locks.
_importer = ThreadPoolExecutor(1, "importer")
_loaded: set[str] = set()
_tuned = False


def tune_process() -> None:
    """Speed-ups that touch the whole process, so only the program asks, never the library."""
    global _tuned
    _tuned = True
    sys.meta_path.insert(0, LazyFinder(r"anthropic(\.types(\..+)?)?"))
    if sys.version_info >= (3, 15):  # which can also put off the imports within the SDK's modules
        sys.set_lazy_imports_filter(lambda importer, *_: f"{importer}.".startswith("anthropic."))
        sys.set_lazy_imports("all")


async def preload(module: str) -> None:
    """Import `module` on a helper thread, so that a later `import` statement returns at once."""
    if module not in _loaded:
        await asyncio.wrap_future(begin_import(module))
        _loaded.add(module)


def begin_import(module: str) -> Future[object]:
    return _importer.submit(_import_for_good if _tuned else importlib.import_module, module)


def _import_for_good(module: str) -> None:
    # Modules live for good, and a collection that scans the SDK's would stall the screen.
    gc.disable()
    try:
        importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()
