"""A scrolling pane of views."""

from collections.abc import Sequence

from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agent_tui.events.values import View
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.views import Sheet, view_lines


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

    def __init__(
        self, views: Sequence[View | Line] = (), *, reveal: bool = False, id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self._reveal = reveal
        self._lines = view_lines(views, reveal=reveal)
        self._sheet: Sheet | None = None

    def show(self, views: Sequence[View | Line], *, keep_position: bool = False) -> None:
        self._lines, self._sheet = view_lines(views, reveal=self._reveal), None
        if not keep_position:
            self.scroll_to(y=0, animate=False)
        self.on_resize()
        self.refresh()

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        if width <= 0:
            return
        old, top = self._sheet, self.scroll_offset.y
        sheet = self._laid_out(width)
        self.virtual_size = Size(width, len(sheet))
        if old and old is not sheet and 0 < top < len(old):
            self.scroll_to(y=sheet.top_of(old.locate(top)[0]), animate=False)

    @property
    def allow_vertical_scroll(self) -> bool:
        """Textual would ignore keys until the next layout has put the scrollbar up."""
        return self.max_scroll_y > 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        room = max(width - self.styles.scrollbar_size_vertical, 1)
        return sum(len(line.starts(room)) for line in self._lines)

    def _laid_out(self, width: int) -> Sheet:
        if self._sheet is None or self._sheet.width != width:
            self._sheet = Sheet(self._lines, width, Palette.of(self))
        return self._sheet

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._sheet is not None:
            self._sheet.palette = Palette.of(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if self._sheet is None or y >= len(self._sheet):
            return Strip.blank(self.size.width, self.rich_style)
        return self._sheet[y]
