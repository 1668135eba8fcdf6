"""A git worktree for work that should not touch the user's checkout."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from agent_tui.events.durable import Noticed
from agent_tui.system import process
from agent_tui.tools.base import ToolError
from agent_tui.tools.workspace import Workspace

_GIT_SECONDS = 300


@asynccontextmanager
async def worktree(workspace: Workspace, name: str) -> AsyncIterator[Path]:
    """Afterwards it is removed, unless it holds changes or commits that no other branch has."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ToolError(f"{name!r} cannot name a worktree. Use letters, digits, '.', '_' and '-'.")
    project, branch = workspace.host.settings.project, f"worktree-{name}"
    by_hook = workspace.host.hooks.wants("WorktreeCreate")
    path = await (_from_hook(workspace, name) if by_hook else _from_git(project, name, branch))
    try:
        yield path
    finally:
        if await _holds_work(path):
            workspace.emit(Noticed(f"The worktree {path} holds work, so it is kept."))
        else:
            await workspace.fire("WorktreeRemove", {"worktree_path": str(path)})
            if not by_hook and path.exists():
                await _remove(project, path, branch)


async def _from_hook(workspace: Workspace, name: str) -> Path:
    outcome = await workspace.fire("WorktreeCreate", {"name": name})
    if not outcome.path or not (path := workspace.resolve(outcome.path)).is_dir():
        raise ToolError(f"The WorktreeCreate hook gave no folder. {outcome.blocked or ''}".strip())
    return path


async def _from_git(project: Path, name: str, branch: str) -> Path:
    # Beside the project: inside it, searches and test runners would find every file twice.
    path = project.with_name(f"{project.name}.worktrees") / name
    if not (path / ".git").exists():
        exists = await _git(project, "branch", "--list", branch)
        start = (str(path), branch) if exists else ("-b", branch, str(path), "HEAD")
        await _git(project, "worktree", "add", *start)
    return path


async def _holds_work(path: Path) -> bool:
    if not (path / ".git").exists():
        return False  # a hook's own kind of workspace, which the other hook looks after
    try:
        branch = await _git(path, "branch", "--show-current")
        others = (f"--exclude={branch}", "--branches", "--remotes")
        return bool(
            await _git(path, "status", "--porcelain", "--untracked-files=all")
            or await _git(path, "rev-list", "-1", "HEAD", "--not", *others)
        )
    except ToolError:
        return True


async def _remove(project: Path, path: Path, branch: str) -> None:
    with suppress(ToolError, OSError):  # git refuses whatever would lose work
        await _git(project, "worktree", "remove", str(path))
        await _git(project, "branch", "--delete", branch)
        path.parent.rmdir()


async def _git(cwd: Path, *args: str) -> str:
    done = await process.run(["git", *args], cwd=cwd, timeout=_GIT_SECONDS)
    if done.code != 0:
        raise ToolError(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace").strip()
