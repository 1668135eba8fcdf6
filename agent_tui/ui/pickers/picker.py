"""The dialog that all pickers share."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.events import Click, Key, Paste

from agent_tui.events.values import View
from agent_tui.system.controls import one_line
from agent_tui.ui.bars import RULE, Bar, Bars
from agent_tui.ui.choices import Choices, Item, matching
from agent_tui.ui.composer.field import Field
from agent_tui.ui.dialog import Dialog
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.pane import ViewPane
from agent_tui.ui.draw.parts import Part, hints

T = TypeVar("T")

_FRAME_ROWS = 8  # the border, the margin, the query, two rules and the keys
_PREVIEW_ROWS = 10


class Switch(NamedTuple):
    """A second choice, made with Tab."""

    label: str
    values: Sequence[str]
    start: int = 0


class Picker(Dialog, Generic[T]):
    """`choose` gets the value and the switch's position. The screen itself takes the keys, so
    none is lost while it opens."""

    DEFAULT_CSS = """
    Picker ViewPane { padding-left: 1; background: transparent; }
    """

    def __init__(
        self,
        title: str,
        items: Sequence[Item[T]],
        choose: Callable[[T, str], object],
        *,
        index: int = 0,
        preview: Callable[[T], Sequence[View | Line]] | None = None,
        switch: Switch | None = None,
    ) -> None:
        super().__init__(title)
        self._items, self._choose, self._preview = items, choose, preview
        self._switch = switch or Switch("", ("",))
        self._position = self._switch.start
        self._query = Field("Type to filter")
        self._keys = Bars(Bar())
        self._pane = ViewPane()
        self._pane.can_focus = False
        self.choices: Choices[T] = Choices(1, padded=True)
        self.choices.offer(items, index)

    def content(self) -> ComposeResult:
        yield from (self._query, Bars(RULE), self.choices, Bars(RULE))
        if self._preview:
            yield from (self._pane, Bars(RULE))
        yield self._keys

    def on_mount(self) -> None:
        self.on_resize()
        self._update()

    def on_resize(self) -> None:
        room = min(self.app.size.height, 42) - _FRAME_ROWS
        rows = max(1, min(len(self._items), room * 3 // 5 if self._preview else room))
        self.choices.resize(rows)
        self._pane.styles.height = max(1, min(room - rows - 1, _PREVIEW_ROWS))

    def on_key(self, event: Key) -> None:
        event.stop()
        event.prevent_default()
        key, draft = event.key, self._query.draft
        query = draft.text
        if key in ("escape", "enter"):
            self._close(chosen=key == "enter")
            return
        if key in ("tab", "shift+tab") or (key in ("left", "right") and not query):
            step = 1 if key in ("tab", "right") else -1
            self._position = (self._position + step) % len(self._switch.values)
        elif event.is_printable and event.character:
            draft.insert(event.character)
        elif not self.choices.navigate(key):
            draft.edit(key)
        self._update(filter=draft.text != query)

    def on_paste(self, event: Paste) -> None:
        self._query.draft.insert(one_line(event.text[:200]))
        self._update(filter=True)

    def on_click(self, event: Click) -> None:
        if event.widget is self.choices:
            self._close(chosen=True)

    def highlighted(self, value: T) -> None:
        if self._preview:
            self._pane.show(self._preview(value))

    def _close(self, *, chosen: bool) -> None:
        item = self.choices.current
        if self.is_active and (item or not chosen):
            self.dismiss(chosen)
            if item and chosen:
                self._choose(item.value, self._switch.values[self._position])

    def _update(self, *, filter: bool = False) -> None:
        if filter:
            self.choices.offer(matching(self._items, self._query.draft.text))
        self._query.redraw()
        if item := self.choices.current:
            self.highlighted(item.value)
        else:
            self._pane.show(())
        switch: list[Part] = hints(("Tab", f"{self._switch.label}:"))
        for position, value in enumerate(self._switch.values):
            chosen = position == self._position
            switch.append((f"[{value}]", "accent bold") if chosen else (f" {value} ", "muted"))
        keys = hints(("Enter", "choose"), ("Esc", "close"))
        count = [(f" {len(self.choices.items):,} of {len(self._items):,}", "muted")]
        self._keys.show(Bar(switch if self._switch.label else count, keys))
