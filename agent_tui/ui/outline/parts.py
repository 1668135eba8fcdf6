"""Rows and lines made of differently styled parts. All text is made safe here."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from agent_tui.ui.draw.lines import DECORATION, NO_MARGIN, Clipped, Line, Margin, Run
from agent_tui.ui.draw.text import reveal

Part = tuple[str, str]  # text and its style

_LONGEST_ROW = 1000
_LABEL_WIDTH = 8


def phrase(*parts: Part, margin: Margin = NO_MARGIN, kind: type[Line] = Line) -> Line:
    text, marks = "", []
    for part, style in parts:
        part = reveal(part[:_LONGEST_ROW] if kind is Clipped else part).replace("\n", " ↵ ")
        marks.append((len(text), len(text) + len(part), style))
        text += part
    return kind(text.replace("\t", " "), "", margin, [mark for mark in marks if mark[0] < mark[1]])


def fact(label: str, *parts: Part) -> Line:
    """A line that wraps beside its label."""
    return phrase(*parts, margin=NO_MARGIN.add(label.ljust(_LABEL_WIDTH), "muted"))


def row(left: Sequence[Part], right: Sequence[Part], width: int) -> list[Run]:
    """One row of `width` cells. What stands on the left gives way."""
    end = phrase(*right)
    room = width - cell_len(end.text)
    runs = phrase(*left, kind=Clipped).runs(room - bool(end.text), 0)
    gap = room - sum(cell_len(run[0]) for run in runs)
    return [*runs, (" " * gap, "", DECORATION), *end.stretch(0, len(end.text))]


def joined(texts: Iterable[object]) -> str:
    return " · ".join(str(text) for text in texts if text)


def meter(share: float, width: int) -> str:
    """A bar that fills `share` of `width` cells, to an eighth of a cell."""
    whole, eighths = divmod(max(round(min(share, 1) * width * 8), share > 0), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width)
