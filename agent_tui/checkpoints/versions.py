"""What a path holds at one moment, and the copies that a session keeps of it."""

import hashlib
import os
import stat
import zlib
from pathlib import Path

from msgspec import Struct

from agent_tui.system import secrets
from agent_tui.system.files import private_folder, write_atomically

LARGEST = 16 * 2**20
_UNKEPT = "unkept"


class Version(Struct, frozen=True, array_like=True, gc=False):
    """A file, link or folder. `None` stands for a path that holds nothing."""

    kind: int  # stat.S_IFREG, S_IFLNK, S_IFDIR, ...
    permissions: int
    digest: str

    @property
    def copied(self) -> bool:
        """Whether its content was small enough, and readable enough, to keep."""
        return not self.digest.startswith(_UNKEPT)


FOLDER = Version(stat.S_IFDIR, 0, "")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def file_version(mode: int, data: bytes) -> Version:
    kind = stat.S_IFMT(mode)
    return Version(kind, stat.S_IMODE(mode) if kind == stat.S_IFREG else 0, digest_of(data))


def capture(path: bytes, status: os.stat_result) -> tuple[Version, bytes]:
    """The version that `status`, from `lstat`, describes, and its content. No link is followed."""
    mode = status.st_mode
    try:
        if stat.S_ISDIR(mode):
            return FOLDER, b""
        if stat.S_ISLNK(mode):
            return file_version(mode, data := os.readlink(path)), data
        if stat.S_ISREG(mode) and status.st_size <= LARGEST:
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as file:
                return file_version(mode, data := file.readall()), data
    except OSError:
        pass
    stamp = f"{_UNKEPT} {status.st_size} {status.st_mtime_ns}"
    return Version(stat.S_IFMT(mode), stat.S_IMODE(mode), stamp), b""


def is_direct(path: bytes) -> bool:
    """Whether no link has taken the place of a folder above `path`."""
    return os.path.realpath(folder := os.path.dirname(path)) == folder


def look(path: bytes) -> tuple[Version | None, bytes]:
    try:
        status = os.lstat(path)
        return capture(path, status) if is_direct(path) else (None, b"")
    except OSError:
        return None, b""


def compress(data: bytes, digest: str) -> bytes:
    """Without the API key. Its stand-in depends on `digest`, so `data` cannot hold one already."""
    return zlib.compress(secrets.withhold(data, digest), 1)


def expand(packed: bytes, version: Version) -> bytes | None:
    """None, if `packed` is not that version's content."""
    data = _unpack(packed, version.digest)
    return data if data is not None and digest_of(data) == version.digest else None


def _unpack(packed: bytes, digest: str) -> bytes | None:
    try:
        return secrets.put_back(zlib.decompress(packed), digest)
    except zlib.error:
        return None


class Copies:
    """The contents on both sides of a session's changes, one file each."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, data: bytes) -> None:
        path = private_folder(self._folder) / (digest := digest_of(data))
        if _unpack(self._stored(digest), digest) != data:
            write_atomically(path, compress(data, digest), mode=0o600)

    def content(self, version: Version | None) -> bytes | None:
        """None, if there is no intact copy."""
        if version is None or version == FOLDER:
            return b""
        return expand(self._stored(version.digest), version)

    def without_old_key(self, version: Version) -> Version | None:
        """What is left of a version whose copy lacks an API key that is no longer known."""
        data = _unpack(self._stored(version.digest), version.digest)
        if data is None or not secrets.is_redacted(data):
            return None
        self.keep(data)
        return Version(version.kind, version.permissions, digest_of(data))

    def _stored(self, digest: str) -> bytes:
        try:
            return (self._folder / digest).read_bytes()
        except OSError:
            return b""
