"""Cutting a long answer down to one page."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

_NOTE_ROOM = 300


class Page(NamedTuple):
    text: str  # numbered, with a note on what is missing
    lines: list[str]


def page(chunks: Iterable[str], first: int, limit: int, room: int) -> Page:
    """At most `limit` lines from line `first` on, in at most `room` characters."""
    room = max(room - _NOTE_ROOM, 100)
    text, passed = _text_from(iter(chunks), first, room)
    if not text:
        return Page(f"(The file ends at line {passed}.)" if passed else "(The file is empty.)", [])
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n", limit)
    # A tab after the number would pass for indentation.
    numbered = "\n".join([f"{n}→{line}" for n, line in enumerate(lines[:limit], first)])
    if len(numbered) <= room and len(lines) <= limit:
        return Page(numbered, lines)
    if len(numbered) > room:
        end = numbered.rfind("\n", 0, room)
        if end < 0:
            note = f"(Line {first} is cut here. Use Grep -o or a shell command to see its rest.)"
            return Page(f"{numbered[:room]}\n{note}", [lines[0][:room]])
        numbered = numbered[:end]
    shown = numbered.count("\n") + 1
    return Page(f"{numbered}\n(More follows: use offset={first + shown}.)", lines[:shown])


def _text_from(chunks: Iterator[str], first: int, room: int) -> tuple[str, int]:
    """More than enough text to fill `room` from line `first` on, and the lines before it."""
    enough = 2 * room + 4  # line ends may shrink to half
    passed, text, unfinished = 0, "", False
    for chunk in chunks:
        if (wanted := first - 1 - passed) > 0:
            rest = chunk.split("\n", wanted)[-1] if (found := chunk.count("\n")) >= wanted else ""
            passed += min(found, wanted)
            unfinished = found < wanted and not chunk.endswith("\n") and bool(chunk)
            chunk = rest
        text += chunk[:enough]
        if len(text) >= enough:
            break
    return text, passed + unfinished


def listing(rows: Iterable[str], skip: int, limit: int, room: int) -> tuple[list[str], bool]:
    """At most `limit` rows in `room` characters, and whether more follow."""
    shown: list[str] = []
    for row in islice(rows, min(skip, 2**31), None):
        room -= len(row) + 1
        if len(shown) == limit or (shown and room < _NOTE_ROOM):
            return shown, True
        shown.append(row)
    return shown, False
