"""Keeps what a session's tools and commands overwrite.

Edit tools hand over both contents. What commands did is found by comparing a snapshot from
the start of the turn with one from its end, so a round pays only for two looks at the clock.
"""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from agent_tui.checkpoints.blame import Activity, Window, file_time, unexplained
from agent_tui.checkpoints.expiry import COPIES, MIRROR, expire
from agent_tui.checkpoints.journal import Began, Changed, Journal, Ran, Record, Scanned
from agent_tui.checkpoints.mirror import Mirror, NotCovered, Snapshot
from agent_tui.checkpoints.versions import Copies
from agent_tui.checkpoints.writer import Writer
from agent_tui.events.durable import Noticed
from agent_tui.session.log import Log, SessionError
from agent_tui.settings.folders import project_data
from agent_tui.settings.values import Settings
from agent_tui.system.imports import preload

DEADLINE = 10  # seconds that a turn's first command waits for the snapshot
_QUICK = 5_000  # in a tree of more files, the end of a turn does not wait for its snapshot


class Checkpoints:
    def __init__(self, settings: Settings, log: Log, *, snapshots: bool = True) -> None:
        """Go without `snapshots` where nobody could ever ask to undo a command."""
        self._settings, self._log, self._enabled = settings, log, snapshots
        self.journal = Journal(log.folder)
        self.copies = Copies(log.folder / COPIES)
        self._activity = Activity()
        self.writer = Writer(log, self.journal, self._activity)
        self._closing = threading.Event()
        home = project_data(settings.project) if settings.flags.persist else log.folder
        self._mirror = Mirror(settings.project.resolve(), home / MIRROR, self._closing)
        self._snapshot: Snapshot | None = None
        self._scan: asyncio.Task[None] | None = None  # the latest, which follows all others
        self._comparison: asyncio.Task[None] | None = None  # the latest that follows commands
        self._in_turn = False
        self._problem = ""  # why commands are not covered just now
        self._reported = ""

    def begin_turn(self) -> None:
        self.journal.add(Began(self._log.tip))
        self._in_turn = True
        if self._enabled:
            self._start_scan()

    async def end_turn(self) -> None:
        self._in_turn = False
        quick = self._snapshot and len(self._snapshot.entries) <= _QUICK
        await self._catch_up(DEADLINE if quick else 0)

    @asynccontextmanager
    async def command(self) -> AsyncIterator[None]:
        """Around anything that may write to files that it does not name."""
        window = Window(self._log.tip, 0)
        if self._enabled:
            await self._await_snapshot()
            self.journal.add(Ran(window.seq, self._problem))
            if not self._problem:
                window.start = file_time()
                self._activity.windows.append(window)
        try:
            yield
        finally:
            window.end = time.time_ns()

    def notice(self, path: Path) -> None:
        """A watched file, named with no links, has just changed."""
        with suppress(OSError):
            self._activity.saves.add((bytes(path), path.stat().st_ctime_ns))

    async def records(self) -> list[Record]:
        """The journal, brought up to date."""
        await self._catch_up(None)
        return await asyncio.to_thread(self.journal.read)

    async def aclose(self) -> None:
        await self._catch_up(DEADLINE)
        self._closing.set()
        if self._scan:
            await asyncio.wait([self._scan])
        self._mirror.close()
        self.journal.close()

    async def _await_snapshot(self) -> None:
        if not self._in_turn and all(window.end for window in self._activity.windows):
            self._start_scan()
        if self._scan and not self._scan.done() and not self._problem:
            await asyncio.wait([self._scan], timeout=DEADLINE)
            if not self._scan.done():
                self._problem = f"the snapshot of the project took over {DEADLINE} s"
        if self._problem not in ("", self._reported):
            self._reported = self._problem
            text = f"For now, /undo does not cover what commands change: {self._problem}."
            self._log.emit(Noticed(text, "warning"))

    async def _catch_up(self, patience: float | None) -> None:
        if self._activity.windows:
            self._start_scan()
        if self._comparison and not self._comparison.done():
            await asyncio.wait([self._comparison], timeout=patience)

    def _start_scan(self) -> None:
        activity = self._activity.take(self._log.tip)
        self._scan = asyncio.create_task(self._run_scan(self._scan, activity))
        if activity.windows:
            self._comparison = self._scan

    async def _run_scan(self, previous: asyncio.Task[None] | None, activity: Activity) -> None:
        if previous:
            await asyncio.wait([previous])
        changes: list[Changed] = []
        problem = ""
        try:
            await preload("rignore")
            changes = await asyncio.to_thread(self._compare, activity, first=previous is None)
        except (NotCovered, SessionError, OSError) as error:
            self._snapshot = None
            problem = str(error).rstrip(".")
        self._problem = problem
        if activity.windows:
            with suppress(SessionError, OSError):  # their `Ran` then stays unanswered
                commands = tuple(window.seq for window in activity.windows)
                self.journal.add(*changes, Scanned(max(commands), commands, problem))

    def _compare(self, activity: Activity, *, first: bool) -> list[Changed]:
        if first:
            expire(self._settings.snapshot_days, self._log.folder)
        old, self._snapshot = self._snapshot, (new := self._mirror.snapshot())
        if not activity.windows:
            return []
        if old is None:
            raise NotCovered("the snapshot before them failed")
        changes = unexplained(old, new, activity)
        for change in changes:
            for entry in (old.entries.get(change.path), new.entries.get(change.path)):
                if (
                    entry
                    and change.by != "user"
                    and (data := self._mirror.content(entry)) is not None
                ):
                    self.copies.keep(data)
        return changes
