"""Paints the viewport, row by row where it changed, and selects text with the mouse."""

import asyncio
import re
from typing import ClassVar

from msgspec.structs import replace
from textual import events
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from agent_tui.ui.draw.lines import DECORATION, Run, locate, overlay, paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.messages import Copy
from agent_tui.ui.repaint import repaint
from agent_tui.ui.transcript.conversation import ConversationRows
from agent_tui.ui.transcript.rows import Row
from agent_tui.ui.transcript.viewport import Place, Slot, Viewport

_GUTTER = 1  # on each side
_WHEEL = 3
_TICK = 0.5
_REST = 0.15
_MATCH = "foreground on-match"
_CURRENT_MATCH = "foreground on-background reverse bold"

# A row of the screen before it takes the theme: its runs, and the style of the cells after them.
_Drawn = tuple[tuple[Run, ...], str]
_BLANK: _Drawn = ((), "")


class Canvas(Widget):
    ALLOW_SELECT: ClassVar[bool] = False  # Textual's selection knows screen rows, not source text

    def __init__(self) -> None:
        super().__init__()
        self.viewport = Viewport(ConversationRows())
        self.cursor: Row | None = None
        self.pattern: re.Pattern[str] | None = None
        self.match: Place | None = None
        self.selection: tuple[Place, Place] | None = None
        self._pressed: tuple[Offset, Place, Place] | None = None
        self._slots: list[Slot] = []
        self._drawn: list[_Drawn] = []
        self._strips: dict[_Drawn, Strip] = {}
        self._palette: Palette | None = None
        self._look: object = None  # all that `_drawn` depends on besides `_slots`
        self._tick: asyncio.TimerHandle | None = None
        self._hurry: asyncio.TimerHandle | None = None

    def footer(self) -> list[Run]:
        """Covers the last row of the screen, if it is not empty."""
        return []

    def clicked(self, row: Row, number: int) -> None:
        """A click on a line of a row, without a drag."""

    def redraw(self) -> None:
        width, height = self.size
        if not width or not height:
            return
        self.viewport.width, self.viewport.height = max(width - 2 * _GUTTER, 1), height
        slots = self.viewport.slots()
        footer = self.footer()
        if footer and len(slots) == height:
            slots = slots[1:] if self.viewport.top is None else slots[:-1]
        look = self.cursor, self.pattern, self.match, self.selection, self._hurry is None
        known = dict(zip(self._slots, self._drawn, strict=False)) if look == self._look else {}
        self._look = look
        drawn = [(not slot.row.ticking and known.get(slot)) or self._draw(slot) for slot in slots]
        drawn += [_BLANK] * (height - len(slots))
        if footer:
            drawn[-1] = (tuple(footer), "on-surface")
        before, self._drawn, self._slots = self._drawn, drawn, slots
        changed = [y for y, row in enumerate(drawn) if y >= len(before) or before[y] != row]
        if changed:
            repaint(self, changed)
        if self._tick is None and any(slot.row.ticking for slot in slots):
            self._tick = asyncio.get_running_loop().call_later(_TICK, self._ticked)

    def hurry(self) -> None:
        """Text is passing faster than anyone reads: leave code uncoloured until it rests."""
        if self._hurry is not None:
            self._hurry.cancel()
        self._hurry = asyncio.get_running_loop().call_later(_REST, self._rested)

    def _rested(self) -> None:
        self._hurry = None
        self.call_later(self.redraw)

    def _ticked(self) -> None:
        self._tick = None
        self.call_later(self.redraw)

    def _draw(self, slot: Slot) -> _Drawn:
        row, number, line, wrapped, width = slot
        if self._hurry is not None and callable(line.marks):
            line = replace(line, marks=())
        runs = line.runs(width, wrapped)
        if self.pattern is not None and (shown := [run for run in runs if run[2] != DECORATION]):
            reach = len(self.pattern.pattern)  # a match may begin or end on another row
            start, end = shown[0][2] - reach, shown[-1][2] + len(shown[-1][0]) + reach
            for match in self.pattern.finditer(line.text, start, end):
                current = self.match == (row.order, number, match.start())
                runs = overlay(runs, *match.span(), _CURRENT_MATCH if current else _MATCH)
        if self.selection is not None and (span := self._selected(row, number)):
            runs = overlay(runs, *span, "on-selection")
        mark, style = ("▌", "accent") if row is self.cursor and number >= row.gap else (" ", "")
        return ((mark + " " * row.indent(number), style, DECORATION), *runs), line.fill

    def render_lines(self, crop: Region) -> list[Strip]:
        """Gives the same strip for a row that only moved, so that Textual's caches hold."""
        palette, width = Palette.of(self), self.size.width
        if palette is not self._palette or len(self._strips) > 4 * len(self._drawn):
            kept = self._drawn if palette is self._palette else ()
            self._strips = {row: self._strips[row] for row in kept if row in self._strips}
            self._palette = palette
        strips = []
        for y in crop.line_range:
            row = self._drawn[y] if y < len(self._drawn) else _BLANK
            strip = self._strips.get(row)
            if strip is None or strip.cell_length != width:
                strip = self._strips[row] = self._paint(row, width, palette)
            strips.append(strip if crop.width == width else strip.crop(*crop.column_span))
        return strips

    def _paint(self, row: _Drawn, width: int, palette: Palette) -> Strip:
        runs, fill = row
        edge = fill if runs and runs[0][1].startswith("on-") else ""  # the footer has no gutter
        body = paint(runs, max(width - _GUTTER, 0), palette, fill)
        strip = body.extend_cell_length(width, palette[edge]).simplify()
        for line_filter in self.get_line_filters():
            strip = strip.apply_filter(line_filter, self.background_colors[1])
        return strip

    def on_resize(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        for timer in filter(None, (self._tick, self._hurry)):
            timer.cancel()

    def action_scroll(self, rows: int) -> None:
        self.viewport.scroll(rows)
        self.redraw()

    def wheel(self, step: int) -> None:
        self.action_scroll(step * _WHEEL)

    def on_mouse_scroll_up(self) -> None:
        self.wheel(-1)

    def on_mouse_scroll_down(self) -> None:
        self.wheel(1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self.selection = None
        if event.button == 1 and self._slots:
            self._pressed = event.offset, *self._cell(event.offset)
            self.capture_mouse()
        self.redraw()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pressed is None or not self._slots:
            return
        pressed, *anchor = self._pressed
        if event.offset == pressed and self.selection is None:
            return
        # At an edge it scrolls; a pointer on the screen's first row can go no higher.
        self.action_scroll((event.y >= self.size.height) - (event.y <= 0 < pressed.y))
        ends = (*anchor, *self._cell(event.offset))
        self.selection = min(ends), max(ends)
        self.redraw()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        pressed, self._pressed = self._pressed, None
        self.release_mouse()
        if text := self.selected_text():
            self.post_message(Copy(text))
        elif pressed is not None and 0 <= event.y < len(self._slots):
            self.clicked(self._slots[event.y].row, self._slots[event.y].number)

    def selected_text(self) -> str:
        """The text under the mouse selection, without margins or wrapping."""
        if self.selection is None:
            return ""
        conversation = self.viewport.conversation
        first, last = (conversation.index(place.order) for place in self.selection)
        return "\n".join(
            line.text[span[0] : span[1]]
            for row in conversation.rows[first : last + 1]
            for number, line in enumerate(row.lines())
            if (span := self._selected(row, number))
        )

    def _selected(self, row: Row, number: int) -> tuple[int, int] | None:
        assert self.selection is not None
        (start, end), here = self.selection, (row.order, number)
        if not start[:2] <= here <= end[:2]:
            return None
        return (
            start.offset if here == start[:2] else 0,
            end.offset if here == end[:2] else len(row.lines()[number].text),
        )

    def _cell(self, pointer: Offset) -> tuple[Place, Place]:
        """The places before and after the character under the pointer."""
        slot = self._slots[max(min(pointer.y, len(self._slots) - 1), 0)]
        x = pointer.x if pointer.y < len(self._slots) else self.size.width
        x -= _GUTTER + slot.row.indent(slot.number)
        start, end = locate(slot.line.runs(slot.width, slot.wrapped), x, slot.place.offset)
        return Place(slot.row.order, slot.number, start), Place(slot.row.order, slot.number, end)
