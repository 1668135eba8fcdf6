"""Turns pyromark's events into lines.

Blank lines, line breaks and list numbers are drawn as written. A block therefore looks the same
wherever parsing starts, which lets a streamed reply be parsed piece by piece.
"""

import re
from collections.abc import Sequence
from typing import Any

from agent_tui.system.controls import blot
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import NO_MARGIN, Line, Margin, Mark, Rule
from agent_tui.ui.draw.table import Cells, join_cells, table_lines

_INLINE = {
    "Strong": "bold",
    "Emphasis": "italic",
    "Strikethrough": "strike",
    "Link": "underline",
    "Image": "underline",
}
_HEADINGS = {"H1": "accent bold underline", "H2": "accent bold"}
_BLOCKS = {"Paragraph", "Heading", "CodeBlock", "HtmlBlock", "BlockQuote", "Item", "Table"}
_NUMBER = re.compile(rb"[\s>]*(\d+[.)])")
_VISIBLE = re.compile(rb"\S")
_LANGUAGE = re.compile(r"[\w+#./-]*")
_WIDEST_MARGIN = 32  # deeper nesting is not indented further


class Parser:
    def __init__(self, source: bytes, earlier_rows: Sequence[Cells] = ()) -> None:
        """`earlier_rows` go under the head of the table that `source` starts with."""
        import pyromark

        self.lines: list[Line] = []
        self.cuts: list[tuple[int, int]] = []  # each outermost block's offset, and lines before it
        self.first_table: list[tuple[int, Cells]] = []  # its rows, if it is the first block
        self._source, self._earlier_rows = source, earlier_rows
        self._margins = [NO_MARGIN]
        self._fresh = False  # a bullet or a quote has opened, and has no line yet
        self._style = ""
        self._inline: list[str] = []
        self._links: list[tuple[str, int]] = []
        self._parts: list[str] = []
        self._length = 0
        self._marks: list[Mark] = []
        self._language = ""
        self._alignments: Sequence[str] = ()
        self._cells: list[tuple[str, Sequence[Mark]]] = []
        self._rows: list[Cells] = []
        flags = pyromark.Options
        options = flags.ENABLE_TABLES | flags.ENABLE_STRIKETHROUGH
        events: Any = pyromark.events_with_range(source.decode(), options=options, merge_text=True)
        for event, span in events:
            if event.__class__ is str:
                self._leaf(event, None, span["start"])
            elif "Text" in event:
                self._write(event["Text"])
            else:
                kind, value = event.popitem()
                if kind == "Start" or kind == "End":
                    tag, detail = (value, None) if value.__class__ is str else value.popitem()
                    (self._open if kind == "Start" else self._close)(tag, detail, span["start"])
                else:
                    self._leaf(kind, value, span["start"])

    def _open(self, tag: str, detail: Any, offset: int) -> None:
        if tag in _INLINE:
            self._inline.append(_INLINE[tag])
            if detail:
                self._links.append((detail["dest_url"], len(self._parts)))
        elif tag in _BLOCKS:
            self._begin_block(offset)
            if tag == "Heading":
                self._style = _HEADINGS.get(detail["level"], "bold")
            elif tag == "CodeBlock":
                name = _LANGUAGE.match("" if detail == "Indented" else detail["Fenced"])
                self._language = name[0] if name else ""
            elif tag == "Item":
                number = _NUMBER.match(self._source, offset)
                self._nest(f"{number[1].decode()} " if number else "• ", "muted")
            elif tag == "BlockQuote":
                self._nest("│ ", "faint", "│ ")
            elif tag == "Table":
                self._alignments = detail

    def _close(self, tag: str, detail: Any, offset: int) -> None:
        if tag == "TableCell":
            self._cells.append(self._take())
        elif tag in _INLINE:
            self._inline.pop()
            if tag in ("Link", "Image"):
                url, first = self._links.pop()
                if not url or url != "".join(self._parts[first:]):
                    self._write(f" ({url})", "muted")
        elif tag in ("TableHead", "TableRow"):
            self._end_row(offset)
        elif tag == "Table":
            self._add(table_lines(self._rows, self._alignments, self._margins[-1]))
            self._rows = []
        elif tag == "CodeBlock":
            self._end_code()
        elif tag in ("Item", "BlockQuote"):
            self._end_line(force=self._fresh)
            self._margins.pop()
        else:
            self._end_line(force=tag == "Heading")
            self._style = ""

    def _leaf(self, kind: str, value: Any, offset: int) -> None:
        if kind == "Code":
            self._write(value, "code")
        elif kind in ("SoftBreak", "HardBreak"):
            self._end_line()
        elif kind == "Rule":
            self._begin_block(offset)
            self._add([Rule(margin=self._margins[-1])])
        else:  # HTML is shown as it was written
            for index, part in enumerate(value.split("\n")):
                if index:
                    self._end_line(force=True)
                self._write(part)

    def _begin_block(self, offset: int) -> None:
        self._end_line()
        if self._fresh:
            return
        source = self._source
        # The range of an item that is indented with a tab starts on the line before it.
        first = _VISIBLE.search(source, offset)
        start = self._line_start(first.start() if first else offset)
        if (
            start
            and self.lines
            and not source[self._line_start(start - 1) : start].strip(b"> \t\n")
        ):
            self.lines.append(Line(margin=self._margins[-1]))
        if len(self._margins) == 1 and self.lines:
            self.cuts.append((start, len(self.lines)))

    def _line_start(self, offset: int) -> int:
        return self._source.rfind(b"\n", 0, offset) + 1

    def _nest(self, first: str, style: str, rest: str | None = None) -> None:
        outer = self._margins[-1]
        self._margins.append(
            outer.add(first, style, rest) if outer.width < _WIDEST_MARGIN else outer
        )
        self._fresh = True

    def _write(self, text: str, style: str = "") -> None:
        if not text:
            return
        end = self._length + len(text)
        if style or self._inline:
            self._marks.append((self._length, end, " ".join({*self._inline} | {style})))
        self._parts.append(text)
        self._length = end

    def _take(self) -> tuple[str, Sequence[Mark]]:
        taken = blot("".join(self._parts)), self._marks  # an entity can stand for a control
        self._parts, self._marks, self._length = [], [], 0
        return taken

    def _end_line(self, *, force: bool = False) -> None:
        if self._parts or force:
            text, marks = self._take()
            self._add([Line(text, self._style, self._margins[-1], marks)])

    def _end_row(self, offset: int) -> None:
        row, self._cells = join_cells(self._cells), []
        self._rows.append(row)
        if not self.lines and len(self._margins) == 1:
            if len(self._rows) == 1:
                self._rows += self._earlier_rows
            else:
                self.first_table.append((self._line_start(offset), row))

    def _end_code(self) -> None:
        code, outer = "".join(self._parts), self._margins[-1]
        self._parts, self._length = [], 0
        lines = code_lines(code, self._language, "on-surface", _padded(outer.continued()))
        lines[0].margin = _padded(outer)
        self._add(lines)

    def _add(self, lines: list[Line]) -> None:
        self.lines += lines
        if self._fresh:
            self._margins, self._fresh = [margin.continued() for margin in self._margins], False


def _padded(margin: Margin) -> Margin:
    return margin.add("  ", "on-surface")
