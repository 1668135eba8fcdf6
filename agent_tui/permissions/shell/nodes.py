"""The little of shell syntax that a verdict depends on."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Piece(NamedTuple):
    kind: Literal["text", "variable", "unknown"]
    text: str = ""  # the text, or the variable's name
    quoted: bool = False


class Word(NamedTuple):
    source: str
    pieces: tuple[Piece, ...]


@dataclass
class Simple:
    """One command. It may have only assignments, redirections or substitutions."""

    words: list[Word] = field(default_factory=list)
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    reads: list[Word] = field(default_factory=list)
    writes: list[tuple[Word, bool]] = field(default_factory=list)  # and whether it truncates
    substitutions: list["Node"] = field(default_factory=list)
    redirections: list[str] = field(default_factory=list)  # all of them, as written


class Sequence(NamedTuple):
    steps: list[tuple[str, "Node"]]  # each after ";", "&&" or "||"


class Pipeline(NamedTuple):
    """Each stage runs in a shell of its own. A subshell is a pipeline of one."""

    stages: list["Node"]


class Branches(NamedTuple):
    """Any of these may run, in this order."""

    options: list["Node"]


class Loop(NamedTuple):
    body: "Node"
    variable: str = ""
    values: tuple[Word, ...] = ()


Node = Simple | Sequence | Pipeline | Branches | Loop


class Script(NamedTuple):
    body: Node
    doubts: tuple[str, ...]  # what we could not follow, and so could hide a command
