"""git: which uses only read, what they show, and which lose work."""

import os
import re
from pathlib import Path

from agent_tui.permissions import repository
from agent_tui.permissions.shell.effects import HERE, UNKNOWN_PROGRAM, Effects, Listing, Usage
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.wrappers import Argv

_QUIET_GLOBALS = ("--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs")
_QUIET_SETTING = re.compile(r"core\.pager=(cat)?|(color\.\w+|core\.quote[pP]ath)=\w+")
_VALUED_GLOBALS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_UNSAFE = (
    "* --text --exclude? --output> --ext-diff! --textconv! --filters! --show-signature! --help!"
    " --submodule! --stdin! --pathspec-from-file! --line-prefix! --alternate-refs!"
    " --remerge-diff! --diff-merges! "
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
    **dict.fromkeys(("check-attr", "show-branch"), _UNSAFE),
    "diff-tree": _HISTORY,
    "cat-file": "pste",
    "symbolic-ref": "q --quiet --short",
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
_MERGE_BASE = re.compile(r'"?\$\(git merge-base( \w[\w./@^~-]*)+\)(\.{2,3}\w[\w./-]*)?"?')
_TAKES_NO_VALUE = re.compile(r"--.*=.*|-U?\d+|-[pwb]|--(cached|staged|patch|stat|follow)")
# How our own queries start, so that two ways of running a program do not rest on `inspect` alone.
_INERT_GIT = ("git", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null")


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
    computed = [arg for arg in rest if _MERGE_BASE.fullmatch(arg.source)]
    rest = tuple(Arg("HEAD", "") if arg in computed else arg for arg in rest)  # some commit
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
    if folder is None or not os.path.isdir(folder):
        effects.object("its folder is not known")
        effects.shows = Listing(None, "/", "/") if shows else None
        return effects
    root, problem = repository.inspect(folder, old_files=_needs_old_files(name, usage, folder))
    if problem:
        effects.object(problem)
    _touch_operands(name, usage, folder, root)
    # A query repeats the command's words, so it is made only if they do nothing but read.
    query = _query(name, rest, folder) if effects.read_only and not computed else None
    if root and shows:
        effects.shows = Listing(query, folder, root)
    options = {option for option, _ in usage.options} - {"-z", "--cached", "--staged"}
    lists_changes = (name, *options) == ("diff", "--name-only") and root == os.path.realpath(folder)
    if not own and (lists_changes or (name == "ls-files" and not options)):
        effects.prints_names, effects.names = True, Listing(query, folder, folder)
    return effects


def _only_reads(name: str, usage: Usage) -> bool:
    operands = [arg.value for arg in usage.operands]
    if name in _ACTIONS:
        return (operands[0] if operands else "") in _ACTIONS[name]
    if name in ("branch", "tag"):
        listing = "-l --list --contains --no-contains --merged --no-merged"
        return not operands or usage.has(listing)
    if name == "symbolic-ref":
        return len(operands) == 1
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
        elif word == "-c" and words and _QUIET_SETTING.fullmatch(words[0] or ""):
            del words[0]
        elif word not in _QUIET_GLOBALS:
            effects.object(f"its option {word} can make it run another program")
    return cwd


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


def _needs_old_files(name: str, usage: Usage, folder: str) -> bool:
    if name == "diff":
        words = {arg.value or "?" for arg in usage.operands} - {"HEAD"}
        return not all(os.path.lexists(os.path.join(folder, word)) for word in words)
    compares = usage.has("--stat --numstat --shortstat --name-status --follow -S -G")
    return compares or name in ("show", "blame", "cat-file") or _shows_content(name, usage)


def _query(name: str, argv: Argv, folder: str) -> tuple[str, ...] | None:
    """The same command, made to print only the names of the files that it would show."""
    if name not in ("ls-files", "grep", "diff", "show", "log") or None in (a.value for a in argv):
        return None
    words = [str(arg.value) for arg in argv[1:]]
    if name == "ls-files":
        return (*_INERT_GIT, name, "-z", *words)
    if name == "grep":
        return (*_INERT_GIT, name, "-l", "-z", "--full-name", *words)
    if name == "diff" and words[:1] == ["--check"]:
        del words[0]
    end = words.index("--") if "--" in words else _first_path(words, folder)
    # A hash may name a file's content, which has no path to judge. The query then fails.
    revisions = [_HASH.sub(r"\g<0>^{commit}", word) for word in words[:end] if word != "--graph"]
    blobs = any(":" in word[1:] for word in revisions if not word.startswith("-"))
    filtered = any(word.startswith("--diff-filter") for word in words)  # it depends on renames
    if blobs or filtered:
        return None
    names = ["--name-only", "--no-renames", "--no-relative", "-z", "--format="]
    names.append("--ignore-submodules")  # their config is not ours to run
    return (*_INERT_GIT, name, *revisions, *names, *words[end:])


def _first_path(words: list[str], folder: str) -> int:
    """Git takes no option after a path, so ours go before it."""
    start = max((i + 1 for i, word in enumerate(words) if word.startswith("-")), default=0)
    if start and not _TAKES_NO_VALUE.fullmatch(words[start - 1]):
        start += 1
    for index in range(start, len(words)):
        if os.path.lexists(os.path.join(folder, words[index])):
            return index
    return len(words)
