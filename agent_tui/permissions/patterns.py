"""Patterns for commands, names and hosts. Matching never backtracks."""

import re

_STAR = re.compile(r"(?<!\\)\*")


class Wildcard:
    r"""Text in which `*` stands for anything, and `\*` for a star."""

    def __init__(self, pattern: str) -> None:
        self.pieces = [piece.replace("\\*", "*") for piece in _STAR.split(pattern)]

    def matches(self, text: str) -> bool:
        if len(self.pieces) == 1:
            return text == self.pieces[0]
        if not text.startswith(self.pieces[0]):
            return False
        position = len(self.pieces[0])
        for piece in self.pieces[1:-1]:
            position = text.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return text.endswith(self.pieces[-1], position)


class CommandPattern(Wildcard):
    """A closing ` *` or `:*` stands for any arguments, or none."""

    def __init__(self, pattern: str) -> None:
        if pattern.endswith(":*"):
            pattern = pattern[:-2].rstrip() + " *"
        super().__init__(pattern)
        self.exact = len(self.pieces) == 1
        self._bare = Wildcard(pattern[:-2]) if pattern.endswith(" *") else None

    @property
    def program(self) -> str:
        """The first word of everything that it matches, or "" if that varies."""
        word, space, _ = self.pieces[0].partition(" ")
        return word if space or self.exact else ""

    def matches(self, text: str) -> bool:
        return super().matches(text) or (self._bare is not None and self._bare.matches(text))

    def could_match(self, start: str) -> bool:
        """Whether it matches some command that begins with `start`."""
        head = self.pieces[0]
        return head.startswith(start) or (not self.exact and start.startswith(head))


def host_matches(pattern: str, host: str) -> bool:
    """A leading `*.` stands for subdomains at any depth. Other stars stay within a label."""
    wanted, labels = (name.lower().rstrip(".").split(".") for name in (pattern, host))
    if wanted == ["*"]:
        return True
    if wanted[0] == "*":
        labels = labels[-len(wanted) :]
    return len(wanted) == len(labels) and all(
        Wildcard(want).matches(label) for want, label in zip(wanted, labels, strict=True)
    )
