"""Reads the Markdown files that configure the agent: instructions, subagents and skills."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from agent_tui.permissions.policy import Policy
from agent_tui.settings import frontmatter
from agent_tui.settings.documents import Warn, read_text
from agent_tui.settings.entries import split_rules
from agent_tui.settings.folders import claude_folder, project_folders
from agent_tui.settings.trust import extension_files, vouched
from agent_tui.settings.values import Settings, SettingsError


def read_markdown(path: Path, policy: Policy, warn: Warn) -> str | None:
    """The text, or None and a warning."""
    if not policy.may_read(path):
        warn(f"{path} was not loaded: a Read rule denies it.")
        return None
    try:
        return read_text(path, warn)
    except SettingsError as error:
        warn(str(error))
        return None


def leaves(path: Path, boundary: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(boundary))


class Definition(NamedTuple):
    path: Path
    root: Path  # the folder of its kind
    front: dict[str, Any]
    body: str
    is_users: bool
    trusted: bool  # its front matter may grant, and not only narrow


def definitions(kind: str, settings: Settings, policy: Policy, warn: Warn) -> Iterator[Definition]:
    """The "agents", "commands" or "skills": the user's, then the project's from its root down."""
    own = claude_folder()
    projects = (folder / ".claude" for folder in project_folders(settings.project, settings.cwd))
    for folder in dict.fromkeys((own, *projects)):
        for path in extension_files(folder, kind):
            is_users = folder == own
            if not is_users and leaves(path, settings.project):
                warn(f"{path} was not loaded: it links outside the project.")
            elif (text := read_markdown(path, policy, warn)) is not None:
                front, body = _parse(text)
                trusted = is_users or vouched(settings, path, front)
                yield Definition(path, folder / kind, front, body, is_users, trusted)


_parse = lru_cache(maxsize=1024)(frontmatter.parse)  # they are read again for each turn


def as_list(value: Any) -> tuple[str, ...] | None:
    """A front matter list of tools or names, written as YAML or as one line."""
    if value is None:
        return None
    items = value if isinstance(value, list) else [value]
    return tuple(rule for item in items for rule in split_rules(str(item)))


def as_flag(value: Any, default: bool = False) -> bool:
    return default if value is None else str(value).lower() in ("true", "yes")
