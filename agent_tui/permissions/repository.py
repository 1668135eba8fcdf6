"""Finds a git repository without running git, and whether using it could run a program."""

import os
import re
from pathlib import Path

_MAX_SUBMODULES = 500
# Settings that make a read run a program, or fetch. Git knows no way to disguise a key.
_ACTIVE = re.compile(
    rb"(?im)(?<![\w.-])(?:(?:fsmonitor|external|textconv|command|clean|smudge|process"
    rb"|program|partialclone|diffmerges)[ \t]*=(?![ \t]*(?:true|false"
    rb"|git-lfs (?:clean|smudge|filter-process)(?: --skip)?(?: -- %f)?)[ \t\r]*$)"
    rb"|promisor)|\[include"
)
_HEAD = re.compile(rb"ref: refs/|[0-9a-f]{40}")
_READ_HOOKS = ("post-index-change",)
CHECKOUT_HOOKS = (*_READ_HOOKS, "post-checkout", "reference-transaction")


def inspect(folder: str, hooks: tuple[str, ...] = _READ_HOOKS) -> tuple[str | None, str]:
    """The root of the work tree, and what could make git run a program there."""
    start = Path(os.path.realpath(folder))
    for root in (start, *start.parents):
        if os.path.lexists(root / ".git"):
            return str(root), _problem_under(root, hooks)
        if os.path.lexists(root / "HEAD") and not os.path.isdir(root / "HEAD"):
            return str(root), "this folder may be a bare repository, with a config of its own"
    return None, ""


def _problem_under(root: Path, hooks: tuple[str, ...]) -> str:
    trees = [root]
    for tree in trees:
        if problem := _problem(tree, hooks):
            return problem
        modules = (tree / path for path in _paths(b"path", _bytes(tree / ".gitmodules")))
        trees += [module for module in modules if os.path.lexists(module / ".git")]
        if len(trees) > _MAX_SUBMODULES:
            return f"this repository has more than {_MAX_SUBMODULES} submodules to check"
    return ""


def _problem(tree: Path, hooks: tuple[str, ...]) -> str:
    store = tree / ".git"
    store = tree / _pointer(store).removeprefix("gitdir: ") if os.path.isfile(store) else store
    shared = store / _pointer(store / "commondir")
    whole = all(os.path.isdir(shared / part) for part in ("objects", "refs"))
    if not (whole and _HEAD.match(_bytes(store / "HEAD"))):
        return "this repository is damaged, so git may use another one's config"
    config = _bytes(shared / "config") + b"\n" + _bytes(store / "config.worktree")
    if _ACTIVE.search(config):
        return "this repository's git config can make it run a program"
    for path in _paths(b"worktree", config):
        if os.path.realpath(store / path) != os.path.realpath(tree):
            return "this repository's git config sends it to another folder"
    for folder in (shared / "hooks", *(tree / path for path in _paths(b"hookspath", config))):
        for hook in hooks:
            if os.path.exists(folder / hook):
                return f"git can run this repository's {hook} hook"
    return ""


def _paths(key: bytes, config: bytes) -> list[str]:
    values = re.findall(rb"(?i)(?<![\w.-])%b[ \t]*=(?=([^\n#;\0]{0,999}))" % key, config)
    return [os.path.expanduser(os.fsdecode(value.strip().replace(b'"', b""))) for value in values]


def _pointer(file: Path) -> str:
    return os.fsdecode(_bytes(file).rstrip(b"\r\n"))


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes() if os.path.isfile(path) else b""
    except OSError:
        return b""
