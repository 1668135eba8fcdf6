"""A scrolling list with a cursor and mouse selection, which draws only the rows in view."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import MouseDown, MouseEvent, MouseMove, MouseUp
from textual.geometry import Region, Size, clamp
from textual.scroll_view import ScrollView
from textual.strip import Strip

from agent_tui.ui.draw.lines import Run, locate, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.messages import Copy
from agent_tui.ui.outline.selection import Point, Selection, first_offset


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
        Binding("up,k", "step(-1)"),
        Binding("down,j", "step(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home,g", "step(-1_000_000_000)"),
        Binding("end,G", "step(1_000_000_000)"),
    ]
    HEADINGS = 0  # rows that stay at the top, and are drawn as rows -HEADINGS to -1
    RESTING_CURSOR = ""  # its style while the focus is elsewhere

    def __init__(self) -> None:
        super().__init__()
        self.count = self.cursor = 0
        self.when_moved: Callable[[], None] = lambda: None
        self._pressed: tuple[Point, Point] | None = None
        self._selection: Selection | None = None

    @property
    def width(self) -> int:
        return self.scrollable_content_region.width

    @property
    def room(self) -> int:
        return max(self.size.height - self.HEADINGS, 1)

    @abstractmethod
    def runs(self, y: int, width: int) -> Sequence[Run]: ...

    def resize_to(self, count: int) -> None:
        self.count, self.cursor = count, clamp(self.cursor, 0, max(count - 1, 0))
        # Our own size does not depend on the rows, so the screen need not be laid out again.
        self.set_reactive(ScrollView.virtual_size, Size(self.width, count + self.HEADINGS))
        self._scroll_update(self.virtual_size)
        self.refresh()

    def go_to(self, y: int, *, below: int = 0) -> None:
        """Move the cursor and bring it into view, with up to `below` rows after it."""
        self.cursor, self._selection = clamp(y, 0, max(self.count - 1, 0)), None
        top = min(max(self.scroll_offset.y, self.cursor + below + 1 - self.room), self.cursor)
        self.scroll_to(y=top, animate=False, force=True)
        self.refresh()
        self.when_moved()

    def action_step(self, rows: int) -> None:
        self.go_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + pages * self.room, animate=False)
        self.action_step(pages * self.room)

    def on_mouse_down(self, event: MouseDown) -> None:
        if event.button == 1 and self.scroll_offset.y <= self._row_at(event) < self.count:
            self._pressed, self._selection = self._points(event), None
            self.capture_mouse()

    def on_mouse_move(self, event: MouseMove) -> None:
        if self._pressed and self.count:
            here = self._points(event)
            if self._selection or here != self._pressed:
                self.go_to(here[0][0])
                self._selection = Selection(min(*self._pressed, *here), max(*self._pressed, *here))

    def on_mouse_up(self, event: MouseUp) -> None:
        pressed, self._pressed = self._pressed, None
        self.release_mouse()
        if pressed and self._selection and self._selection.end[0] < self.count:
            if text := self._selection.text(lambda y: self.runs(y, self.width)):
                self.app.post_message(Copy(text))
        elif pressed:
            self.go_to(pressed[0][0])
            self.clicked()

    def _row_at(self, event: MouseEvent) -> int:
        return event.y - self.gutter.top - self.HEADINGS + self.scroll_offset.y

    def _points(self, event: MouseEvent) -> tuple[Point, Point]:
        """Before and after the character under the pointer."""
        y = clamp(self._row_at(event), 0, self.count - 1)
        runs = self.runs(y, self.width)
        start, end = locate(runs, event.x - self.gutter.left, first_offset(runs))
        return (y, start), (y, end)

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
        if self._selection:
            runs = self._selection.mark(y, runs)
        elif runs and y == self.cursor:
            fill = "on-selection" if self.has_focus else self.RESTING_CURSOR or fill
            runs = [  # muted text is too faint on the cursor's ground
                (text, style if "on-match" in style else f"{style.replace('muted', '')} {fill}", at)
                for text, style, at in runs
            ]
        return paint(runs, width, self._palette, fill)
