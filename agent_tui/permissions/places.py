"""Where a path lies: in a working folder, among protected files, or where a key is kept."""

import os
import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from agent_tui.settings import protected
from agent_tui.settings.folders import project_root
from agent_tui.settings.values import Settings

_CONTROLS = frozenset({*protected.AGENT_SETTINGS, ".git", ".claude.json"})
_STARTUP = tuple(f"/{name}/" for name in (*protected.STARTUP, *protected.BUILD_FOLDERS))
_PROCESS_SECRETS = re.compile(r"/proc/.+/(environ|mem)")


def within(path: str, folder: str) -> bool:
    return path.startswith(folder) and (path[len(folder) :][:1] in ("", "/") or folder == "/")


def _both_spellings(paths: Iterable[Path]) -> set[str]:
    return {spelling for path in paths for spelling in (str(path), os.path.realpath(path))}


class Place(NamedTuple):
    written: str  # normalised, with its links left alone
    real: str
    names: tuple[str, ...]  # both; in a worktree, as the project's own copy is called


class Places:
    def __init__(self, settings: Settings, own_files: Path, worktrees: dict[Path, str]) -> None:
        self.settings = settings
        self._own_files = own_files
        self._worktrees = worktrees  # each other folder that a conversation works in -> its root
        self._resolve = lru_cache(1024)(os.path.realpath)

    def visit(self, cwd: Path) -> None:
        """Note a conversation's folder, so that the project's rules hold in a worktree of it."""
        if cwd != self.settings.cwd and cwd not in self._worktrees:
            root = project_root(cwd)
            self._worktrees[cwd] = "" if root == self.settings.project else os.path.realpath(root)

    def locate(self, path: str) -> Place:
        written = "/" + os.path.normpath(path).lstrip("/")
        # What `/proc/self` and `/dev/fd` lead to depends on who looks.
        real = os.path.realpath(path.replace("\0", ""))
        if written.startswith(("/proc/", "/dev/fd/")) and not real.startswith("/proc/"):
            return Place(written, written, (written, real))
        return Place(written, real, tuple({self.in_project(n): 0 for n in (written, real)}))

    @property
    def worktree_roots(self) -> list[str]:
        return list(filter(None, self._worktrees.values()))

    def in_project(self, path: str) -> str:
        for root in self.worktree_roots:
            if within(path, root):
                return self.project + path[len(root) :]
        return path

    @cached_property
    def project(self) -> str:
        return os.path.realpath(self.settings.project)

    @cached_property
    def launch(self) -> str:
        return os.path.realpath(self.settings.cwd)

    @cached_property
    def working_folders(self) -> tuple[str, ...]:
        return (self.launch, self.project, *map(os.path.realpath, self.settings.extra_dirs))

    def is_working(self, place: Place, cwd: Path) -> bool:
        folders = (*self.working_folders, self._worktrees.get(cwd))
        return any(within(place.real, folder) for folder in folders if folder)

    @cached_property
    def program_folders(self) -> tuple[list[str], list[str]]:
        """The folders on PATH: those that only the user fills, and those that the model can."""
        safe: list[str] = []
        exposed: list[str] = []
        for folder in os.get_exec_path({**os.environ, **self.settings.env}):
            real = os.path.realpath(os.path.join(self.launch, folder))
            inside = any(within(real, working) for working in self.working_folders)
            (exposed if inside else safe).append(real)
        return safe, exposed

    def is_own(self, place: Place) -> bool:
        return within(place.real, os.path.realpath(self._own_files))

    def is_control(self, place: Place) -> bool:
        """Whether writing here could change what runs without asking."""
        for name in place.names:
            if not _CONTROLS.isdisjoint(self._below_project(name).split("/")):
                return True
            if any(within(name.lower(), control) for control in self._controls):
                return True
        return False

    def holds_control(self, place: Place) -> bool:
        return any(within(control, place.real.lower()) for control in self._controls)

    def is_startup(self, place: Place) -> bool:
        paths = [f"{self._below_project(name)}/" for name in place.names]
        return any(part in path for part in _STARTUP for path in paths)

    def _below_project(self, path: str) -> str:
        # The project itself may live in a folder with a protected name.
        below = path[len(self.project) :] if within(path, self.project) else path
        return below.lower().replace("/.claude/worktrees/", "/")

    @cached_property
    def _controls(self) -> set[str]:
        """Our folders and the settings files in use, and wherever links from them lead."""
        folders = *protected.agent_folders(), *protected.key_stores()  # these name the endpoint
        linked = (self.settings.project / name for name in _CONTROLS)
        paths = _both_spellings([*folders, *self.settings.files, *filter(os.path.islink, linked)])
        return {path.lower() for path in paths if not within(self.project, path)}

    def is_secret(self, path: str) -> bool:
        stored = any(within(path.lower(), key) for key in self._keys)
        return stored or bool(_PROCESS_SECRETS.fullmatch(path))

    def leads_to_secret(self, path: str) -> bool:
        """`is_secret` for each of many files, which share a few folders."""
        folder, name = os.path.split(path)
        link = os.path.islink(path)
        return self.is_secret(os.path.realpath(path) if link else f"{self._resolve(folder)}/{name}")

    def holds_secret(self, folder: str) -> bool:
        keys = (key for key, path in self._keys.items() if os.path.exists(path))
        return within(folder, "/proc") or any(within(key, folder.lower()) for key in keys)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {path.lower(): path for path in _both_spellings(protected.key_stores())}
