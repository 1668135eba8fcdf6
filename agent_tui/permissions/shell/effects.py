"""What one command does, and the reading of its options."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple

from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.wrappers import Argv

Kind = Literal["list", "read", "search", "write", "replace", "remove"]
UNKNOWN_PROGRAM = "no rule allows it"
WRITES = ("write", "replace", "remove")


class Touch(NamedTuple):
    """To list shows only names; to search reads all beneath; to replace loses what was there."""

    kind: Kind
    arg: Arg
    follows: bool = False  # a search follows the links that it finds
    only: tuple[str, ...] = ()  # it opens only files with names like these
    skips: tuple[str, ...] = ()  # and none like these; "a/" is any folder, "/a/" one at the top
    mangled: str = ""  # its names go on to a reader, which takes these (a regex) for others


class Listing(NamedTuple):
    """A query for the names of the files that a command would show."""

    argv: tuple[str, ...] | None  # None: no query can tell
    folder: str  # where it runs
    base: str  # what its names are relative to
    mangled: str = ""  # as in `Touch`


@dataclass
class Effects:
    touches: list[Touch] = field(default_factory=list)
    objection: str = ""  # why its touches may not be all that it does
    edits: bool = False  # acceptEdits mode covers it
    destructive: bool = False
    needs_exact_rule: bool = False
    pinnable: bool = False  # a file that is not there yet could make it run another program
    shows: Listing | None = None
    prints_names: bool = False  # its output is only paths: from `names`, else under its touches
    names: Listing | None = None

    @property
    def read_only(self) -> bool:
        return not self.objection and not any(touch.kind in WRITES for touch in self.touches)

    def touch(self, kind: Kind, args: list[Arg] | Argv) -> None:
        self.touches += [Touch(kind, arg) for arg in args]

    def object(self, reason: str) -> None:
        self.objection = self.objection or reason


HERE = Arg(".", ".")


@cache
def _options(spec: str) -> dict[str, str]:
    options = {}
    for token in spec.split():
        if token.startswith("--"):
            options[token.rstrip(":<>!?")] = token[-1] if token[-1] in ":<>!?" else ""
        else:
            options |= {f"-{c}": mark for c, mark in re.findall(r"([^:<>!?])([:<>!?]?)", token)}
    return options


class Usage:
    """Arguments read by a spec such as "abn:f< --all --lines: --output>".

    After an option, `:` means a value, `?` an optional attached one, `<` a file that is read, `>`
    one that is written and `!` that it is unsafe. So is any other option, unless the spec has `*`.
    """

    def __init__(self, argv: Argv, spec: str) -> None:
        self.effects = Effects()
        self.operands: list[Arg] = []
        self.options: list[tuple[str, Arg | None]] = []
        self._known = _options(spec)
        self._rest = list(argv[:0:-1])
        while self._rest:
            arg = self._rest.pop()
            if arg.value == "--":
                self.operands += self._rest[::-1]
                break
            if arg.value is None or arg.value == "-" or not arg.value.startswith("-"):
                self._operand(arg)
            elif arg.value.startswith("--"):
                name, equals, value = arg.value.partition("=")
                self._option(name, arg._replace(value=value) if equals else None)
            else:
                self._cluster(arg, arg.value)

    def _operand(self, arg: Arg) -> None:
        self.operands.append(arg)
        could_be_option = not arg.single or not re.match(r"""["']?[\w./]""", arg.source)
        if arg.value is None and could_be_option and not self._harmless():
            self.effects.object(f"{arg.source or 'its input'} could hold any option")

    def _harmless(self) -> bool:
        return "-*" in self._known and not {"!", ">"} & set(self._known.values())

    def _cluster(self, arg: Arg, text: str) -> None:
        for index, letter in enumerate(text[1:], 2):
            if self._known.get(f"-{letter}", "") in (":", "<", ">", "?"):
                self._option(
                    f"-{letter}", arg._replace(value=text[index:]) if text[index:] else None
                )
                return
            self._option(f"-{letter}", None)

    def _option(self, name: str, value: Arg | None) -> None:
        mark = self._known.get(name)
        if mark is None:
            # GNU programs accept any unique start of a long option.
            special = (known for known, its_mark in self._known.items() if its_mark)
            shortened = name.startswith("--") and any(k.startswith(name) for k in special)
            mark = "!" if shortened or "-*" not in self._known else ""
        if mark == "!":
            self.effects.object(f"its option {name} is not known to be read-only")
        elif mark not in ("", "?") and value is None and self._rest:
            value = self._rest.pop()
            if not value.single:
                self._operand(value)
        if value and mark in ("<", ">"):
            self.effects.touch("read" if mark == "<" else "replace", [value])
        self.options.append((name, value))

    def has(self, names: str) -> bool:
        return any(name in names.split() for name, _ in self.options)

    def values(self, names: str) -> list[str | None]:
        return [arg and arg.value for name, arg in self.options if name in names.split()]

    def take_program(self, options: str) -> list[str | None]:
        """The pattern or script: these options' values, else the first operand."""
        if self.has(options):
            return self.values(options)
        if not self.operands:
            return []
        first = self.operands[0]
        if first.single and not first.globbed:
            del self.operands[0]
        return [first.value]
