"""A line of source text, which knows how to wrap at any width and takes any theme."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from rich.cells import cell_len
from rich.segment import Segment
from textual.strip import Strip

from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.text import TAB, fit, wrap

# A start, an end and a style. A line's marks are in order and do not overlap.
Mark = tuple[int, int, str]
# Text, its style, and its offset in the line's text or DECORATION.
Run = tuple[str, str, int]
DECORATION = -1


class Margin(Struct, frozen=True):
    """What stands left of a line's first row, and of its later rows."""

    first: tuple[Run, ...] = ()
    rest: tuple[Run, ...] = ()
    width: int = 0

    def add(self, first: str, style: str = "", rest: str | None = None) -> "Margin":
        rest = " " * len(first) if rest is None else rest
        return Margin(
            (*self.first, (first, style, DECORATION)),
            (*self.rest, (rest, style, DECORATION)),
            self.width + len(first),
        )

    def continued(self) -> "Margin":
        return Margin(self.rest, self.rest, self.width)


NO_MARGIN = Margin()


class Line(Struct, eq=False, gc=False):  # tracking thousands of them makes collections long
    text: str = ""  # clean, and what copying and searching see
    style: str = ""
    margin: Margin = NO_MARGIN
    marks: Sequence[Mark] | Callable[[int], Sequence[Mark]] = ()  # or found from `number` if drawn
    number: int = 0
    _width: int | None = None
    _starts: Sequence[int] = ()

    def starts(self, width: int) -> Sequence[int]:
        """Where in the text each row starts."""
        if width != self._width:
            self._width, self._starts = width, wrap(self.text, width - self.margin.width)
        return self._starts

    def runs(self, width: int, row: int) -> list[Run]:
        starts = self.starts(width)
        end = starts[row + 1] if row + 1 < len(starts) else len(self.text)
        margin = self.margin.rest if row else self.margin.first
        return [*margin, *self.stretch(starts[row], end)]

    def stretch(self, start: int, end: int) -> list[Run]:
        """The runs of part of the text."""
        marks = self.marks(self.number) if callable(self.marks) else self.marks
        runs: list[Run] = []
        for index in range(bisect_right(marks, start, key=lambda mark: mark[1]), len(marks)):
            left, right, style = marks[index]
            if left >= end:
                break
            if left > start:
                runs.append((self.text[start:left], self.style, start))
            left, start = max(left, start), min(right, end)
            runs.append((self.text[left:start], f"{self.style} {style}", left))
        if start < end or not runs:
            runs.append((self.text[start:end], self.style, start))
        return runs

    @property
    def fill(self) -> str:
        """The style of the cells after the text."""
        return self.style if self.style.startswith("on-") else ""


class Clipped(Line):
    """Takes one row, however long it is."""

    def starts(self, width: int) -> Sequence[int]:
        return (0,)

    def runs(self, width: int, row: int) -> list[Run]:
        room = max(width - self.margin.width, 1)
        if fit(self.text, 0, room) == len(self.text):
            return super().runs(width, row)
        shown = self.stretch(0, fit(self.text, 0, room - 1))
        return [*self.margin.first, *shown, ("…", "muted", DECORATION)]


class Rule(Line):
    def runs(self, width: int, row: int) -> list[Run]:
        return [*self.margin.first, ("─" * (width - self.margin.width), "faint", DECORATION)]


def overlay(runs: Iterable[Run], start: int, end: int, style: str) -> list[Run]:
    """Add a style to the part of the runs between two offsets."""
    result: list[Run] = []
    for text, under, offset in runs:
        left, right = max(start - offset, 0), min(end - offset, len(text))
        if offset == DECORATION or left >= right:
            result.append((text, under, offset))
        else:
            result += [
                (text[:left], under, offset),
                (text[left:right], f"{under} {style}", offset + left),
                (text[right:], under, offset + right),
            ]
    return result


def spaced(runs: Iterable[Run]) -> Iterable[tuple[Run, str, int]]:
    """Each run, its text with tabs expanded, and its width. Tab stops count from the margin."""
    column = 0
    for run in runs:
        text = run[0]
        if "\t" in text:
            text = (" " * (column % TAB) + text).expandtabs(TAB)[column % TAB :]
        cells = len(text) if text.isascii() else cell_len(text)
        column = 0 if run[2] == DECORATION else column + cells
        yield run, text, cells


def locate(runs: Iterable[Run], x: int, start: int = 0) -> tuple[int, int]:
    """The offsets before and after the character in cell `x`. `start` stands in for no text."""
    end = start
    for (text, _, offset), _, cells in spaced(runs):
        if offset != DECORATION and x >= 0:
            start = offset + fit(text, 0, x)
            end = start + (x < cells)
        x -= cells
    return start, end


def paint(runs: Iterable[Run], width: int, palette: Palette, fill: str = "") -> Strip:
    """One row of exactly `width` cells."""
    segments, used = [], 0
    for run, text, cells in spaced(runs):
        if text:
            segments.append(Segment(text, palette[run[1]]))
            used += cells
    if used > width:
        return Strip(Segment.adjust_line_length(segments, width), width)
    if used < width:
        segments.append(Segment(" " * (width - used), palette[fill]))
    return Strip(segments, width)
