"""Judges the files that a command touches, those beneath a folder included."""

import os
import re
import subprocess
from collections.abc import Iterator
from fnmatch import fnmatchcase, translate
from functools import cache, lru_cache

from agent_tui.permissions.access import Access
from agent_tui.permissions.files import FileJudge
from agent_tui.permissions.path_patterns import PathPatterns
from agent_tui.permissions.places import Place, within
from agent_tui.permissions.rulings import Ruling, allowed, asked, guarded, ruled
from agent_tui.permissions.shell.effects import WRITES, Listing, Touch
from agent_tui.permissions.shell.wrappers import FROM_INPUT
from agent_tui.permissions.trees import entries
from agent_tui.system.secrets import child_environment

_MAX_ENTRIES = 200_000  # the command itself would take far longer over as many
_QUERY_SECONDS = 3
_SOURCES = ("-", "/dev/null", "/dev/stdin", "/dev/zero", "/dev/random", "/dev/urandom")
_SINKS = ("/dev/null", "/dev/stdout", "/dev/stderr")
_LISTED = Touch("read", FROM_INPUT)
_ADVICE = "name narrower paths, or use the Grep tool, which skips denied files"


class TouchJudge:
    def __init__(self, files: FileJudge, access: Access) -> None:
        self._files = files
        self._places = files.places
        self._sandboxed = access.sandboxed
        self._may_query = not access.hypothetical
        self._entries_left = _MAX_ENTRIES
        self._queries_left = 4
        self.loses_data = False
        self.changed: list[tuple[Touch, str]] = []  # each write, with its real path

    def _restrictions(self, *, writes: bool, unhidden: bool = False) -> list[PathPatterns]:
        """Those that we must look out for. The sandbox sees to denies, unless `unhidden`."""
        rules = self._files.rules
        tables = (rules.ask,) if self._sandboxed and not unhidden else rules.restrictions
        return [patterns for t in tables if (patterns := t.writes if writes else t.reads)]

    @staticmethod
    def is_void(touch: Touch) -> bool:
        return touch.arg.value in (_SINKS if touch.kind in WRITES else _SOURCES)

    def judge(self, touch: Touch, cwd: str | None, *, covered: bool) -> Iterator[Ruling]:
        """`covered`: the command's own approval stands for its files, unless a rule objects."""
        value = touch.arg.value
        if value is None or (cwd is None and not value.startswith("/")):
            yield from self._unknown(touch, covered)
            if value is None:
                return
            cwd, covered = str(self._files.cwd), True
        place = self._places.locate(os.path.join(cwd or "/", value))
        if touch.kind in WRITES:
            yield from self._write(touch, place, covered)
            return
        is_folder = os.path.isdir(place.real)
        # A denied file's name and size are no secret.
        opens = touch.kind != "list" or (is_folder and not touch.arg.globbed)
        if opens and (objection := self._files.read_objection(place)):
            yield objection
            return
        working = self._places.is_working(place, self._files.cwd)
        if not covered and not working:
            yield self._files.read_by_default(place)
        if touch.kind == "list" or not is_folder:
            return
        subject = self._files.subject("search", place)
        if self._places.holds_secret(place.real) and not self._sandboxed:
            yield guarded(subject, "it holds a file with an API key")
        elif touch.kind == "search":
            restrictions = self._restrictions(writes=False, unhidden=not working)
            yield from self._beneath(touch, place, subject, restrictions)

    def _unknown(self, touch: Touch, covered: bool) -> Iterator[Ruling]:
        writes = touch.kind in WRITES
        subject = f"{'write' if writes else 'read'} {touch.arg.source or 'the files in its input'}"
        restrictions = self._restrictions(writes=writes)
        if writes and self._files.mode == "plan":
            yield guarded(subject, "plan mode changes no files")
        elif restrictions and touch.kind != "list":
            yield guarded(subject, "it could be a restricted path", restrictions[0].rules[0])
        elif not covered or touch.kind != "list":
            yield asked(subject, "only running it would tell the path")

    def _write(self, touch: Touch, place: Place, covered: bool) -> Iterator[Ruling]:
        files = self._files
        self.changed.append((touch, place.real))
        self.loses_data |= touch.kind == "replace" and os.path.isfile(place.real)
        if place.written.startswith(("/dev/tcp/", "/dev/udp/")):
            yield asked(files.subject("write", place), "bash opens a connection for this path")
        elif not covered or files.mode == "plan":
            yield files.write(place, by_shell=True)
        elif objection := files.write_objection(place):
            yield objection
        if touch.kind == "remove" and os.path.isdir(place.real):
            subject = files.subject("remove", place)
            vital = (*self._places.working_folders, str(files.cwd), os.path.expanduser("~"))
            if place.real.count("/") < 2 or any(within(path, place.real) for path in vital):
                yield guarded(subject, "it is a system, home or working folder, or holds one")
            elif self._places.holds_control(place):
                yield guarded(subject, "it holds a protected path")
            else:
                yield from self._beneath(touch, place, subject, self._restrictions(writes=True))

    def _beneath(
        self, touch: Touch, place: Place, subject: str, restrictions: list[PathPatterns]
    ) -> Iterator[Ruling]:
        """The first objection to something under a folder."""
        name_of = self._places.in_project

        def enter(folder: str) -> bool:
            anchored = f"{folder.removeprefix(place.real)}/"
            if anchored in touch.skips or _like(f"{os.path.basename(folder)}/", touch.skips):
                return False
            return touch.follows or any(p.reaches_into(name_of(folder)) for p in restrictions)

        roots = [place.real]
        for root in roots if touch.follows or restrictions else ():
            for entry in entries(root, enter):
                self._entries_left -= 1
                if self._entries_left < 0:
                    reason = f"it holds more than {_MAX_ENTRIES:,} files to check"
                    yield _unchecked(subject, reason, restrictions)
                    return
                if not _named(touch, entry.name) and not entry.is_symlink():
                    continue
                odd = touch.mangled and re.search(touch.mangled, entry.path[len(root) :])
                if odd and _named(touch, entry.name):
                    yield from self._unknown(_LISTED, covered=False)
                if not _opens(touch, entry):
                    continue
                for patterns in restrictions:
                    if rule := patterns.match(name_of(entry.path)):
                        found = f"it reaches {self._files.shorten(entry.path)}"
                        advice = f": {_ADVICE}" if touch.kind == "search" else ""
                        yield ruled(subject, rule, found + advice)
                        if rule.decision == "deny":
                            return
                        restrictions = [other for other in restrictions if other is not patterns]
                if touch.follows and entry.is_symlink():
                    yield from self._followed(entry.path)
                    target = os.path.realpath(entry.path)
                    if os.path.isdir(target) and not any(within(target, known) for known in roots):
                        roots.append(target)

    def shown(self, listing: Listing, subject: str) -> Iterator[Ruling]:
        """Objections to the files that git or rg would pick out by itself."""
        restrictions = self._restrictions(writes=False, unhidden=True)  # git keeps copies
        if not restrictions and not listing.mangled:
            return
        if listing.argv and not self._may_query:
            program = listing.argv[0]
            yield allowed(subject, f"unless a file is off limits: a session asks {program} which")
            return
        self._queries_left -= 1
        safe_path, _ = self._places.program_folders
        names = _run(listing, safe_path) if self._queries_left >= 0 else None
        if names is None:
            yield _unchecked(subject, "the files that it would show are not known", restrictions)
            return
        resolve = cache(os.path.realpath)
        for name in sorted(names):
            folder, file = os.path.split(os.path.join(listing.base, name))
            path = f"{resolve(folder)}/{file}"
            matches = (patterns.match(self._places.in_project(path)) for patterns in restrictions)
            if rule := next(filter(None, matches), None):
                yield ruled(subject, rule, f"it would show {name}: {_ADVICE}")
                if rule.decision == "deny":
                    return
            elif listing.mangled and re.search(listing.mangled, f"/{name}"):
                yield from self._unknown(_LISTED, covered=False)
            elif listing.mangled and (os.path.islink(path) or resolve(folder) != folder):
                yield from self._followed(path)

    def _followed(self, link: str) -> Iterator[Ruling]:
        if (ruling := self._files.read(self._places.locate(link))).decision != "allow":
            yield ruling


