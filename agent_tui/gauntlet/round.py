"""Runs the calls of one reply."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from agent_tui.gauntlet.passage import Passage

_MOST_AT_ONCE = 10


async def run_all(passages: Sequence[Passage]) -> None:
    """Neighbours that are safe run together, the others in order. Each gets exactly one result."""
    try:
        _resume_cancel()
        for concurrent, group in groupby(passages, lambda p: bool(p.tool and p.tool.concurrent)):
            batch = list(group)
            if concurrent and len(batch) > 1:
                await _together(batch)
            else:
                for passage in batch:
                    await passage.run()
                    _resume_cancel()
    finally:
        for passage in passages:
            passage.abandon()


def _resume_cancel() -> None:
    """Work may finish or fail in spite of Esc. Its result stands, but the turn must stop."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


async def _together(batch: Sequence[Passage]) -> None:
    """Not a TaskGroup: before Python 3.13, a child's error leaves its parent marked cancelled."""
    slots = asyncio.Semaphore(_MOST_AT_ONCE)

    async def run(passage: Passage) -> None:
        async with slots:
            await passage.run()

    tasks = [asyncio.create_task(run(passage)) for passage in batch]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in ended:
        task.result()
