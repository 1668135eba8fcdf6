"""A search, and the records in which either searcher answers it."""

import re
from typing import Literal, NamedTuple

from msgspec import Struct

WIDEST = 500  # characters shown of one line


class Query(Struct, frozen=True):
    pattern: str
    root: str
    mode: Literal["content", "files_with_matches", "count"]
    ignore_case: bool
    multiline: bool
    only_matching: bool
    before: int
    after: int
    most: int | None  # matches wanted from one file
    type: str | None
    names: tuple[str, ...]  # if any, a file whose name matches none of these is not wanted


class Record(NamedTuple):
    number: int  # of the line; outside content mode, of the matches
    sign: str  # ":" for a match, "-" for its context
    text: bytes


def parse(output: bytes, root: bytes) -> dict[bytes, list[Record]]:
    """Lines of `path NUL number [sign text]`, as `rg --null` prints them, by file."""
    found: dict[bytes, list[Record]] = {}
    line = re.compile(b"^(" + re.escape(root) + rb"[^\0\n]*)\0(\d+)([:-]?)(.*)\n", re.MULTILINE)
    for path, number, sign, text in line.findall(output):
        record = Record(int(number), sign.decode(), text.removesuffix(b"\r"))
        found.setdefault(path, []).append(record)
    return found
