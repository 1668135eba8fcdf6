"""Text as it enters from outside."""

import re
from typing import NamedTuple

_SURROGATE = re.compile("[\ud800-\udfff]")
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
# Bytes do not tell one legacy code page from another, so whoever shows such text says this.
GUESSED = (
    "Text that is not Unicode is taken as Windows-1252. That garbles other encodings, such as "
    "Shift JIS, GBK or Windows-1251, so convert those with iconv."
)


class Decoded(NamedTuple):
    text: str  # without its byte-order mark, line ends untouched
    encoding: str


def decode(data: bytes) -> Decoded | None:
    """A file's text, or None if it is not text."""
    from charset_normalizer import from_bytes

    # With no sample to score, the first encoding that fits wins. Scoring takes short Western
    # text for Cyrillic, and UTF-8 that is rich in symbols for a legacy code page.
    match = from_bytes(
        data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    return None if match is None or "\0" in str(match) else Decoded(str(match), match.encoding)


def is_guess(encoding: str) -> bool:
    return not encoding.startswith("utf")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON cannot carry. Names that are not UTF-8 hold them."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def counted(number: int, noun: str) -> str:
    """As in "1 file" and "2,000 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
