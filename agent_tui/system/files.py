"""File writes that a crash cannot leave half done."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path


def write_atomically(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Replace the file that `path` leads to. `mode` is for a new file; an old one keeps its own."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{os.urandom(6).hex()}.agent-tui-draft")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if target.exists():
                os.fchmod(file.fileno(), stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def private_folder(path: Path) -> Path:
    """Create `path`, and any missing parents, for the owner alone."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def walk(root: Path) -> Iterator[str]:
    """The files and links under `root` that git would not ignore, as relative paths."""
    import rignore

    start = len(os.path.join(root, ""))
    for path in rignore.walk(root, ignore_hidden=False, require_git=False, additional_ignores=[".git"]):
        if not path.is_dir():
            yield str(path)[start:]
