"""Looking at a path that the model named."""

import asyncio
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypeVar

from msgspec import Meta

from agent_tui.system.isolation import Overburdened
from agent_tui.tools.base import ToolError
from agent_tui.tools.workspace import Workspace

T = TypeVar("T")
Argument = Annotated[str, Meta(pattern=r"^[^\x00]{0,10000}$")]  # what a system call will take

MB = 2**20
SEARCH_SECONDS = 30
_INLINE_BYTES = 64 * 1024
_KINDS = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a pipe", stat.S_IFSOCK: "a socket"}


@contextmanager
def explained(path: Path, workspace: Workspace) -> Iterator[None]:
    """Turns the system's complaints about `path` into errors for the model."""
    try:
        yield
    except FileNotFoundError:
        hint = _similar(path, workspace) or f"Relative paths start at {workspace.cwd}."
        raise ToolError(f"{workspace.shorten(path)} does not exist. {hint}") from None
    except OSError as error:
        raise ToolError(f"{workspace.shorten(path)}: {error.strerror or error}.") from None
    except Overburdened as cause:
        raise ToolError(f"{workspace.shorten(path)} cannot be read: {cause}.") from None


def _similar(path: Path, workspace: Workspace) -> str:
    from difflib import get_close_matches

    try:
        names = get_close_matches(path.name, os.listdir(path.parent)[:1000], cutoff=0.7)
    except OSError:
        return ""
    names = [name for name in names if workspace.host.policy.may_read(path.parent / name)]
    return f"Did you mean {workspace.shorten(path.parent / names[0])}?" if names else ""


def require_file(name: str, status: os.stat_result) -> None:
    """Opening anything else may wait for ever, or set a device going."""
    if not stat.S_ISREG(status.st_mode):
        kind = _KINDS.get(stat.S_IFMT(status.st_mode), "a device")
        raise ToolError(f"{name} is {kind}, not a regular file.")


def require_small(name: str, status: os.stat_result, limit: int, purpose: str) -> None:
    if status.st_size > limit:
        raise ToolError(
            f"{name} is too large {purpose}: {status.st_size / MB:,.1f} MB, "
            f"and the limit is {limit // MB} MB. Use a shell command."
        )


async def sized(size: int, work: Callable[[], T]) -> T:
    """Do `work` on `size` bytes: at once if they are few, else in a thread."""
    return work() if size <= _INLINE_BYTES else await asyncio.to_thread(work)


async def stoppable(work: Callable[[threading.Event], T]) -> T:
    """Do `work` in a thread. It gives up when its event says that nobody waits any more."""
    abandoned = threading.Event()
    try:
        return await asyncio.to_thread(work, abandoned)
    finally:
        abandoned.set()
