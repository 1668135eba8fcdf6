"""What to tell the model when its text is not in the file."""

import re
from collections import Counter, defaultdict
from difflib import get_close_matches
from unicodedata import normalize

_SHOWN_LINES = 30
_WIDTH = 300
_CANDIDATES = 200
_COMMON = 50  # a line that occurs more often says nothing about where we are


def explain_miss(text: str, wanted: str) -> str:
    if all(re.match(r"\d+→", line) for line in wanted.strip("\n").split("\n")):
        return "Leave out the line numbers and arrows, which are not part of the file."
    lines, wanted_lines = text.split("\n"), wanted.strip("\n").split("\n")
    start = _best_start(lines, wanted_lines)
    if start is None:
        return "Nothing in it is close. Read it again."
    found = lines[start : start + len(wanted_lines)]
    pairs = enumerate(zip(found, wanted_lines, strict=False))
    index = next((index for index, (has, sent) in pairs if has != sent), 0)
    first = max(0, index - _SHOWN_LINES // 2)
    shown = enumerate(found[first : first + _SHOWN_LINES], start + first + 1)
    has, sent = found[index], wanted_lines[index]
    only_space = "".join(found).split() == "".join(wanted_lines).split()
    spell = ascii if normalize("NFC", has) == normalize("NFC", sent) else repr  # they look alike
    return "\n".join(
        [
            f"The closest text{' differs only in whitespace' if only_space else ''}:",
            *(f"{number}→{line[:_WIDTH]}" for number, line in shown),
            f"Line {start + index + 1} is {spell(has[:_WIDTH])}",
            f"where you sent {spell(sent[:_WIDTH])}",
        ]
    )


def _best_start(lines: list[str], wanted: list[str]) -> int | None:
    """Each wanted line that occurs, whitespace aside, votes for where the passage starts."""
    places = defaultdict(list)
    for index, line in enumerate(lines):
        places["".join(line[:_WIDTH].split())].append(index)
    keys = ["".join(line[:_WIDTH].split()) for line in wanted]
    votes: Counter[int] = Counter()
    for offset, key in enumerate(keys):
        for index in places.get(key, [])[:_COMMON]:
            votes[max(index - offset, 0)] += len(key)
    if votes.total():
        return votes.most_common(1)[0][0]
    key = max(keys, key=len)
    words = set(re.findall(r"\w+", " ".join(wanted)[:_WIDTH]))
    near = sorted(places, key=lambda other: -sum(len(word) for word in words if word in other))
    inside = [other for other in near[:_CANDIDATES] if key and key in other]
    best = inside or get_close_matches(key, near[:_CANDIDATES], 1, 0.4)
    return max(places[best[0]][0] - keys.index(key), 0) if best else None
