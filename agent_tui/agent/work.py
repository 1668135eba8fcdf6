"""Does one thing at a time for the user, and keeps what they send meanwhile."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from agent_tui.api.errors import ApiError
from agent_tui.conversation.conversation import Conversation
from agent_tui.events.durable import Event, Noticed, Prompted, TurnEnded
from agent_tui.events.live import Idled, Queued, Returned, TurnStarted
from agent_tui.session.log import SessionError
from agent_tui.settings.values import SettingsError
from agent_tui.system import bugs
from agent_tui.tools.base import Halt, ToolError

Action = Callable[[], Awaitable[TurnEnded | None]]


class _Item(NamedTuple):
    action: Action
    text: str  # as typed, to hand back if it is never sent


class Work:
    def __init__(
        self,
        conversation: Conversation,
        sink: Callable[[Event], None],
        *,
        before: Callable[[], Awaitable[None]],
        after: Callable[[], Awaitable[None]],
    ) -> None:
        """`before` precedes each item. `after` runs when none is left, and may add more."""
        self._conversation, self._sink, self._before, self._after = (
            conversation,
            sink,
            before,
            after,
        )
        self._log = conversation.workspace.host.log
        self._items: deque[_Item] = deque()
        self._task: asyncio.Task[None] | None = None
        self._current: asyncio.Task[TurnEnded | None] | None = None
        conversation.on_steered = self.show_queue

    @property
    def busy(self) -> bool:
        return self._task is not None

    def add(self, action: Action, text: str = "") -> None:
        self._items.append(_Item(action, text))
        if self._task is None:
            self._sink(TurnStarted())
            self._task = asyncio.create_task(self._drain())
        elif text:
            self.show_queue()

    def show_queue(self) -> None:
        self._sink(Queued(tuple(self._waiting())))

    def recall(self) -> None:
        if texts := self._waiting():
            self._conversation.steering.clear()
            self._items = deque(item for item in self._items if not item.text)
            self._sink(Returned("\n".join(texts)))
            self.show_queue()

    def interrupt(self) -> None:
        self.recall()
        self._items.clear()
        if self._current and not self._current.cancelling():
            self._current.cancel()

    async def aclose(self) -> None:
        self.interrupt()
        if self._task:
            await self._task

    async def guard(self, action: Action) -> TurnEnded | None:
        """Whatever goes wrong becomes an ending with its cause, and the session goes on."""
        try:
            return await action()
        except Halt as halt:
            return halt.ending
        except ApiError as error:
            return TurnEnded("error", error.message, error.remedy)
        except SessionError as error:
            return TurnEnded("error", str(error), "Make room on the disk, then retry.", True)
        except (ToolError, SettingsError) as error:
            return TurnEnded("error", str(error))
        except Exception as error:
            return TurnEnded("error", bugs.report(error, self._log.folder), retryable=True)

    def report(self, event: TurnEnded | Noticed) -> None:
        """Shown even when it cannot be saved."""
        try:
            self._log.emit(event)
        except SessionError:
            self._sink(event)

    def _waiting(self) -> list[str]:
        steering = (prompt.text for prompt in self._conversation.steering)
        return [*steering, *(item.text for item in self._items if item.text)]

    async def _drain(self) -> None:
        try:
            was_queued = False
            while self._items:
                item = self._items.popleft()
                if was_queued and item.text:
                    self.show_queue()
                was_queued = True
                ending = await self._do(item)
                if ending and ending.cause != "done":
                    self.interrupt()
                elif not self._items:
                    await self._do(_Item(self._after, ""))
        finally:
            self._task = self._current = None
            self._sink(Idled())

    async def _do(self, item: _Item) -> TurnEnded | None:
        async def act() -> TurnEnded | None:
            await self._before()
            with self._conversation.workspace.turn:
                return await item.action()

        known = len(self._log.events)
        self._current = asyncio.create_task(self.guard(act))
        await asyncio.wait([self._current])
        ending = TurnEnded("interrupted") if self._current.cancelled() else self._current.result()
        if ending:
            self.report(ending)
            was_sent = any(isinstance(event, Prompted) for event in self._log.events[known:])
            if item.text and ending.cause != "done" and not was_sent and item.text[0] not in "!/":
                self._conversation.workspace.inbox.clear()  # what was to go with it
                self._sink(Returned(item.text))
        return ending
