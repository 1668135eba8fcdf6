"""A list with one row highlighted, for the prompt's completions and the pickers."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.cells import cell_len
from textual.events import Click

from agent_tui.ui.bars import Bar, Bars

T = TypeVar("T")


class Item(NamedTuple, Generic[T]):
    value: T
    label: str
    note: str = ""  # follows the label, in a column
    aside: str = ""  # at the right edge


def matching(items: Sequence[Item[T]], query: str) -> list[Item[T]]:
    """The items that hold every word of `query`: first those that are it, or start with it."""
    query = query.strip().lower()
    if not query:
        return list(items)
    found = list(items)
    for word in query.split():
        found = [item for item in found if word in f"{item.label} {item.note} {item.aside}".lower()]

    def rank(item: Item[T]) -> tuple[bool, ...]:
        label = item.label.lower().lstrip("/")
        return label != query, not label.startswith(query), query not in label

    return sorted(found, key=rank)


class Choices(Bars, Generic[T]):
    """Shows a window of at most `rows` items. With `padded`, it keeps that height."""

    def __init__(self, rows: int, *, padded: bool = False) -> None:
        super().__init__()
        self.rows = rows
        self.items: Sequence[Item[T]] = ()
        self._padded = padded
        self._index = self._top = 0

    @property
    def current(self) -> Item[T] | None:
        return self.items[self._index] if self.items else None

    def offer(self, items: Sequence[Item[T]], index: int = 0) -> None:
        self.items, self._top = items, 0
        self.highlight(index)

    def navigate(self, key: str) -> bool:
        """Act on a key that moves through the list. False if `key` is none."""
        steps = {"up": -1, "ctrl+p": -1, "down": 1, "ctrl+n": 1}
        if key in steps and self.items:
            self.highlight((self._index + steps[key]) % len(self.items))
        elif key in ("pageup", "pagedown") and self.items:
            self.highlight(self._index + (self.rows if key == "pagedown" else -self.rows))
        else:
            return False
        return True

    def resize(self, rows: int) -> None:
        self.rows, self._top = rows, 0
        self.highlight(self._index)

    def on_click(self, event: Click) -> None:
        self.highlight(self._top + event.y)

    def highlight(self, index: int) -> None:
        self._index = index = max(0, min(index, len(self.items) - 1))
        self._top = top = max(min(self._top, index), index - self.rows + 1)
        window = self.items[top : top + self.rows]
        column = min(32, max((cell_len(item.label) for item in window if item.note), default=0))
        bars = [_bar(item, column, y == index) for y, item in enumerate(window, top)]
        if self._padded:
            bars = bars or [Bar([("   Nothing matches", "muted")])]
            bars += [Bar()] * (self.rows - len(bars))
        self.show(*bars)


def _bar(item: Item[T], column: int, chosen: bool) -> Bar:
    ground = " on-selection" if chosen else ""
    gap = " " * max(2, column + 2 - cell_len(item.label))
    return Bar(
        [
            (" ▸ " if chosen else "   ", f"accent{ground}"),
            (item.label, f"bold{ground}" if chosen else ""),
            (gap + item.note if item.note else "", ground or "muted"),
        ],
        [(f"  {item.aside} " if item.aside else " ", ground or "muted")],
        (" ", ground),
    )
