"""A few short lines of styled text: the widget behind the status lines, menus and lists."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.draw.lines import DECORATION, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.text import blot, elide

Span = tuple[str, str]  # text, and its style in the palette


class Bar(NamedTuple):
    """One line. Where both sides do not fit, `left` is cut short."""

    left: Sequence[Span] = ()
    right: Sequence[Span] = ()
    fill: Span = (" ", "")


def cells(spans: Sequence[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def draw(bar: Bar, width: int, palette: Palette) -> Strip:
    right = bar.right if cells(bar.right) <= width * 2 // 3 or not bar.left else ()
    room = width - cells(right)
    left = []
    for text, style in bar.left:
        left.append((shown := elide(blot(text[: 8 * width]), room), style))
        room -= cell_len(shown)
    spans = (*left, (bar.fill[0] * room, bar.fill[1]), *((blot(t), s) for t, s in right))
    return paint(((text, style, DECORATION) for text, style in spans), width, palette)


def hints(*pairs: tuple[str, str]) -> list[Span]:
    """Keys and what they do."""
    return [span for key, does in pairs for span in ((f" {key}", ""), (f" {does} ", "muted"))]


class Bars(Widget):
    """As tall as its lines. Only a change in their number causes a layout."""

    DEFAULT_CSS = "Bars { display: none; }"
    ALLOW_SELECT = False

    def __init__(self, *bars: Bar, id: str | None = None) -> None:
        super().__init__(id=id)
        self.bars: Sequence[Bar] = ()
        self._palette: Palette | None = None
        self.show(*bars)

    def show(self, *bars: Bar) -> None:
        before, self.bars = self.bars, bars
        if len(bars) != len(before):
            self.styles.height, self.display = len(bars), bool(bars)
            self.refresh()
        elif changed := [y for y, bar in enumerate(bars) if bar != before[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def render_line(self, y: int) -> Strip:
        self._palette = self._palette or Palette.of(self)
        return draw(self.bars[y] if y < len(self.bars) else Bar(), self.size.width, self._palette)
