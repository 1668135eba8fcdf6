"""JSON that is decoded one level at a time, so that looking at a part costs only that part."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

Key = str | int
Place = tuple[Key, ...]

_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_object = msgspec.json.Decoder(dict[str, Raw]).decode
_array = msgspec.json.Decoder(list[Raw]).decode


def opening(raw: Raw) -> bytes:
    """The first character, which tells the kind of value."""
    return bytes(memoryview(raw)[:1])


def members(raw: Raw | None) -> Mapping[Any, Raw]:
    """An object's members by name, or an array's by index. Anything else has none."""
    with suppress(*_UNREADABLE):
        if raw and opening(raw) == b"{":
            return _object(raw)
        if raw and opening(raw) == b"[":
            return dict(enumerate(_array(raw)))
    return {}


def source(raw: Raw) -> str:
    return str(raw, "utf-8", "replace")


def string(raw: Raw | None) -> str:
    """A string's value. Anything else gives ""."""
    with suppress(*_UNREADABLE):
        if raw and opening(raw) == b'"':
            return msgspec.json.decode(raw, type=str)
    return ""


def pretty(raw: Raw) -> str:
    try:
        return msgspec.json.format(source(raw), indent=2)
    except _UNREADABLE:
        return source(raw)


def lookup(raw: Raw, place: Place) -> Raw | None:
    found: Raw | None = raw
    for key in place:
        found = members(found).get(key)
    return found


def dotted(place: Place) -> str:
    """As the API's errors write it: "messages.3.content.0"."""
    return ".".join(map(str, place))
