"""What we know of common programs: which only read, and which files each one touches."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from agent_tui.permissions.shell import editors, git, searchers, text_tools
from agent_tui.permissions.shell.effects import HERE, UNKNOWN_PROGRAM, Effects, Kind, Usage
from agent_tui.permissions.shell.wrappers import (
    DETACHERS,
    Argv,
    is_plain_variable,
    looks_secret,
    program_of,
    shows_secret,
)

_ANY_ARGUMENTS = {"echo", "true", "false", ":", "pwd", "whoami", "id", "uname", "nproc", "arch"}
_ANY_ARGUMENTS |= {"basename", "dirname", "seq", "sleep", "tr", "expr", "which", "type", "uptime"}
_ANY_ARGUMENTS |= {"exit", "break", "continue", "groups", "tty", "locale", "getconf", "free"}
_DIGESTS = "* c! --check!"
# A program -> what it does with its operands, and its options as `Usage` reads them.
_SIMPLE: dict[str, tuple[Kind, str]] = {
    "cat": ("read", "*"),
    "tac": ("read", "* s: --separator:"),
    "rev": ("read", "*"),
    "nl": ("read", "* b:s:w:v:n:"),
    "head": ("read", "* n:c: --lines: --bytes:"),
    "tail": ("read", "* n:c: --lines: --bytes:"),
    "wc": ("read", "* --files0-from!"),
    "cut": ("read", "* b:c:d:f: --delimiter: --fields: --output-delimiter:"),
    "paste": ("read", "* d: --delimiters:"),
    "column": ("read", "* s:c:"),
    "fold": ("read", "* w:"),
    "fmt": ("read", "* w:"),
    "expand": ("read", "* t:"),
    "comm": ("read", "*"),
    "join": ("read", "* t:"),
    "cmp": ("read", "*"),
    "od": ("read", "* A:t:N:j:"),
    "hexdump": ("read", "bcCdovx n:s:e:"),
    "strings": ("read", "a n:t:e:"),
    "base64": ("read", "dD w: --decode --wrap:"),
    "cksum": ("read", _DIGESTS),
    "md5sum": ("read", _DIGESTS),
    "shasum": ("read", _DIGESTS),
    "sha1sum": ("read", _DIGESTS),
    "sha256sum": ("read", _DIGESTS),
    "sha512sum": ("read", _DIGESTS),
    "file": ("read", "bhikLI --brief --mime --mime-type --mime-encoding"),
    "sort": (
        "read",
        "bcCdfghiMnRrsuVz k:t:o> --key: --field-separator: --output> --reverse --unique --stable"
        " --numeric-sort --human-numeric-sort --version-sort --ignore-case",
    ),
    "ls": ("list", "* L! --dereference!"),
    "stat": ("list", "* c: --format: --printf:"),
    "du": (
        "list",
        "* d:L!X< --max-depth: --dereference! --exclude: --exclude-from< --files0-from!",
    ),
    "readlink": ("list", "*"),
    "realpath": ("list", "*"),
    "tree": (
        "list",
        "adfFhipsCDgunrtvJ L:I:P: --dirsfirst --gitignore --noreport --prune --du"
        " --charset: --filelimit:",
    ),
}
_LISTS_HERE = ("ls", "du", "tree")
_VIEWERS = ("less", "more", "bat", "zcat", "source", ".")  # they read, and may do more
_COLUMNS, _SORT = r"(?!\S*env)[\w,%=]+", r"--sort[= ][\w%,+-]+"
# Arguments that make a program only report something, joined by spaces.
_REPORTS = {
    "date": r"((-u|--utc|-R|-I\w*|--iso-8601(=\w+)?|\+\S*|(-d |--date[= ])\S+)( |$))*",
    "printenv": r"\w+( \w+)*",
    "hostname": r"(-[fsiI])?",
    "df": r"(-[hkmiTP]+ ?)*[\w./]*",
    # Where its options clash, ps reads them again in the BSD way, and `e` then shows environments.
    "ps": rf"(-[eAfwl]+|-e( -)?o {_COLUMNS})( {_SORT})?"
    rf"|(([auxwf]+|-[Afauxwl]+|-[pou] {_COLUMNS}|{_SORT})( |$))*",
    "pgrep": r"(-[aflx]+ )*\w\S*",
    "lsof": r"(-[nPt]+ )*-[nPt]*i ?(tcp|TCP)?:\d+",
    "xargs": "",
    "command": r"-[vV]( \S+)+",
    "set": r"([-+][eux]*(o (pipefail|errexit|nounset)|[eux])( |$))+",
    **dict.fromkeys(("python", "python3", "pip", "pip3"), "--version|-V"),
    **dict.fromkeys(("node", "ruby", "npm"), "--version|-v"),
    **dict.fromkeys(("gcc", "clang", "make", "bash", "uv", "docker"), "--version"),
    **dict.fromkeys(("g++", "cc", "cmake", "ninja", "perl", "php", "bun", "deno"), "--version"),
    **dict.fromkeys(("curl", "gh", "psql", "sqlite3", "ruff", "zsh", "tar"), "--version"),
    **dict.fromkeys(("cargo", "rustc"), "--version|-V"),
    **dict.fromkeys(("java", "javac"), "--?version"),
    "go": "version",
}
# With such a file in its folder or above, even a version query may fetch or run another toolchain.
_PINS = {
    **dict.fromkeys(("cargo", "rustc"), ("rust-toolchain", "rust-toolchain.toml")),
    "go": ("go.mod", "go.work"),
}
_DESTRUCTIVE = re.compile(
    r"(shred|dd|mkfs\S*|wipefs|kill|pkill|killall|reboot|shutdown|dropdb)( |$)"
    r"|(docker|podman) (\w+ )?(rm|rmi|prune)\b|(kubectl|helm) .*\b(delete|uninstall)\b"
    r"|terraform destroy|rsync .*--delete"
)


def describe(argv: Argv, cwd: str | None) -> Effects:
    """The effects of a command without assignments or wrappers."""
    if not argv:
        return Effects()
    program = program_of(argv)
    name = os.path.basename(program)
    effects = _describe(name, argv, cwd)
    if effects.read_only and not effects.touches:  # `echo ../*` is a listing too
        effects.touch("list", [arg for arg in argv if arg.globbed])
    if name != program:  # we guess at its files, for the deny rules' sake
        effects.object(f"{program} is not a program that we know")
    return effects


def _describe(name: str, argv: Argv, cwd: str | None) -> Effects:
    if name in _ANY_ARGUMENTS:
        return Effects()
    if name in _SIMPLE:
        kind, spec = _SIMPLE[name]
        usage = Usage(argv, spec)
        usage.effects.touch(kind, usage.operands or ([HERE] if name in _LISTS_HERE else []))
        if name == "strings" and any((arg.value or "@")[0] == "@" for arg in argv):
            usage.effects.object("@file gives it more arguments")
        return usage.effects
    if name in _HANDLERS:
        return _HANDLERS[name](argv)
    if name == "git":
        return git.describe(argv, cwd)
    if name == "rg":
        return searchers.ripgrep(argv, cwd)
    if name in editors.PROGRAMS:
        return editors.describe(name, argv, cwd)
    text = " ".join("\n" if a.value is None else a.value.replace(" ", "_") for a in argv[1:])
    if name in _REPORTS and len(text) < 200 and re.fullmatch(_REPORTS[name], text):
        return _report(name, text.split(), cwd)
    effects = Effects(objection=UNKNOWN_PROGRAM, needs_exact_rule=name in DETACHERS)
    effects.destructive = bool(_DESTRUCTIVE.match(f"{name} {text}"))
    if name in _VIEWERS:
        effects.touch("read", Usage(argv, "*").operands)
    elif name == "dd":
        for arg in argv:
            key, _, path = (arg.value or "").partition("=")
            if key in ("if", "of"):
                effects.touch("read" if key == "if" else "replace", [arg._replace(value=path)])
    return effects


def _report(name: str, words: list[str], cwd: str | None) -> Effects:
    effects = Effects(pinnable=name in _PINS)
    for secret in filter(looks_secret, words if name == "printenv" else ()):
        effects.object(shows_secret(secret))
    for pin in _PINS.get(name, ()):
        folder = Path(os.path.realpath(cwd or "/"))
        if not cwd or any(os.path.lexists(up / pin) for up in (folder, *folder.parents)):
            effects.object(f"{pin} can make it fetch or run another toolchain")
    return effects


def _cd(argv: Argv) -> Effects:
    usage = Usage(argv, "")
    usage.effects.touch("list", usage.operands)
    if [arg.value for arg in usage.operands] in ([], ["-"]):
        usage.effects.object("it leaves for a folder that it does not name")
    return usage.effects


def _printf(argv: Argv) -> Effects:
    template = argv[1].value if argv[1:] else ""
    # `-v` and `%n` assign, and the name that they assign to is evaluated.
    if (
        template is None
        or re.match(r"-v|--$", template)
        or re.search(r"%[^a-zA-Z%]*+[hjlLtz]*n", template)
    ):
        return Effects(objection="it may set a variable")
    return Effects()


def _read(argv: Argv) -> Effects:
    usage = Usage(argv, "r d:n:")
    if not all(is_plain_variable(arg.value or "") for arg in usage.operands):
        usage.effects.object("it sets a variable that other programs act on")
    return usage.effects


def _test(argv: Argv) -> Effects:
    """`-v name` evaluates the name, and in `[[ ]]` so does a comparison of numbers."""
    effects, values = Effects(), [arg.value for arg in argv]
    for index, arg in enumerate(argv[1:], 1):
        before, after = values[index - 1] or "", "".join(v or "" for v in values[index + 1 :][:1])
        counted = re.search(r"-(eq|ne|[lg][te])\b", f"{before} {after}") and values[0] == "[["
        if arg.value in ("-v", "-R") or (counted and not (arg.value or "").isdigit()):
            effects.object("it evaluates a name, which can run a command")
        elif arg.value is None and values[0] != "[[":
            compared = re.fullmatch(r"!?=+|-(eq|ne|[lg][te])", after)
            operand = re.fullmatch(r"!?=+|-(eq|ne|[lg][te]|[b-np-z])", before)
            if not arg.single or not (operand or (compared and index == 1)):
                effects.object(f"{arg.source} could hold any option")
        if re.fullmatch("-[b-hkprsuwxGLNOS]", before):
            effects.touch("list", [arg])
    return effects


def _filter(spec: str) -> Callable[[Argv], Effects]:
    """A program whose second operand is its output."""

    def handler(argv: Argv) -> Effects:
        usage = Usage(argv, spec)
        usage.effects.touch("read", usage.operands[:1])
        usage.effects.touch("replace", usage.operands[1:])
        if not all(arg.single for arg in usage.operands):
            usage.effects.object("its second operand would be written")
        return usage.effects

    return handler


_HANDLERS: dict[str, Callable[[Argv], Effects]] = {
    "cd": _cd,
    "printf": _printf,
    "read": _read,
    **dict.fromkeys(("test", "[", "[["), _test),
    "uniq": _filter("cdDiuz f:s:w: --count --repeated --unique --ignore-case"),
    "xxd": _filter("abipu c:g:l:s:"),
    **dict.fromkeys(("grep", "egrep", "fgrep"), searchers.grep),
    "find": searchers.find,
    **dict.fromkeys(("fd", "fdfind"), searchers.fd),
    "diff": searchers.diff,
    "sed": text_tools.sed,
    **dict.fromkeys(("awk", "gawk", "mawk"), text_tools.awk),
    "jq": text_tools.jq,
}
