"""Finds the requests of a session that have to do with some text."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from agent_tui.session.exchange import RecordedExchange
from agent_tui.session.wire import read_request
from agent_tui.ui.outline.json import written
from agent_tui.ui.record import Record
from agent_tui.ui.wire import words


class Search:
    """Every request repeats the history, so text counts only for the one that first sent it."""

    def __init__(self, record: Record, text: str) -> None:
        self._record, self.text = record, text
        self._encoded = written(text.lower())
        self._sent: dict[int, bool] = {}  # by request
        self._read = 0  # bytes of the stored requests, to which each adds only what is new

    def matches(self) -> Iterator[RecordedExchange]:
        record = self._record
        for number, exchange in record.requests.items():
            if number not in self._sent:
                self._sent[number] = self._holds(self._new_bytes(exchange))
            reply = msgspec.json.encode(exchange.replied.content) if exchange.replied else b""
            told = words.status(record, exchange)[0], words.outcome(record, exchange)[0]
            row = " ".join((words.kind(record, exchange), exchange.started.model, *told))
            if self._sent[number] or self._holds(reply) or self.text.lower() in row.lower():
                yield exchange

    def _holds(self, data: bytes) -> bool:
        return self._encoded in data.decode(errors="replace").lower()

    def _new_bytes(self, exchange: RecordedExchange) -> bytes:
        start = self._read
        # A negative offset is that of a list of spans, which is stored after what it lists.
        ends = (at + length if at >= 0 else -at for at, length in exchange.started.spans)
        self._read = max([start, *ends])
        with suppress(OSError):  # the pages report a damaged record
            return read_request(self._record.folder, [(start, self._read - start)])
        return b""
