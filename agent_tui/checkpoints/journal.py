"""A session's record of file changes, in the order of time and across all its branches.

A record's `seq` is the latest event of the log when it happened.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from agent_tui.checkpoints.versions import Version
from agent_tui.session.log import append, open_private


class Record(msgspec.Struct, frozen=True, tag=True, omit_defaults=True):
    seq: int


class Changed(Record, frozen=True):
    at: int  # nanoseconds; orders the changes of one path
    path: bytes
    before: Version | None
    after: Version | None
    by: Literal["session", "unsure", "user"] = "session"
    since: int | None = None  # a command's change may have begun this early


class Began(Record, frozen=True):
    """A turn. The log does not tell its prompt from one that was sent in its course."""


class Ran(Record, frozen=True):
    """A command that may write."""

    problem: str = ""  # why its changes are not recorded


class Scanned(Record, frozen=True):
    """The changes of these commands are now on record, unless there is a `problem`."""

    commands: tuple[int, ...]  # each one's `seq`
    problem: str = ""


class WentBack(Record, frozen=True):
    conversation: bool
    redo: bool = False


_decoder: msgspec.json.Decoder[Record] = msgspec.json.Decoder(
    Began | Changed | Ran | Scanned | WentBack
)


class Journal:
    def __init__(self, session: Path) -> None:
        self._path = session / "changes.jsonl"
        self._file: int | None = None

    def add(self, *records: Record) -> None:
        if self._file is None:
            self._file = open_private(self._path)
        # The line feed comes first, so that a record cut short by a crash spoils no other.
        append(self._file, b"".join(b"\n" + msgspec.json.encode(record) for record in records))

    def read(self) -> list[Record]:
        records = []
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
            for line in file:
                with suppress(msgspec.DecodeError, UnicodeDecodeError):
                    records.append(_decoder.decode(line))
        return records

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None
