"""Programs that run another program, and variables that change what one does."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_tui.permissions.shell.expansion import Arg

Argv = tuple[Arg, ...]
FROM_INPUT = Arg(None, "", single=False)  # what xargs appends

# Each wrapper's own arguments, which `\0` separates. With others, it stays in the way.
_TRANSPARENT = {
    name: re.compile(pattern.replace(" ", "\0"))
    for name, pattern in {
        "timeout": r"((--foreground|--preserve-status|-v|(-[sk] ?|--(signal|kill-after)[= ])[\w.]+)"
        r" )*(-- )?[\d.]+[smhd]? ",
        "time": r"(-p )?",
        "nice": r"((-n ?|--adjustment=|-)-?\d+ )?",
        "nohup": r"",
        "stdbuf": r"(-[ioe] ?\w+ )+",
        "command": r"(-p )?",
        "builtin": r"",
        "noglob": r"",
        "env": r"",
        "xargs": r"(-[0r] )*-I ?\{\} |((-0|-r|--null|--no-run-if-empty|-[nP] ?\d+) )*",
    }.items()
}
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "fish"})
# No prefix rule allows these.
DETACHERS = frozenset({"watch", "setsid", "ionice", "flock"})
RUNNERS = DETACHERS | {*_TRANSPARENT} | {"sudo", "doas", "su", "exec", "chroot", "strace", "find"}
# They only read, whatever the number of files that they are given.
NAME_TAKERS = frozenset({"cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "file", "nl"})
NAME_TAKERS |= {"md5sum", "sha256sum", "ls", "stat", "du"}
# They join their arguments into shell text, after these options of their own.
_JOINERS = {
    "eval": re.compile(r"^-- "),
    "watch": re.compile(r"^(?:(?:-\w*[nq] [\d.,]+|--(?:interval|equexit) \S+|-[\w=.-]+) )+"),
}
_SYSTEM_FOLDERS = ("/bin", "/usr/bin")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=")
_HARMLESS_EXPORTS = re.compile(
    r"NODE_ENV|LANG|LANGUAGE|LC_[A-Z]+|TZ|NO_COLOR|FORCE_COLOR|CLICOLOR(_FORCE)?|COLUMNS|LINES|TERM"
    r"|CI|RUST_(BACKTRACE|LOG)|GO(OS|ARCH)|CGO_ENABLED|PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED)"
)
# Bash acts on these, or they are likely to be exported already.
_ACTIVE_VARIABLES = re.compile(
    r"IFS|HOME|(OLD)?PWD|ENV|PS\d|TMPDIR|POSIXLY_CORRECT|SHELL\w*|S?RANDOM|SECONDS|LINENO|_|E?UID"
    r"|(BASH|HIST|OPT|MAIL|COMP|EPOCH|GLOB|GIT_|LD_|DYLD_|XDG_|LC_|PYTHON|NODE_|npm_)\w*|PPID|LANG"
    r"|\w*(PATH|IGNORE|_OPTIONS|_HOME|_ENV|_proxy|_PROXY)|DIRSTACK|FUNCNAME|GROUPS|PIPESTATUS"
)
_SECRET_NAME = re.compile(
    r"(?i)token|secret|passw|passphrase|credential|private|cookie|webhook|connection_?string"
    r"|(keys?|auth|authorization|(^|_)(pass|pw|pat|jwt|dsn)|.pwd(?<!oldpwd))(_(?!sock)|\d*$)"
    r"|(database|db|redis|mongo\w*|postgres\w*|mysql|amqp|broker|index)_ur[il]"
)


def looks_secret(name: str) -> bool:
    """A name such as `key`, in lower case and not in the environment, is the line's own."""
    return bool(_SECRET_NAME.search(name)) and (not name.islower() or name in os.environ)


def shows_secret(name: str) -> str:
    return f"it reads ${name}, which looks like a secret"


def is_plain_variable(name: str) -> bool:
    """Whether setting it, unexported, changes nothing but its own value."""
    plain = name.isidentifier() and name.isascii()
    return plain and name not in os.environ and not _ACTIVE_VARIABLES.fullmatch(name)


def program_of(argv: Argv) -> str:
    """Its name. `./ls` is not `ls`, so only the system's own folders are dropped."""
    path = (argv[0].value or "") if argv else ""
    folder, _, name = path.rpartition("/")
    return name if folder in _SYSTEM_FOLDERS else path


class Layer(NamedTuple):
    argv: Argv
    exports: tuple[str, ...]  # the variables, harmless ones aside, that were set on the way in


