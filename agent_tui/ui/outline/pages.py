"""Tabs over one outline, with a search field."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Key
from textual.widget import Widget

from agent_tui.session.log import SessionError
from agent_tui.ui.draw.parts import phrase
from agent_tui.ui.outline.captions import Tabs
from agent_tui.ui.outline.editor import Editor
from agent_tui.ui.outline.nodes import Node, plain
from agent_tui.ui.outline.pane import Outline


class Page(NamedTuple):
    root: Node
    at: Node | None = None  # where the cursor starts


def notice(text: str, style: str = "muted") -> Page:
    return Page(plain(phrase((text, style))))


def page_keys() -> list[BindingType]:
    """For a widget whose `action_pages` calls `Pages.act`."""
    keys = {"slash": "search", "n": "next", "N": "previous"} | {n: n for n in "12345"}
    return [Binding(key, f"pages({word!r})") for key, word in keys.items()]


class Pages(Widget):
    DEFAULT_CSS = """
    Pages { height: 1fr; }
    Pages > Outline { height: 1fr; background: transparent; }
    """

    def __init__(self, makers: Mapping[str, Callable[[], Page]]) -> None:
        super().__init__()
        self._makers = makers
        self._left: dict[str, Page] = {}  # as the user left them
        self.tabs, self.outline, self.editor = Tabs(*makers), Outline(), Editor()
        self.when_turned: Callable[[], None] = lambda: None

    @property
    def current(self) -> str:
        return self.tabs.current

    def compose(self) -> ComposeResult:
        yield from (self.tabs, self.outline, self.editor)

    def load(self, name: str = "") -> None:
        """Show a new subject."""
        self._left.clear()
        self.tabs.mark(name or self.current)
        self.outline.show(*self._made())

    def update(self) -> None:
        """Show the same subject as it is now."""
        self._left.clear()
        page = self._made()
        if self.outline.root.children:
            self.outline.update(page.root)
        else:
            self.outline.show(*page)

    def turn_to(self, name: str) -> None:
        self._left[self.current] = Page(self.outline.root, self.outline.node)
        self.tabs.mark(name)
        self.outline.show(*self._left.get(name) or self._made())
        self.when_turned()

    def turn(self, by: int) -> None:
        names = self.tabs.names
        self.turn_to(names[(names.index(self.current) + by) % len(names)])

    def act(self, word: str) -> None:
        if word == "search":
            self.editor.open(self._find, hint=f"Search the {self.current.lower()} tab")
        elif not word.isdecimal():
            self._find(self.outline.needle, backwards=word == "previous")
        elif int(word) <= len(self.tabs.names):
            self.turn_to(self.tabs.names[int(word) - 1])

    async def route(self, event: Key, host: Widget) -> None:
        """Act on a key as it passes `host`, since those behind it may be text for the editor.

        Textual would run its binding only after they have all gone by.
        """
        if self.editor.display:
            self.editor.take_over(event)
        elif (
            bound := self.screen.active_bindings.get(event.key)
        ) and host in bound.node.ancestors_with_self:
            event.stop()
            await self.app.run_action(bound.binding.action, bound.node)

    def on_tabs_picked(self, message: Tabs.Picked) -> None:
        self.turn_to(message.name)

    def _find(self, needle: str, *, backwards: bool = False) -> None:
        found = self.outline.find(needle, backwards=backwards)
        note = "n next  N previous" if found else "no match"
        self.tabs.mark(self.current, note * bool(needle))
        if found:
            self.outline.focus()

    def _made(self) -> Page:
        try:
            return self._makers[self.current]()
        except SessionError as error:
            return notice(str(error), "error")
