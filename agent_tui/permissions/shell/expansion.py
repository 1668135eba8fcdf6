"""Turns a word into the arguments that bash would pass, where that can be known."""

import os
import re
import subprocess
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agent_tui.permissions.shell.nodes import TOP_LEVEL, Word
from agent_tui.permissions.trees import MAX_ENTRIES
from agent_tui.settings.folders import project_root
from agent_tui.system.process import system_program
from agent_tui.system.secrets import child_environment

# Quoted characters hide behind control codes, which no accepted line holds.
_SPECIAL, _HIDDEN = "*?[]{},~", "\x01\x02\x03\x04\x05\x06\x07\x08"
_HIDE, _SHOW = str.maketrans(_SPECIAL, _HIDDEN), str.maketrans(_HIDDEN, _SPECIAL)
_FOR_FNMATCH = _SHOW | {1: "[*]", 2: "[?]", 3: "[[]"}
_ACTIVE = re.compile(r"[*?\[{~]")
_GLOB = re.compile(r"[*?]|\[.*\]", re.DOTALL)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_WORDS = 64
_MAX_LENGTH = 10_000
LISTED = "\0"  # starts the value of a variable that holds one of the names that a command lists


class Arg(NamedTuple):
    value: str | None  # None: only running it would tell
    source: str
    single: bool = True  # else an unknown one may stand for several arguments, or none
    globbed: bool = False
    assigns: bool = False  # a leading NAME=value


class Expander:
    def __init__(self, *, may_query: bool) -> None:
        self._entries_left = MAX_ENTRIES
        self._top_level = cache(_top_level if may_query else _likely_top_level)

    def value(self, word: Word, variables: Mapping[str, str]) -> str | None:
        """What an assignment of `word` stores."""
        if any("~" in piece.text and not piece.quoted for piece in word.pieces):
            return None
        quoted = Word(word.source, tuple(piece._replace(quoted=True) for piece in word.pieces))
        return next((arg.value for arg in self.arguments(quoted, variables)), "")

    def arguments(self, word: Word, variables: Mapping[str, str]) -> list[Arg]:
        single = all(
            piece.quoted or (piece.kind == "text" and not _ACTIVE.search(piece.text))
            for piece in word.pieces
        )
        unknown = [Arg(None, word.source, single)]
        text = ""
        for kind, part, quoted in word.pieces:
            if kind != "text":
                known = variables.get(part) if kind == "variable" else None
                if part == TOP_LEVEL and "PWD" in variables:
                    known = self._top_level(variables["PWD"])
                if (
                    known is None
                    or LISTED in known
                    or (not quoted and re.search(r"[\s*?\[\\]", known))
                ):
                    return unknown
                part, quoted = known, True
            text += part.translate(_HIDE) if quoted else part
            if len(text) > _MAX_LENGTH:
                return unknown
        if not _ACTIVE.search(text):
            vanishes = not text and not any(piece.quoted for piece in word.pieces)
            return [] if vanishes else [Arg(text.translate(_SHOW), word.source)]
        # Braces expand before variables do, and can change their names.
        if "{" in text and any(piece.kind != "text" for piece in word.pieces):
            return unknown
        alternatives = _braces(text)
        found = [self._paths(each, word.source, variables) for each in alternatives or ()]
        if alternatives is None or None in found:
            return unknown
        return [arg for args in found for arg in args or ()]

    def _paths(self, text: str, source: str, variables: Mapping[str, str]) -> list[Arg] | None:
        if text.startswith("~"):
            if source[:2] not in ("~", "~/") or "HOME" not in variables:
                return None
            text = variables["HOME"].translate(_HIDE) + text[1:]
        elif re.match(r"\w+=(.*:)?~", text):
            return None
        literal = [Arg(text.translate(_SHOW), source)]
        if not _GLOB.search(text):
            return literal
        cwd = "/" if text.startswith("/") else variables.get("PWD")
        matches = None if cwd is None else self._glob(text, cwd)
        if matches is None:
            return None
        return [Arg(path, source, globbed=True) for path in sorted(matches)] or literal

    def _glob(self, pattern: str, cwd: str) -> list[str] | None:
        paths = [""]
        for index, segment in enumerate(pattern.split("/")):
            paths = [f"{path}/" if index else path for path in paths]
            if not _GLOB.search(segment):
                paths = [path + segment.translate(_SHOW) for path in paths]
                continue
            wanted, dotted = segment.translate(_FOR_FNMATCH), segment.startswith(".")
            if re.search(r"\[(?![\w.-]+\])", segment):  # bash's character classes are not ours
                return None
            dots = [".", ".."] if dotted and fnmatchcase("..", wanted) and _globs_dots() else []
            folders, paths = paths, []
            for folder in folders:
                names = _listing(os.path.join(cwd, folder)) + dots
                self._entries_left -= len(names) + 1
                if self._entries_left < 0:
                    return None
                visible = (name for name in names if dotted or not name.startswith("."))
                paths += [folder + name for name in visible if fnmatchcase(name, wanted)]
        return [path for path in paths if os.path.lexists(os.path.join(cwd, path))]


def _top_level(folder: str) -> str | None:
    """Git is asked, since where it refuses a repository it prints nothing, and `cd` goes home."""
    argv = [system_program("git"), "rev-parse", "--show-toplevel"]
    try:
        env = child_environment({})
        done = subprocess.run(argv, cwd=folder, env=env, input=b"", capture_output=True, timeout=3)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    root = os.fsdecode(done.stdout).rstrip("\n")
    return root if root and root.isprintable() else None


def _likely_top_level(folder: str) -> str | None:
    root = project_root(Path(os.path.realpath(folder)))
    return str(root) if (root / ".git").exists() else None


@cache
def _globs_dots() -> bool:
    """Whether `.*` matches `..`, as it did until bash 5.2 brought the option `globskipdots`."""
    try:
        return b"globskipdots" not in Path(system_program("bash")).read_bytes()
    except OSError:
        return True


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []


def _braces(text: str) -> list[str] | None:
    """Expand flat lists such as `a.{py,md}`. Ranges and nested lists are unknown."""
    rest = _BRACES.sub("", text)
    if rest != text and re.search(r"[{}]", rest):
        return None
    if re.search(r",|\.\.", re.sub(r"\{[\w-]*\}", "", rest).partition("{")[2].rpartition("}")[0]):
        return None
    words = [""]
    for index, part in enumerate(_BRACES.split(text)):
        words = [word + end for word in words for end in (part.split(",") if index % 2 else [part])]
        if len(words) > _MAX_WORDS:
            return None
    return words if all(words) else None
