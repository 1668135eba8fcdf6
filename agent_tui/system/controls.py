"""Keeps outside text from reaching a terminal as control codes."""

import re

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_CONTROL = re.compile(f"[{_CONTROLS}]")
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
)
_CONTROL_OR_NEWLINE = re.compile(f"[\n{_CONTROLS}]")
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_IGNORABLE = re.compile("[\u034f\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def clean(text: str) -> str:
    """Drop escape sequences and controls. As in a terminal, a carriage return starts over."""
    if not _CONTROL.search(text):
        return text
    text = _ESCAPE.sub("", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("", text)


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
