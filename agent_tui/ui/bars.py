"""A few short lines of styled text: the widget behind the status lines, menus and lists."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.strip import Strip
from textual.widget import Widget

from agent_tui.system.controls import blot
from agent_tui.ui.draw.lines import paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.parts import Part, cells, row
from agent_tui.ui.repaint import repaint


class Bar(NamedTuple):
    """One line. Where both sides do not fit, `left` is cut short."""

    left: Sequence[Part] = ()
    right: Sequence[Part] = ()
    fill: Part = (" ", "")


RULE = Bar(fill=("─", "faint"))


class Bars(Widget):
    """As tall as its lines. Only a change in their number causes a layout."""

    DEFAULT_CSS = "Bars { display: none; }"
    ALLOW_SELECT = False

    def __init__(self, *bars: Bar) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self._palette: Palette | None = None
        self.show(*bars)

    def show(self, *bars: Bar) -> None:
        before, self.bars = self.bars, bars
        if len(bars) != len(before):
            self.styles.height, self.display = len(bars), bool(bars)
            self.refresh()
        elif changed := [y for y, bar in enumerate(bars) if bar != before[y]]:
            repaint(self, changed)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def render_line(self, y: int) -> Strip:
        self._palette = self._palette or Palette.of(self)
        (left, right, fill), width = self.bars[y] if y < len(self.bars) else Bar(), self.size.width
        if left and cells(right) > width * 2 // 3:
            right = ()
        return paint(row(left, right, width, fill, blot), width, self._palette)
