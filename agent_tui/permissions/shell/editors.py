"""Programs that change the files that they are given."""

import os
from pathlib import Path

from agent_tui.permissions.shell.effects import HERE, UNKNOWN_PROGRAM, Effects, Kind, Touch, Usage
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.wrappers import Argv

_TARGET = " t: --target-directory:"
# What each does to its operands, and the options with which it does no more.
PROGRAMS: dict[str, tuple[Kind, str]] = {
    "mkdir": ("write", "pv --parents --verbose"),
    "touch": ("write", "acm"),
    "rm": ("remove", "dfrRv --force --recursive --verbose"),
    "rmdir": ("remove", "v"),
    "cp": ("search", "afnprRv --archive --force --recursive --verbose --no-clobber" + _TARGET),
    "mv": ("remove", "fnv --force --verbose --no-clobber" + _TARGET),
    "ln": ("list", "*" + _TARGET),
    "install": ("read", "* m:o:g:" + _TARGET),
    "tee": ("replace", "a --append"),
    "truncate": ("replace", "* s:"),
    "unlink": ("remove", ""),
    "shred": ("remove", "* n:"),
    "chmod": ("write", "*"),
    "chown": ("write", "*"),
}
_ACCEPTED = ("mkdir", "touch", "rm", "rmdir", "cp", "mv")
COPIERS = ("cp", "mv", "ln", "install")


def describe(name: str, argv: Argv, cwd: str | None) -> Effects:
    kind, spec = PROGRAMS[name]
    usage = Usage(argv, spec)
    effects, operands = usage.effects, usage.operands
    effects.edits = name in _ACCEPTED or name == "tee"
    effects.destructive = kind == "remove" and name not in ("mv", "rmdir")
    if not effects.edits:
        effects.object(UNKNOWN_PROGRAM)
    # A file called `-rf` would be an option to whatever a later `*` is given to.
    if any(os.path.basename(arg.value or "").startswith("-") for arg in operands):
        effects.object("it names a file that looks like an option")
    if name in COPIERS:
        _copy(kind, usage, cwd)
    else:
        effects.touch("write" if usage.has("-a --append") else kind, operands)
    return effects


def _copy(kind: Kind, usage: Usage, cwd: str | None) -> None:
    effects, sources = usage.effects, usage.operands
    folders = [arg for name, arg in usage.options if arg and name in ("-t", "--target-directory")]
    target = folders[-1] if folders else sources.pop() if sources[1:] else HERE
    effects.touch(kind, sources)
    if kind == "remove":  # under its new name, a denied file could be read
        effects.touch("search", sources)
    if cwd is None or not _is_folder(target, cwd):
        effects.touch("replace", [target])
        if not sources[1:] and not (target.value or "").endswith("/"):
            # An earlier command may yet make it a folder, and protected names start with a dot.
            sources = [s for s in sources if Path(s.value or "").name.startswith(".")]
    for source in sources:
        touch = _inside(target, source)
        effects.touches.append(touch)
        if cwd and _is_folder(touch.arg, cwd):
            effects.object("it merges one folder into another")


def _inside(folder: Arg, source: Arg) -> Touch:
    if folder.value is None or source.value is None:
        return Touch("replace", source._replace(value=None))
    name = os.path.basename(source.value.rstrip("/"))
    return Touch("replace", folder._replace(value=os.path.join(folder.value, name)))


def _is_folder(arg: Arg, cwd: str) -> bool:
    return arg.value is not None and os.path.isdir(os.path.join(cwd, arg.value))
