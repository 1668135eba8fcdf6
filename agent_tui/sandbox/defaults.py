"""The limits that every sandbox has, joined with those from the settings."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agent_tui.sandbox.limits import Limits
from agent_tui.settings.folders import claude_folder, config_folder, data_folder
from agent_tui.settings.values import Settings

_AGENT_SETTINGS = (".claude", ".agent-tui", ".mcp.json")
# Other programs run these unasked. Only those that exist are protected.
_STARTUP = (
    *(".husky", ".pre-commit-config.yaml", ".envrc", ".vscode", ".idea", ".gitconfig"),
    *(".gitmodules", ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile"),
)
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".password-store", ".local/share/keyrings", "Library/Keychains"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker/config.json", ".vault-token"),
    *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/anthropic"),
    *(".pypirc", ".npmrc", ".cargo/credentials.toml", ".claude.json"),
)
_GIT_PARTS = ("config", "config.worktree", "hooks", "commondir")


def limits_for(settings: Settings, folders: Sequence[Path], extra: Limits) -> Limits:
    """`folders` are the working folders. `extra` holds what only the session knows."""
    own = settings.sandbox
    launch = [up for up in settings.cwd.parents if up.is_relative_to(settings.project)]
    gits = [git for folder in folders if (git := _git_folder(folder))]
    deny_write = [*map(Path, own.deny_write), *extra.read_only]
    allow_write = [
        path for path in map(Path, own.allow_write) if not any(map(path.is_relative_to, deny_write))
    ]
    hidden = (
        *(Path.home() / name for name in _CREDENTIALS),
        *(claude_folder() / ".credentials.json", config_folder(), data_folder()),
        *map(Path, own.deny_read),
        *extra.hidden,
    )
    return Limits(
        writable=(*folders, *gits, *allow_write, *extra.writable),
        read_only=(
            *(folder / name for folder in (*folders, *launch) for name in _AGENT_SETTINGS),
            *(folder / ".git" for folder in folders if (folder / ".git").is_file()),
            *(part for git in gits for part in _runs_code(git)),
            *filter(os.path.exists, (folder / name for folder in folders for name in _STARTUP)),
            *filter(os.path.exists, settings.files),
            *(claude_folder(), config_folder(), data_folder()),
            *deny_write,
        ),
        hidden=tuple(filter(os.path.exists, hidden)),
        visible=(Path(sys.base_prefix), *map(Path, own.allow_read), *extra.visible),
    )


def _git_folder(folder: Path) -> Path | None:
    """Where the repository keeps its history. A linked worktree's is elsewhere."""
    git = folder / ".git"
    if git.is_dir():
        return None if git.is_symlink() else git
    with suppress(OSError, ValueError):
        own = (folder / git.read_text().removeprefix("gitdir:").strip()).resolve()
        points_back = (own / (own / "gitdir").read_text().strip()).resolve() == git.resolve()
        if points_back and own.parent.name == "worktrees":
            return own.parent.parent
    return None


def _runs_code(git: Path) -> Iterator[Path]:
    """The parts of a git folder that tell git what to run."""
    yield git / "hooks"
    for place in (git, *git.glob("worktrees/*"), *git.glob("modules/*"), *git.glob("modules/*/*")):
        if (place / "HEAD").is_file():
            yield from (place / part for part in _GIT_PARTS if (place / part).exists())
