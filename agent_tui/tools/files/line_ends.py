"""The model writes line feeds; a file keeps the line ends that it has."""

import re

from agent_tui.system.diffs import replacements, split_lines


def flatten(text: str) -> str:
    return text.replace("\r\n", "\n")


def with_line_feeds(text: str) -> str:
    """For a whole file whose lines end in carriage returns alone, as on the old Mac OS."""
    return text if "\n" in text else text.replace("\r", "\n")


def usual_end(text: str) -> str:
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def with_ends_of(old: str, new: str, usual: str) -> str:
    """`new`, where a line that stays or takes another's place ends as it did in `old`."""
    if old.count("\r\n") == (old.count("\n") if usual == "\r\n" else 0):
        return new.replace("\n", usual)
    old_ends = [*re.findall("\r?\n", old), usual]
    ends, position = [], 0
    for change in replacements(split_lines(flatten(old)), lines := split_lines(new)):
        taken = old_ends[change.old.start : change.old.stop][: len(change.new)]
        ends += old_ends[position : change.old.start] + taken
        ends += [usual] * (len(change.new) - len(taken))
        position = change.old.stop
    ends += old_ends[position:]
    return "".join(line.replace("\n", end) for line, end in zip(lines, ends, strict=False))


def replace(text: str, old: str, new: str) -> str:
    """Replace each `old`, whichever ends its lines have in `text`. Both are flat."""
    if "\r\n" not in text:
        return text.replace(old, new)
    usual = usual_end(text)
    pattern = "\r?\n".join(map(re.escape, old.split("\n"))) + "(?!(?<=\r)\n)"
    return re.sub(pattern, lambda match: with_ends_of(match[0], new, usual), text)
