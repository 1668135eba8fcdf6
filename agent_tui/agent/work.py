"""Does one thing at a time for the user, in the order sent."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from agent_tui.agent.guard import Action, Guard
from agent_tui.agent.turns import Turns
from agent_tui.events.durable import Event, Noticed, Prompted, TurnEnded
from agent_tui.events.live import Idled, Queued, Returned, TurnStarted
from agent_tui.tools.base import Halt


class _Item(NamedTuple):
    action: Action
    text: str = ""  # as typed, to hand back if it is never sent
    is_message: bool = False  # it can join the turn that is under way


class Work:
    def __init__(
        self, turns: Turns, guard: Guard, sink: Callable[[Event], None], *, ready: Action
    ) -> None:
        """`ready` is awaited before each item."""
        self._turns, self._guard, self._sink, self._ready = turns, guard, sink, ready
        self._workspace = turns.conversation.workspace
        self._items: deque[_Item] = deque()
        self._shown: tuple[str, ...] = ()
        self._task: asyncio.Task[None] | None = None
        self._current: asyncio.Task[TurnEnded | None] | None = None
        self._stopping = self._closed = False
        self._workspace.wake, turns.conversation.steer = self._start, self._steer

    @property
    def busy(self) -> bool:
        return self._task is not None

    def add(self, action: Action, text: str = "") -> None:
        self._enqueue(_Item(action, text))

    def say(self, text: str, data: str) -> None:
        self._enqueue(_Item(partial(self._turns.say, text, data=data), text, not data))

    def recall(self) -> None:
        if texts := self._waiting():
            self._items = deque(item for item in self._items if not item.text)
            # Commands go last, or the messages after one would be sent as its arguments.
            self._sink(Returned("\n".join(sorted(texts, key=lambda text: text[0] in "!/"))))
            self._show_queue()

    def interrupt(self) -> None:
        """Stop what runs and what waits. What is sent from now on is served as usual."""
        self._give_up()
        # Only once: a second cancel would cut short the clean-up after the first.
        if self._current and not self._stopping:
            self._stopping = self._current.cancel()

    async def aclose(self) -> None:
        self._closed = True
        self.interrupt()
        if self._task:
            await self._task

    def _enqueue(self, item: _Item) -> None:
        self._items.append(item)
        if self.busy:
            self._show_queue()
        self._start()

    def _start(self) -> None:
        if not self.busy and not self._closed:
            self._sink(TurnStarted())
            self._task = asyncio.create_task(self._drain())

    def _give_up(self) -> None:
        self.recall()
        self._items.clear()
        self._workspace.woken = False  # the news goes with the next message

    def _waiting(self) -> tuple[str, ...]:
        return tuple(item.text for item in self._items if item.text)

    def _show_queue(self) -> None:
        if self._waiting() != self._shown:
            self._shown = self._waiting()
            self._sink(Queued(self._shown))

    async def _drain(self) -> None:
        try:
            stopped = False
            while self._items or (not (stopped or self._closed) and self._turns.has_news()):
                item = self._items.popleft() if self._items else _Item(self._turns.hear_news)
                if self._shown:
                    self._show_queue()
                ending = await self._do(item)
                stopped = ending is not None and ending.cause != "done"
                if stopped and not self._stopping:
                    self._give_up()
        finally:
            self._task = self._current = None
            self._sink(Idled())

    async def _do(self, item: _Item) -> TurnEnded | None:
        async def act() -> object:
            await self._ready()
            with self._workspace.turn:
                return await item.action()

        log = self._workspace.host.log
        known, self._stopping = len(log.events), False
        self._current = asyncio.create_task(self._guard.run(act))
        await asyncio.wait([self._current])
        ending = TurnEnded("interrupted") if self._current.cancelled() else self._current.result()
        if ending is None:
            return None
        was_sent = any(isinstance(e, Prompted) and not e.agent for e in log.events[known:])
        if item.is_message and not was_sent:
            self._guard.report(replace(ending, retryable=False))
            self._sink(Returned(item.text))
        else:
            self._guard.report(ending)
        return ending

    async def _steer(self) -> None:
        """Send the messages at the head of the queue. None passes a command typed before it."""
        while self._items and (item := self._items[0]).is_message:
            message = None
            try:
                message = await self._turns.admit(item.text)
            except Halt as refusal:
                self._guard.report(Noticed(str(refusal), "error"))
            if self._items and self._items[0] is item:  # else it was taken back meanwhile
                if message:
                    self._turns.send(message)
                else:
                    self._sink(Returned(item.text))
                self._items.popleft()
                self._show_queue()
