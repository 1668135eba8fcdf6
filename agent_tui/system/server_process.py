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
from agent_tui.system.pipes import Reader
from agent_tui.system.secrets import Redactor

LARGEST_LOG = 16 * 2**20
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
    async with _logging_to(log) as stderr:
        child = await process.spawn(argv, cwd=cwd, env=env, stderr=stderr.far, limit=MAX_MESSAGE)
        stderr.hand_over()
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


@asynccontextmanager
async def _logging_to(log: Path) -> AsyncIterator[Reader]:
    """A pipe, so that the log holds no credential. A full log starts again."""
    private_folder(log.parent)
    redactor = Redactor()
    with log.open("wb", buffering=0) as file:

        def write(data: bytes) -> None:
            with suppress(OSError):  # a full disk must not stop the server
                if data and file.tell() > LARGEST_LOG:
                    file.truncate(file.seek(0))
                file.write(data)

        with Reader(lambda data: write(redactor.feed(data))) as pipe:
            try:
                yield pipe
            finally:
                await pipe.drain(0)
                write(redactor.rest())


def with_last_words(problem: str, log: Path) -> str:
    """`problem`, and the end of what the server wrote to stderr, which usually says why."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL))
            tail = file.read(_TAIL).decode(errors="replace").strip()
    except OSError:
        return problem
    return f"{problem}. Its stderr ends:\n{tail}" if tail else problem
