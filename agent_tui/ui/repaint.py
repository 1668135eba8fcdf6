"""Redraws some rows of one widget, at once.

`Widget.refresh` waits for a timer, then composes every widget near the change, which costs
several times what the rows do. That is needed only where something lies over them.
"""

from collections.abc import Sequence

from rich.console import Console, ConsoleOptions, RenderResult
from textual._compositor import CompositorUpdate
from textual.geometry import Region
from textual.widget import Widget


class _Rows(CompositorUpdate):
    def __init__(self, widget: Widget, place: Region, rows: Sequence[int]) -> None:
        strips = widget.render_lines(Region(0, rows[0], place.width, rows[-1] - rows[0] + 1))
        self._rows = [(place.x, place.y + y, strips[y - rows[0]]) for y in rows]

    def render_segments(self, console: Console) -> str:
        return "".join(f"\x1b[{y + 1};{x + 1}H{row.render(console)}" for x, y, row in self._rows)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return (segment for _, _, row in self._rows for segment in row)


def repaint(widget: Widget, rows: Sequence[int]) -> None:
    """`rows` are in ascending order."""
    place = widget.region
    regions = [Region(0, y, place.width, 1) for y in rows]
    if _is_in_plain_sight(widget, place, rows):
        widget._styles_cache.set_dirty(*regions)
        widget.app._display(widget.screen, _Rows(widget, place, rows))
    else:
        widget.refresh(*regions)


def _is_in_plain_sight(widget: Widget, place: Region, rows: Sequence[int]) -> bool:
    if not place or rows[-1] >= place.height or any(widget.gutter) or widget.app._batch_count:
        return False
    screen = widget.screen
    layers = screen._compositor.layers_visible  # for each line of the screen, from the top down
    if not screen.is_active or screen is not widget.app.screen or place.bottom > len(layers):
        return False
    for y in rows:
        for other, shown, _ in layers[place.y + y]:
            if other is widget and shown.column_span == place.column_span:
                break
            if shown.x < place.right and place.x < shown.right and other.visible:
                return False
        else:
            return False
    return True
