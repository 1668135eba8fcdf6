"""Each request of a session, joined with its outcome."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent_tui.api.exchange import Chunk
from agent_tui.events.durable import Event, Replied, RequestEnded, RequestStarted
from agent_tui.session.log import SessionError
from agent_tui.session.wire import read_request, read_response

_HIT = 0.9  # of the tokens that could have been read; servers round the prefix down


@dataclass(slots=True, eq=False)
class RecordedExchange:
    started: RequestStarted
    round: int  # of its conversation, from 1; attempts at one round share it
    previous: "RecordedExchange | None" = field(repr=False)  # the last that shares its prefix
    ended: RequestEnded | None = None
    replied: Replied | None = None

    @property
    def number(self) -> int:
        return self.started.request

    @property
    def size(self) -> int:
        return sum(length for _, length in self.started.spans)

    @property
    def succeeded(self) -> bool:
        return self.ended is not None and not self.ended.error

    @property
    def last_success(self) -> "RecordedExchange | None":
        """The one before it whose prefix the cache should hold."""
        earlier = self.previous
        while earlier and not earlier.succeeded:
            earlier = earlier.previous
        return earlier

    @property
    def cached_before(self) -> int:
        """How many of its tokens could have come from the cache, at most."""
        earlier = self.last_success
        if not (earlier and earlier.ended and self.ended):
            return 0
        had = earlier.ended.usage
        return min(had.cache_read + had.cache_write, self.ended.usage.prompt)

    @property
    def missed_cache(self) -> bool:
        return self.ended is not None and self.ended.usage.cache_read < _HIT * self.cached_before

    def request(self, folder: Path) -> bytes:
        with suppress(OSError):
            if len(body := read_request(folder, self.started.spans)) == self.size:
                return body
        raise self._lost("body")

    def chunks(self, folder: Path) -> list[Chunk]:
        with suppress(OSError, ValueError):
            return read_response(folder, self.ended.span) if self.ended else []
        raise self._lost("response")

    def response(self, folder: Path) -> bytes:
        return b"".join(data for _, data in self.chunks(folder))

    def _lost(self, part: str) -> SessionError:
        return SessionError(f"The stored {part} of request {self.number} is missing or damaged.")


class Exchanges(dict[int, RecordedExchange]):
    """By request number, in the order sent."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], RecordedExchange] = {}
        self._rounds: dict[str, int] = {}

    def note(self, event: Event) -> None:
        if isinstance(event, RequestStarted):
            # A compaction extends the conversation's prefix, and other purposes have their own.
            purpose = "round" if event.purpose == "compaction" else event.purpose
            thread = event.agent, purpose
            exchange = RecordedExchange(
                event, self._rounds.get(event.agent, 0) + 1, self._latest.get(thread)
            )
            self[event.request] = self._latest[thread] = exchange
        elif isinstance(event, RequestEnded) and event.request in self:
            self[event.request].ended = event
        elif isinstance(event, Replied) and event.request in self:
            self[event.request].replied = event
            self._rounds[event.agent] = self[event.request].round
