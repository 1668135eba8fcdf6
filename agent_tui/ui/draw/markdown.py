"""Markdown that may still be arriving. Only its unfinished end is parsed again."""

from agent_tui.system.controls import clean
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.markdown_parser import Parser
from agent_tui.ui.draw.table import Cells


class Document:
    """A link is resolved only by a definition that is parsed along with it."""

    def __init__(self) -> None:
        self._text = ""
        self._restart()

    def _restart(self) -> None:
        self._lines: list[Line] = []
        self._taken = 0  # how much of the text, in whole lines, has been cleaned
        self._settled = 0  # how many of `_lines` no later text can change
        self._tail = b""  # the clean whole lines that follow those
        self._rows: list[Cells] = []  # taken out of the table that the tail starts with

    def update(self, text: str) -> list[Line]:
        """The lines of the text so far."""
        if text != self._text:
            if not text.startswith(self._text):
                self._restart()
            self._text = text
            self._parse()
        return self._lines

    def _parse(self) -> None:
        whole = self._text.rfind("\n") + 1
        self._tail += clean(self._text[self._taken : whole]).encode()
        self._taken = whole
        source = self._tail + clean(self._text[whole:]).encode()
        parsed = Parser(source, self._rows)
        self._lines[self._settled :] = parsed.lines
        self._settle(parsed)

    def _settle(self, parsed: Parser) -> None:
        # It takes two lines to be sure that a block starts: a table shows only in its second.
        sure = self._tail.rfind(b"\n", 0, max(self._tail.rfind(b"\n"), 0))
        offset, count = next((cut for cut in reversed(parsed.cuts) if cut[0] <= sure), (0, 0))
        if offset:
            self._tail, self._settled, self._rows = self._tail[offset:], self._settled + count, []
        elif rows := [row for row in parsed.first_table if row[0] <= sure]:
            self._rows += [cells for _, cells in rows[:-1]]
            self._tail = self._tail[: rows[0][0]] + self._tail[rows[-1][0] :]
