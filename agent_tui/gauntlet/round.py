"""Runs the calls of one reply."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from agent_tui.gauntlet.passage import Passage

_MOST_AT_ONCE = 10


async def run_all(passages: Sequence[Passage]) -> None:
    """Neighbours that are safe run together, the others in order. Each gets exactly one result."""
    try:
        for concurrent, group in groupby(passages, lambda p: bool(p.tool and p.tool.concurrent)):
            batch = list(group)
            if concurrent and len(batch) > 1:
                await _together(batch)
            else:
                for passage in batch:
                    await passage.run()
    finally:
        for passage in passages:
            passage.abandon()


async def _together(batch: Sequence[Passage]) -> None:
    slots = asyncio.Semaphore(_MOST_AT_ONCE)

    async def run(passage: Passage) -> None:
        async with slots:
            await passage.run()

    try:
        async with asyncio.TaskGroup() as group:
            for passage in batch:
                group.create_task(run(passage))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
