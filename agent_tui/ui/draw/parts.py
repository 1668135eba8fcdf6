"""Rows and lines made of differently styled parts. All text is made safe here."""

from collections.abc import Callable, Iterable, Sequence

from rich.cells import cell_len

from agent_tui.system.controls import reveal
from agent_tui.ui.draw.lines import DECORATION, NO_MARGIN, Line, Margin, Run
from agent_tui.ui.draw.text import elide

Part = tuple[str, str]  # text, and its style in the palette
Hint = tuple[str, str]  # a key, and what it does

_LABEL_WIDTH = 8


def _revealed(text: str) -> str:
    return reveal(text).replace("\n", " ↵ ").replace("\t", " ")


def cells(parts: Iterable[Part]) -> int:
    return sum(cell_len(text) for text, _ in parts)


def phrase(*parts: Part, margin: Margin = NO_MARGIN) -> Line:
    """A line that wraps."""
    text, marks = "", []
    for part, style in parts:
        if shown := _revealed(part):
            marks.append((len(text), len(text) + len(shown), style))
            text += shown
    return Line(text, "", margin, marks)


def fact(label: str, *parts: Part) -> Line:
    """A line that wraps beside its label."""
    return phrase(*parts, margin=NO_MARGIN.add(label.ljust(_LABEL_WIDTH), "muted"))


def row(
    left: Sequence[Part],
    right: Sequence[Part],
    width: int,
    fill: Part = (" ", ""),
    safe: Callable[[str], str] = _revealed,
) -> list[Run]:
    """One row of `width` cells. What stands on the left gives way."""
    end = [(safe(text), style, DECORATION) for text, style in right if text]
    room = width - sum(cell_len(run[0]) for run in end)
    runs, offset = [], 0
    for text, style in left:
        shown = elide(safe(text[: 8 * width]), room - bool(end))
        runs.append((shown, style, offset))
        room, offset = room - cell_len(shown), offset + len(shown)
    return [*runs, (fill[0] * room, fill[1], DECORATION), *end]


def hints(*pairs: Hint, edge: str = " ") -> list[Part]:
    parts = [p for key, does in pairs for p in (("  ", ""), (key, "accent"), (f" {does}", "muted"))]
    return [(edge, ""), *parts[1:], (edge, "")]


def tabs(names: Iterable[str], current: int) -> list[Part]:
    styled = (
        (name, "accent bold underline" if n == current else "muted") for n, name in enumerate(names)
    )
    return [part for tab in styled for part in (("  ", ""), tab)][1:]


def joined(texts: Iterable[object]) -> str:
    return " · ".join(str(text) for text in texts if text)
