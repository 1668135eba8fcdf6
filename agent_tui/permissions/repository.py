"""Finds a git repository without running git, and whether using it could run a program."""

import os
import re
from pathlib import Path

from agent_tui.sandbox.git_files import MAX_SUBMODULES, UNREADABLE, Repository, content, paths_in

# Settings that make a read run a program. Git knows no way to disguise a key.
_ACTIVE = re.compile(
    rb"(?im)(?<![\w.-])(?:(?:fsmonitor|external|textconv|command|clean|smudge|process"
    rb"|program|diffmerges)[ \t]*=(?![ \t]*(?:true|false"
    rb"|git-lfs (?:clean|smudge|filter-process)(?: --skip)?(?: --)?(?: %f)?)[ \t\r]*$))"
)
_PARTIAL = re.compile(rb"(?i)partialclone|promisor")
# Those that make a partial clone's fetch of a missing object do more than ask its server.
_ACTIVE_FETCH = re.compile(
    rb"(?i)(command|uploadpack|helper|askpass|proxy|vcs|insteadof|cookies|hook)[ \t]*="
    rb"|\[protocol|\burl[ \t]*=(?![ \t]*(https://|ssh://|git@)\w)"
)
_FETCH_HOOKS = ("reference-transaction", "pre-auto-gc")
_HEAD = re.compile(rb"ref: refs/|[0-9a-f]{40}")
_READ_HOOKS = ("post-index-change",)
CHECKOUT_HOOKS = (*_READ_HOOKS, "post-checkout", "reference-transaction")


def inspect(
    folder: str, hooks: tuple[str, ...] = _READ_HOOKS, *, old_files: bool = True
) -> tuple[str | None, str]:
    """The root of the work tree, and what could make git run a program there.

    `old_files`: the command needs versions of files that are not checked out.
    """
    start = Path(os.path.realpath(folder))
    for root in (start, *start.parents):
        if os.path.lexists(root / ".git"):
            return str(root), _problem_under(root, hooks, old_files)
        if os.path.lexists(root / "HEAD") and not os.path.isdir(root / "HEAD"):
            return str(root), "this folder may be a bare repository, with a config of its own"
    return None, ""


def _problem_under(root: Path, hooks: tuple[str, ...], old_files: bool) -> str:
    trees = [root]
    for repository in map(Repository, trees):
        if problem := _problem(repository, hooks, old_files):
            return problem
        try:
            trees += repository.nested()
        except UNREADABLE:
            return "this repository's index cannot be checked for nested repositories"
        if len(trees) > MAX_SUBMODULES:
            return f"this repository has more than {MAX_SUBMODULES} submodules to check"
    return ""


def _problem(repository: Repository, hooks: tuple[str, ...], old_files: bool) -> str:
    whole = all(os.path.isdir(repository.shared / part) for part in ("objects", "refs"))
    if not (whole and _HEAD.match(content(repository.store / "HEAD"))):
        return "this repository is damaged, so git may use another one's config"
    if _ACTIVE.search(repository.config):
        return "this repository's git config can make it run a program"
    if not repository.followed or not all(
        _is_protected(file, repository.tree) for file in repository.includes
    ):
        return "this repository's git config includes a file that an edit could change"
    if _PARTIAL.search(repository.config):
        if old_files or _ACTIVE_FETCH.search(repository.config):
            return "in this partial clone it may fetch what is missing"
        hooks += _FETCH_HOOKS
    for path in paths_in(b"worktree", repository.config):
        if os.path.realpath(repository.store / path) != os.path.realpath(repository.tree):
            return "this repository's git config sends it to another folder"
    for hook in hooks:
        if any(os.path.exists(folder / hook) for folder in repository.hook_folders):
            return f"git can run this repository's {hook} hook"
    return ""


def _is_protected(file: Path, tree: Path) -> bool:
    real = Path(os.path.realpath(file))
    users = str(real).startswith(f"{Path.home().resolve()}/.") and tree not in real.parents
    return users or ".git" in real.parts or real.name == ".gitconfig"
