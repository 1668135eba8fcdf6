"""A long-lived server on stdio, with a log file for its stderr."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from agent_tui.system import process
from agent_tui.system.files import private_folder

MAX_MESSAGE = 32 * 2**20
_FAREWELL = 0.25  # seconds to exit unforced once stdin is closed
_TAIL = 600


class ServerProcess(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


def log_path(session_folder: Path, name: str) -> Path:
    return session_folder / "servers" / f"{re.sub(r'[^A-Za-z0-9_.-]', '_', name)[:100]}.log"


@asynccontextmanager
async def serving(
    argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], log: Path
) -> AsyncIterator[ServerProcess]:
    """Raises `OSError` if it cannot start. On leaving, all that it started is ended."""
    private_folder(log.parent)
    with log.open("wb") as stderr:
        child = await process.spawn(argv, cwd=cwd, env=env, stderr=stderr, limit=MAX_MESSAGE)
    assert child.stdin and child.stdout
    try:
        yield ServerProcess(child.stdout, child.stdin)
    finally:
        try:
            child.stdin.close()
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), _FAREWELL)
        finally:
            await process.stop(child)


def with_last_words(problem: str, log: Path) -> str:
    """`problem`, and the end of what the server wrote to stderr, which usually says why."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            tail = file.read(_TAIL).decode(errors="replace").strip()
    except OSError:
        return problem
    return f"{problem}. Its stderr ends:\n{tail}" if tail else problem
