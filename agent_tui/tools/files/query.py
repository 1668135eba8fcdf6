"""A search, and the records in which either searcher answers it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

WIDEST = 500  # characters shown of one line
LINE_FEEDS = {"\n", r"\n"}

Found = dict[bytes, bytes]  # a file's path -> its lines of the answer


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
    files: tuple[bytes, ...] = ()  # if any, our own searcher looks at these alone


class Record(NamedTuple):
    number: int  # of the line; outside content mode, of the matches
    sign: str  # ":" for a match, "-" for its context
    text: bytes  # UTF-8, or as it stands in a file that is not Unicode


def tokens(pattern: str) -> list[str]:
    """A regex's classes, escapes and other characters."""
    return re.findall(r"(?s)\[(?>(?:\\.|[^]\\])*)\]?|\\.|.", pattern)


def by_file(output: bytes, root: bytes) -> Found:
    """Divides lines of `path NUL number [sign text]`, as `rg --null` prints them."""
    lines = b"(?m)^(" + re.escape(root) + rb"[^\0\n]*)\0.*\n(?>(?:(?:--\r?\n)?\1\0.*\n)*)"
    return {match[1]: match[0] for match in re.finditer(lines, output)}


def records(lines: bytes) -> Iterator[Record]:
    for match in re.finditer(rb"\0(\d+)([:-]?)(.*)", lines):
        yield Record(int(match[1]), match[2].decode(), match[3].removesuffix(b"\r"))
