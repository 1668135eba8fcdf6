"""A small text field that opens when a view needs a few typed words."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.events import Key, Paste
from textual.widget import Widget
from textual.widgets import TextArea

from agent_tui.system.controls import clean, reveal


class Editor(TextArea, can_focus=False):
    """Enter accepts, Ctrl+J starts a line, Esc gives up.

    Until `open` it is hidden, and cannot take the focus that a new screen hands out.
    """

    DEFAULT_CSS = """
    Editor, Editor:focus {
        display: none;
        height: auto;
        max-height: 40vh;
        padding: 0 1;
        border: none;
        background: $panel;
        scrollbar-size-vertical: 1;
    }
    """

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab,shift+tab", "noop")]

    def __init__(self, on_close: Callable[[], None] = lambda: None) -> None:
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self._on_close = on_close
        self._accept: Callable[[str], object] = lambda text: None
        self._opener: Widget | None = None
        self._last_key: Key | None = None

    def open(self, accept: Callable[[str], object], text: str = "", hint: str = "") -> None:
        if not self.display:
            self._opener = self.screen.focused
        self._accept, self.placeholder = accept, reveal(hint)
        self.display = self.can_focus = True
        self.load_text(text)
        self.move_cursor(self.document.end)
        self.screen.set_focus(self)

    def close(self) -> None:
        self.screen.set_focus(self._opener)
        self.display = self.can_focus = False
        self._on_close()

    def action_noop(self) -> None:
        """Keeps the focus here until the text is accepted or given up."""

    def take_over(self, event: Key) -> None:
        """Handle a key that went elsewhere, being typed before the focus had moved here."""
        if event is not self._last_key:
            event.stop()
            self.screen.set_focus(self)
            self.post_message(Key(event.key, event.character))

    async def _on_key(self, event: Key) -> None:
        self._last_key = event
        if event.key not in ("enter", "escape", "ctrl+j"):
            return
        event.stop()
        event.prevent_default()
        if event.key == "ctrl+j":
            self.insert("\n")
            return
        self.close()
        if event.key == "enter":
            self._accept(self.text)

    async def _on_paste(self, event: Paste) -> None:
        event.text = clean(event.text.replace("\r\n", "\n").replace("\r", "\n"))
