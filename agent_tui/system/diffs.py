"""Line differences, in bounded time."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_tui.system.secrets import redact

_CONTEXT = 3
_SMALL = 200 * 200  # pairs of lines that difflib may compare; it is cubic at worst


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
    olds, news = part
    if len(olds) * len(news) <= _SMALL:
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(None, old[olds.start : olds.stop], new[news.start : news.stop])
        for kind, a, a_end, b, b_end in matcher.get_opcodes():
            if kind != "equal":
                yield Replacement(olds[a:a_end], news[b:b_end])
    elif len(olds) == len(news):
        start = 0
        for index in range(len(olds) + 1):
            if index == len(olds) or old[olds[index]] == new[news[index]]:
                if start < index:
                    yield Replacement(olds[start:index], news[start:index])
                start = index + 1
    else:
        yield part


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
        return "".join(line + "\n" for line in lines)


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
        redact("\n".join(lines)).split("\n"),
    )
