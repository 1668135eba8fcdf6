"""A scrolling pane of views."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agent_tui.events.values import View
from agent_tui.ui.draw.lines import Line, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.views import view_lines


class ViewPane(ScrollView, can_focus=True):
    """With `reveal`, characters that would be invisible are spelled out."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    ViewPane {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
    }
    """

    def __init__(self, views: Sequence[View | Line] = (), *, reveal: bool = False) -> None:
        super().__init__()
        self._reveal = reveal
        self._lines = view_lines(views, reveal=reveal)
        self._width = 0
        self._tops = [0]  # the first row of each line at that width, then the end

    def show(self, views: Sequence[View | Line], *, keep_position: bool = False) -> None:
        self._lines, self._width, self._tops = view_lines(views, reveal=self._reveal), 0, [0]
        if not keep_position:
            self.scroll_to(y=0, animate=False)
        self.on_resize()
        self.refresh()

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        if width <= 0 or width == self._width:
            return
        old, top = self._tops, self.scroll_offset.y
        self._width = width
        self._tops = [0, *accumulate(len(line.starts(width)) for line in self._lines)]
        self.virtual_size = Size(width, self._tops[-1])
        if 0 < top < old[-1]:
            self.scroll_to(y=self._tops[bisect_right(old, top) - 1], animate=False)

    @property
    def allow_vertical_scroll(self) -> bool:
        """Textual would ignore keys until the next layout has put the scrollbar up."""
        return self.max_scroll_y > 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        room = max(width - self.styles.scrollbar_size_vertical, 1)
        return sum(len(line.starts(room)) for line in self._lines)

    def render_lines(self, crop: Region) -> list[Strip]:
        self._palette = Palette.of(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= self._tops[-1]:
            return Strip.blank(self.size.width, self.rich_style)
        number = bisect_right(self._tops, y) - 1
        line, width = self._lines[number], self._width
        return paint(line.runs(width, y - self._tops[number]), width, self._palette, line.fill)
