"""The little of shell syntax that a verdict depends on."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

TOP_LEVEL = "$(git rev-parse --show-toplevel)"  # stands as the name of a variable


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
    variables: list[str] = field(default_factory=list)  # that it expands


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
    header: Simple | None = None  # what expanding the values does


Node = Simple | Sequence | Pipeline | Branches | Loop
Token = str | Node  # an operator, or what it joins


class Script(NamedTuple):
    body: Node
    doubts: tuple[str, ...]  # what we could not follow, and so could hide a command
    cautions: tuple[str, ...] = ()  # what rules out running unasked, though every command is seen


def last_command(tokens: list[Token]) -> Simple:
    """The command that a redirection belongs to. A compound one gets a stand-in before it."""
    last = tokens[-1]
    if isinstance(last, Simple):
        return last
    command = Simple()
    if isinstance(last, str):
        tokens.append(command)
    else:
        tokens[-1] = Sequence([(";", command), (";", Branches([last]))])
    return command


def grouped(tokens: list[Token]) -> Node:
    """Join commands by their operators, with bash's precedence."""
    lists: list[Node] = []
    steps: list[tuple[str, list[Node]]] = []
    operator = ";"
    for token in (*tokens, ";"):
        if not isinstance(token, str):
            if operator in ("|", "|&") and steps:
                steps[-1][1].append(token)
            else:
                steps.append((operator, [token]))
            operator = ";"
        elif token in (";", "&") and steps:
            chain = Sequence([(op, Pipeline(s) if s[1:] else s[0]) for op, s in steps])
            lists.append(Pipeline([chain]) if token == "&" else chain)
            steps = []
        else:
            operator = token
    return lists[0] if len(lists) == 1 else Sequence([(";", node) for node in lists])
