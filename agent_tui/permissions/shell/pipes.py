"""Sees what `find ... | xargs grep ...` would open."""

import re

from agent_tui.permissions.shell.effects import Effects, Touch
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.flow import Command
from agent_tui.permissions.shell.programs import describe
from agent_tui.permissions.shell.wrappers import FROM_INPUT, program_of

_READERS = ("cat", "head", "tail", "wc", "grep", "egrep", "fgrep")
# Stages that drop or reorder lines, and change none.
_SIEVE = re.compile(r"sort( -[urV]+)?|uniq|(head|tail)( -n)?( -?\d+)?|grep( -[viEF]+)* [^-\s]\S*")
_NAME = Arg("a listed file", "")


def effects_of(command: Command) -> Effects:
    return _fed_by_names(command) or describe(command.argv, command.cwd)


def _fed_by_names(command: Command) -> Effects | None:
    argv = command.argv
    if not command.upstream or argv.count(FROM_INPUT) != 1 or program_of(argv) not in _READERS:
        return None
    first, *sieves = command.upstream
    source = describe(first.argv, first.cwd)
    for stage in sieves:
        if not _SIEVE.fullmatch(" ".join(arg.value or "\n" for arg in stage.argv)):
            return None
    if not (source.prints_names and source.read_only):
        return None
    effects = describe((*argv[:-1], _NAME), command.cwd)
    if Touch("read", _NAME) not in effects.touches:
        return None
    effects.touches.remove(Touch("read", _NAME))
    if source.names:
        effects.shows = source.names._replace(splits=True)
        return effects
    for root in source.touches:
        if not re.fullmatch(r"[\w./@+][\w./@+-]*", root.arg.value or ""):
            return None
        effects.touches.append(root._replace(kind="search", follows=True, splits=True))
    return effects
