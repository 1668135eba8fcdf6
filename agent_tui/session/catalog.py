"""The stored sessions of a project."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from agent_tui.events.durable import Durable, Prompted, Renamed, Replied
from agent_tui.session.ledger import Ledger
from agent_tui.session.log import LOG_NAME, SessionError, read_events, sessions_folder
from agent_tui.system.files import write_atomically

_CACHE_NAME = "summary.json"


class SessionInfo(msgspec.Struct, frozen=True):
    id: str
    folder: Path
    title: str
    updated: float
    rounds: int
    cost: float | None


class _Summary(msgspec.Struct, frozen=True):
    """Saves reading the log. It holds only while the log has this size."""

    size: int
    title: str
    rounds: int
    cost: float | None


def title_of(events: list[Durable]) -> str:
    """The name that it was given, else its first prompt."""
    names = (e.title for e in reversed(events) if isinstance(e, Renamed))
    prompts = (e.typed or e.text for e in events if isinstance(e, Prompted) and not e.agent)
    return " ".join((next(names, "") or next(prompts, ""))[:200].split())


def summarize(folder: Path, events: list[Durable], size: int) -> _Summary:
    rounds = sum(isinstance(event, Replied) and not event.agent for event in events)
    summary = _Summary(size, title_of(events), rounds, Ledger(events).total.cost)
    with suppress(OSError):
        write_atomically(folder / _CACHE_NAME, msgspec.json.encode(summary), mode=0o600)
    return summary


def _summary(folder: Path, size: int) -> _Summary:
    with suppress(OSError, ValueError), open(f"{folder}/{_CACHE_NAME}", "rb") as file:
        if (cached := msgspec.json.decode(file.read(), type=_Summary)).size == size:
            return cached
    try:
        return summarize(folder, read_events(folder)[0], size)
    except (SessionError, OSError) as error:
        return _Summary(size, str(error), 0, None)


def _stored(project: Path) -> list[tuple[Path, os.stat_result]]:
    parent, found = sessions_folder(project), []
    for name in os.listdir(parent) if parent.is_dir() else ():
        with suppress(OSError):
            found.append((parent / name, os.stat(f"{parent}/{name}/{LOG_NAME}")))
    return sorted(found, key=lambda session: -session[1].st_mtime_ns)


def list_sessions(project: Path) -> list[SessionInfo]:
    """Newest first, without those in which nothing was said."""
    return [
        SessionInfo(folder.name, folder, summary.title, stat.st_mtime, summary.rounds, summary.cost)
        for folder, stat in _stored(project)
        if (summary := _summary(folder, stat.st_size)).title
    ]


def latest_session(project: Path) -> Path:
    for folder, stat in _stored(project):
        if _summary(folder, stat.st_size).title:
            return folder
    raise SessionError(f"There is no session to continue in {project}.")


def find_session(project: Path, name: str) -> Path:
    """By its id, the start of its id, or its title."""
    found = [folder for folder, _ in _stored(project) if name and folder.name.startswith(name)]
    found = found or [info.folder for info in list_sessions(project) if info.title == name]
    if len(found) == 1:
        return found[0]
    problem = f"{len(found)} sessions match" if found else "No session matches"
    raise SessionError(f"{problem} {name!r} in {project}. `agent-tui sessions` lists them.")
