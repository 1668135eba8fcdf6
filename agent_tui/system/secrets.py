"""Keeps the API's credentials out of sessions, errors and children."""

import os
from collections.abc import Mapping

_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_IDENTITY_TOKEN",
)
_SHORTEST = 12  # local servers take any key, and hiding a word like "ollama" would garble files
_MASK = "[API key hidden by agent-tui]"
_registered: set[str] = set()


def register(secret: str) -> None:
    """Protect a credential that came from elsewhere than the SDK's own variables."""
    _registered.add(secret)


def known() -> list[str]:
    found = (*_registered, *(os.environ.get(name, "") for name in _VARIABLES))
    return [secret for secret in map(str.strip, found) if len(secret) >= _SHORTEST]


def redact(text: str) -> str:
    for secret in known():
        text = text.replace(secret, _MASK)
    return text


def redact_bytes(data: bytes) -> bytes:
    for secret in known():
        data = data.replace(os.fsencode(secret), _MASK.encode())
    return data


class Redactor:
    """For bytes that come in pieces, which may split a secret."""

    def __init__(self) -> None:
        self._secrets = [os.fsencode(secret) for secret in known()]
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
        if name not in _VARIABLES and not any(secret in value for secret in secrets)
    }
