"""Turns whatever goes wrong into a message, so that the session goes on."""

import asyncio
from collections.abc import Awaitable, Callable

from agent_tui.api.errors import ApiError
from agent_tui.events.durable import Event, Noticed, TurnEnded
from agent_tui.session.log import Log, SessionError
from agent_tui.settings.values import SettingsError
from agent_tui.system import bugs
from agent_tui.tools.base import Halt, ToolError

Action = Callable[[], Awaitable[object]]  # its result counts only if it is a `TurnEnded`


class Guard:
    def __init__(self, log: Log, sink: Callable[[Event], None]) -> None:
        self._log, self._sink = log, sink
        self._asides: set[asyncio.Task[TurnEnded | None]] = set()

    async def run(self, action: Action) -> TurnEnded | None:
        try:
            outcome = await action()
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
        return outcome if isinstance(outcome, TurnEnded) else None

    async def run_apart(self, action: Action) -> TurnEnded | None:
        """For what is no part of the turn: its failure is a notice, and ends nothing."""
        if ending := await self.run(action):
            self.report(Noticed(ending.message, "error"))
        return ending

    def spawn(self, action: Action) -> asyncio.Task[TurnEnded | None]:
        """`run_apart`, in a task that ends with the session at the latest."""
        self._asides.add(task := asyncio.create_task(self.run_apart(action)))
        task.add_done_callback(self._asides.discard)
        return task

    def report(self, event: TurnEnded | Noticed) -> None:
        """Shown even when it cannot be saved."""
        try:
            self._log.emit(event)
        except SessionError:
            self._sink(event)

    async def aclose(self) -> None:
        for task in self._asides:
            task.cancel()
        await asyncio.gather(*self._asides, return_exceptions=True)
