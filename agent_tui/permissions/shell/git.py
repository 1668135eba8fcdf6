"""git: which uses only read, what they show, and which lose work."""

import os
import re
from glob import glob
from pathlib import Path

from agent_tui.permissions.shell.effects import HERE, UNKNOWN_PROGRAM, Effects, Listing, Usage
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.wrappers import Argv

_QUIET_GLOBALS = ("--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs")
_VALUED_GLOBALS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_UNSAFE = (
    "* --text --exclude? --output> --ext-diff! --textconv! --filters! --show-signature! --help!"
    " --submodule! --stdin! --pathspec-from-file! --line-prefix! --alternate-refs! "
)
_HISTORY = _UNSAFE + "O< S?G?L? --no-index"
_FILTERS = (
    " --contains? --no-contains? --merged? --no-merged? --points-at: --sort: --format: --list"
)
# Subcommands that only read, with their options as `Usage` reads them.
_READERS = {
    **dict.fromkeys(("log", "show", "diff", "shortlog", "rev-list", "whatchanged"), _HISTORY),
    **dict.fromkeys(("rev-parse", "merge-base", "ls-tree", "show-ref", "for-each-ref"), _UNSAFE),
    **dict.fromkeys(("name-rev", "check-ignore", "count-objects", "cherry", "version"), _UNSAFE),
    "cat-file": "pste",
    "status": _UNSAFE + "u? v! --verbose!",
    "describe": _UNSAFE,
    "ls-files": _UNSAFE + "x:X! --exclude-from! --exclude-per-directory!",
    "blame": _UNSAFE + "L: S! --contents! --ignore-rev --ignore-revs-file!",
    "grep": _UNSAFE + "e:f!O! --open-files-in-pager! --no-index! --untracked!"
    " --recurse-submodules!",
    "branch": "arvl --all --remotes --verbose --show-current --no-color --color?" + _FILTERS,
    "tag": "l n?" + _FILTERS,
    "remote": "v --verbose",
    "config": "l --get --get-all --get-regexp --list --local --global --show-origin --show-scope",
    "stash": _HISTORY,
    "reflog": _HISTORY,
    "worktree": "v --porcelain",
}
# The first operand with which these only read. "": none.
_ACTIONS = {
    "remote": ("", "get-url"),
    "stash": ("list", "show"),
    "reflog": ("", "show", "HEAD"),
    "worktree": ("list",),
}
_PATCH = re.compile(r"-[puUcLW]$|--(patch|unified|cc|dd|word|color-words|binary|check|.*diff|func)")
_HASH = re.compile(r"(?:^|(?<=\.\.))[0-9a-fA-F]{4,}(?=$|\.\.|\^)")
_SUMMARY = "--stat --numstat --shortstat --name-only --name-status --quiet -s --no-patch"
_DESTRUCTIVE = re.compile(
    r"reset .*--hard|clean (?!.*( -[a-z]*n|--dry-run))"
    r"|push .*( -[a-z]*[fd]\b|--force|--delete|--mirror| [+:])"
    r"|checkout .*( --( |$)| \.( |$)| -f\b|--force)|switch .*( -f\b|--force|--discard)|rm |filter-"
    r"|restore (?!.*--staged)|restore .*--worktree|branch .* -[a-z]*D|stash +(drop|clear)"
    r"|reflog +(expire|delete)|worktree +remove .*(-f|--force)"
)
# Settings in a repository that make a read run a program, or look elsewhere.
_ACTIVE_CONFIG = re.compile(
    rb"(?im)(?<![\w.-])(?:(?:fsmonitor|external|textconv|command|clean|smudge|process|program"
    rb"|worktree|partialclone)[ \t]*=(?![ \t]*(?:true|false|git-lfs [\w %-]*)[ \t]*$)"
    rb"|promisor)|\[include"
)


def split(argv: Argv) -> tuple[Argv, Argv]:
    """Git's own options, and the subcommand with its arguments."""
    index = 1
    while index < len(argv) and (argv[index].value or "").startswith("-"):
        index += 2 if argv[index].value in _VALUED_GLOBALS else 1
    return argv[1:index], argv[index:]


def describe(argv: Argv, cwd: str | None) -> Effects:
    own, rest = split(argv)
    if [arg.value for arg in argv[1:]] == ["--version"]:
        return Effects()
    name = (rest[0].value or "") if rest else ""
    usage = Usage(rest, _READERS.get(name, "*"))
    effects = usage.effects
    if name not in _READERS or not _only_reads(name, usage):
        words = "  ".join(arg.value or "?" for arg in rest)
        effects = Effects(objection=UNKNOWN_PROGRAM)
        effects.destructive = bool(_DESTRUCTIVE.match(words + " "))
        if name == "config":
            effects.touch("write", [Arg(".git/config", ".git/config")])
        return effects
    folder, shows = _folder(own, cwd, effects), _shows_content(name, usage)
    if folder is None:
        effects.object("its folder is not known")
        effects.shows = Listing(None, "/", "/") if shows else None
        return effects
    root, problem = _repository(folder)
    if problem:
        effects.object(problem)
    _touch_operands(name, usage, folder, root)
    if root and shows:
        exact = not effects.objection and not usage.has("--diff-filter")
        query = _query(name, rest) if exact else None
        effects.shows = Listing(query, folder, root)
    if name == "ls-files" and folder == cwd and all(o == "-z" for o, _ in usage.options):
        effects.prints_names = all(arg.value for arg in rest)
        query = ("git", "ls-files", "-z", *(str(arg.value) for arg in rest[1:]))
        effects.names = Listing(query, folder, folder)
    return effects


