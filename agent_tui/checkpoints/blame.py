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
from agent_tui.checkpoints.mirror import Snapshot, coarseness
from agent_tui.checkpoints.versions import FOLDER, Version, is_direct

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


class _Gap(NamedTuple):
    """A step in a path's history that no write of our own explains."""

    path: bytes
    before: Version | None
    after: Version | None
    since: int
    until: int
    ctime: int
    of_folder: bool = False  # then `ctime` may be of a later change, to another of its entries


def unexplained(old: Snapshot, new: Snapshot, activity: Activity) -> list[Changed]:
    """The changes from `old` to `new` that are not our own writes."""
    blamed = (_blame(gap, activity) for gap in _gaps(old, new, activity.writes))
    return [change for change in blamed if change]


def _gaps(old: Snapshot, new: Snapshot, writes: list[Write]) -> Iterator[_Gap]:
    written = defaultdict(list)
    for write in writes:
        written[write.change.path].append(write)
    gone = old.entries.keys() - new.entries.keys()
    sources = {old.entries[path].inode: path for path in gone}
    touched = {path for path, entry in new.entries.items() if old.entries.get(path) is not entry}

    for path in touched | gone | written.keys():
        first, last = old.entries.get(path), new.entries.get(path)
        state, since = first.version if first else None, old.began
        for change, found_ctime, _, _ in written.get(path, ()):
            if change.before != state and (first or last):
                yield _Gap(path, state, change.before, since, change.at, found_ctime)
            state, since = change.after, change.at

        gap = _Gap(path, state, last.version if last else None, since, new.began, 0)
        if gap.after == state:
            continue
        if last is None:
            if not (os.path.lexists(path) and is_direct(path)):  # or it is merely ignored
                yield gap._replace(ctime=_folder_time(path, old, new), of_folder=True)
        elif last.ctime < old.began and (source := sources.get(last.inode)):
            # It moved with its folder, which leaves its own time as it was.
            yield gap._replace(ctime=_folder_time(source, old, new), of_folder=True)
        else:
            yield gap._replace(ctime=last.ctime, of_folder=last.version == FOLDER)


def _folder_time(path: bytes, old: Snapshot, new: Snapshot) -> int:
    """When something last came or went in the nearest folder that is left above `path`."""
    while (path := os.path.dirname(path)) in old.entries or path in new.entries:
        if entry := new.entries.get(path):
            return entry.ctime
    return new.root_ctime


def _blame(gap: _Gap, activity: Activity) -> Changed | None:
    path, before, after, since, until, ctime, of_folder = gap
    windows = [w for w in activity.windows if w.start < until and since <= (w.end or until)]
    if not windows:
        return None
    culprits = [window for window in windows if window.holds(ctime)]
    sure = True
    if not culprits and of_folder:
        culprits = [window for window in windows if window.start <= ctime]
        sure = any(write.began <= ctime <= write.done for write in activity.writes)
    if not culprits:
        meanwhile = since <= ctime < until
        return Changed(windows[-1].seq, until, path, before, after, "user") if meanwhile else None
    sure &= any(window.end and not window.lingering for window in culprits)
    # The last of the culprits finished the change, and any of the commands may have begun it.
    at = max(since + 1, culprits[-1].start)
    by: Literal["session", "unsure"] = "session" if sure else "unsure"
    return Changed(culprits[-1].seq, at, path, before, after, by, windows[0].seq)
