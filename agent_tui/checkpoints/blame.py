"""Who made each difference between two snapshots: a command, an edit tool or the user.

The evidence is a file's change time, which no program can set, against the times when
commands were running.
"""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from agent_tui.checkpoints.journal import Changed
from agent_tui.checkpoints.mirror import Entry, Snapshot, coarseness
from agent_tui.checkpoints.versions import FOLDER, Version

_COARSE_CLOCK = 5  # CLOCK_REALTIME_COARSE, which Python does not name


def file_time() -> int:
    """Now, by the clock that stamps files. On Linux it lags a few milliseconds."""
    return time.clock_gettime_ns(_COARSE_CLOCK) if sys.platform == "linux" else time.time_ns()


@dataclass
class Window:
    """While one command ran."""

    seq: int
    start: int
    end: int | None = None
    lingering: bool = False  # it outlived a turn, so the user was surely at work beside it

    def holds(self, ctime: int) -> bool:
        return self.start - coarseness(ctime) <= ctime <= (self.end or ctime)


class Write(NamedTuple):
    """One of our own, by an edit tool or by undo."""

    change: Changed
    found_ctime: int  # of the file that it replaced
    began: int
    done: int


@dataclass
class Activity:
    """What the session did between two snapshots."""

    windows: list[Window] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)

    def take(self, seq: int) -> "Activity":
        """Hand over all so far. A command that still runs goes on in the next period."""
        taken = Activity([replace(window) for window in self.windows], self.writes)
        self.windows, self.writes = [w for w in self.windows if w.end is None], []
        for window in self.windows:
            window.seq, window.start, window.lingering = seq, file_time(), True
        return taken


class _Comparison:
    def __init__(self, old: Snapshot, new: Snapshot, activity: Activity) -> None:
        self.old, self.new, self.windows = old, new, activity.windows
        self.all_writes = activity.writes
        self.writes: defaultdict[bytes, list[Write]] = defaultdict(list)
        for write in activity.writes:
            self.writes[write.change.path].append(write)
        self.gone = old.entries.keys() - new.entries.keys()
        self.gone_inodes = {old.entries[path].inode: path for path in self.gone}

    def changes(self) -> Iterator[Changed]:
        old = self.old.entries
        differing = {path for path, entry in self.new.entries.items() if old.get(path) is not entry}
        for path in differing | self.gone | self.writes.keys():
            yield from self._changes_of(path)

    def _changes_of(self, path: bytes) -> Iterator[Changed]:
        """The steps that our own writes leave unexplained."""
        old, new = self.old.entries.get(path), self.new.entries.get(path)
        state, since = old.version if old else None, 0
        for write in self.writes.get(path, ()):
            change = write.change
            if change.before != state and (old or new):
                windows = [
                    w for w in self.windows if since <= (w.end or change.at) and w.start < change.at
                ]
                if culprits := [w for w in windows if w.holds(write.found_ctime)]:
                    yield _by_command(
                        path, state, change.before, windows, culprits, since, change.at
                    )
            state, since = change.after, change.at
        now = new.version if new else None
        if now == state or (new is None and os.path.lexists(path)):  # ignored, not deleted
            return
        windows = [window for window in self.windows if since <= (window.end or self.new.began)]
        yield from self._last_step(path, state, new, windows, since)

    def _last_step(
        self,
        path: bytes,
        state: Version | None,
        new: Entry | None,
        windows: list[Window],
        since: int,
    ) -> Iterator[Changed]:
        now, limit = new.version if new else None, self.new.began
        ctime = new.ctime if new else self._folder_time(path)
        if new and state is None and (source := self.gone_inodes.get(new.inode)):
            ctime = max(ctime, self._folder_time(source))  # moved with its folder, so not touched
        if culprits := [window for window in windows if window.holds(ctime)]:
            yield _by_command(path, state, now, windows, culprits, since, limit)
        elif earlier := [window for window in windows if window.start <= ctime]:
            if new is None or now == FOLDER:
                # A folder's time tells only of its latest change, which may hide a command's.
                ours = any(w.began <= ctime <= w.done for w in self.all_writes)
                yield _by_command(path, state, now, windows, earlier, since, limit, sure=ours)
            elif ctime < limit:
                yield Changed(earlier[-1].seq, limit, path, state, now, "user")
        elif windows and ctime > self.old.began:
            yield Changed(windows[0].seq, limit, path, state, now, "user")

    def _folder_time(self, path: bytes) -> int:
        """When something last came or went in the nearest folder that is left above `path`."""
        while (path := os.path.dirname(path)) != b"/":
            if entry := self.new.entries.get(path):
                return entry.ctime
            if path not in self.old.entries:
                break
        return self.new.root_ctime


def _by_command(
    path: bytes,
    before: Version | None,
    after: Version | None,
    windows: list[Window],
    culprits: list[Window],
    since: int,
    until: int,
    *,
    sure: bool = True,
) -> Changed:
    """The last of `culprits` finished the change, and any of `windows` may have begun it."""
    certain = sure and any(window.end and not window.lingering for window in culprits)
    by: Literal["session", "unsure"] = "session" if certain else "unsure"
    at = min(max(since + 1, culprits[-1].start), until - 1)
    return Changed(culprits[-1].seq, at, path, before, after, by, windows[0].seq)


def unexplained(old: Snapshot, new: Snapshot, activity: Activity) -> list[Changed]:
    """The changes from `old` to `new` that are not our own writes."""
    return list(_Comparison(old, new, activity).changes())
