"""Finds CLAUDE.md, AGENTS.md, rule files and their imports."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from agent_tui.context.markdown_files import leaves, read_markdown
from agent_tui.permissions.policy import Policy
from agent_tui.settings import frontmatter
from agent_tui.settings.documents import Warn
from agent_tui.settings.folders import claude_folder
from agent_tui.settings.trust import extension_files
from agent_tui.settings.values import Settings

_MOST_HOPS = 4
_CODE = r"(?P<code>^ *(?P<fence>`{3,}|~{3,}).*?(?:^ *(?P=fence)|\Z)|`[^`\n]+`)"
_COMMENT = re.compile(_CODE + r"|^<!--.*?-->[ \t]*\n?", re.S | re.M)
_IMPORT = re.compile(_CODE + r"|(?<!\S)@(?P<path>(?:\\ |\S)+)", re.S | re.M)


class Instruction(Struct, frozen=True):
    path: Path
    boundary: Path | None  # what it and its imports may not leave without approval
    hops: int = 0
    is_rule: bool = False

    @property
    def outside(self) -> bool:
        return self.boundary is not None and leaves(self.path, self.boundary)


class Instructions:
    """Each file is read once, however many ways lead to it."""

    def __init__(self, settings: Settings, cwd: Path, policy: Policy, warn: Warn) -> None:
        self._cwd, self._policy, self._warn = cwd, policy, warn
        self._project = settings.project if cwd.is_relative_to(settings.project) else cwd
        self._excludes = settings.instruction_excludes
        self._read: set[str] = set()
        self._visited = {str(cwd)}
        self._waiting: list[tuple[Instruction, Path, list[str]]] = []  # rules, until a path matches

    def at_start(self) -> Iterator[Instruction]:
        """From the most general to the most particular."""
        if os.path.isfile(own := claude_folder() / "CLAUDE.md"):
            yield Instruction(own, None)
        yield from self._rules(claude_folder(), None, self._project)
        for folder in (*reversed(self._cwd.parents), self._cwd):
            yield from self._in_folder(folder)

    def on_touch(self, path: Path) -> Iterator[Instruction]:
        """What newly applies, now that the model works with `path`."""
        text = os.path.normpath(path)
        if os.path.dirname(text) not in self._visited and text.startswith(f"{self._cwd}/"):
            for folder in reversed(Path(text).parents):
                if folder.is_relative_to(self._cwd) and str(folder) not in self._visited:
                    self._visited.add(str(folder))
                    yield from self._in_folder(folder)
        for waiting in list(self._waiting):
            rule, base, patterns = waiting
            if _matches(os.path.relpath(text, base), patterns):
                self._waiting.remove(waiting)
                yield rule

    def read(self, instruction: Instruction) -> tuple[str, list[Instruction]]:
        """Its text, and the files that it imports."""
        path, real = instruction.path, os.path.realpath(instruction.path)
        if real in self._read or (self._excludes and _matches(str(path), list(self._excludes))):
            return "", []
        self._read.add(real)
        text = read_markdown(path, self._policy, self._warn) or ""
        if instruction.is_rule:
            text = frontmatter.parse(text)[1]
        text = _COMMENT.sub(lambda match: match["code"] or "", text).strip()
        names = [match["path"] for match in _IMPORT.finditer(text) if match["path"]]
        imports = (_existing(name.replace("\\ ", " "), path.parent) for name in names)
        hops = instruction.hops + 1
        found = [Instruction(file, instruction.boundary, hops) for file in imports if file]
        return text, found if hops <= _MOST_HOPS else []

    def _in_folder(self, folder: Path) -> Iterator[Instruction]:
        boundary = self._project if folder.is_relative_to(self._project) else folder
        shared = [folder / "CLAUDE.md", folder / ".claude/CLAUDE.md"]
        files = [file for file in shared if os.path.isfile(file)] or [folder / "AGENTS.md"]
        for file in (*files, folder / "CLAUDE.local.md"):
            if os.path.isfile(file):
                yield Instruction(file, boundary)
        if boundary == self._project and folder / ".claude" != claude_folder():
            yield from self._rules(folder / ".claude", boundary, folder)

    def _rules(self, folder: Path, boundary: Path | None, base: Path) -> Iterator[Instruction]:
        for file in extension_files(folder, "rules"):
            rule = Instruction(file, boundary, is_rule=True)
            text = read_markdown(file, self._policy, self._warn)
            if patterns := _patterns(frontmatter.parse(text or "")[0].get("paths")):
                self._waiting.append((rule, base, patterns))
            elif text:
                yield rule


def _existing(name: str, folder: Path) -> Path | None:
    """An `@word` that names no file is only a word. It may end a sentence."""
    for candidate in (name, name.rstrip(".,;:!?)")):
        path = os.path.normpath(folder / os.path.expanduser(candidate))
        if os.path.isfile(path):
            return Path(path)
    return None


def _patterns(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value] if value else []
    parts = (part for item in items for part in re.split(r",(?![^{]*})", str(item)))
    return [pattern for part in parts if (pattern := part.strip(" \"'"))]


def _matches(path: str, patterns: list[str]) -> bool:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.MATCHBASE
    return glob.globmatch(path, patterns, flags=flags)
