"""File writes that a crash cannot leave half done."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

DRAFT = ".agent-tui-draft"


def write_atomically(
    path: Path, data: bytes, *, mode: int = 0o666, staging: Path | None = None
) -> None:
    """Replace the file that `path` leads to. `mode` is for a new file; an old one keeps its own.

    A kill can leave the finished draft behind. That is in `staging`, if on the same filesystem.
    """
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    if old and old.st_nlink > 1:
        _write_in_place(target, data, old.st_size)
        return
    draft = target.with_name(f".{os.urandom(6).hex()}{DRAFT}")
    try:
        draft = _create(draft, data, 0o600 if old else mode, staging)
        if old:
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copystat(target, draft)  # the mode, access lists and extended attributes
            os.utime(draft)
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _create(path: Path, data: bytes, mode: int, staging: Path | None) -> Path:
    """Where the system allows, the file has no name until it is whole. Returns that name."""
    if sys.platform == "linux":
        with (
            suppress(OSError),
            open(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, mode), "wb") as file,
        ):
            file.write(data)
            file.flush()
            for name in (folder / path.name for folder in (staging, path.parent) if folder):
                with suppress(OSError):
                    # `link` follows its source only if given a folder's descriptor, though unused.
                    os.link(f"/proc/self/fd/{file.fileno()}", name, src_dir_fd=file.fileno())
                    return name
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
    return path


def _write_in_place(path: Path, data: bytes, size: int) -> None:
    """For a file with hard links, which a rename would part it from."""
    try:  # it grows first, so that a full disk is met before anything is overwritten
        with open(path, "ab") as file:
            file.write(data[size:])
    except OSError:
        os.truncate(path, size)
        raise
    with open(path, "r+b") as file:
        file.write(data[:size])
        file.truncate(len(data))


def private_folder(path: Path) -> Path:
    """Create `path`, and any missing parents, for the owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path
