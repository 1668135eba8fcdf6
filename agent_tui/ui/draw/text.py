"""Fits clean text into terminal cells."""

import re

from rich.cells import cell_len, get_character_cell_size

TAB = 4

_NOT_ONE_CELL = re.compile("[^ -~\xae-\u02ff\u0391-\u0481\u2010-\u2027]")
_LONGEST_WORD = 30  # a longer one does not always move to the next row
_PLAIN_WORD = re.compile(r"[!-~]+(?= |\Z)")


def elide(text: str, width: int, *, middle: bool = False) -> str:
    """Shorten one clean line to `width` cells. `middle` keeps its end too, as suits a path."""
    if width <= 0:
        return ""
    if fit(text, 0, width) == len(text):
        return text
    tail = text[len(text) - fit(text[: -width - 1 : -1], 0, width * 2 // 3) :] if middle else ""
    return f"{text[: fit(text, 0, max(width - 1 - cell_len(tail), 0))]}…{tail}"


def fit(text: str, start: int, width: int) -> int:
    """The end of the longest stretch from `start` that fits in `width` cells."""
    if not _NOT_ONE_CELL.search(text, start, start + width + 1):
        return min(start + width, len(text))
    used, cluster, previous = 0, start, ""
    stretch = text[start : start + 8 * width + 8]
    for index, char in enumerate(stretch, start):
        if char == "\ufe0f":  # asks for the emoji form, which may be wider
            used += cell_len(previous + char) - cell_len(previous)
        elif char == "\t":
            used, cluster = used + TAB - used % TAB, index
        elif previous != "\u200d" and (cells := get_character_cell_size(char)):
            used, cluster = used + cells, index
        if used > width:
            return cluster
        previous = char
    return start + len(stretch)


def wrap(text: str, width: int) -> list[int]:
    """The offset at which each row of a clean line starts. A row may end in one excess space."""
    starts, start, width = [0], 0, max(width, 2)
    while (end := max(fit(text, start, width), start + 1)) < len(text):
        space = text.rfind(" ", max(start + 1, end - _LONGEST_WORD), end + 1)
        if space < 0:
            space = _long_word_break(text, start, end, width)
        start = space + 1 if space > 0 and not text[start:space].isspace() else end
        if start < len(text):
            starts.append(start)
    return starts


def _long_word_break(text: str, start: int, end: int, width: int) -> int:
    """The space before a path or URL that fits the next row, else its last slash here, or -1."""
    space = text.rfind(" ", start + 1, end)
    word = _PLAIN_WORD.match(text, space + 1, space + width + 2) if space > 0 else None
    if word and len(word[0]) <= width:
        return space
    return text.rfind("/", max(start + 1, end - _LONGEST_WORD), end)
