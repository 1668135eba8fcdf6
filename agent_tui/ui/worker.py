"""The loop worker: one session on a thread of its own, which posts its events to the UI."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from typing import Any

from msgspec.structs import replace
from textual.app import App

from agent_tui.events.commands import Command, Quit
from agent_tui.events.durable import Event, TurnEnded
from agent_tui.events.live import CallOutput, Idled, Question, Replayed, Returned, Settled, Streamed
from agent_tui.session.log import Log
from agent_tui.settings.values import Settings
from agent_tui.ui.messages import Arrived, SessionFailed

FRAME = 0.045  # seconds between batches; every frame drawn is time taken from the loop
PATIENCE = 5  # seconds that a session gets to end in good order

_URGENT = (Question, Settled, TurnEnded, Idled, Replayed, Returned)


def _stream_of(event: Event) -> object:
    if isinstance(event, Streamed):
        return event.request, event.index, event.kind
    return event.call if isinstance(event, CallOutput) else None


def merge_deltas(events: list[Event]) -> list[Event]:
    merged: list[Event] = []
    for stream, group in groupby(events, _stream_of):
        run: list[Any] = list(group)
        merged += run if stream is None else [replace(run[0], text="".join(e.text for e in run))]
    return merged


class SessionWorker:
    """`send` works from the start: commands wait here until the agent has been imported."""

    def __init__(
        self, app: App[Any], settings: Settings, log: Log, *, after_clear: bool = False
    ) -> None:
        self.settings, self.log = settings, log
        self.opening = Replayed(str(log.folder), tuple(log.branch), tuple(log.events))
        self._app, self._after_clear = app, after_clear
        self._lock = threading.Lock()
        self._waiting: list[Command] = []
        self._deliver: Callable[[Command], object] = self._waiting.append
        self._abort: Callable[[], object] = lambda: None
        self._ended: asyncio.Future[None] | None = None
        self._stopping = False
        self._events: list[Event] = []
        self._flush_timer: asyncio.TimerHandle | None = None
        self._next_frame = 0.0

    @property
    def started(self) -> bool:
        return self._ended is not None

    def start(self) -> None:
        if not self._ended and not self._stopping:
            self._ended = asyncio.get_running_loop().create_future()
            self._app.run_worker(self._run, "session", group="session", thread=True)

    def send(self, command: Command) -> None:
        with self._lock, suppress(RuntimeError):  # the session's loop has closed
            self._deliver(command)

    def quit(self, reason: str) -> None:
        """Cancelling a thread worker does not stop it, so every way out comes through here."""
        first, self._stopping = not self._stopping, True
        if first and self._ended:
            self.send(Quit(reason))
        elif first:
            self.log.close(discard=len(self.log.events) == 1)

    async def ended(self) -> None:
        """Wait for `quit` to take effect, and force it if it does not."""
        if self._ended and not (await asyncio.wait([self._ended], timeout=PATIENCE))[0]:
            with suppress(RuntimeError):
                self._abort()

    def _run(self) -> None:
        assert self._ended
        try:
            asyncio.run(self._serve())
        except asyncio.CancelledError:
            pass
        except Exception as error:
            self._app.post_message(SessionFailed(error))
        finally:
            with suppress(RuntimeError):
                self._ended.get_loop().call_soon_threadsafe(self._ended.set_result, None)

    async def _serve(self) -> None:
        from agent_tui.agent.agent import Agent

        loop = self._loop = asyncio.get_running_loop()
        agent = Agent(
            self.settings, self.log, self._collect, interactive=True, after_clear=self._after_clear
        )
        serving = asyncio.create_task(agent.serve())
        with self._lock:
            self._abort = lambda: loop.call_soon_threadsafe(serving.cancel)
            self._deliver = lambda command: loop.call_soon_threadsafe(agent.send, command)
            for command in self._waiting:
                self._deliver(command)
        await serving

    def _collect(self, event: Event) -> None:
        if isinstance(event, Replayed) and event == self.opening:
            return  # the screen showed it without waiting for the agent
        self._events.append(event)
        if self._flush_timer is None:
            self._flush_timer = self._loop.call_at(self._next_frame, self._flush)
        if isinstance(event, _URGENT):
            self._flush_timer.cancel()
            self._flush_timer = self._loop.call_later(0, self._flush)

    def _flush(self) -> None:
        events, self._events = self._events, []
        self._flush_timer, self._next_frame = None, self._loop.time() + FRAME
        if not self._stopping:
            self._app.post_message(Arrived(merge_deltas(events)))
