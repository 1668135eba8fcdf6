"""Finds text anywhere in the conversation, folded rows included."""

import asyncio
import re
from typing import NamedTuple

from agent_tui.ui.transcript.conversation import ConversationRows
from agent_tui.ui.transcript.rows import Row
from agent_tui.ui.transcript.viewport import Place

_ROWS_BETWEEN_KEYS = 50


class Found(NamedTuple):
    row: Row
    place: Place


class Search:
    def __init__(self, query: str) -> None:
        self.query = query
        self.pattern = re.compile(re.escape(query), re.IGNORECASE)
        # Markup can stand between the words of a match, so a row's source is tested word by word.
        self._words = re.findall(r"[^\W_]+", query.lower()) or query.split()
        self._opened: list[Row] = []

    async def find(self, conversation: ConversationRows, origin: Place, step: int) -> Found | None:
        """The nearest match before (`step` -1) or after a place, going round at the ends."""
        rows = list(conversation.rows)
        if not rows:
            return None
        first = min(conversation.index(origin.order), len(rows) - 1)
        for passed in range(len(rows) + 1):
            row = rows[(first + step * passed) % len(rows)]
            places = self._places(row)[::step]
            if passed == 0:
                places = [p for p in places if (p < origin if step < 0 else p > origin)]
            if places:
                return Found(row, places[0])
            if passed % _ROWS_BETWEEN_KEYS == _ROWS_BETWEEN_KEYS - 1:
                await asyncio.sleep(0)
        return None

    def open(self, found: Found | None) -> None:
        """Unfold what hides a match, and fold again what was unfolded for the one before."""
        for row in self._opened:
            row.fold(unfolded=False)
        self._opened = []
        if found is None:
            return
        row = found.row
        if row.hidden and row.parent is not None:
            self._unfold(row.parent)
        if not (row.call and found.place.line == row.gap):  # a call's target shows anyway
            self._unfold(row)

    def _unfold(self, row: Row) -> None:
        if row.foldable and not row.unfolded:
            row.fold(unfolded=True)
            self._opened.append(row)

    def _places(self, row: Row) -> list[Place]:
        text = row.searchable().lower()
        if not all(word in text for word in self._words):
            return []
        unfolded, row.unfolded = row.unfolded, True
        lines = row.draw()
        row.unfolded = unfolded
        return [
            Place(row.order, number, match.start())
            for number, line in enumerate(lines, row.gap)
            for match in self.pattern.finditer(line.text)
        ]
