"""Looks under a folder for the files that a rule covers."""

import os
from collections.abc import Callable, Iterator

from agent_tui.permissions.path_patterns import PathPatterns
from agent_tui.permissions.places import Places
from agent_tui.settings.values import Rule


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


def covered(patterns: PathPatterns, places: Places, folder: str) -> Iterator[tuple[str, Rule]]:
    """The topmost paths under `folder` that a rule covers."""

    def enter(path: str) -> bool:
        path = places.in_project(path)
        return patterns.reaches_into(path) and not patterns.match(path)

    for entry in entries(folder, enter):
        if rule := patterns.match(places.in_project(entry.path)):
            yield entry.path, rule