def unwrap(argv: Argv) -> list[Layer]:
    """`argv`, then what is left as each assignment and transparent wrapper is taken off."""
    layers = [Layer(argv, ())]
    while argv and len(layers) < 20:
        exports, program = layers[-1].exports, program_of(argv)
        if argv[0].assigns:
            name = argv[0].source.partition("=")[0]
            exports += () if _is_harmless(name, argv) else (name,)
            argv = argv[1:]
        elif program in _TRANSPARENT and (inner := _wrapped(program, argv[1:])):
            argv = inner
        else:
            break
        layers.append(Layer(argv, exports))
    return layers


def _is_harmless(name: str, argv: Argv) -> bool:
    if all(arg.assigns for arg in argv):
        return is_plain_variable(name)
    if name == "IFS":
        return program_of(argv[1:]) == "read"
    if name in ("PAGER", "GIT_PAGER"):
        return argv[0].value == f"{name}=cat"
    return bool(_HARMLESS_EXPORTS.fullmatch(name)) and argv[0].value is not None


def _wrapped(program: str, args: Argv) -> Argv:
    own = _TRANSPARENT[program].match("".join(f"{arg.value or '?'}\0" for arg in args[:12]))
    inner = list(args[own[0].count("\0") :]) if own else []
    if not inner or (inner[0].value or "").startswith("-"):
        return ()
    if program in ("env", "time"):
        for index, arg in enumerate(inner):
            if not _ASSIGNMENT.match(arg.source) or not arg.single:
                break
            inner[index] = arg._replace(assigns=True)
        if inner[-1].assigns:
            return ()
    if own and "{}" in own[0]:  # as its last argument only, `{}` is what plain xargs appends
        last = inner.pop()
        if (
            last.value != "{}"
            or not inner
            or any(a.value is None or "{}" in a.value for a in inner)
        ):
            return ()
    return (*inner, FROM_INPUT) if program == "xargs" else tuple(inner)


def split_find(argv: Argv) -> tuple[Argv, Argv] | None:
    """`find ... -exec grep x {} +` as the two commands of a pipeline, if the second only reads."""
    values = [arg.value for arg in argv] if program_of(argv) == "find" else []
    if "-exec" not in values or values[-2:] not in (["{}", ";"], ["{}", "+"]):
        return None
    start = values.index("-exec")
    words = values[start + 1 : -2]
    if not words or words[0] not in NAME_TAKERS:
        return None
    if any(word is None or "{}" in word or word == ";" for word in words):
        return None
    return argv[:start], (*argv[start + 1 : -2], FROM_INPUT)


def inner_commands(argv: Argv) -> Iterator[Argv]:
    """What a runner might run. A word after an option may be its value, or the command."""
    program = os.path.basename(program_of(argv))
    if program == "find":
        for start, arg in enumerate(argv):
            if arg.value in ("-exec", "-execdir", "-ok", "-okdir"):
                rest = argv[start + 1 :]
                end = next((i for i, a in enumerate(rest) if a.value in (";", "+")), len(rest))
                yield tuple(FROM_INPUT if "{}" in (a.value or "") else a for a in rest[:end])
    elif program in RUNNERS and not (program == "command" and _only_looks_up(argv)):
        operands = 2 if program in ("flock", "chroot", "timeout") else 1
        for start, arg in enumerate(argv[1:20], 1):
            if operands and not (arg.value or "").startswith("-"):
                yield (*argv[start:], FROM_INPUT) if program == "xargs" else argv[start:]
                after_option = re.fullmatch(r"--?[A-Za-z][a-zA-Z-]*", argv[start - 1].value or "")
                operands -= not after_option and not _ASSIGNMENT.match(arg.source)


def _only_looks_up(argv: Argv) -> bool:
    return len(argv) > 1 and argv[1].value in ("-v", "-V")


def inner_scripts(argv: Argv) -> Iterator[str | None]:
    """Shell text that the command runs. None: text that we cannot see."""
    program = os.path.basename(program_of(argv))
    operands = [arg.value for arg in argv[1:] if not re.fullmatch(r"-[\w=-]*", arg.value or "")]
    flags = [arg.value or "" for arg in argv[1:]]
    if program in _JOINERS:
        yield None if None in operands else _JOINERS[program].sub("", " ".join(flags))
    elif program == "trap":
        yield from operands[:1]
    elif program in (*SHELLS, "su", "flock", "env"):
        if any(re.fullmatch(r"-[a-zA-Z]*[cS][a-z]*", flag) for flag in flags):
            yield from operands[:3]
        elif program in SHELLS and not operands and "--version" not in flags:
            yield None  # it reads its commands from a pipe or a here-document
