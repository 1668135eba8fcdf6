"""Parsing that a file or a page can make take any time or memory, done in a child."""

import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, TypeVarTuple, cast

from agent_tui.system import process

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

SECONDS = 20
MEMORY = 350 * 2**20
_LARGEST_ANSWER = 64 * 2**20


class Overburdened(Exception):
    """The message says what the work took too much of."""


async def isolated(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Returns or raises what `work`, a module's own function, does. Cancelling kills it."""
    done = await process.run(
        [sys.executable, "-P", "-m", __name__],
        cwd=Path("/"),
        stdin=pickle.dumps((work, arguments)),
        timeout=SECONDS,
        limit=_LARGEST_ANSWER,
        memory=MEMORY,
    )
    if done.timed_out:
        raise Overburdened(f"it takes over {SECONDS} seconds")
    if done.code < 0 or len(done.stdout) == _LARGEST_ANSWER:  # native code aborts without memory
        outcome = MemoryError()
    elif done.code:
        raise RuntimeError(done.stderr[-2000:].decode(errors="replace"))
    else:
        outcome = pickle.loads(done.stdout)
    if isinstance(outcome, MemoryError):
        raise Overburdened(f"it takes over {MEMORY >> 20} MB of memory")
    if isinstance(outcome, Exception):
        raise outcome
    return cast(T, outcome)


def _serve() -> None:
    work, arguments = pickle.load(sys.stdin.buffer)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    try:
        outcome = work(*arguments)
    except Exception as error:
        outcome = error.with_traceback(None)  # which frees what the work held
    pickle.dump(outcome, answers)


if __name__ == "__main__":
    _serve()
