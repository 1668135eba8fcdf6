"""Tables whose cells wrap when the columns do not fit."""

from collections.abc import Sequence

from msgspec import Struct
from rich.cells import cell_len

from agent_tui.ui.draw.lines import DECORATION, NO_MARGIN, Line, Margin, Mark, Run
from agent_tui.ui.draw.text import wrap

_GAP = "  "
_NARROWEST = 6  # with less room than this for a column, a row is drawn as running text
_SEPARATOR = " | "


class Cells(Struct, frozen=True):
    """One row's cells, joined into the text that copying gives."""

    text: str
    marks: Sequence[Mark]
    bounds: Sequence[tuple[int, int]]
    widths: Sequence[int]


def join_cells(cells: Sequence[tuple[str, Sequence[Mark]]]) -> Cells:
    marks: list[Mark] = []
    bounds, offset = [], 0
    for text, own in cells:
        marks += [(start + offset, end + offset, style) for start, end, style in own]
        bounds.append((offset, offset + len(text)))
        offset += len(text) + len(_SEPARATOR)
    texts = [text.replace("\t", " ") for text, _ in cells]
    return Cells(_SEPARATOR.join(texts), marks, bounds, [cell_len(text) for text in texts])


class Grid:
    def __init__(self, rows: Sequence[Cells], alignments: Sequence[str]) -> None:
        self.rows, self.alignments = rows, alignments
        self._natural = [
            max(*column, 1) for column in zip(*(row.widths for row in rows), strict=True)
        ]
        self._fitted: dict[int, list[int]] = {}

    def widths(self, width: int) -> list[int]:
        """Narrow columns keep their width and wide ones share the rest. Empty: nothing fits."""
        if width not in self._fitted:
            widths = list(self._natural)
            room = width - len(_GAP) * (len(widths) - 1)
            widths = self._tight() if sum(widths) > room else widths
            fits = room >= sum(min(natural, _NARROWEST) for natural in widths)
            for done, column in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
                widths[column] = min(widths[column], room // (len(widths) - done))
                room -= widths[column]
            self._fitted[width] = widths if fits else []
        return self._fitted[width]

    def _tight(self) -> list[int]:
        """The head wraps between its words before any other cell has to."""
        head, *body = self.rows
        words = (head.text[start:end].split() for start, end in head.bounds)
        least = [max(map(cell_len, each), default=1) for each in words]
        return [max(column) for column in zip(least, *(row.widths for row in body), strict=True)]


class TableRow(Line, kw_only=True):
    grid: Grid
    ruled: bool = False  # a line is drawn under it

    def starts(self, width: int) -> Sequence[int]:
        widths = self.grid.widths(width - self.margin.width)
        if not widths:
            return super().starts(width)
        return range(max(map(len, self._wrapped(widths))) - 1 + self.ruled)

    def runs(self, width: int, row: int) -> list[Run]:
        widths = self.grid.widths(width - self.margin.width)
        if not widths:
            return super().runs(width, row)
        runs = list(self.margin.rest if row else self.margin.first)
        wrapped = self._wrapped(widths)
        if row == max(map(len, wrapped)) - 1:
            return [*runs, (_GAP.join("─" * cells for cells in widths), "faint", DECORATION)]
        for edges, room, alignment in zip(wrapped, widths, self.grid.alignments, strict=True):
            start, end = edges[row : row + 2] if row + 1 < len(edges) else (0, 0)
            shown = self.text[start:end].rstrip(" ")
            spare = room - cell_len(shown)
            before = {"Right": spare, "Center": spare // 2}.get(alignment, 0)
            runs.append((" " * before, "", DECORATION))
            runs += self.stretch(start, start + len(shown)) if shown else ()
            runs.append((" " * (spare - before) + _GAP, "", DECORATION))
        return runs

    def _wrapped(self, widths: Sequence[int]) -> list[list[int]]:
        """For each cell, where its rows start and where it ends."""
        cells = self.grid.rows[self.number]
        return [
            [start, end]
            if natural <= room
            else [*(start + offset for offset in wrap(self.text[start:end], room)), end]
            for (start, end), natural, room in zip(cells.bounds, cells.widths, widths, strict=True)
        ]


def table_lines(
    rows: Sequence[Cells], alignments: Sequence[str], margin: Margin = NO_MARGIN
) -> list[Line]:
    """The first row is the head."""
    grid, below = Grid(rows, alignments), margin.continued()
    lines: list[Line] = [
        TableRow(row.text, "", below, row.marks, number, grid=grid)
        for number, row in enumerate(rows)
    ]
    lines[0] = TableRow(rows[0].text, "bold", margin, rows[0].marks, grid=grid, ruled=True)
    return lines
