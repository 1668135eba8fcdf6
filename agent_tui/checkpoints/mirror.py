"""A copy of the project, shared by its sessions, so that a snapshot reads only what changed.

Contents are appended to a pack, and an index says where each path's latest content lies.
"""

import os
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from agent_tui.checkpoints.versions import FOLDER, LARGEST, Version, capture, compress, expand
from agent_tui.session.log import append, open_private
from agent_tui.settings.folders import data_folder
from agent_tui.system.files import private_folder, write_atomically
from agent_tui.system.secrets import redact_bytes
from agent_tui.system.walk import entries

MOST_FILES = 200_000
MOST_BYTES = 2 * 2**30
_TICK = 20_000_000  # nanoseconds within which two writes may get the same time


class NotCovered(Exception):
    """The tree cannot be snapshotted. The message says why."""


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    version: Version
    inode: int
    size: int
    mtime: int
    ctime: int
    settled: bool  # its copy is good until `ctime` moves, as a later write is sure to make it
    offset: int = 0  # in the pack
    length: int = 0


class Snapshot(NamedTuple):
    began: int
    root_ctime: int
    entries: dict[bytes, Entry]  # by absolute path


def coarseness(ctime: int) -> int:
    """How far a file's time may have been rounded down: some file systems keep only seconds."""
    return 0 if ctime % 10**9 else 2 * 10**9


class Mirror:
    """Use it from one thread."""

    def __init__(self, root: Path, folder: Path, closing: threading.Event) -> None:
        self._root, self._folder, self._closing = root, folder, closing
        self._pack: int | None = None
        self._index = folder
        self._entries: dict[bytes, Entry] = {}

    def snapshot(self) -> Snapshot:
        began = time.time_ns()
        pack, root_ctime = self._open(), self._root.stat().st_ctime_ns
        known = self._entries
        found: dict[bytes, Entry] = {}
        unread = self._survey(found)
        try:
            for path in unread:
                self._check_closing()
                with suppress(FileNotFoundError, NotADirectoryError):
                    found[path] = self._read(pack, path, began)
        finally:
            self._entries = found  # what was read before a failure need not be read again
            if unread or len(found) != len(known):
                write_atomically(self._index, msgspec.msgpack.encode(found), mode=0o600)
        return Snapshot(began, root_ctime, found)

    def content(self, entry: Entry) -> bytes | None:
        return expand(os.pread(self._open(), entry.length, entry.offset), entry.version)

    def close(self) -> None:
        if self._pack is not None:
            os.close(self._pack)

    def _open(self) -> int:
        """A pack is named for when it began. Deleted, it stays readable while it is open."""
        if self._pack is None:
            pack = max(private_folder(self._folder).glob("*.pack"), default=None)
            if pack and pack.stat().st_size > 2 * MOST_BYTES:
                pack.unlink(missing_ok=True)
                pack.with_suffix(".index").unlink(missing_ok=True)
            if not pack or not pack.exists():
                pack = self._folder / f"{time.time_ns()}.pack"
            self._pack, self._index = open_private(pack), pack.with_suffix(".index")
            with suppress(OSError, msgspec.DecodeError):
                index = self._index.read_bytes()
                self._entries = msgspec.msgpack.decode(index, type=dict[bytes, Entry])
        return self._pack

    def _survey(self, unchanged: dict[bytes, Entry]) -> list[bytes]:
        """Sorts the tree into `unchanged` and what must be read, before anything is copied."""
        unread = []
        total = 0
        for count, path in enumerate(self._paths()):
            self._check_closing()
            try:
                status = os.lstat(path)
            except OSError:
                continue
            total += status.st_size if status.st_size <= LARGEST else 0
            if count >= MOST_FILES or total > MOST_BYTES:
                raise NotCovered(
                    f"the project has over {MOST_FILES:,} files or {MOST_BYTES >> 30} GB "
                    "that git does not ignore"
                )
            old = self._entries.get(path)
            stamp = status.st_ino, status.st_size, status.st_ctime_ns
            if old and old.settled and (old.inode, old.size, old.ctime) == stamp:
                unchanged[path] = old
            elif stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                unread.append(path)
        return unread

    def _paths(self) -> Iterator[bytes]:
        if Path.home().resolve().is_relative_to(self._root):
            raise NotCovered("the project is your whole home folder")
        root, own = os.fsencode(self._root) + b"/", os.fsencode(data_folder().resolve())
        for entry in entries(self._root):
            if not (path := root + os.fsencode(entry)).startswith(own):
                yield path

    def _read(self, pack: int, path: bytes, began: int) -> Entry:
        version, data = capture(path, status := os.lstat(path))
        old, offset, length = self._entries.get(path), 0, 0
        if old and old.version.digest == version.digest and self.content(old) is not None:
            offset, length = old.offset, old.length
        elif version != FOLDER and version.copied:
            append(pack, packed := compress(data, version.digest))
            offset, length = os.lseek(pack, 0, os.SEEK_CUR) - len(packed), len(packed)
        ctime = status.st_ctime_ns
        # A copy lacks the API key, which the next session may not have to put back.
        settled = ctime + coarseness(ctime) + _TICK < began and redact_bytes(data) == data
        return Entry(
            version,
            status.st_ino,
            status.st_size,
            status.st_mtime_ns,
            ctime,
            settled,
            offset,
            length,
        )

    def _check_closing(self) -> None:
        if self._closing.is_set():
            raise NotCovered("the session ended first")
