"""What a sandboxed command may do with files, in no platform's terms."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Right = Literal["hidden", "read", "write"]


class SandboxError(Exception):
    """The sandbox cannot be set up. The message says why."""


class Bounds(NamedTuple):
    """All else can be read and not written. The narrowest path decides; on a tie, the stricter."""

    writable: tuple[Path, ...]
    read_only: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    visible: tuple[Path, ...] = ()
    absent: tuple[Path, ...] = ()  # files that must not appear, where a placeholder would break git

    def rights(self) -> dict[Path, Right]:
        """The right that starts at each real path, parents first."""
        writable = self._granted(self.writable)
        visible = self._granted(self.visible) | writable
        read_only, hidden = _real(self.read_only), _real(self.hidden)

        def right(path: Path) -> Right:
            if _depth(path, hidden) >= max(_depth(path, visible), 1):
                return "hidden"
            return "write" if _depth(path, writable) > _depth(path, read_only) else "read"

        paths = visible | read_only | hidden
        return {path: right(path) for path in sorted(paths)}

    def _granted(self, paths: Iterable[Path]) -> set[Path]:
        """Less those that a command could have swapped for a link to somewhere else."""
        return _real(
            path
            for path in paths
            if all(
                Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
                for folder in self.writable
                if folder in path.parents
            )
        )


def inherited(path: Path, rights: dict[Path, Right]) -> Right:
    """The right that `path` would have from the folders above it."""
    return next((rights[parent] for parent in path.parents if parent in rights), "read")


def pinned(rights: dict[Path, Right]) -> set[Path]:
    """Writable folders that must keep their names, since renaming one would free what is in it."""
    return {
        parent
        for path, right in rights.items()
        if right != "write"
        for parent in path.parents
        if parent not in rights and inherited(parent, rights) == "write"
    }


def _real(paths: Iterable[Path]) -> set[Path]:
    return {Path(os.path.realpath(path)) for path in paths}


def _depth(path: Path, among: set[Path]) -> int:
    return next((len(above.parts) for above in (path, *path.parents) if above in among), 0)
