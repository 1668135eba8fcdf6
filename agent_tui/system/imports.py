"""Heavy imports, kept off the event loop."""

import asyncio
import gc
import importlib
from concurrent.futures import ThreadPoolExecutor

# One at a time: imports that run side by side can deadlock on each other's module locks.
_importer = ThreadPoolExecutor(1, "importer")
_loaded: set[str] = set()


async def preload(module: str) -> None:
    """Import `module` on a helper thread, so that a later `import` statement returns at once."""
    if module not in _loaded:
        await asyncio.wrap_future(_importer.submit(_import, module))
        _loaded.add(module)


def _import(module: str) -> None:
    # Modules live for good, and a collection that scans the SDK's would stall the screen.
    gc.disable()
    try:
        importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()
