"""Who made each difference between two snapshots: a command, an edit tool or the user.

The evidence is a file's change time, which no program can set, against the times when
commands were running. Wherever undoing a change might destroy the user's work, it is "unsure".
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

_BRIEF = 10 * 10**9  # nanoseconds; while a longer command runs, people go back to their editor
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

    @property
    def brief(self) -> bool:
        return self.end is not None and not self.lingering and self.end - self.start <= _BRIEF


class Write(NamedTuple):
    """One of our own, by an edit tool or by undo."""

    change: Changed
    found: os.stat_result  # of the file that it replaced
    began: int
    done: int


@dataclass
class Activity:
    """What the session did between two snapshots."""

    windows: list[Window] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    saves: set[tuple[bytes, int]] = field(default_factory=set)  # a watched file, and its ctime

    def take(self, seq: int) -> "Activity":
        """Hand over all so far. A command that still runs goes on in the next period."""
        taken = Activity([replace(window) for window in self.windows], self.writes, self.saves)
        self.windows, self.writes, self.saves = (
            [w for w in self.windows if w.end is None],
            [],
            set(),
        )
        for window in self.windows:
            window.seq, window.start, window.lingering = seq, file_time(), True
        return taken

    def wrote_at(self, ctime: int) -> bool:
        return any(write.began <= ctime <= write.done for write in self.writes)

    def ran_at(self, time: int) -> bool:
        return any(window.holds(time) for window in self.windows)


class _Gap(NamedTuple):
    """A step in a path's history that no write of our own explains."""

    path: bytes
    before: Version | None
    after: Version | None
    since: int
    until: int
    ctime: int
    mtime: int = 0  # when the content that it leads to was written
    of_folder: bool = False  # then `ctime` may be of a later change, to another of its entries


def unexplained(old: Snapshot, new: Snapshot, activity: Activity) -> list[Changed]:
    """The changes from `old` to `new` that are not our own writes."""
    gaps = list(_gaps(old, new, activity.writes))
    known = [*(gap.before for gap in gaps), *(write.change.after for write in activity.writes)]
    restorable = {version.digest for version in known if version}
    unhidden = tuple(
        path.removesuffix(b".gitignore")
        for path, entry in old.entries.items()
        if path.endswith(b"/.gitignore")
        if path not in new.entries or new.entries[path].version != entry.version
    )
    saves = defaultdict(list)
    for path, ctime in activity.saves:
        if not (activity.ran_at(ctime) or activity.wrote_at(ctime)):
            saves[path].append(ctime)

    def is_only_copy(gap: _Gap) -> bool:
        """Of something older: moved here from where no snapshot looks, or no longer ignored."""
        if gap.after is None or not gap.mtime or gap.after.digest in restorable:
            return False
        was_ignored = gap.before is None and gap.path.startswith(unhidden)
        return was_ignored or not activity.ran_at(gap.mtime)

    def holds_a_save(gap: _Gap) -> bool:
        """One of the user's, whose time a later command has overwritten."""
        return any(gap.since <= ctime < gap.until for ctime in saves.get(gap.path, ()))

    blamed = (_blame(g, activity, sure=not (is_only_copy(g) or holds_a_save(g))) for g in gaps)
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
        for change, found, _, _ in written.get(path, ()):
            if change.before != state and (first or last):
                times = since, change.at, found.st_ctime_ns, found.st_mtime_ns
                yield _Gap(path, state, change.before, *times)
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
        elif last.version == FOLDER:
            yield gap._replace(ctime=last.ctime, of_folder=True)
        else:
            yield gap._replace(ctime=last.ctime, mtime=last.mtime)


def _folder_time(path: bytes, old: Snapshot, new: Snapshot) -> int:
    """When something last came or went in the nearest folder that is left above `path`."""
    while (path := os.path.dirname(path)) in old.entries or path in new.entries:
        if entry := new.entries.get(path):
            return entry.ctime
    return new.root_ctime


def _blame(gap: _Gap, activity: Activity, *, sure: bool) -> Changed | None:
    path, before, after, since, until, ctime, _, of_folder = gap
    windows = [w for w in activity.windows if w.start < until and since <= (w.end or until)]
    if not windows:
        return None
    culprits = [window for window in windows if window.holds(ctime)]
    if not culprits and of_folder:
        culprits = [window for window in windows if window.start <= ctime]
        sure &= activity.wrote_at(ctime)
    if not culprits:
        meanwhile = since <= ctime < until
        return Changed(windows[-1].seq, until, path, before, after, "user") if meanwhile else None
    sure &= any(window.brief for window in culprits)
    # The last of the culprits finished the change, and any of the commands may have begun it.
    at = max(since + 1, culprits[-1].start)
    by: Literal["session", "unsure"] = "session" if sure else "unsure"
    return Changed(culprits[-1].seq, at, path, before, after, by, windows[0].seq)
