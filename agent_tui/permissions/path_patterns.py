"""Path rules, held as one tree of segments so that a match costs the same for 1 rule or 1,000."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from unicodedata import normalize

from agent_tui.settings.values import Rule, Settings

_WILD = re.compile(r"[*?\[\\]")
_LITERAL_END = re.compile(r"[*?\]\\]")


def escape(path: str) -> str:
    return _WILD.sub(r"\\\g<0>", path)


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]


class _Node:
    __slots__ = ("deep", "literal", "loops", "rule", "wild")

    def __init__(self, *, loops: bool = False) -> None:
        self.literal: dict[str, _Node] = {}
        self.wild: dict[tuple[str, str, str], _Node] = {}  # by fixed start, fixed end and pattern
        self.deep: _Node | None = None  # what follows a `**`
        self.loops = loops
        self.rule: Rule | None = None

    def child(self, segment: str) -> "_Node":
        if segment == "**":
            self.deep = self.deep or _Node(loops=True)
            return self.deep
        if not _WILD.search(segment):
            return self.literal.setdefault(segment, _Node())
        pattern = re.sub(r"\\(.)", _unescape, segment).replace("[^", "[!")
        key = (_WILD.split(segment)[0], _LITERAL_END.split(segment)[-1], pattern)
        return self.wild.setdefault(key, _Node())

    def after(self, name: str) -> Iterator["_Node"]:
        if self.loops:
            yield self
        if name in self.literal:
            yield self.literal[name]
        for (start, end, pattern), node in self.wild.items():
            # A folder that is really called `[id]` matches the pattern `[id]`.
            fits = name.endswith(end) and name.startswith(start)
            if fits and (name == pattern or fnmatchcase(name, pattern)):
                yield node


def _unescape(match: re.Match[str]) -> str:
    return f"[{match[1]}]" if match[1] in "*?[" else match[1]


def _with_empty_stars(nodes: Iterable[_Node]) -> tuple[_Node, ...]:
    found: dict[_Node, None] = {}
    for first in nodes:
        node: _Node | None = first
        while node and node not in found:
            found[node] = None
            node = node.deep
    return tuple(found)


class PathPatterns:
    """gitignore-style patterns. Those that restrict (deny and ask rules) are read broadly."""

    def __init__(self, rules: Iterable[tuple[Rule, str]], settings: Settings, *, broad: bool):
        self._root = _Node()
        self._broad = broad
        self._settings = settings
        self._resolve = cache(os.path.realpath)
        self._folder_states = lru_cache(4096)(self._states)
        self.rules: list[Rule] = []
        for rule, pattern in rules:
            self.rules.append(rule)
            for segments in self._spellings(pattern, rule.anchor):
                node = self._root
                for segment in segments:
                    node = node.child(self._fold(segment))
                node.rule = node.rule or rule

    def __bool__(self) -> bool:
        return bool(self.rules)

    def match(self, path: str) -> Rule | None:
        """The rule that covers `path`, which is absolute and normalised."""
        if not self.rules:
            return None
        folder, _, name = self._fold(path).rpartition("/")
        nodes = self._step(self._folder_states(folder), name)
        return next((node.rule for node in nodes if node.rule), None)

    def reaches_into(self, folder: str) -> bool:
        """Whether some path under `folder` could match."""
        return bool(self.rules and self._folder_states(self._fold(folder)))

    def _fold(self, text: str) -> str:
        # On macOS `.ENV` opens `.env`, and an accent may be stored apart from its letter.
        return normalize("NFC", text.lower()) if self._broad else text

    def _states(self, folder: str) -> tuple[_Node, ...]:
        nodes = _with_empty_stars([self._root])
        for name in _segments(folder):
            nodes = self._step(nodes, name)
        return nodes

    @staticmethod
    def _step(nodes: tuple[_Node, ...], name: str) -> tuple[_Node, ...]:
        return _with_empty_stars(after for node in nodes for after in node.after(name))

    def _spellings(self, pattern: str, anchor: Path) -> Iterator[list[str]]:
        """The pattern from the root: as written, and with the links in its fixed start followed."""
        bases, rest = self._anchored(pattern, anchor)
        segments = _segments(rest)
        if self._broad or segments[-1:] != ["*"]:
            segments.append("**")  # a folder's rule covers what it holds
        fixed = next((i for i, name in enumerate(segments) if _WILD.search(name)), 0)
        # A link in the project must not widen an allow rule.
        if not self._broad and not pattern.startswith(("//", "~")):
            fixed = 0
        for base in bases:
            start = os.path.join(base, *segments[:fixed])
            for spelling in {os.path.normpath(start), self._resolve(start)}:
                yield _segments(escape(spelling)) + segments[fixed:]

    def _anchored(self, pattern: str, anchor: Path) -> tuple[set[str], str]:
        settings = self._settings
        if pattern.startswith("//"):
            return {"/"}, pattern
        if pattern == "~" or pattern.startswith("~/"):
            return {os.path.expanduser("~")}, pattern[1:]
        folders = [settings.cwd, settings.project] if self._broad else [settings.cwd]
        if pattern.startswith("/"):
            folders, rest = [anchor], os.path.normpath(pattern[1:] or ".")
        else:
            rest = os.path.normpath(pattern)
            if self._broad:
                floats = "/" not in rest.removesuffix("/**").removeprefix("**/")
            else:
                floats = "/" not in pattern.rstrip("/")
            if floats and rest.partition("/")[0] not in (".", ".."):
                rest = f"**/{rest}"
                folders += settings.extra_dirs if self._broad else ()
        names = _segments(rest)
        steps = [name for name in names if name in (".", "..")]
        bases = {os.path.normpath(os.path.join(folder, *steps)) for folder in folders}
        return bases, "/".join(names[len(steps) :])
