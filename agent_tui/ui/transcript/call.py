"""A tool call: one line with its target, state and time, and its result folded under it."""

import time
from collections.abc import Sequence
from typing import Literal

from rich.cells import cell_len

from agent_tui.events.durable import CallFinished, CallState
from agent_tui.events.plain import json_text, plain
from agent_tui.events.values import Json, Text, View
from agent_tui.session.blocks import content_text
from agent_tui.system.controls import clean, one_line
from agent_tui.ui.draw import units
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import DECORATION, Clipped, Line, Run
from agent_tui.ui.draw.text import elide
from agent_tui.ui.draw.views import view_lines
from agent_tui.ui.transcript.rows import Row

State = CallState | Literal["queued", "asking", "running"]

SIGNS: dict[State, tuple[str, str]] = {
    "queued": ("○", "muted"),
    "asking": ("?", "warning bold"),
    "running": ("●", "accent"),
    "ok": ("✓", "success"),
    "failed": ("✗", "error"),
    "denied": ("⊘", "warning"),
    "interrupted": ("■", "warning"),
}
QUESTIONS = ("AskUserQuestion", "ExitPlanMode")  # to run is to wait for the user
_TARGET_FIELDS = ("command", "pattern", "file_path", "notebook_path", "url", "query", "description")
_LIVE_LINES = 5
_LIVE_CHARACTERS = 64_000
_LONGEST_TARGET = 2000
_ALWAYS_FITS = 24
_WIDEST = 100  # further right than this, the figures are hard to match to their row
_TIME_COLUMN = 8


class CallLine(Line, kw_only=True, gc=True):
    """Its text is the tool's name and the target. The target gives way last."""

    row: "CallRow"

    def starts(self, width: int) -> Sequence[int]:
        return (0,)

    def runs(self, width: int, row: int) -> list[Run]:
        call = self.row
        sign, color = SIGNS[call.state]
        tool, _, target = self.text.partition("  ")
        name, elapsed = elide(tool, max(width // 3, 12)), call.elapsed()
        room = width - 2 - cell_len(name) - 2 - _TIME_COLUMN
        outcome = elide(call.outcome(), max(room // 3, room - cell_len(target) - 2))
        room -= cell_len(outcome) + 2 * bool(outcome)
        shown = elide(target, room, middle=" " not in target)
        spare = max(room - cell_len(shown) - max(width - _WIDEST, 0), 0) + 2 * bool(outcome)
        return [
            (f"{sign} ", color, DECORATION),
            (f"{name}  ", "bold", 0),
            (shown, "", len(tool) + 2),
            (
                " " * spare + outcome,
                "muted" if call.state in ("ok", "running") else color,
                DECORATION,
            ),
            (elapsed.rjust(_TIME_COLUMN), "muted", DECORATION),
        ]


class CallRow(Row):
    def __init__(self, tool: str = "") -> None:
        self.tool = tool
        self.target = ""
        self.input: Json = {}
        self.state: State = "queued"
        self.note = ""  # of its verdict
        self.received = 0  # characters of input, while it streams
        self.since = 0.0
        self.output = ""
        self.nests = False  # a subagent's rows follow it, and end with its report
        self.result: CallFinished | None = None

    def enter(self, state: State, at: float = 0) -> None:
        self.state, self.ticking, self.since = state, state == "running", at or time.time()
        self.changed()

    def answered(self) -> None:
        if self.state == "asking":
            self.enter("running")

    def add_output(self, text: str) -> None:
        self.output = (self.output + text)[-_LIVE_CHARACTERS:]
        self.changed()

    def finish(self, result: CallFinished) -> None:
        self.result, self.output = result, ""
        self.enter(result.state)

    def elapsed(self) -> str:
        if self.ticking:
            seconds = time.time() - self.since
            return units.clock(seconds) if seconds >= 1 else ""
        seconds = self.result.seconds if self.result else 0
        return units.duration(seconds) if seconds or self.state == "ok" else ""

    def outcome(self) -> str:
        summary = self.result.summary if self.result else ""
        match self.state:
            case "queued":
                return units.size(self.received) if self.received and not self.call else ""
            case "asking":
                return "waits for you" if self.tool in QUESTIONS else "needs approval"
            case "failed" if self.result and not summary:
                summary = content_text(self.result.content).strip().partition("\n")[0] or "failed"
            case "denied":
                told = self.note.startswith("denied")
                summary = self.note if told else f"denied: {self.note}".removesuffix(": ")
            case "interrupted":
                summary = "interrupted"
        return one_line(summary[:_LONGEST_TARGET])

    def draw(self) -> Sequence[Line]:
        target = one_line(self._target()[:_LONGEST_TARGET])
        lines: list[Line] = [CallLine(f"{one_line(self.tool)}  {target}", row=self)]
        if self.unfolded:
            live = code_lines(clean(self.output), "", "muted") if self.output else []
            views = () if self.nests and self.state == "ok" else self._views()
            lines += [*view_lines([*self._input(), *views]), *live]
        elif self.output:
            latest = self.output.rstrip("\n").rsplit("\n", _LIVE_LINES)[-_LIVE_LINES:]
            lines += [Clipped(clean(text), "muted") for text in latest]
        return lines

    def source(self) -> str:
        return "\n\n".join(map(plain, self._views())) or self.output or self._target()

    def searchable(self) -> str:
        return "\n".join([self.tool, self._target(), self.source()])

    def _target(self) -> str:
        """A call that never started has only its input to go by."""
        if self.target:
            return self.target
        values = (*map(self.input.get, _TARGET_FIELDS), *self.input.values())
        return next((value for value in values if isinstance(value, str)), "")

    def _input(self) -> Sequence[View]:
        """What the row's own line may not have had room for."""
        if isinstance(command := self.input.get("command"), str):
            short = len(command) <= _ALWAYS_FITS and "\n" not in command
            return [] if short else [Text(f"$ {command}", "bash")]
        if self.input and self.state != "ok":
            return [Text(json_text(self.input), "json")]
        return []

    def _views(self) -> Sequence[View]:
        if self.result is None:
            return []
        return self.result.views or [Text(content_text(self.result.content) or "(no output)")]
