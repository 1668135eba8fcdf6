"""What one attempt sent and received, ready for the record."""

import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from agent_tui.events.durable import Event
from agent_tui.events.values import Span
from agent_tui.system.secrets import Redactor

Chunk = tuple[float, bytes]  # seconds since the request began, and what arrived then
RawHeaders = Sequence[tuple[bytes, bytes]]

_HARMLESS = re.compile(
    r"host|accept(-encoding)?|connection|content-(type|length|encoding)|transfer-encoding|date"
    r"|user-agent|server|request-id|retry-after(-ms)?|x-should-retry"
    r"|anthropic-(version|beta|ratelimit-.*)"
)


class Recorder(Protocol):
    """Where the client reports. The session provides one."""

    call_ids: set[str]

    def emit(self, event: Event) -> None: ...
    def next_request(self) -> int: ...
    def sent(self, parts: Sequence[bytes]) -> tuple[Span, ...]: ...
    def received(self, chunks: Sequence[Chunk]) -> Span: ...


class Exchange:
    def __init__(self) -> None:
        self._began = time.monotonic()
        self.status = 0
        self.request_headers: RawHeaders = ()
        self.response_headers: RawHeaders = ()
        self.first_token: float | None = None
        self._chunks: list[Chunk] = []
        self._redactor = Redactor()  # an error may quote the key

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self._began, 3)

    def receive(self, data: bytes) -> None:
        self._chunks.append((self.seconds, self._redactor.feed(data)))

    def finish(self) -> list[Chunk]:
        """All that was received."""
        rest = self._redactor.rest()
        return [*self._chunks, (self.seconds, rest)] if rest else self._chunks


def storable(headers: RawHeaders) -> dict[str, str]:
    """Every name but the SDK's own telemetry, and only the values known to be harmless."""
    return dict(filter(None, map(_storable, headers)))


@lru_cache(maxsize=256)
def _storable(header: tuple[bytes, bytes]) -> tuple[str, str] | None:
    name = header[0].decode("latin-1").lower()
    if name.startswith("x-stainless"):
        return None
    return name, header[1].decode("latin-1") if _HARMLESS.fullmatch(name) else "[not stored]"
