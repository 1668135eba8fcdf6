"""Text as it enters from outside."""

import re
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")


class Decoded(NamedTuple):
    text: str  # without its byte-order mark, line ends untouched
    encoding: str


def decode(data: bytes) -> Decoded | None:
    """A file's text, or None if it is not text."""
    from charset_normalizer import from_bytes

    match = from_bytes(data).best()
    return None if match is None else Decoded(str(match), match.encoding)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON cannot carry. Names that are not UTF-8 hold them."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
