"""Draws a draft, with its cursor."""

import re

from textual.events import Click
from textual.geometry import Offset

from agent_tui.ui.bars import Bar, Bars
from agent_tui.ui.composer.draft import FOLD, Draft, Row, displayed
from agent_tui.ui.draw.parts import Part

_MARGIN = 3
_TOKEN = re.compile(rf'({FOLD.pattern}|(?<!\S)@(?:"[^"]*"?|\S+))')


class Field(Bars):
    """It grows with its text, up to a third of the screen. The cursor does not blink."""

    def __init__(self, placeholder: str = "") -> None:
        super().__init__(Bar())
        self.draft = Draft()
        self.placeholder = placeholder
        self.sign: Part = ("›", "accent bold")
        self._top = 0

    @property
    def rows(self) -> list[Row]:
        return self.draft.rows(max(8, (self.size.width or self.app.size.width) - _MARGIN - 2))

    def redraw(self) -> None:
        rows, most = self.rows, max(3, self.app.size.height // 3)
        x, y = self.draft.locate(rows)
        self._top = top = max(0, min(self._top, y, len(rows) - most), y - most + 1)
        bars = []
        for index, row in enumerate(rows[top : top + most], top):
            hidden_above, hidden_below = index == top, index == top + most - 1 < len(rows) - 1
            arrow = "↑" if hidden_above else "↓" if hidden_below else " "
            sign, style = (arrow, "muted") if index else self.sign
            bars.append(Bar([(f" {sign} ", style), *self._parts(row, index == y)]))
        self.show(*bars)
        if self.active:  # input methods open their window here
            self.app.cursor_position = self.content_region.offset + Offset(_MARGIN + x, y - top)

    @property
    def active(self) -> bool:
        return not self.can_focus or self.has_focus

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: Click) -> None:
        rows = self.rows
        self.draft.move_to(rows[min(self._top + event.y, len(rows) - 1)], event.x - _MARGIN)
        self.redraw()

    def _parts(self, row: Row, has_cursor: bool) -> list[Part]:
        text, cursor = self.draft.text, self.draft.cursor
        if not has_cursor or not self.active:
            parts = _marked(text[row.start : row.end])
        else:
            after = min(self.draft.step(1), row.end)
            parts = [
                *_marked(text[row.start : cursor]),
                (displayed(text[cursor:after]) or " ", "reverse"),
                *_marked(text[after : row.end]),
            ]
        return parts if text else [*(parts or [(" ", "")]), (self.placeholder, "muted")]


def _marked(text: str) -> list[Part]:
    pieces = _TOKEN.split(displayed(text))
    return [(part, "accent" if index % 2 else "") for index, part in enumerate(pieces) if part]
