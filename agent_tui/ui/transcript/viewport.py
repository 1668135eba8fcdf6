"""Which rows of text are on screen. It counts from an anchor and never measures the history."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from agent_tui.ui.draw.lines import Line
from agent_tui.ui.transcript.conversation import ConversationRows
from agent_tui.ui.transcript.rows import Order, Row


class Place(NamedTuple):
    """A point in the text, which means the same at every width."""

    order: Order
    line: int = 0
    offset: int = 0


START = Place((0, 0))


class Slot(NamedTuple):
    """One row of the screen."""

    row: Row
    number: int
    line: Line
    wrapped: int  # which of the line's rows
    width: int

    @property
    def place(self) -> Place:
        return Place(self.row.order, self.number, self.line.starts(self.width)[self.wrapped])


class Viewport:
    def __init__(self, conversation: ConversationRows) -> None:
        self.conversation = conversation
        self.width = self.height = 0
        self.top: Place | None = None  # None: it follows the end

    def slots(self) -> list[Slot]:
        """What is on screen. Once the end is, the viewport follows it."""
        if self.top is not None:
            slots = list(islice(self._down(self.top), self.height + 1))
            if len(slots) > self.height:
                return slots[:-1]
            self.top = None
        return list(islice(self._up(None), self.height))[::-1]

    def hold(self) -> None:
        """Keep the top row where it is, whatever grows below it."""
        if self.top is None and (slots := self.slots()):
            self.top = slots[0].place

    def scroll(self, rows: int) -> None:
        self.hold()
        if self.top is not None:
            self.put(self.top, -rows)

    def put(self, place: Place, y: int) -> None:
        """Scroll so that a place is `y` rows below the top."""
        passed = list(islice(self._up(place), y) if y > 0 else islice(self._down(place), 1 - y))
        self.top = passed[-1].place if passed else place

    def show(self, place: Place, context: int = 0) -> None:
        """Scroll no further than it takes to see a place with `context` rows around it."""
        slots, target = self.slots(), next(self._down(place), None)
        if not slots or target is None:
            return
        context = min(context, (self.height - 1) // 2)
        if target.place < slots[min(context, len(slots) - 1)].place:
            self.put(target.place, context)
        elif target.place > slots[max(len(slots) - 1 - context, 0)].place:
            self.put(target.place, self.height - 1 - context)

    def _down(self, place: Place) -> Iterator[Slot]:
        """From the screen row that holds a place."""
        rows = self.conversation.rows
        for index in range(self.conversation.index(place.order), len(rows)):
            row = rows[index]
            lines, within = row.lines(), row.order == place.order
            for number in range(place.line if within else 0, len(lines)):
                line, width = lines[number], self.width - row.indent(number)
                starts = line.starts(width)
                first = bisect_right(starts, place.offset) - 1 if within else 0
                within = False
                for wrapped in range(first, len(starts)):
                    yield Slot(row, number, line, wrapped, width)

    def _up(self, place: Place | None) -> Iterator[Slot]:
        """From the screen row above the one that holds a place, or from the very last."""
        rows = self.conversation.rows
        start = len(rows) if place is None else self.conversation.index(place.order)
        for index in range(min(start, len(rows) - 1), -1, -1):
            row = rows[index]
            if place is not None and row.order > place.order:
                continue
            lines = row.lines()
            limit = place if place is not None and row.order == place.order else None
            for number in reversed(range(min(limit.line + 1, len(lines)) if limit else len(lines))):
                line, width = lines[number], self.width - row.indent(number)
                starts = line.starts(width)
                within = limit and number == limit.line
                count = bisect_right(starts, limit.offset) - 1 if limit and within else len(starts)
                for wrapped in reversed(range(count)):
                    yield Slot(row, number, line, wrapped, width)
