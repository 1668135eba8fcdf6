"""Keeps the API's credentials out of sessions, errors and children."""

import hashlib
import os
from collections.abc import Mapping

VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_IDENTITY_TOKEN",
)
_SHORTEST = 12  # local servers take any key, and hiding a word like "ollama" would garble files
_GAPS = ("", "\0", "\0\0\0")  # between the letters of a key in UTF-8, UTF-16 and UTF-32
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
    for secret in known():
        text = text.replace(secret, MASK)
    return text


def redact_bytes(data: bytes) -> bytes:
    for secret in known():
        data = _replace(data, secret, MASK)
    return data


def withhold(data: bytes, salt: str) -> bytes:
    """As `redact_bytes`, but `put_back` reverses it for as long as the credential is known."""
    for secret in known():
        data = _replace(data, secret, _stand_in(secret, salt))
    return data


def put_back(data: bytes, salt: str) -> bytes:
    for secret in known():
        data = _replace(data, _stand_in(secret, salt), secret)
    return data


def is_redacted(data: bytes) -> bool:
    return _replace(data, MASK, "") != data


def _stand_in(secret: str, salt: str) -> str:
    return MASK + hashlib.sha256(os.fsencode(salt + secret)).hexdigest()[:16]


def _replace(data: bytes, old: str, new: str) -> bytes:
    for gap in _GAPS if 0 in data else _GAPS[:1]:
        data = data.replace(os.fsencode(gap.join(old)), os.fsencode(gap.join(new)))
    return data


class Redactor:
    """For bytes that come in pieces, which may split a secret."""

    def __init__(self) -> None:
        self._secrets = [os.fsencode(gap.join(secret)) for secret in known() for gap in _GAPS]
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
