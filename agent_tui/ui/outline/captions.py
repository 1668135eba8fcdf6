"""The fixed lines around a pane: text, tabs and key hints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.draw.lines import Line, Run, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.parts import Hint, Part, cells, hints, phrase, row, tabs

Drawing = Callable[[int], Sequence[Sequence[Run]]]  # a width -> rows


class Caption(Widget):
    """A few rows, as high as they need to be."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "Caption { height: auto; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._drawing: Drawing = lambda width: ()
        self._rows: Sequence[Sequence[Run]] = ()

    def draw(self, drawing: Drawing) -> None:
        width = self.size.width
        self._drawing, rows = drawing, drawing(width) if width else None
        if rows is None or rows != self._rows or len(rows) != self.size.height:
            self.refresh(layout=rows is None or len(rows) != self.size.height)

    def show(self, lines: Sequence[Line], *, most: int = 100) -> None:
        self.draw(lambda width: wrapped(lines, width, most))

    def show_row(self, left: Sequence[Part], right: Sequence[Part] = ()) -> None:
        self.draw(lambda width: [row(left, right, width)])

    def show_keys(self, *pairs: Hint, most: int = 2) -> None:
        self.draw(lambda width: _key_rows(pairs, width)[:most])

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._drawing(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._rows, self._palette = self._drawing(self.size.width), Palette.of(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return paint(self._rows[y] if y < len(self._rows) else (), self.size.width, self._palette)


class KeyLine(Caption):
    """Key hints in one row, with the last always among them, until `toggle` shows them all."""

    _pairs: Sequence[Hint] = ()
    _all = False

    def offer(self, pairs: Sequence[Hint]) -> None:
        def rows(width: int) -> list[list[Run]]:
            shown = list(pairs)
            if not self._all and len(_key_rows(shown, width)) > 1:
                shown.insert(-1, ("?", "more"))
                while len(shown) > 2 and len(_key_rows(shown, width)) > 1:
                    del shown[-3]
            return _key_rows(shown, width)

        self._pairs = pairs
        self.draw(rows)

    def toggle(self) -> None:
        self._all = not self._all
        self.offer(self._pairs)


class Tabs(Caption):
    @dataclass
    class Picked(Message):
        name: str

    def __init__(self, *names: str) -> None:
        super().__init__()
        self.names = names
        self.mark(names[0])

    def mark(self, name: str, note: str = "") -> None:
        self.current = name
        parts = tabs(self.names, self.names.index(name))
        room = cells(parts) + len(note)
        self.draw(lambda width: [row(parts, [(note, "muted")] * (room < width), width)])

    def on_click(self, event: Click) -> None:
        x = event.x - self.gutter.left
        for name in self.names:
            if 0 <= x < len(name):
                self.post_message(self.Picked(name))
            x -= len(name) + 2


def wrapped(lines: Sequence[Line], width: int, most: int) -> list[list[Run]]:
    """At most `most` rows. If there are more, the last one says so."""
    places = [(line, y) for line in lines for y in range(len(line.starts(width)))]
    if len(places) > most:
        places[most - 1 :] = [(Line(f"… {len(places) - most + 1:,} more lines", "muted"), 0)]
    return [line.runs(width, y) for line, y in places]


def _key_rows(pairs: Sequence[Hint], width: int) -> list[list[Run]]:
    """A key stays in one row with what it does, unless that alone is too long."""
    rows: list[list[Hint]] = []
    for pair in pairs:
        if rows and cells(hints(*rows[-1], pair, edge="")) <= width:
            rows[-1].append(pair)
        else:
            rows.append([pair])
    return [run for each in rows for run in wrapped([phrase(*hints(*each, edge=""))], width, 3)]
