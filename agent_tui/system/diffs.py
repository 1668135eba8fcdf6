"""Line differences, in bounded time. difflib takes minutes over long, repetitive files."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

MOST_LINES = 200_000  # on each side; comparing takes about a kilobyte of memory a line
_CONTEXT = 3
_EFFORT = 50  # steps for each line

_Run = tuple[int, int, int]  # equal lines: where they start on each side, and how many


class Replacement(NamedTuple):
    """The lines `old` gave way to the lines `new`. Both count from 0."""

    old: range
    new: range


def split_lines(text: str) -> list[str]:
    """With their ends. Only a line feed ends a line, as for compilers, git and grep."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def replacements(old: Sequence[str], new: Sequence[str]) -> Iterator[Replacement]:
    whole = _trimmed(old, new, range(len(old)), range(len(new)))
    a, b = whole.old.start, whole.new.start
    for next_a, next_b in (*_anchors(old, new, whole), (whole.old.stop, whole.new.stop)):
        if (a, b) != (next_a, next_b):
            yield from _compare(old, new, _trimmed(old, new, range(a, next_a), range(b, next_b)))
        a, b = next_a + 1, next_b + 1


def _trimmed(old: Sequence[str], new: Sequence[str], olds: range, news: range) -> Replacement:
    """Less the lines that both start with, and end with."""
    most, head, tail = min(len(olds), len(news)), 0, 0
    while head < most and old[olds[head]] == new[news[head]]:
        head += 1
    while head + tail < most and old[olds[-1 - tail]] == new[news[-1 - tail]]:
        tail += 1
    return Replacement(olds[head : len(olds) - tail], news[head : len(news) - tail])


def _anchors(old: Sequence[str], new: Sequence[str], part: Replacement) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that occur once on each side: a patience diff."""
    in_old, in_new = Counter(old[a] for a in part.old), Counter(new[b] for b in part.new)
    places = {new[b]: b for b in part.new}
    ends: list[int] = []  # for each length, the lowest new line that a run so long ends on
    links: dict[int, tuple[int, int]] = {}  # a new line -> its old line, and the new line before
    for a in part.old:
        if in_old[old[a]] == 1 == in_new[old[a]]:
            b = places[old[a]]
            length = bisect_left(ends, b)
            links[b] = a, ends[length - 1] if length else -1
            ends[length : length + 1] = [b]
    run = []
    b = ends[-1] if ends else -1
    while b >= 0:
        a, previous = links[b]
        run.append((a, b))
        b = previous
    return run[::-1]


def _compare(old: Sequence[str], new: Sequence[str], part: Replacement) -> Iterator[Replacement]:
    """Between two anchors. Where the shortest diff is too costly to find, a longer one does."""
    olds, news = part
    left, right = old[olds.start : olds.stop], new[news.start : news.stop]
    runs = [] if set(left).isdisjoint(right) else _common_runs(left, right)
    if runs is None:
        aligned = zip(left, right, strict=True) if len(left) == len(right) else ()
        runs = [(n, n, 1) for n, (one, other) in enumerate(aligned) if one == other]
    a = b = 0
    for next_a, next_b, length in (*runs, (len(left), len(right), 0)):
        if (a, b) != (next_a, next_b):
            yield Replacement(olds[a:next_a], news[b:next_b])
        a, b = next_a + length, next_b + length


def _common_runs(old: Sequence[str], new: Sequence[str]) -> list[_Run] | None:
    """By Myers's algorithm, or None if that takes too long."""
    effort = _EFFORT * (len(old) + len(new) + 100)
    # For each diagonal: the furthest old line reached, and the runs that led there, linked.
    furthest: dict[int, tuple[int, Any]] = {1: (0, None)}
    for distance in count():
        for diagonal in range(-distance, distance + 1, 2):
            down, across = (furthest.get(diagonal + side, (-2, None)) for side in (1, -1))
            start, trail = down if down[0] > across[0] else (across[0] + 1, across[1])
            a, end = start, min(len(old), len(new) + diagonal)
            while a < end and old[a] == new[a - diagonal]:
                a += 1
            if a > start:
                trail = (start, start - diagonal, a - start), trail
            if a >= len(old) and a - diagonal >= len(new):
                runs = []
                while trail:
                    run, trail = trail
                    runs.append(run)
                return runs[::-1]
            furthest[diagonal] = a, trail
            effort -= 5 + a - start
        if effort < 0:
            break
    return None


class Hunk(NamedTuple):
    old: range
    new: range
    lines: list[str]  # each after " ", "-" or "+"


class Patch:
    def __init__(self, before: str, after: str) -> None:
        old, new = split_lines(before), split_lines(after)
        groups: list[list[Replacement]] = []
        self.added = self.removed = 0
        for change in replacements(old, new):
            self.added += len(change.new)
            self.removed += len(change.old)
            if groups and change.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT:
                groups[-1].append(change)
            else:
                groups.append([change])
        self.hunks = [_hunk(old, new, group) for group in groups]

    @property
    def summary(self) -> str:
        return f"+{self.added} −{self.removed}"

    @property
    def text(self) -> str:
        """Unified hunks, from the first "@@" line on."""
        lines = []
        for hunk in self.hunks:
            old, new = (f"{side.start + bool(side)},{len(side)}" for side in (hunk.old, hunk.new))
            lines += [f"@@ -{old} +{new} @@", *hunk.lines]
        return "\n".join([*lines, ""])


def _hunk(old: list[str], new: list[str], group: list[Replacement]) -> Hunk:
    first, last = group[0], group[-1]
    lead, trail = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
    lines: list[str] = []

    def show(sign: str, shown: list[str]) -> None:
        for line in shown:
            lines.append(sign + line.removesuffix("\n").removesuffix("\r"))
            if not line.endswith("\n"):
                lines.append("\\ No newline at end of file")

    position = first.old.start - lead
    for change in group:
        show(" ", old[position : change.old.start])
        show("-", old[change.old.start : change.old.stop])
        show("+", new[change.new.start : change.new.stop])
        position = change.old.stop
    show(" ", old[position : position + trail])
    return Hunk(
        range(first.old.start - lead, last.old.stop + trail),
        range(first.new.start - lead, last.new.stop + trail),
        lines,
    )
