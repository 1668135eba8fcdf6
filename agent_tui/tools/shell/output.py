"""A command's output, in bounded memory and bounded disk."""

import asyncio
import codecs
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from agent_tui.system import secrets
from agent_tui.system.files import private_folder

SAVED_BYTES = 100 * 2**20
_LIVE_BYTES = 8192
_LIVE_PAUSE = 0.05


class Output:
    """Excerpts of up to `room` bytes for the model, a file for the rest, and a live feed."""

    def __init__(self, folder: Path, room: int, show: Callable[[str], None]) -> None:
        self.size = 0
        self.show: Callable[[str], None] | None = show
        self._folder, self._room = folder, room
        self._redactor = secrets.Redactor()
        self._head = b""  # the start of what has not been taken
        self._tail = bytearray()
        self._taken = self._shown = self._saved = 0
        self._file: int | None = None
        self._path = self._failure = ""
        self._timer: asyncio.TimerHandle | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def add(self, data: bytes) -> None:
        self._keep(self._redactor.feed(data))
        if self.show and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_LIVE_PAUSE, self._show_latest)

    def take(self) -> str:
        """What has come since the last time: all of it, or its start and end."""
        fresh, half = self.size - self._taken, self._room // 2
        if fresh <= self._room:
            text = self._last(fresh).decode(errors="replace")
        else:
            start, end = self._head.decode(errors="ignore"), self._last(half)
            gap = f"[{fresh - 2 * half:,} of {self.size:,} bytes cut. {self.save()}]"
            text = f"{start}\n\n{gap}\n\n{end.decode(errors='ignore')}"
        self._taken, self._head = self.size, b""
        return text.rstrip("\n")

    def save(self) -> str:
        """Keep the output in a file, from its start on. Returns a sentence that says where."""
        if not self._path and not self._failure:
            try:
                folder = private_folder(self._folder)
                self._file, self._path = tempfile.mkstemp(".txt", "bash-", folder)
            except OSError as error:
                self._failure = error.strerror or str(error)
            self._write(bytes(self._tail))
        if self._failure:
            return f"The whole output could not be saved: {self._failure}."
        if self.size > SAVED_BYTES:
            return f"Its first {SAVED_BYTES // 2**20} MiB and its end are in {self._path}"
        return f"The whole output is in {self._path}"

    def close(self) -> None:
        self.show = None
        self._keep(self._redactor.rest())
        if missing := self.size - self._saved:
            end = self._last(missing)
            self._write(f"\n[{missing - len(end):,} bytes not saved]\n".encode() + end)
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def _keep(self, data: bytes) -> None:
        if self.size <= self._room < self.size + len(data):
            self.save()
        self._write(data[: max(SAVED_BYTES - self.size, 0)])
        self.size += len(data)
        self._head += data[: self._room // 2 - len(self._head)]
        self._tail += data
        del self._tail[: -self._room]

    def _last(self, count: int) -> bytes:
        return bytes(self._tail[max(len(self._tail) - count, 0) :])

    def _write(self, data: bytes) -> None:
        try:
            while data and self._file is not None and not self._failure:
                written = os.write(self._file, data)
                self._saved += written
                data = data[written:]
        except OSError as error:
            self._failure = error.strerror or str(error)

    def _show_latest(self) -> None:
        fresh, self._shown, self._timer = self.size - self._shown, self.size, None
        latest = self._last(min(fresh, _LIVE_BYTES))
        if self.show and latest:
            self.show(("\n…" if len(latest) < fresh else "") + self._decoder.decode(latest))
