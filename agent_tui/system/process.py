"""Child processes. Each leads a session of its own: it has no terminal, and can be ended whole."""

import asyncio
import atexit
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agent_tui.system.pipes import Reader, Writer
from agent_tui.system.secrets import child_environment

MOMENT = 0.05  # between a request to end and force, when someone is waiting
GRACE = 1.0  # the same, when there is time to clean up
# They would end us and leave the children running, so each front end catches them.
ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

_sessions: set[int] = set()  # every one that may still hold a process
_watchers: set[asyncio.Task[None]] = set()


class Finished(NamedTuple):
    code: int  # negative: the signal that ended it
    stdout: bytes
    stderr: bytes
    timed_out: bool


class Child:
    """A started process and all that it starts. Its owner calls `end` or `release`.

    Leaner than asyncio's subprocesses, which cost a thread and several turns of the loop each.
    """

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdio: tuple[Writer, Reader, Reader],
        pass_fds: Sequence[int] = (),
    ) -> None:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=child_environment(env),
            stdin=stdio[0].far,
            stdout=stdio[1].far,
            stderr=stdio[2].far,
            pass_fds=pass_fds,
            start_new_session=True,
        )
        self.pid = process.pid
        _sessions.add(self.pid)
        for pipe in stdio:
            pipe.hand_over()
        self.exited = _exit_code(process)  # await it through `asyncio.wait`, which never cancels

    def has_company(self) -> bool:
        """Whether its process group outlives it. Far cheaper than `members`, which sees more."""
        try:
            os.killpg(self.pid, 0)
        except OSError:
            return False
        return True

    async def end(self, grace: float = MOMENT) -> None:
        await _end(self.pid, grace)

    def release(self) -> None:
        """It has exited. Whatever it left running goes on, until we exit."""
        if self.has_company():
            watcher = asyncio.create_task(vacated(self.pid))
            _watchers.add(watcher)
            watcher.add_done_callback(_watchers.discard)
        else:
            _sessions.discard(self.pid)


@cache
def system_program(name: str) -> str:
    """Looks in the system's folders first: PATH may lead into the project, where anyone writes."""
    folders = f"/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin:{os.environ.get('PATH', '')}"
    return shutil.which(name, path=folders) or name


async def run(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str] = {},
    stdin: bytes = b"",
    timeout: float | None,
    limit: int = 10_000_000,
    memory: int | None = None,
    pass_fds: Sequence[int] = (),
) -> Finished:
    """Run a program to its end, keeping the first `limit` bytes of each output.

    `memory` bounds its heap, on Linux. Raises `OSError` if it cannot be started.
    """
    out, err = bytearray(), bytearray()
    with (
        Writer() as source,
        Reader(lambda data: out.extend(data[: limit - len(out)])) as stdout,
        Reader(lambda data: err.extend(data[: limit - len(err)])) as stderr,
    ):
        child = Child(argv, cwd=cwd, env=env, stdio=(source, stdout, stderr), pass_fds=pass_fds)
        if memory and sys.platform == "linux":
            with suppress(OSError, ValueError):  # it has ended, or has a lower limit already
                resource.prlimit(child.pid, resource.RLIMIT_CORE, (0, 0))
                resource.prlimit(child.pid, resource.RLIMIT_DATA, (memory, memory))
        source.send(stdin)
        try:
            await asyncio.wait([child.exited], timeout=timeout)
        except asyncio.CancelledError:
            await child.end()
            raise
        if not child.exited.done():
            await child.end()
            return Finished(-signal.SIGKILL, bytes(out), bytes(err), True)
        child.release()
        await stdout.drain(MOMENT)
        await stderr.drain(0)
    return Finished(child.exited.result(), bytes(out), bytes(err), False)


async def spawn(
    argv: Sequence[str | Path],
    *,
    cwd: Path,
    env: Mapping[str, str] = {},
    stderr: int = subprocess.DEVNULL,
    limit: int = 2**16,
) -> asyncio.subprocess.Process:
    """Start a server with piped stdin and stdout, and lines of up to `limit` bytes. See `stop`."""
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        env=child_environment(env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        limit=limit,
        start_new_session=True,
    )
    _sessions.add(process.pid)
    return process


async def stop(process: asyncio.subprocess.Process, grace: float = GRACE) -> None:
    """End what `spawn` started, and all that it started. Call it also when the server has died."""
    if process.stdin:
        process.stdin.close()
    await _end(process.pid, grace)
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), grace)


@atexit.register
def kill_all() -> None:
    """End every child that is left. Any thread may call this."""
    sessions = _sessions.copy()
    for session in sessions:
        _signal(session, signal.SIGTERM)
    deadline = time.monotonic() + 4 * MOMENT
    while any(map(members, sessions)) and time.monotonic() < deadline:
        time.sleep(0.005)
    for session in sessions:
        _signal(session, signal.SIGKILL)
        _sessions.discard(session)


def members(session: int, among: Iterable[int] | None = None) -> list[int]:
    """A session's living processes. Some, like `timeout`, leave the leader's process group."""
    return [pid for pid in (_all_pids() if among is None else among) if _lives_in(pid, session)]


async def vacated(session: int) -> None:
    """Wait until no process is left in the session. Only a parent is told, so this polls."""
    known: list[int] = []
    pause = 0.001
    while known := members(session, known) or members(session):
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, 1)
    _sessions.discard(session)


async def _end(session: int, grace: float) -> None:
    _signal(session, signal.SIGTERM)
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(grace):
                await vacated(session)
    finally:
        _signal(session, signal.SIGKILL)
        _sessions.discard(session)


def _signal(session: int, number: int) -> None:
    if session not in _sessions:
        return  # its id may be someone else's by now
    groups = {session}
    for pid in members(session):
        with suppress(OSError):
            groups.add(os.getpgid(pid))
    for group in groups:
        with suppress(OSError):
            os.killpg(group, number)


_PROC = os.path.exists("/proc/self/stat")


def _all_pids() -> list[int]:
    names = os.listdir("/proc") if _PROC else subprocess.getoutput("/bin/ps -A -o pid=").split()
    return [int(name) for name in names if name.isdigit() and name != "0"]


def _lives_in(pid: int, session: int) -> bool:
    try:
        if os.getsid(pid) != session:
            return False
        # A container may have no init to reap the dead, and Linux still gives them a session.
        return not _PROC or b") Z " not in Path(f"/proc/{pid}/stat").read_bytes()
    except OSError:
        return False


def _exit_code(process: subprocess.Popen[bytes]) -> asyncio.Future[int]:
    loop = asyncio.get_running_loop()
    code: asyncio.Future[int] = loop.create_future()

    def reap() -> None:
        loop.remove_reader(handle)
        os.close(handle)
        code.set_result(process.wait())

    def wait() -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(code.set_result, process.wait())

    try:
        handle = os.pidfd_open(process.pid)
    except (AttributeError, OSError):  # macOS, or an old Linux
        threading.Thread(target=wait, daemon=True).start()
    else:
        loop.add_reader(handle, reap)
    return code
