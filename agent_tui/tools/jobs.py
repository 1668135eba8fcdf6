"""Work that goes on in the background: shell commands and subagents."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from agent_tui.events.live import JobsChanged
from agent_tui.events.values import Job
from agent_tui.tools.base import ToolError
from agent_tui.tools.workspace import Host, Workspace

_ENDED_KEPT = 20


@dataclass(eq=False)
class _Entry:
    job: Job
    owner: Workspace
    peek: Callable[[], str]
    wake: bool
    task: asyncio.Task[None] = field(init=False)
    report: str = ""
    waiters: int = 0
    stopping: bool = False

    def describe(self) -> str:
        job = self.job
        state = {"running": "is still running", "done": "finished", "stopped": "was stopped"}
        label = job.label if len(job.label) <= 120 else f"{job.label[:120]}…"
        heading = f"Job {job.id} ({label}) {state.get(job.state, job.state)}."
        return f"{heading}\n{self.report or self.peek()}".rstrip()


class Jobs:
    """A host's service. A job lasts at most as long as the workspace that started it."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._entries: dict[str, _Entry] = {}
        self._foreground: set[asyncio.Future[None]] = set()

    @property
    def listed(self) -> tuple[Job, ...]:
        return tuple(entry.job for entry in self._entries.values())

    def start(
        self,
        label: str,
        work: Coroutine[Any, Any, str],
        workspace: Workspace,
        *,
        kind: str = "agent",
        peek: Callable[[], str] = str,
        wake: bool = True,
    ) -> str:
        """Run `work`, and pass its report or its `ToolError` to the model when it ends.

        `peek` gives its progress meanwhile.
        """
        job = Job(f"{kind}-{os.urandom(3).hex()}", label, time.time())
        entry = self._entries[job.id] = _Entry(job, workspace, peek, wake)
        entry.task = asyncio.create_task(self._run(entry, work))
        workspace.closing.push_async_callback(self.aclose, workspace)
        self._changed()
        return job.id

    def stop(self, id: str) -> None:
        entry = self._find(id)
        if not entry.stopping:
            entry.stopping = True
            # Not at once: a task that is cancelled before its first step never cleans up.
            asyncio.get_running_loop().call_soon(entry.task.cancel)

    async def wait(self, id: str, timeout: float | None = None) -> tuple[Job, str]:
        """How the job stands once it has ended or the time is up, and the same in words.

        Whoever waits passes the news on, so the model is not told a second time.
        """
        entry = self._find(id)
        entry.waiters += 1
        try:
            await asyncio.wait([entry.task], timeout=timeout)
        finally:
            entry.waiters -= 1
        return entry.job, entry.describe()

    async def finish(self, id: str) -> tuple[Job, str]:
        """`stop`, then `wait`."""
        self.stop(id)
        return await self.wait(id)

    @contextmanager
    def foreground(self) -> Iterator[asyncio.Future[None]]:
        """For a running command: the future is done when the user sends it to the background."""
        asked = asyncio.get_running_loop().create_future()
        self._foreground.add(asked)
        try:
            yield asked
        finally:
            self._foreground.discard(asked)

    def background_current(self) -> None:
        while self._foreground:
            self._foreground.pop().set_result(None)

    async def aclose(self, owner: Workspace | None = None) -> None:
        """End all jobs, or those of one workspace."""
        running = (entry for entry in self._entries.values() if not entry.task.done())
        await asyncio.gather(*(self.finish(e.job.id) for e in running if owner in (None, e.owner)))

    async def _run(self, entry: _Entry, work: Coroutine[Any, Any, str]) -> None:
        try:
            entry.report = await work
            entry.job = replace(entry.job, state="done")
        except asyncio.CancelledError:
            entry.job = replace(entry.job, state="stopped")
        except Exception as error:
            entry.report = str(error) if isinstance(error, ToolError) else repr(error)
            entry.job = replace(entry.job, state="failed")
        if not entry.waiters:
            wake = entry.wake and not entry.stopping and entry.job.state != "stopped"
            entry.owner.tell(f"job:{entry.job.id}", entry.describe(), wake=wake)
        self._entries[entry.job.id] = self._entries.pop(entry.job.id)  # the last to be forgotten
        self._changed()

    def _changed(self) -> None:
        for job in [job for job in self.listed if job.state != "running"][:-_ENDED_KEPT]:
            del self._entries[job.id]
        self._host.log.emit(JobsChanged(self.listed))

    def _find(self, id: str) -> _Entry:
        if id not in self._entries:
            known = ", ".join(self._entries) or "none (jobs end with the program)"
            raise ToolError(f"There is no job {id!r}. Jobs: {known}.")
        return self._entries[id]
