"""Text being edited, with readline's keys, undo, and large pastes folded."""

import re
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, split_graphemes

from agent_tui.system.controls import blot
from agent_tui.system.text import well_formed
from agent_tui.ui.draw.text import wrap

FOLD_LINES, FOLD_CHARACTERS = 10, 1000  # a paste with more of either is folded
LONGEST = 20_000  # characters: any longer text is folded, wherever it came from

FOLD = re.compile(r"\[Pasted #\d+: [\d,]+ \w+\]")
_WORD = re.compile(r"\W*\w*")
_FIELD = re.compile(r"\s*\S*")


class Row(NamedTuple):
    """A row on screen, as positions in the text."""

    start: int
    end: int


def displayed(text: str) -> str:
    """One harmless character for each of `text`, so that positions agree."""
    return blot(text.replace("\t", " "))


@lru_cache(2048)
def _row_starts(line: str, width: int) -> list[int]:
    return wrap(displayed(line), width)


class Draft:
    def __init__(self) -> None:
        self.text = ""
        self.cursor = 0
        self._folds: dict[str, str] = {}
        self._killed = ""
        self._undo: list[tuple[str, int]] = []

    @property
    def expanded(self) -> str:
        return FOLD.sub(lambda fold: self._folds.get(fold[0], fold[0]), self.text)

    def set(self, text: str) -> None:
        self.splice(0, len(self.text), self._fold(text) if len(text) > LONGEST else text)

    def insert(self, text: str) -> None:
        word_goes_on = text.isalnum() and self._undo and self.text[: self.cursor][-1:].isalnum()
        self.splice(self.cursor, self.cursor, text)
        if word_goes_on:
            self._undo.pop()

    def paste(self, text: str) -> None:
        text = well_formed(text.replace("\r\n", "\n").replace("\r", "\n"))
        large = len(text) > FOLD_CHARACTERS or text.count("\n") >= FOLD_LINES
        self.splice(self.cursor, self.cursor, self._fold(text) if large else text)

    def splice(self, start: int, end: int, text: str) -> None:
        if start != end or text:
            self._undo = [*self._undo[-200:], (self.text, self.cursor)]
            self.text = self.text[:start] + text + self.text[end:]
            self.cursor = start + len(text)

    def edit(self, key: str) -> bool:
        """Act on an editing key. False if `key` is none."""
        if (target := self._target(_MOVES.get(key))) is not None:
            self.cursor = target
        elif (target := self._target(_DELETIONS.get(key) or _KILLS.get(key))) is not None:
            if key == "ctrl+k" and target == self.cursor:
                target = self.step(1)
            start, end = sorted((self.cursor, target))
            if key in _KILLS and start != end:
                self._killed = self.text[start:end]
            self.splice(start, end, "")
        elif key == "ctrl+y":
            self.splice(self.cursor, self.cursor, self._killed)
        elif key in ("ctrl+underscore", "ctrl+minus", "ctrl+slash"):
            self.text, self.cursor = self._undo.pop() if self._undo else (self.text, self.cursor)
        else:
            return False
        return True

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        offset = 0
        for line in self.text.split("\n"):
            edges = [offset + start for start in (*_row_starts(line, width), len(line))]
            rows += map(Row, edges, edges[1:])
            offset += len(line) + 1
        return rows

    def locate(self, rows: list[Row]) -> tuple[int, int]:
        """The cursor's column and row."""
        y = max(y for y, row in enumerate(rows) if row.start <= self.cursor)
        return cell_len(displayed(self.text[rows[y].start : self.cursor])), y

    def move_to(self, row: Row, column: int) -> None:
        self.cursor = row.start
        wrapped = self.text[row.end : row.end + 1] not in ("", "\n")
        for _, end, cells in split_graphemes(displayed(self.text[row.start : row.end]))[0]:
            column -= cells
            if column < 0 or (wrapped and row.start + end == row.end):
                break
            self.cursor = row.start + end

    def _fold(self, text: str) -> str:
        lines = text.rstrip("\n").count("\n") + 1
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        label = f"[Pasted #{len(self._folds) + 1}: {size}]"
        self._folds[label] = text
        return label

    def _target(self, motion: str | None) -> int | None:
        """Where a motion leads. It never ends inside a folded paste."""
        text, cursor = self.text, self.cursor
        match motion:
            case "left" | "right":
                target = self.step(-1 if motion == "left" else 1)
            case "word left" | "field left":
                pattern = _WORD if motion == "word left" else _FIELD
                target = cursor - len(pattern.findall(text[:cursor][::-1])[0])
            case "word right":
                target = cursor + len(_WORD.findall(text, cursor)[0])
            case "line start":
                target = text.rfind("\n", 0, cursor) + 1
            case "line end":
                target = (text + "\n").index("\n", cursor)
            case _:
                return None
        for fold in FOLD.finditer(text):
            if fold.start() < target < fold.end():
                return fold.start() if target < cursor else fold.end()
        return target

    def step(self, direction: int) -> int:
        """The next boundary between whole characters, as a reader sees them."""
        start = max(0, self.cursor - 32) if direction < 0 else self.cursor
        near = self.text[start : self.cursor if direction < 0 else start + 32]
        spans = split_graphemes(displayed(near))[0] or [(0, 0, 0)]
        return start + (spans[-1][0] if direction < 0 else spans[0][1])


def _keys(**motions: str) -> dict[str, str]:
    return {key: name.replace("_", " ") for name, keys in motions.items() for key in keys.split()}


_MOVES = _keys(
    left="left",
    right="right ctrl+f",
    word_left="alt+b alt+left ctrl+left",
    word_right="alt+f alt+right ctrl+right",
    line_start="home ctrl+a",
    line_end="end ctrl+e",
)
_DELETIONS = _keys(left="backspace shift+backspace ctrl+h", right="delete ctrl+d")
_KILLS = _keys(
    field_left="ctrl+w",
    word_left="alt+backspace ctrl+backspace",
    word_right="alt+d alt+delete",
    line_start="ctrl+u",
    line_end="ctrl+k",
)
