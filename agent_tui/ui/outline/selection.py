"""Text that is dragged over with the mouse."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent_tui.ui.draw.lines import DECORATION, Run, overlay

Point = tuple[int, int]  # a row, and an offset in the text of the line that it shows

_STYLE = "on-selection"
_END = 1 << 30


class Selection(NamedTuple):
    start: Point
    end: Point

    def mark(self, y: int, runs: Sequence[Run]) -> Sequence[Run]:
        (top, left), (bottom, right) = self
        if not top <= y <= bottom:
            return runs
        return overlay(runs, left if y == top else 0, right if y == bottom else _END, _STYLE)

    def text(self, runs_of: Callable[[int], Sequence[Run]]) -> str:
        """Without margins or wrapping."""
        pieces = []
        for y in range(self.start[0], self.end[0] + 1):
            runs = runs_of(y)
            if y > self.start[0] and not first_offset(runs):
                pieces.append("\n")
            pieces += [text for text, style, _ in self.mark(y, runs) if style.endswith(_STYLE)]
        return "".join(pieces)


def first_offset(runs: Sequence[Run]) -> int:
    return next((offset for *_, offset in runs if offset != DECORATION), 0)