def _unchecked(subject: str, reason: str, restrictions: list[PathPatterns]) -> Ruling:
    if restrictions:
        return guarded(subject, f"{reason}, and a rule restricts some", restrictions[0].rules[0])
    return asked(subject, reason)


def _like(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns if "[" not in pattern)


def _named(touch: Touch, name: str) -> bool:
    """Whether the command's filters could let this name through."""
    return not _like(name, touch.skips) and bool(_filter(touch.only).match(name))


@lru_cache(16)
def _filter(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One that we cannot read lets everything through."""
    plain = not any(re.search(r"[\[\\/]", pattern) for pattern in patterns)
    return re.compile("|".join(map(translate, patterns)) if plain else "", re.IGNORECASE)


def _opens(touch: Touch, entry: os.DirEntry[str]) -> bool:
    if touch.kind == "remove":
        return True
    if os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir():
        return entry.is_symlink() and touch.follows and not touch.mangled
    return _named(touch, entry.name) and (touch.follows or not entry.is_symlink())


def _run(listing: Listing, path: list[str]) -> set[str] | None:
    if listing.argv is None:
        return None
    try:
        done = subprocess.run(
            listing.argv,
            cwd=listing.folder,
            env=child_environment({"GIT_OPTIONAL_LOCKS": "0", "PATH": os.pathsep.join(path)}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_QUERY_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    if done.returncode not in (0, 1):
        return None
    names = {os.fsdecode(name).strip("\n") for name in done.stdout.split(b"\0")} - {""}
    return names | {name.partition(":")[2] for name in names if ":" in name}  # git grep's REV:
