"""A session's durable events, as JSON lines."""

import fcntl
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Self, TypeVar

import msgspec
from msgspec.structs import replace

from agent_tui.events.durable import Durable, Event, HookRan, Noticed, Rewound, SessionStarted
from agent_tui.events.values import Json
from agent_tui.settings.folders import project_data
from agent_tui.settings.values import Settings
from agent_tui.system.files import private_folder
from agent_tui.system.secrets import redact_json
from agent_tui.system.text import well_formed

D = TypeVar("D", bound=Durable)

FORMAT = 1
LOG_NAME = "log.jsonl"
_NEARBY = 100  # events; the hooks of one call run together

_encode = msgspec.json.Encoder().encode
_decoder: msgspec.json.Decoder[Durable] = msgspec.json.Decoder(
    reduce(or_, Durable.__subclasses__())
)


class SessionError(Exception):
    """A session cannot be opened or saved. The message says why."""


def sessions_folder(project: Path) -> Path:
    return project_data(project) / "sessions"


def open_private(path: Path) -> int:
    return os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)


def append(descriptor: int, data: bytes) -> None:
    """Write all of `data` or none, so that a full disk leaves no fragment for the next record."""
    written = 0
    try:
        while written < len(data):
            written += os.write(descriptor, data[written:])
    except OSError as error:
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - written)
        raise SessionError(f"The session cannot be saved: {error.strerror}.") from error


def read_events(folder: Path) -> tuple[list[Durable], int]:
    """The intact events of all branches, and how many lines are damaged."""
    events: list[Durable] = []
    damaged = 0
    with open(folder / LOG_NAME, "rb") as file:
        _check_format(file.readline(), folder)
        file.seek(0)
        for line in file:
            try:
                event = _decoder.decode(line)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                damaged += not line.isspace()
                continue
            if isinstance(event, HookRan) and not event.input:
                event = replace(event, input=_input(event, events))
            events.append(event)
    return events, damaged


def _input(run: HookRan, earlier: list[Durable]) -> Json:
    """That of the hook before `run` on the same event of a call. It is stored only once."""
    for other in reversed(earlier[-_NEARBY:]):
        if isinstance(other, HookRan) and (other.event, other.call) == (run.event, run.call):
            return other.input
    return {}


def _check_format(first_line: bytes, folder: Path) -> None:
    class Header(msgspec.Struct):
        format: int

    try:
        found = msgspec.json.decode(first_line, type=Header).format
    except (msgspec.DecodeError, UnicodeDecodeError):
        return  # counted as damage
    if found > FORMAT:
        raise SessionError(
            f"Session {folder.name} has format {found}, from a newer agent-tui; "
            f"this one reads up to {FORMAT}. Upgrade to open it."
        )


def branch_to(events: list[Durable], tip: int) -> list[Durable]:
    """The events that lead to `tip`. Where a parent was lost, the event before it stands in."""
    branch = []
    for event in reversed(events):
        if event.seq <= tip:
            branch.append(event)
            tip = event.parent
    return branch[::-1]


class Log:
    """An open, locked session. Every event passes `emit`, and is saved before it is seen."""

    def __init__(self, folder: Path, *, temporary: bool = False) -> None:
        self.folder, self.id = folder, folder.name
        self.path = folder / LOG_NAME
        self.output_folder = folder / "output"  # long results, which the model may read
        self.listeners: list[Callable[[Event], None]] = []
        self._temporary = temporary
        self._file = open_private(self.path)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.events, damaged = read_events(folder)
        except BlockingIOError:
            os.close(self._file)
            raise SessionError(f"Session {self.id} is open in another agent-tui.") from None
        except SessionError:
            os.close(self._file)
            raise
        self.branch = branch_to(self.events, self.events[-1].seq) if self.events else []
        self.is_new = not self.events and not damaged
        size = os.fstat(self._file).st_size
        if size and os.pread(self._file, 1, size - 1) != b"\n":
            append(self._file, b"\n")
        notice = f"Damaged records in this session's log were skipped: {damaged}."
        if damaged and not any(isinstance(e, Noticed) and e.text == notice for e in self.branch):
            self.emit(Noticed(notice, "warning"))

    @classmethod
    def open(cls, settings: Settings, resume: Path | None = None) -> Self:
        """A new session, or the one in the folder `resume`."""
        temporary = not settings.flags.persist
        parent = sessions_folder(settings.project)
        try:
            if temporary:
                parent = Path(tempfile.mkdtemp(prefix="agent-tui-"))
                resume = resume and shutil.copytree(resume, parent / resume.name)
            log = cls(resume or private_folder(parent / str(uuid.uuid4())), temporary=temporary)
        except OSError as error:
            raise SessionError(
                f"Sessions cannot be saved in {parent}: {error.strerror}. "
                "Fix that, or run with --no-session-persistence."
            ) from error
        if not log.events:
            log.emit(SessionStarted(FORMAT, log.id, str(settings.project), str(settings.cwd)))
        return log

    @property
    def tip(self) -> int:
        """The `seq` of the latest event."""
        return self.events[-1].seq if self.events else 0

    def latest(self, kind: type[D], agent: str = "") -> D | None:
        """The branch's last event of this kind."""
        found = (e for e in reversed(self.branch) if isinstance(e, kind) and e.agent == agent)
        return next(found, None)

    @contextmanager
    def listening(self, listener: Callable[[Event], None]) -> Iterator[None]:
        self.listeners.append(listener)
        try:
            yield
        finally:
            self.listeners.remove(listener)

    def emit(self, event: Event) -> None:
        if isinstance(event, Durable):
            event = self._write(event, self.tip)
            self.branch.append(event)
        for listener in tuple(self.listeners):
            listener(event)

    def rewind(self, seq: int) -> None:
        """Go on from event `seq`. Nothing is erased."""
        self.branch = branch_to(self.events, self._write(Rewound(self.tip), seq).seq)

    def close(self, *, discard: bool = False) -> None:
        os.close(self._file)
        if self._temporary or discard:
            shutil.rmtree(self.folder.parent if self._temporary else self.folder)

    def _write(self, event: Durable, parent: int) -> Durable:
        event = replace(event, seq=self.tip + 1, parent=parent, at=round(time.time(), 3))
        try:
            line = _encode(event)
        except UnicodeEncodeError:
            import json

            line = well_formed(json.dumps(msgspec.to_builtins(event), ensure_ascii=False)).encode()
            event = _decoder.decode(line)
        if (redacted := redact_json(line)) != line:
            line, event = redacted, _decoder.decode(redacted)
        if isinstance(event, HookRan) and event.call and event.input == _input(event, self.events):
            line = _encode(replace(event, input={}))
        append(self._file, line + b"\n")
        self.events.append(event)
        return event
