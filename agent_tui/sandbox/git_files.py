"""Finds, without running git, the files that tell it what to run."""

import os
import re
from functools import lru_cache
from pathlib import Path

MAX_SUBMODULES = 500
UNREADABLE = (OSError, ValueError, IndexError)
_MAX_CONFIGS = 20
_GITLINK = 0xE  # the type bits of an index entry's mode
_ODD_INCLUDE = re.compile(rb'(?im)(?<![\w.-])path[ \t]*=(?![ \t]*+[\w./~@+ "-]{1,900}\r?$)')


class Repository:
    """The files that tell git what to run in one work tree."""

    def __init__(self, tree: Path, store: Path | None = None) -> None:
        store = store or tree / ".git"
        if os.path.isfile(store):
            store = tree / _pointer(store).removeprefix("gitdir: ")
        self.tree, self.store, self.shared = tree, store, store / _pointer(store / "commondir")
        self.configs = [self.shared / "config"]
        if b"worktreeconfig" in content(self.configs[0]).lower():
            self.configs.append(store / "config.worktree")
        own = len(self.configs)
        self.config = b""
        self.followed = True  # we know every file that is included
        for file in self.configs:
            text = content(file)
            self.config += text + b"\n"
            if b"[include" in text.lower():
                if _ODD_INCLUDE.search(text) or len(self.configs) > _MAX_CONFIGS:
                    self.followed = False
                    break
                self.configs += [file.parent / path for path in paths_in(b"path", text)]
        self.includes = self.configs[own:]
        named = (tree / path for path in paths_in(b"hookspath", self.config))
        self.hook_folders = [self.shared / "hooks", *named]

    def nested(self) -> list[Path]:
        """Its submodules, be they in `.gitmodules` or only in the index. Raises `UNREADABLE`."""
        hash_size = 32 if re.search(rb"(?i)objectformat\W+sha256", self.config) else 20
        names = paths_in(b"path", content(self.tree / ".gitmodules"))
        for file in filter(
            os.path.isfile, (self.store / "index", *self.store.glob("sharedindex.*"))
        ):
            names += _gitlinks(file, hash_size, file.stat().st_ctime_ns)
        trees = (self.tree / name for name in dict.fromkeys(names))
        return [tree for tree in trees if os.path.lexists(tree / ".git")]


@lru_cache(64)
def _gitlinks(file: Path, hash_size: int, _changed: int) -> list[str]:
    index = file.read_bytes()
    compressed, entry, name, found = index[7] == 4, 12, b"", []
    for _ in range(int.from_bytes(index[8:12])):
        at = entry + 40 + hash_size
        flags = index[at] << 8 | index[at + 1]
        at += 4 if flags & 0x4000 else 2
        dropped = -1 if compressed else len(name)  # of the name before, in a varying length
        while compressed and (dropped < 0 or index[at - 1] & 0x80) and dropped <= len(name):
            dropped, at = (dropped + 1) << 7 | index[at] & 0x7F, at + 1
        end = index.index(0, at)
        name = name[: len(name) - dropped] + index[at:end]
        linked = index[entry + 26] >> 4 == _GITLINK
        if flags & 0xFFF != min(len(name), 0xFFF) or (linked and not name):
            raise ValueError(file)
        if linked:
            found.append(os.fsdecode(name))
        entry = end + 1 if compressed else entry + (end - entry + 8) // 8 * 8
    return found


def paths_in(key: bytes, config: bytes) -> list[str]:
    values = re.findall(rb"(?i)(?<![\w.-])%b[ \t]*=(?=([^\n#;\0]{0,999}))" % key, config)
    return [os.path.expanduser(os.fsdecode(value.strip().replace(b'"', b""))) for value in values]


def _pointer(file: Path) -> str:
    return os.fsdecode(content(file).rstrip(b"\r\n"))


def content(path: Path) -> bytes:
    try:
        return path.read_bytes() if os.path.isfile(path) else b""
    except OSError:
        return b""
