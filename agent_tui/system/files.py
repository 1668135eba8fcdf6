"""Walking a project, and file writes that a crash cannot leave half done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace the file that `path` leads to. `mode` is for a new file; an old one keeps its own."""
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    if old and old.st_nlink > 1:
        _write_in_place(target, data)
        return
    draft = target.with_name(f".{os.urandom(6).hex()}.agent-tui-draft")
    first_mode = 0o600 if old else mode
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            file.write(data)
        if old:
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copystat(target, draft)  # the mode, access lists and extended attributes
            os.utime(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write_in_place(path: Path, data: bytes) -> None:
    """For a file with hard links, which a rename would part it from."""
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()


def private_folder(path: Path) -> Path:
    """Create `path`, and any missing parents, for the owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def in_repository(path: Path) -> bool:
    return any(os.path.exists(folder / ".git") for folder in (path, *path.parents))


def entries(root: Path, depth: int | None = None) -> Iterator[str]:
    """The files, links and folders under `root` that git would not ignore, as relative paths."""
    import rignore

    start = len(os.path.join(root, ""))
    walker = rignore.walk(
        root,
        ignore_hidden=False,
        read_ignore_files=False,
        require_git=in_repository(root),  # then no .gitignore above the repository counts
        overrides=["!.git"],
        max_depth=depth,
    )
    while True:
        # An unreadable folder, a bad ignore rule or a name that is not UTF-8 costs only itself.
        with suppress(OSError, ValueError):
            for path in walker:
                if relative := str(path)[start:]:
                    yield relative
            return


def walk(root: Path) -> Iterator[str]:
    """The same, less the folders."""
    prefix = os.path.join(root, "")
    return (entry for entry in entries(root) if not os.path.isdir(prefix + entry))
