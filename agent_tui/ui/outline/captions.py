"""The fixed lines around a pane: text, tabs and key hints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.draw.lines import Line, Run, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.outline.parts import Part, phrase, row

Hint = tuple[str, str]  # a key, and what it does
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

    def show_keys(self, *hints: Hint, most: int = 2) -> None:
        self.draw(lambda width: _key_rows(hints, width)[:most])

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._drawing(width))

    def render_lines(self, crop: Region) -> list[Strip]:
        self._rows, self._palette = self._drawing(self.size.width), Palette.of(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return paint(self._rows[y] if y < len(self._rows) else (), self.size.width, self._palette)


class KeyLine(Caption):
    """Key hints in one row, with the last always among them, until `toggle` shows them all."""

    _hints: Sequence[Hint] = ()
    _all = False

    def offer(self, hints: Sequence[Hint]) -> None:
        def rows(width: int) -> list[list[Run]]:
            shown = list(hints)
            if not self._all and len(_key_rows(shown, width)) > 1:
                shown.insert(-1, ("?", "more"))
                while len(shown) > 2 and len(_key_rows(shown, width)) > 1:
                    del shown[-3]
            return _key_rows(shown, width)

        self._hints = hints
        self.draw(rows)

    def toggle(self) -> None:
        self._all = not self._all
        self.offer(self._hints)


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
        parts: list[Part] = []
        for tab in self.names:
            parts += [(tab, "accent bold underline" if tab == name else "muted"), ("  ", "")]
        used = sum(len(text) for text, _ in parts)
        self.draw(
            lambda width: [
                row(
                    parts,
                    [(note, "muted")] * (used + len(note) < width),
                    width + 2 * (used > width),
                )
            ]
        )

    def step(self, by: int) -> str:
        return self.names[(self.names.index(self.current) + by) % len(self.names)]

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


def _key_rows(hints: Sequence[Hint], width: int) -> list[list[Run]]:
    rows: list[list[Run]] = []
    used = width
    for key, label in hints:
        line = phrase((key, "accent bold"), (f" {label}", "muted"))
        cells = cell_len(line.text)
        if used + cells > width:
            rows += wrapped([line], width, 3)
            used = cells + 2
        else:
            rows[-1] += phrase(("  ", "")).runs(width, 0) + line.runs(width, 0)
            used += cells + 2
    return rows
