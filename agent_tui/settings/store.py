"""What we remember for a project: approvals, trust and preferences. A released file format."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field, to_builtins

from agent_tui.events.values import Decision, Json
from agent_tui.settings.documents import read_document
from agent_tui.settings.entries import convert
from agent_tui.settings.folders import abbreviate, project_data
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.system.files import private_folder, write_atomically

FORMAT = 1
NEW = "[new] "  # marks, when trust is asked again, the lines that are the reason
_LOCK_SECONDS = 5


class Stored(Struct):
    format: int = FORMAT
    trusted: bool = False
    accepted: list[str] = field(default_factory=list)  # a digest of each line that was trusted
    rules: dict[Decision, list[str]] = field(default_factory=dict)
    preferences: Json = field(default_factory=dict)  # by a setting's name
    approvals: dict[str, list[str]] = field(default_factory=dict)


def location(project: Path) -> Path:
    return project_data(project) / "remembered.toml"


def read(path: Path) -> Stored:
    document = read_document(path)
    if document is None:
        return Stored()
    if isinstance(found := document.get("format"), int) and found > FORMAT:
        raise SettingsError(
            f"{abbreviate(path)} has format {found}, from a newer agent-tui; "
            f"this one reads up to {FORMAT}. Upgrade to use it."
        )
    try:
        stored: Stored = convert(document, Stored)
    except ValueError as error:
        raise SettingsError(f"{abbreviate(path)} is damaged: {error}.") from None
    return stored


def write_private(path: Path, document: Json) -> None:
    import tomli_w

    private_folder(path.parent)
    write_atomically(path, tomli_w.dumps(document).encode(), mode=0o600)


@contextmanager
def _editing(project: Path) -> Iterator[Stored]:
    """Read, change and write under a lock, so that two sessions lose nothing of each other's."""
    from filelock import FileLock

    path = location(project)
    try:
        with FileLock(private_folder(path.parent) / "remembered.lock", _LOCK_SECONDS, 0o600):
            yield (stored := read(path))
            write_private(path, to_builtins(stored))
    except OSError as error:
        cause = error.strerror or "another agent-tui holds its lock"
        raise SettingsError(f"{abbreviate(path)} cannot be saved: {cause}.") from error


def digest(wish: str) -> str:
    return hashlib.sha256(wish.removeprefix(NEW).encode()).hexdigest()


def trust(settings: Settings) -> None:
    """Accept what `settings.withheld` showed, and nothing that the files have gained since."""
    with _editing(settings.project) as stored:
        stored.trusted = True
        stored.accepted = sorted({*stored.accepted, *map(digest, settings.withheld)})


def distrust(project: Path) -> None:
    with _editing(project) as stored:
        stored.trusted, stored.accepted = False, []


def save_rule(project: Path, decision: Decision, text: str) -> None:
    with _editing(project) as stored:
        stored.rules[decision] = list(dict.fromkeys([*stored.rules.get(decision, []), text]))


def remove_rule(project: Path, decision: Decision, text: str) -> bool:
    """Returns whether there was such a remembered rule."""
    with _editing(project) as stored:
        before = stored.rules.get(decision, [])
        stored.rules[decision] = [rule for rule in before if rule != text]
    return text in before


def save_preference(project: Path, key: str, value: object) -> None:
    """`key` is a setting's name, such as "ui.theme". None forgets the preference."""
    with _editing(project) as stored:
        stored.preferences[key] = value
        if value is None:
            del stored.preferences[key]


def remember(project: Path, key: str, value: str) -> None:
    with _editing(project) as stored:
        stored.approvals[key] = list(dict.fromkeys([*stored.approvals.get(key, []), value]))


def remembered(project: Path, key: str) -> list[str]:
    return read(location(project)).approvals.get(key, [])
