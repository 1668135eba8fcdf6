"""Tells when files are saved, made or removed. Watches only the folders that hold them."""

import asyncio
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agent_tui.system.imports import preload

_HEAD_START = 0.5  # seconds for start-up to have the importer to itself
_QUIET_MS = 100  # a save is over once nothing has happened for this long
_POLL_SECONDS = 1


class Watcher:
    """Use it on an event loop, where `on_change` is called too."""

    def __init__(self, on_change: Callable[[set[Path]], None]) -> None:
        self._on_change = on_change
        # Events only say when to compare these, so nothing is missed while a watch is set up.
        self._states: dict[Path, object] = {}
        self._stir = asyncio.Event()
        self._stop = _Stop()
        self._task: asyncio.Task[None] | None = None

    def add(self, path: Path) -> None:
        """`path` need not exist. A folder changes when it gains or loses an entry."""
        if path not in self._states:
            self._states[path] = _state(path)
            self._stir.set()
            self._task = self._task or asyncio.create_task(self._run())

    async def aclose(self) -> None:
        self._stop.set()
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        await asyncio.sleep(_HEAD_START)
        await preload("watchfiles")
        loop = asyncio.get_running_loop()
        watched = None

        def stir() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._stir.set)

        while await self._stir.wait():
            self._stir.clear()
            states, folders = await asyncio.to_thread(_survey, list(self._states))
            if folders != watched:
                self._stop.set()
                self._stop, watched = _Stop(stir), folders
                arguments = list(folders), self._stop, stir
                threading.Thread(target=_watch, args=arguments, name="watcher").start()
            changed = {path for path, state in states.items() if state != self._states[path]}
            self._states |= states
            if changed:
                loop.call_soon(self._on_change, changed)


class _Stop(threading.Event):
    """watchfiles asks `is_set` at each step, so its first question says that the watch is up."""

    def __init__(self, on_first_step: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._on_first_step = on_first_step

    def is_set(self) -> bool:
        if tell := self._on_first_step:
            self._on_first_step = None
            tell()
        # The thread is no daemon, since one that is killed inside Rust code aborts the process.
        return super().is_set() or not threading.main_thread().is_alive()


def _watch(folders: list[str], stop: _Stop, stir: Callable[[], None]) -> None:
    from watchfiles import watch

    try:
        for _ in watch(
            *folders,
            watch_filter=None,
            step=_QUIET_MS,
            stop_event=stop,
            rust_timeout=0,
            recursive=False,
            ignore_permission_denied=True,
        ):
            stir()
    except (OSError, RuntimeError, UnicodeError):  # no watches are left, or a folder just went
        while not stop.is_set():
            stir()
            stop.wait(_POLL_SECONDS)


def _survey(paths: list[Path]) -> tuple[dict[Path, object], dict[str, int]]:
    """Each path's state, and the folders to watch. The inode tells a folder that was made anew."""
    folders = {}
    for path in paths:
        for name in {os.path.abspath(path.parent), os.path.realpath(path)}:
            while not os.path.isdir(name):
                name = os.path.dirname(name)
            with suppress(OSError):
                folders[name] = os.stat(name).st_ino
    return {path: _state(path) for path in paths}, folders


def _state(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
