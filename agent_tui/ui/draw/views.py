"""Draws the views that tools and commands hand to a front end."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import overload

from textual.strip import Strip

from agent_tui.events.values import Diff, Markdown, Table, Text, View
from agent_tui.ui.draw import text as safe
from agent_tui.ui.draw.diff import diff_lines
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import Line, paint
from agent_tui.ui.draw.markdown import Document
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.table import join_cells, table_lines

_LONE_RETURN = re.compile("\r(?!\n)")


def draw(view: View, width: int, palette: Palette, *, reveal: bool = False) -> "Sheet":
    return Sheet(view_lines([view], reveal=reveal), width, palette)


def view_lines(views: Sequence[View | Line], *, reveal: bool = False) -> list[Line]:
    """A blank line parts one view from the next. Ready-made lines pass through."""
    lines: list[Line] = []
    after_view = False
    several_files = sum(isinstance(view, Diff) for view in views) > 1
    for view in views:
        if isinstance(view, Line):
            lines.append(view)
        else:
            lines += [Line()] * after_view
            if several_files and isinstance(view, Diff):
                lines.append(Line(safe.blot(safe.reveal(view.path)), "bold"))
            lines += _lines(view, reveal)
        after_view = not isinstance(view, Line)
    return lines


def _lines(view: View, reveal: bool) -> list[Line]:
    shown = safe.reveal if reveal else safe.clean
    match view:
        case Text():
            return code_lines(shown(view.text), view.language)
        case Markdown():
            return Document().update(shown(view.text))
        case Diff():
            # A carriage return must not wipe out the start of a line, and its sign with it.
            return diff_lines(shown(_LONE_RETURN.sub("␍", view.patch)), view.path)
        case Table():
            rows = (view.columns, *view.rows)
            count = max(1, *map(len, rows))
            padded = ((*row, *[""] * (count - len(row))) for row in rows)
            cells = [[(shown(cell).replace("\n", " ↵ "), ()) for cell in row] for row in padded]
            lines = table_lines([join_cells(row) for row in cells], ["Left"] * count)
            return lines if any(view.columns) else lines[1:]


class Sheet(Sequence[Strip]):
    """Lines wrapped at one width. A row is highlighted and painted when it is asked for."""

    def __init__(self, lines: Sequence[Line], width: int, palette: Palette) -> None:
        self.lines, self.width, self.palette = lines, width, palette
        self._tops = [0, *accumulate(len(line.starts(width)) for line in lines)]

    def __len__(self) -> int:
        return self._tops[-1]

    @overload
    def __getitem__(self, y: int) -> Strip: ...
    @overload
    def __getitem__(self, y: slice) -> list[Strip]: ...
    def __getitem__(self, y: int | slice) -> Strip | list[Strip]:
        rows = range(len(self))
        if isinstance(y, slice):
            return [self[row] for row in rows[y]]
        number, row = self.locate(rows[y])
        line = self.lines[number]
        return paint(line.runs(self.width, row), self.width, self.palette, line.fill)

    def locate(self, y: int) -> tuple[int, int]:
        """The line that is drawn at `y`, and which of its rows."""
        number = bisect_right(self._tops, y) - 1
        return number, y - self._tops[number]

    def top_of(self, number: int) -> int:
        return self._tops[number]
