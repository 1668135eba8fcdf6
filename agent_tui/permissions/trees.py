"""Looks under a folder for the files that a rule covers."""

import os
from collections.abc import Callable, Iterator
from itertools import chain, islice

from agent_tui.permissions.path_patterns import PathPatterns
from agent_tui.permissions.places import Places

MAX_ENTRIES = 50_000  # that one verdict looks through
_VIRTUAL = ("/proc", "/sys", "/dev")


def entries(folder: str, enter: Callable[[str], bool]) -> Iterator[os.DirEntry[str]]:
    """Everything under `folder`, nearest first, in the folders that `enter` accepts."""
    folders = [folder]
    for current in folders:
        try:
            with os.scandir(current) as listing:
                for entry in listing:
                    yield entry
                    if entry.is_dir(follow_symlinks=False) and enter(entry.path):
                        folders.append(entry.path)
        except OSError:
            continue


def covered(patterns: PathPatterns, places: Places) -> Iterator[str]:
    """The topmost paths that a rule covers: all in the working folders, and the nearest outside."""
    working = {*places.working_folders, *places.worktree_roots}

    def enter(path: str) -> bool:
        name = places.in_project(path)
        return (
            path not in (*working, *_VIRTUAL)
            and patterns.reaches_into(name)
            and not patterns.match(name)
        )

    walks: list[Iterator[os.DirEntry[str]]] = [entries(folder, enter) for folder in working]
    if not patterns.match("/"):  # a rule against a whole tool must not hide the system itself
        walks.append(islice(entries("/", enter), MAX_ENTRIES))
    return (entry.path for entry in chain(*walks) if patterns.match(places.in_project(entry.path)))
