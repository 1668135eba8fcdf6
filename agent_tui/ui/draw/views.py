"""Draws the views that tools and commands hand to a front end."""

import re
from collections.abc import Sequence

from agent_tui.events.values import Diff, Markdown, Table, Text, View
from agent_tui.system import controls
from agent_tui.ui.draw.diff import diff_lines
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.markdown import Document
from agent_tui.ui.draw.table import join_cells, table_lines

_LONE_RETURN = re.compile("\r(?!\n)")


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
                lines.append(Line(controls.blot(controls.reveal(view.path)), "bold"))
            lines += _lines(view, reveal)
        after_view = not isinstance(view, Line)
    return lines


def _lines(view: View, reveal: bool) -> list[Line]:
    shown = controls.reveal if reveal else controls.clean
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
