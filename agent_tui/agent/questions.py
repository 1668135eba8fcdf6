"""Questions that wait for the user."""

import asyncio
import itertools
from collections.abc import Callable

from msgspec.structs import replace

from agent_tui.events.commands import Answer
from agent_tui.events.durable import Event
from agent_tui.events.live import Question, Settled


class Questions:
    def __init__(self, emit: Callable[[Event], None]) -> None:
        self._emit = emit
        self._ids = itertools.count(1)
        self._open: dict[int, asyncio.Future[Answer]] = {}

    async def ask(self, question: Question) -> Answer:
        """Cancelling this withdraws the question."""
        id = next(self._ids)
        self._open[id] = asyncio.get_running_loop().create_future()
        try:
            self._emit(replace(question, id=id))
            return await self._open[id]
        finally:
            del self._open[id]
            self._emit(Settled(id))

    def answer(self, answer: Answer) -> None:
        if (waiting := self._open.get(answer.id)) and not waiting.done():
            waiting.set_result(answer)
