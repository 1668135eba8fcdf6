"""Makes outside text safe to draw, and fits it into terminal cells."""

import re

from rich.cells import cell_len, get_character_cell_size

from agent_tui.system.controls import CONTROLS
from agent_tui.system.controls import clean as clean

TAB = 4

_CONTROL_OR_NEWLINE = re.compile(f"[\n{CONTROLS}]")
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_IGNORABLE = re.compile("[\u034f\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_NOT_ONE_CELL = re.compile("[^ -~\xae-\u02ff\u0391-\u0481\u2010-\u2027]")
_LONGEST_WORD = 30  # a longer one is cut rather than moved to the next row


def reveal(text: str) -> str:
    """Spell out control, invisible and bidirectional characters, for text to be approved."""
    return _NOT_PLAIN.sub(_spelled, text)


def _spelled(match: re.Match[str]) -> str:
    char = match[0]
    if char < " ":
        return chr(0x2400 + ord(char))
    if char.isprintable() and char not in _BLANK_LETTERS and not _IGNORABLE.match(char):
        return char
    return f"‹U+{ord(char):04X}›"


def blot(text: str) -> str:
    """Replace each control and newline with one sign, so that offsets into the text hold."""
    return text if text.isprintable() else _CONTROL_OR_NEWLINE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Clean text with its line breaks shown as signs."""
    return " ↵ ".join(line.strip() for line in clean(text).strip().split("\n")).replace("\t", " ")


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
        start = space + 1 if space > 0 and not text[start:space].isspace() else end
        if start < len(text):
            starts.append(start)
    return starts
