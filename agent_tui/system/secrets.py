"""Keeps the API's credentials out of sessions, errors and children."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import msgspec

from agent_tui.system.text import well_formed

VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_IDENTITY_TOKEN",
)
_SHORTEST = 12  # local servers take any key, and hiding a word like "ollama" would garble files
_GAPS = ("", "\0", "\0\0\0")  # between the letters of a key in UTF-8, UTF-16 and UTF-32
_SHORTEST_PIECE = 20  # a shorter one may be no more than the prefix that all keys share
MASK = "[API key hidden by agent-tui]"
_registered: set[str] = set()


def register(secret: str) -> None:
    """Protect a credential that came from elsewhere than the SDK's own variables."""
    _registered.add(secret)


def known() -> list[str]:
    found = (*_registered, *(os.environ.get(name, "") for name in VARIABLES))
    long_enough = {secret for secret in map(str.strip, found) if len(secret) >= _SHORTEST}
    return sorted(long_enough, key=len, reverse=True)  # one may hold another


def redact(text: str) -> str:
    """Pieces of a key go too, as a cut line or a partial match leaves them."""
    for secret in known():
        text = text.replace(secret, MASK)
        for start, anchor in _anchors(secret):
            if anchor in text:
                text = _without_pieces(text, secret, start, anchor)
    return text


def redact_json(data: bytes) -> bytes:
    """As `redact`, for each string. In the bytes, a mask could take half of an escape."""
    if any(trace in data for secret in known() for trace in _traces(secret)):
        return msgspec.json.encode(_redact_strings(msgspec.json.decode(data)))
    return data


def redact_bytes(data: bytes) -> bytes:
    """Whole keys only."""
    for secret in known():
        data = _replace(data, secret, MASK)
    return data


def withhold(data: bytes, salt: str) -> bytes:
    """As `redact_bytes`, but `put_back` reverses it for as long as the credential is known."""
    for secret in known():
        if _holds(data, secret):
            data = _replace(data, secret, _stand_in(secret, salt))
    return data


def put_back(data: bytes, salt: str) -> bytes:
    for secret in known() if is_redacted(data) else ():
        data = _replace(data, _stand_in(secret, salt), secret)
    return data


def is_redacted(data: bytes) -> bool:
    return _holds(data, MASK)


@cache
def _anchors(secret: str) -> list[tuple[int, str]]:
    """Stretches with their offsets. A piece of twice their length holds one of them whole."""
    if not re.fullmatch(r"[\w.+/=~-]+", secret, re.ASCII):
        return []  # headers hold ordinary words
    size = max(_SHORTEST_PIECE // 2, len(secret) // 10)
    stretches = ((at, secret[at : at + size]) for at in range(0, len(secret) - size + 1, size))
    return [(at, text) for at, text in stretches if len(set(text)) > 4]  # not a stand-in's "1111"


@cache
def _traces(secret: str) -> list[bytes]:
    """JSON that holds none of these needs no redacting."""
    anchors = [anchor.encode() for _, anchor in _anchors(secret)]
    return anchors or [msgspec.json.encode(well_formed(secret))[1:-1]]


def _without_pieces(text: str, secret: str, start: int, anchor: str) -> str:
    before, after = secret[:start][::-1], secret[start:]
    kept, done, at = [], 0, text.find(anchor)
    while at >= 0:
        first = at - _agreeing(text[max(at - start, done) : at][::-1], before)
        end = at + _agreeing(text[at : at + len(after)], after)
        if end - first >= _SHORTEST_PIECE:
            kept.append(text[done:first])
            done = end
        at = text.find(anchor, max(at + 1, done))
    return MASK.join([*kept, text[done:]])


def _agreeing(text: str, longer: str) -> int:
    return next((at for at, letter in enumerate(text) if letter != longer[at]), len(text))


def _redact_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {redact(key): _redact_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_redact_strings, value))
    return redact(value) if isinstance(value, str) else value


def _stand_in(secret: str, salt: str) -> str:
    return MASK + hashlib.sha256(os.fsencode(salt + secret)).hexdigest()[:16]


@lru_cache(64)
def _spellings(text: str) -> list[bytes]:
    return [os.fsencode(gap.join(text)) for gap in _GAPS]


def _holds(data: bytes, text: str) -> bool:
    narrow, *wide = _spellings(text)
    return narrow in data or (0 in data and any(spelling in data for spelling in wide))


def _replace(data: bytes, old: str, new: str) -> bytes:
    for pair in zip(_spellings(old), _spellings(new), strict=True) if _holds(data, old) else ():
        data = data.replace(*pair)
    return data


class Redactor:
    """For bytes that come in pieces, which may split a secret."""

    def __init__(self) -> None:
        self._secrets = [spelling for secret in known() for spelling in _spellings(secret)]
        self._held = b""  # may be the start of a secret

    def feed(self, data: bytes) -> bytes:
        data = redact_bytes(self._held + data)
        cut = min((_unfinished(data, secret) for secret in self._secrets), default=len(data))
        self._held = data[cut:]
        return data[:cut]

    def rest(self) -> bytes:
        held, self._held = self._held, b""
        return held


def _unfinished(data: bytes, secret: bytes) -> int:
    """Where the longest start of `secret` that ends `data` begins; else the length of `data`."""
    at = data.find(secret[0], max(len(data) - len(secret) + 1, 0))
    while at >= 0 and not secret.startswith(data[at:]):
        at = data.find(secret[0], at + 1)
    return at if at >= 0 else len(data)


def child_environment(extra: Mapping[str, str]) -> dict[str, str]:
    """Our environment plus `extra`, less every variable that holds a credential."""
    secrets = known()
    return {
        name: value
        for name, value in {**os.environ, **extra}.items()
        if name not in VARIABLES and not any(secret in value for secret in secrets)
    }
