"""Keeps a bug in a widget from ending the session.

Textual stops a widget at its first exception, and prints local variables, the API key among them.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.message import Message
from textual.message_pump import MessagePump
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.settings.folders import data_folder
from agent_tui.system import bugs
from agent_tui.system.files import private_folder


class Bugs:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self.reports: dict[tuple[str, ...], str] = {}  # by where they were raised
        self._tell = tell

    def report(self, error: Exception) -> None:
        """Log and tell of each bug once: one in drawing comes back with every frame."""
        place = tuple(traceback.format_tb(error.__traceback__)[-2:])
        if place not in self.reports:
            with suppress(OSError):
                private_folder(data_folder())
            self.reports[place] = bugs.report(error, data_folder())
            self._tell(self.reports[place])

    @contextmanager
    def contained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(error)

    def guard(self, node: MessagePump) -> None:
        dispatch = node._dispatch_message

        async def guarded_dispatch(message: Message) -> None:
            with self.contained():
                await dispatch(message)

        node._dispatch_message = guarded_dispatch  # type: ignore[method-assign]
        if isinstance(node, Widget):
            self._guard_drawing(node)

    def _guard_drawing(self, widget: Widget) -> None:
        render = widget.render_lines

        def guarded_render(crop: Region) -> list[Strip]:
            with self.contained():
                return render(crop)
            notice = Strip([Segment(" This cannot be drawn.", Style())])
            blank = Strip.blank(crop.width, Style())
            return [notice.adjust_cell_length(crop.width, Style()), *[blank] * (crop.height - 1)]

        widget.render_lines = guarded_render  # type: ignore[method-assign]
