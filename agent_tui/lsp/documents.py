"""Source files, and positions in them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from agent_tui.lsp.catalog import LspError
from agent_tui.system.text import decode

MAX_BYTES = 5 * 2**20
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Source:
    """Lines and columns count from 0. A column counts characters, and an offset code units."""

    text: str

    @cached_property
    def lines(self) -> list[str]:
        return re.split(r"\r\n|\r|\n", self.text)  # `splitlines` would break at form feeds too

    def line(self, number: int) -> str:
        return self.lines[number] if 0 <= number < len(self.lines) else ""

    def offset(self, line: int, column: int, encoding: str) -> int:
        codec, width = _CODECS[encoding]
        return len(self.line(line)[:column].encode(codec, "replace")) // width

    def column(self, line: int, offset: int, encoding: str) -> int:
        codec, width = _CODECS[encoding]
        text = self.line(line)
        if text.isascii():
            return offset
        return len(text.encode(codec, "replace")[: offset * width].decode(codec, "ignore"))


def read_source(path: Path) -> Source:
    try:
        if not path.is_file():
            raise LspError(f"{path} is not a file.")
        if path.stat().st_size > MAX_BYTES:
            raise LspError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB.")
        decoded = decode(path.read_bytes())
    except OSError as error:
        raise LspError(f"{path} cannot be read: {error.strerror}.") from error
    if decoded is None:
        raise LspError(f"{path} is not text.")
    return Source(decoded.text)


def source_if_any(path: Path) -> Source | None:
    try:
        return read_source(path)
    except LspError:
        return None


def path_of(uri: str) -> Path | None:
    """Servers escape URIs in different ways, so compare these."""
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None