def _only_reads(name: str, usage: Usage) -> bool:
    operands = [arg.value for arg in usage.operands]
    if name in _ACTIONS:
        return (operands[0] if operands else "") in _ACTIONS[name]
    if name in ("branch", "tag"):
        listing = "-l --list --contains --no-contains --merged --no-merged"
        return not operands or usage.has(listing)
    if name == "config":
        one_key = len(operands) == 1 and "." in (operands[0] or "")
        return one_key or usage.has("-l --list --get --get-all --get-regexp")
    return True


def _folder(own: Argv, cwd: str | None, effects: Effects) -> str | None:
    words = [arg.value for arg in own]
    while words:
        word = words.pop(0)
        if word == "-C" and words:
            path = words.pop(0)
            cwd = None if path is None or cwd is None else os.path.join(cwd, path)
        elif word not in _QUIET_GLOBALS:
            effects.object(f"its option {word} can make it run another program")
    return cwd


def _repository(folder: str) -> tuple[str | None, str]:
    """The root of the work tree, and what in the repository could run a program."""
    start = Path(os.path.realpath(folder))
    for root in (start, *start.parents):
        store = root / ".git"
        if os.path.isfile(store):
            store = root / os.fsdecode(_bytes(store).removeprefix(b"gitdir:").strip())
        if os.path.exists(store / "HEAD"):
            shared = store / os.fsdecode(_bytes(store / "commondir").strip())
            modules = glob("modules/*/config", root_dir=shared)
            configs = [store / "config.worktree", *(shared / n for n in ("config", *modules))]
            text = b"\n".join(map(_bytes, configs))
            moved = re.findall(rb"(?i)hookspath\s*=\s*(.*\S)", text)
            hooks = [shared / "hooks", *(root / os.fsdecode(path) for path in moved)]
            # A submodule's `worktree` only points back into this one.
            if _ACTIVE_CONFIG.search(re.sub(rb"worktree = \.\./\.\./\.\./.*", b"", text)):
                return str(root), "this repository's git config can make it run a program"
            if any(os.path.exists(path / "post-index-change") for path in hooks):
                return str(root), "this repository has a hook that it can run"
            return str(root), ""
        if os.path.exists(root / "HEAD") and not os.path.isdir(root / "HEAD"):
            return str(root), "this folder may be a bare repository, with a config of its own"
    return None, ""


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes().replace(b"\0", b"") if path.is_file() else b""
    except OSError:
        return b""


def _touch_operands(name: str, usage: Usage, folder: str, root: str | None) -> None:
    def at(base: str, arg: Arg, path: str | None) -> list[Arg]:
        return [arg._replace(value=None if path is None else os.path.join(base, path))]

    effects = usage.effects
    effects.touch("list", at(folder, HERE, "."))
    if name == "grep":
        usage.take_program("-e")
    for arg in usage.operands:
        path = os.path.realpath(os.path.join(folder, arg.value or ""))
        outside = root is None or not Path(path).is_relative_to(root)
        if name == "diff" and (outside or usage.has("--no-index")):
            effects.touch("search", at(folder, arg, arg.value))  # it compares any two paths
        elif name in ("show", "cat-file", "diff") and ":" in (arg.value or ""):
            inside = (arg.value or "").rpartition(":")[2]
            base = folder if inside.startswith(("./", "../")) else root or folder
            effects.touch("read", at(base, arg, inside))
        elif name in ("blame", "diff", "show", "log", "grep"):
            shown = _shows_content(name, usage) or name == "blame"
            effects.touch("read" if shown else "list", at(folder, arg, arg.value))


def _shows_content(name: str, usage: Usage) -> bool:
    """Whether it shows the content of files that it does not name."""
    paths = [":" in (arg.value or "") for arg in usage.operands]
    if name in ("show", "cat-file") and paths and all(paths):
        return any((arg.value or "").startswith(":/") for arg in usage.operands)
    if name == "cat-file":
        return not usage.has("-t -s -e")
    patch = _READERS[name] == _HISTORY and any(_PATCH.match(o) for o, _ in usage.options)
    return patch or name == "grep" or (name in ("diff", "show") and not usage.has(_SUMMARY))


def _query(name: str, argv: Argv) -> tuple[str, ...] | None:
    """The same command, made to print only the names of the files that it would show."""
    words = [str(arg.value) for arg in argv[1:] if arg.value != "--graph"]
    if None in (arg.value for arg in argv):
        return None
    if name == "grep":
        return ("git", "grep", "-l", "-z", "--full-name", *words)
    # A hash may name a file's content, which has no path to judge. The query then fails.
    words = [_HASH.sub(r"\g<0>^{commit}", word) for word in words]
    end = words.index("--") if "--" in words else len(words)
    revisions, paths = words[:end], words[end:]
    operands = [word for word in revisions if not word.startswith("-")]
    if name not in ("diff", "show", "log") or any(":" in word[1:] for word in operands):
        return None
    names = ["--name-only", "--no-renames", "--no-relative", "-z", "--format="]
    names.append("--ignore-submodules")  # their config is not ours to run
    return ("git", name, *revisions, *names, *paths)
