"""What a call touches, in the terms that rules judge."""

from pathlib import Path

from msgspec import Struct


class Access(Struct, frozen=True):
    """With nothing set, a call's effects are unknown, and it asks. Paths are absolute."""

    reads: tuple[Path, ...] = ()
    writes: tuple[Path, ...] = ()
    command: str | None = None
    cwd: Path | None = None  # where the command starts
    sandboxed: bool = False  # the command will run in the sandbox
    redefined: frozenset[str] = frozenset()  # programs that earlier exports change; "*": all
    hypothetical: bool = False  # it is only being checked, so judging it may start no program
    host: str | None = None  # a web host; "" for a search
    name: str | None = None  # a subagent's type, or a skill and its arguments
    internal: bool = False  # it changes only the session, so it runs unless a rule objects
