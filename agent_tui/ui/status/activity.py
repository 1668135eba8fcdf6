"""The rule above the prompt, which says what the agent is doing and for how long."""

import math
import time
from collections.abc import Iterable

from textual.timer import Timer

from agent_tui.events.durable import (
    CallFinished,
    CallStarted,
    Event,
    RequestEnded,
    RequestStarted,
    TurnEnded,
)
from agent_tui.events.live import Heard, Idled, Replayed, Retrying, Streamed, TurnStarted
from agent_tui.system.controls import one_line
from agent_tui.ui.bars import RULE, Bar, Bars
from agent_tui.ui.draw import units
from agent_tui.ui.draw.parts import Part, hints

SILENT_AFTER = 5  # seconds
HINT_SECONDS = 2

_TICK = 0.25
_SPINNER = "◐◓◑◒"
_PURPOSES = {
    "compaction": "Compacting",
    "hook": "Running a hook",
    "search": "Searching the web",
    "fetch": "Reading the page",
}


class Activity(Bars):
    """Its timer runs only while something moves."""

    def __init__(self) -> None:
        super().__init__(Bar())
        self.busy = False
        self.retryable = False  # the last turn ended in an error that Enter retries
        self._began = self._heard = 0.0
        self._requests: dict[int, str] = {}  # in flight, with what each is doing
        self._calls: dict[str, str] = {}
        self._retry: Retrying | None = None
        self._question = ""
        self._hint, self._hint_until = "", 0.0
        self._timer: Timer | None = None

    def begin(self) -> None:
        if not self.busy:
            self.busy, self.retryable, self._began = True, False, time.time()
        self.redraw()

    def announce(self, question: str) -> None:
        self._question = question
        self.redraw()

    def hint(self, text: str) -> None:
        self._hint, self._hint_until = text, time.time() + HINT_SECONDS
        self.redraw()

    def is_hinting(self, text: str) -> bool:
        return self._hint == text and time.time() < self._hint_until

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case Streamed():
                    self._hear(event)
                case Heard():
                    self._heard = time.time()
                case RequestStarted():
                    self._heard, self._retry = time.time(), None
                    doing = _PURPOSES.get(event.purpose, "Waiting for the model")
                    self._requests[event.request] = "" if event.agent else doing
                case RequestEnded():
                    self._requests.pop(event.request, None)
                case CallStarted() if not event.agent:
                    self._calls[event.call] = event.tool
                case CallFinished():
                    self._calls.pop(event.call, None)
                case Retrying():
                    self._retry = event
                case TurnStarted():
                    self.begin()
                case TurnEnded() if not event.agent:
                    self.retryable = event.retryable
                case Idled():
                    self.rest()
                case Replayed():
                    ends = (
                        e for e in event.branch[::-1] if isinstance(e, TurnEnded | RequestStarted)
                    )
                    self.retryable = getattr(next(ends, None), "retryable", False)
        self.redraw()

    def rest(self) -> None:
        self.busy, self._retry = False, None
        self._requests.clear()
        self._calls.clear()

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        now = time.time()
        left, keys = self._state(now)
        if hinting := bool(self._hint) and now < self._hint_until:
            keys = [(f" {self._hint} ", "warning")]
        rule = RULE.fill
        self.show(Bar([rule, *left], [*keys, rule], rule))
        if hinting or (self.busy and not self._question):
            self._timer = self._timer or self.set_interval(_TICK, self.redraw)
        elif self._timer:
            self._timer.stop()
            self._timer = None

    def _hear(self, event: Streamed) -> None:
        self._heard = time.time()
        if self._requests.get(event.request):
            kinds = {"text": "Writing", "thinking": "Thinking", "call": "Preparing a call"}
            self._requests[event.request] = kinds[event.kind]

    def _state(self, now: float) -> tuple[list[Part], list[Part]]:
        if self._question:
            return [(f" ? {self._question} ", "warning bold")], hints(("Tab", "answer"))
        if not self.busy and self.retryable:
            return [(" ✗ The turn failed ", "error")], hints(("Enter", "retry"))
        if not self.busy:
            return [], hints(("Ctrl+J", "newline"), ("?", "help"))
        keys = hints(("Esc", "stop"))
        if retry := self._retry:
            wait = units.clock(math.ceil(retry.until - now))
            cause = f"· attempt {retry.attempt} failed: {one_line(retry.cause)} "
            return [(f" ↻ Retrying in {wait} ", "warning bold"), (cause, "muted")], keys
        parts = [
            (f" {_SPINNER[int((now - self._began) / _TICK) % len(_SPINNER)]} ", "accent"),
            (self._doing(), ""),
            (f" · {units.clock(now - self._began)} ", "muted"),
        ]
        if self._requests and now - self._heard >= SILENT_AFTER:
            parts.append((f"· silent for {units.clock(now - self._heard)} ", "warning"))
        if "Bash" in self._calls.values():
            keys = hints(("Ctrl+B", "background")) + keys
        return parts, keys

    def _doing(self) -> str:
        if doing := next(filter(None, self._requests.values()), None):
            return doing
        return (
            f"Running {', '.join(dict.fromkeys(self._calls.values()))}"
            if self._calls
            else "Working"
        )
