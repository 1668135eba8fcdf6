"""The session's own writes to the user's files. Each is on record before it is made."""

import os
import stat
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agent_tui.checkpoints.blame import Activity, Write, file_time
from agent_tui.checkpoints.journal import Changed, Journal
from agent_tui.checkpoints.versions import FOLDER, Version, file_version
from agent_tui.session.log import Log
from agent_tui.system.files import write_atomically

os.umask(_UMASK := os.umask(0o077))


class Writer:
    def __init__(self, log: Log, journal: Journal, activity: Activity) -> None:
        self._log, self._journal, self._activity = log, journal, activity

    def edit(self, path: Path, old: bytes | None, new: bytes) -> None:
        """`path` has no links in it, and copies of both contents are already kept."""
        mode = stat.S_IFREG | 0o666 & ~_UMASK if old is None else path.stat().st_mode
        before = None if old is None else file_version(mode, old)
        self._make_folders(path.parent)
        write = partial(write_atomically, path, new, staging=self._log.folder)
        self._change(path, before, file_version(mode, new), write)

    def restore(self, path: Path, now: Version | None, wanted: Version | None, data: bytes) -> None:
        """Make `path` itself hold `wanted`. A link there is replaced, never followed."""

        def act() -> None:
            if now == FOLDER:
                path.rmdir()
            elif now and not (wanted and now.kind == wanted.kind == stat.S_IFREG):
                path.unlink()
            if wanted == FOLDER:
                path.mkdir()
            elif wanted and wanted.kind == stat.S_IFLNK:
                os.symlink(data, path)
            elif wanted:
                write_atomically(path, data, mode=wanted.permissions, staging=self._log.folder)
                if stat.S_IMODE(path.stat().st_mode) != wanted.permissions:
                    path.chmod(wanted.permissions)

        self._make_folders(path.parent)
        self._change(path, now, wanted, act)

    def _make_folders(self, folder: Path) -> None:
        if not os.path.lexists(folder):
            self._make_folders(folder.parent)
            self._change(folder, None, FOLDER, folder.mkdir)

    def _change(
        self, path: Path, before: Version | None, after: Version | None, act: Callable[[], None]
    ) -> None:
        found = (path if before else path.parent).lstat()
        began, name = file_time(), os.fsencode(path)
        self._journal.add(change := Changed(self._log.tip, time.time_ns(), name, before, after))
        try:
            act()
        except OSError:
            self._journal.add(Changed(change.seq, time.time_ns(), name, after, before))
            raise
        self._activity.writes.append(Write(change, found, began, time.time_ns()))
