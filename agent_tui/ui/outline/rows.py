"""A scrolling list with a cursor, which draws only the rows in view."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Click
from textual.geometry import Region, Size, clamp
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agent_tui.ui.draw.lines import Run, paint
from agent_tui.ui.draw.palette import Palette


class Rows(ScrollView, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = """
    Rows {
        overflow-x: hidden;
        scrollbar-size-vertical: 1;
        scrollbar-gutter: stable;
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", show=False),
        Binding("down,j", "step(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home,g", "step(-1_000_000_000)", show=False),
        Binding("end,G", "step(1_000_000_000)", show=False),
    ]
    HEADINGS = 0  # rows that stay at the top, and are drawn as rows -HEADINGS to -1
    RESTING_CURSOR = ""  # its style while the focus is elsewhere

    def __init__(self) -> None:
        super().__init__()
        self.count = self.cursor = 0
        self.when_moved: Callable[[], None] = lambda: None

    @property
    def width(self) -> int:
        return self.scrollable_content_region.width

    @property
    def room(self) -> int:
        return max(self.size.height - self.HEADINGS, 1)

    def runs(self, y: int, width: int) -> Sequence[Run]:
        raise NotImplementedError

    def resize_to(self, count: int) -> None:
        self.count, self.cursor = count, clamp(self.cursor, 0, max(count - 1, 0))
        # Our own size does not depend on the rows, so the screen need not be laid out again.
        self.set_reactive(ScrollView.virtual_size, Size(self.width, count + self.HEADINGS))
        self._scroll_update(self.virtual_size)
        self.refresh()

    def go_to(self, y: int, *, below: int = 0) -> None:
        """Move the cursor and bring it into view, with up to `below` rows after it."""
        self.cursor = clamp(y, 0, max(self.count - 1, 0))
        top = min(max(self.scroll_offset.y, self.cursor + below + 1 - self.room), self.cursor)
        self.scroll_to(y=top, animate=False, force=True)
        self.refresh()
        self.when_moved()

    def action_step(self, rows: int) -> None:
        self.go_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + pages * self.room, animate=False)
        self.action_step(pages * self.room)

    def on_click(self, event: Click) -> None:
        y = event.y - self.gutter.top - self.HEADINGS
        if 0 <= y < self.count - self.scroll_offset.y:
            self.action_step(y + self.scroll_offset.y - self.cursor)
            self.clicked()

    def clicked(self) -> None:
        """The user clicked the row that the cursor is now on."""

    def render_lines(self, crop: Region) -> list[Strip]:
        self._palette = Palette.of(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        y -= self.HEADINGS
        y += self.scroll_offset.y if y >= 0 else 0
        width = self.width
        runs = self.runs(y, width) if y < self.count else ()
        fill = runs[0][1] if runs and runs[0][1].startswith("on-") else ""
        if runs and y == self.cursor:
            fill = "on-selection" if self.has_focus else self.RESTING_CURSOR or fill
            runs = [
                (text, style if "on-match" in style else f"{style} {fill}", at)
                for text, style, at in runs
            ]
        return paint(runs, width, self._palette, fill)
