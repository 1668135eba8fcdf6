"""A text file of any size, in pieces of bounded size."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from agent_tui.system.text import decode

LARGEST = 16 * 2**20  # of the files that are held whole
_CHUNK = 2**20
_SAMPLE = 2**18


def open_text(file: BinaryIO) -> io.TextIOWrapper | None:
    """For a file too large to decode at once. Its start decides the encoding."""
    sample = file.read(_SAMPLE)
    file.seek(0)
    whole_characters = sample if b"\0" in sample else sample.rstrip(bytes(range(128, 256)))
    if (decoded := decode(whole_characters)) is None:
        return None
    encoding = "utf_8_sig" if decoded.encoding == "utf_8" else decoded.encoding
    return io.TextIOWrapper(file, encoding, errors="replace", newline="\n")


def chunks(stream: io.TextIOWrapper) -> Iterator[str]:
    """Each ends with a line, unless that line is longer than a chunk."""
    while chunk := stream.read(_CHUNK):
        yield chunk + stream.readline(_CHUNK)
