"""Walks a project as git sees it."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

ODD_NAMES = "Files whose names are not UTF-8 were skipped. A shell command can reach them."


def in_repository(path: Path) -> bool:
    return any(os.path.exists(folder / ".git") for folder in (path, *path.parents))


def entries(
    root: Path, depth: int | None = None, on_odd_name: Callable[[], object] = str
) -> Iterator[str]:
    """The files, links and folders under `root` that git would not ignore, as relative paths."""
    _refuse_endless_rules(map(str, (root, *root.parents)))
    start, ahead = len(os.path.join(root, "")), {str(root)}
    for path in _paths(root, depth, on_odd_name):
        if path in ahead:
            ahead.update(folders := _folders_in(path))
            _refuse_endless_rules(folders)
        if relative := path[start:]:
            yield relative


def _paths(root: Path, depth: int | None, on_odd_name: Callable[[], object]) -> Iterator[str]:
    import rignore

    walker = rignore.walk(
        root,
        ignore_hidden=False,
        read_ignore_files=False,
        require_git=in_repository(root),  # then no .gitignore above the repository counts
        overrides=["!.git"],
        max_depth=depth,
    )
    while True:
        try:
            yield from map(str, walker)
            return
        except ValueError:  # the walker cannot give a name that is not UTF-8
            on_odd_name()
        except OSError:  # an unreadable folder or a bad ignore rule costs only itself
            continue


def _folders_in(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as listing:
        return [entry.path for entry in listing if entry.is_dir(follow_symlinks=False)]
    return []


def _refuse_endless_rules(folders: Iterable[str]) -> None:
    """The walker would read a pipe or a device for ever, and no thread could run meanwhile."""
    for rules in (os.path.join(folder, ".gitignore") for folder in folders):
        if os.access(rules, os.R_OK) and not os.path.samefile(rules, os.devnull):
            mode = os.stat(rules).st_mode
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                raise OSError(f"{rules} is not a regular file")
