"""Sees what a command would open when xargs, `find -exec`, `$(...)` or `for` gives it names."""

import re
from collections.abc import Sequence

from agent_tui.permissions.shell.effects import Effects, Touch
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.flow import Command
from agent_tui.permissions.shell.programs import describe
from agent_tui.permissions.shell.wrappers import FROM_INPUT, NAME_TAKERS, program_of

# Stages that drop or reorder lines, and change none.
_SIEVE = re.compile(r"sort( -[urV]+)?|uniq|(head|tail)( -n)?( -?\d+)?|grep( -[viEF]+)* [^-\s]\S*")
_ENDS_NAMES_WITH_NUL = re.compile(r"find( .*)? [^-\s]\S* -print0|git ls-files -z( .*)?")
_DESCRIBES = re.compile(r"ls -[ah]*[ld][ahld]*|stat|du -[hs]+")  # and follows no link
_NAME = Arg("a listed file", "")
# In a name, what would keep it from arriving as that one file.
_WHOLE, _BY_XARGS, _BY_BASH = "/-", r"""/-|[\s'"\\]""", r"/-|[\s*?\[\\]"


def effects_of(command: Command) -> Effects:
    return _fed_by_names(command) or describe(command.argv, command.cwd)


def _fed_by_names(command: Command) -> Effects | None:
    upstream = command.looped or command.upstream
    if (
        not upstream
        or upstream[0].cwd != command.cwd
        or program_of(command.argv) not in NAME_TAKERS
    ):
        return None
    *own, names = command.argv
    substituted = names.value is None and names.source.startswith("$(")
    if not (command.looped or names is FROM_INPUT or substituted):
        return None
    if not all(arg.single for arg in own):
        return None
    first, *sieves = upstream
    source = describe(first.argv, first.cwd)
    if not (source.prints_names and source.read_only):
        return None
    if not all(_SIEVE.fullmatch(_text(stage.argv)) for stage in sieves):
        return None
    if not source.names and not all(_is_plain_path(root.arg) for root in source.touches):
        return None
    effects, mangled = describe((*own, _NAME), command.cwd), _mangled(command)
    if Touch("read", _NAME) not in effects.touches:
        describes = _DESCRIBES.fullmatch(_text(own)) and mangled == _WHOLE and not source.names
        return effects if describes else None
    effects.touches.remove(Touch("read", _NAME))
    if source.names:
        effects.shows = source.names._replace(mangled=mangled)
    else:
        roots = source.touches
        effects.touches += [r._replace(kind="search", follows=True, mangled=mangled) for r in roots]
    return effects


def _mangled(command: Command) -> str:
    if command.argv[-1] is not FROM_INPUT:
        return _BY_BASH
    if len(command.layers) == 1:  # find itself runs it
        return _WHOLE
    by_nul = [arg.value for arg in command.layers[0].argv[:2]] == ["xargs", "-0"]
    first, *sieves = command.upstream
    whole = by_nul and not sieves and _ENDS_NAMES_WITH_NUL.fullmatch(_text(first.argv))
    return _WHOLE if whole else _BY_XARGS


def _text(argv: Sequence[Arg]) -> str:
    return " ".join(arg.value or "\n" for arg in argv)


def _is_plain_path(arg: Arg) -> bool:
    return bool(re.fullmatch(r"[\w./@+][\w./@+-]*", arg.value or ""))
