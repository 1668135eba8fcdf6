"""How one request's body differs from another's."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, unified_diff
from typing import NamedTuple

from msgspec import Raw

from agent_tui.session.rawjson import Place, members, opening, source, string

PREFIX = ("tools", "system", "messages")  # in the order that the cache reads them

_CACHE_MARK = re.compile(rb',"cache_control":\{"type":"ephemeral"[^{}]*\}')
_MAX_COMPARED_LINES = 2000  # difflib can be quadratic
_MAX_DEPTH = 20


class Change(NamedTuple):
    place: Place  # in the later body; of something removed, in the earlier one
    before: Raw | None
    after: Raw | None
    at_end: bool = False  # nothing of its list, or of the conversation, came after it before


def compare(before: bytes, after: bytes) -> Iterator[Change]:
    """The prefix's changes first, in order. Cache marks move every round, and are ignored."""
    old, new = (members(Raw(_CACHE_MARK.sub(b"", body))) for body in (before, after))
    for key in dict.fromkeys((*PREFIX, *new, *old)):
        yield from _compare((key,), old.get(key), new.get(key), at_end=True)


def _compare(place: Place, old: Raw | None, new: Raw | None, at_end: bool) -> Iterator[Change]:
    if old == new:
        return
    if old and new and place[0] in PREFIX:
        if opening(old) == opening(new) == b"[":
            yield from _compare_lists(place, old, new, at_end)
            return
        if place[0] == "messages" and len(place) == 2:
            was, now = members(old), members(new)
            if was.get("role") == now.get("role"):
                yield from _compare(
                    (*place, "content"), was.get("content"), now.get("content"), at_end
                )
                return
    yield Change(place, old, new, at_end)


def _compare_lists(place: Place, old: Raw, new: Raw, at_end: bool) -> Iterator[Change]:
    was, now = list(members(old).values()), list(members(new).values())
    shared = min(len(was), len(now))
    shared = next((i for i in range(shared) if was[i] != now[i]), shared)
    was, now = was[shared:], now[shared:]
    matcher = SequenceMatcher(None, list(map(bytes, was)), list(map(bytes, now)))
    for tag, i, i_end, j, j_end in matcher.get_opcodes():
        if tag == "equal":
            continue
        # Runs of one length changed in place. Of others, only the starts are likely to be related.
        pairs = i_end - i if i_end - i == j_end - j else min(1, i_end - i, j_end - j)
        for n in range(pairs):
            last = at_end and i + n == len(was) - 1
            yield from _compare((*place, shared + j + n), was[i + n], now[j + n], last)
        last = at_end and i_end == len(was)
        for n in range(i + pairs, i_end):
            yield Change((*place, shared + n), was[n], None, last)
        for n in range(j + pairs, j_end):
            yield Change((*place, shared + n), None, now[n], last)


def patch(before: Raw, after: Raw) -> str:
    """Unified hunks between two values, with each line of a string on a line of its own."""
    old, new = list(_lines(before, "")), list(_lines(after, ""))
    if max(len(old), len(new)) > _MAX_COMPARED_LINES:
        header = f"@@ -1,{len(old)} +1,{len(new)} @@"
        return "\n".join((header, *("-" + line for line in old), *("+" + line for line in new)))
    return "\n".join(list(unified_diff(old, new, lineterm=""))[2:])


def _lines(raw: Raw, indent: str) -> Iterator[str]:
    inner = members(raw) if len(indent) < 2 * _MAX_DEPTH else {}
    for key, value in inner.items():
        yield f"{indent}{key}:"
        yield from _lines(value, indent + "  ")
    if not inner:
        yield from (indent + line for line in (string(raw) or source(raw)).split("\n"))
