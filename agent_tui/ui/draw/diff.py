"""Unified diffs, with line numbers, syntax colours and the changed words marked."""

import re
from functools import lru_cache
from itertools import accumulate

from agent_tui.ui.draw.highlight import Highlighter, by_line
from agent_tui.ui.draw.lines import DECORATION, NO_MARGIN, Line, Margin, Run, overlay

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_WORD = re.compile(r"\w+|\s+|.")
_MOST_WORDS = 200
_LEAST_LIKENESS = 0.5  # lines that share less are a replacement, not an edit
_SIDES = {"+": ("added", "success"), "-": ("removed", "error")}


class DiffLine(Line, kw_only=True):
    sign: str
    label: int  # its number in the file
    counterpart: str | None = None  # the line that it replaces, or that replaces it

    def runs(self, width: int, row: int) -> list[Run]:
        side, color = _SIDES.get(self.sign, ("", "muted"))
        gutter = f"{'' if row else self.label:>{self.margin.width - 3}} {self.sign} "
        runs = [(gutter, f"{self.style} {color}", DECORATION), *super().runs(width, row)]
        if self.counterpart is not None:
            pair = (self.counterpart, self.text)
            changes = _changes(*pair)[1] if self.sign == "+" else _changes(*pair[::-1])[0]
            for start, end in changes:
                runs = overlay(runs, start, end, f"foreground on-{side}-word")
        return runs


def diff_lines(patch: str, path: str) -> list[Line]:
    """The lines of a clean patch."""
    rows = patch.removesuffix("\n").split("\n") if patch else []
    last = max((int(n) for hunk in _HUNK.findall(patch) for n in hunk), default=1)
    highlighter = Highlighter if last <= 1 else by_line
    gutter = Margin(width=len(str(last + len(rows))) + 3)
    # Each side is lexed as the code that it is, without the other side's lines.
    before: list[str] = []
    after: list[str] = []
    old_marks, new_marks = highlighter(before, path), highlighter(after, path)
    lines: list[Line] = []
    removed: list[DiffLine] = []
    old = new = 1
    paired = 0
    for row in rows:
        sign, text = row[:1] or " ", row[1:]
        if sign != "+" and (paired or sign not in "-\\"):
            removed, paired = [], 0
        if sign == "-":
            line = DiffLine(
                text, "on-removed", gutter, old_marks, len(before), sign=sign, label=old
            )
            removed.append(line)
        elif sign in "+ ":
            style = "on-added" if sign == "+" else ""
            line = DiffLine(text, style, gutter, new_marks, len(after), sign=sign, label=new)
            if paired < len(removed):
                line.counterpart, removed[paired].counterpart = removed[paired].text, text
                paired += 1
        else:
            if hunk := _HUNK.match(row):
                old, new = int(hunk[1]), int(hunk[2])
            if lines or not hunk:
                lines.append(Line("⋮" if hunk else row, "muted", NO_MARGIN.add(" " * gutter.width)))
            continue
        lines.append(line)
        if sign != "+":
            before.append(text)
            old += 1
        if sign != "-":
            after.append(text)
            new += 1
    return lines


@lru_cache(256)
def _changes(old: str, new: str) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The stretches of each line that the other lacks."""
    from difflib import SequenceMatcher

    a, b = _WORD.findall(old), _WORD.findall(new)
    if max(len(a), len(b)) > _MOST_WORDS:
        return [], []
    at_a, at_b = ([0, *accumulate(map(len, words))] for words in (a, b))
    steps = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
    shared = sum(len(old[at_a[i] : at_a[j]].strip()) for tag, i, j, *_ in steps if tag == "equal")
    if shared < _LEAST_LIKENESS * min(len(old.strip()), len(new.strip())):
        return [], []
    edits = [step[1:] for step in steps if step[0] != "equal"]
    return [(at_a[i], at_a[j]) for i, j, _, _ in edits], [(at_b[k], at_b[m]) for *_, k, m in edits]
