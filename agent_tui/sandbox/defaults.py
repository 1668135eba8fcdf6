"""The limits that every sandbox has, joined with those from the settings."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from agent_tui.sandbox.git_files import MAX_SUBMODULES, UNREADABLE, Repository
from agent_tui.sandbox.limits import Bounds
from agent_tui.settings.folders import config_folder, data_folder
from agent_tui.settings.protected import AGENT_SETTINGS, STARTUP, agent_folders, key_stores
from agent_tui.settings.values import Settings

_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".password-store", ".local/share/keyrings", "Library/Keychains"),
    *(".aws", ".azure", ".config/gcloud", ".kube", ".docker/config.json", ".vault-token"),
    *(".git-credentials", ".config/git/credentials", ".config/gh", ".config/anthropic"),
    *(".pypirc", ".npmrc", ".cargo/credentials.toml", ".claude.json"),
)


def limits_for(settings: Settings, folders: Sequence[Path], extra: Bounds) -> Bounds:
    """`folders` are the working folders. `extra` holds what only the session knows."""
    own = settings.sandbox
    launch = [up for up in settings.cwd.parents if up.is_relative_to(settings.project)]
    gits = [*filter(None, map(_git_folder, folders))]
    git = settings.project / ".git"
    # Held in the home folder, the name would make a project of it for every other session.
    unborn = () if (git / "HEAD").exists() or settings.project == Path.home() else (git,)
    deny_write = [*map(Path, own.deny_write), *extra.read_only]
    allow_write = [
        path for path in map(Path, own.allow_write) if not any(map(path.is_relative_to, deny_write))
    ]
    hidden = (
        *(Path.home() / name for name in _CREDENTIALS),
        *(*key_stores(), config_folder(), data_folder()),
        *map(Path, own.deny_read),
        *extra.hidden,
    )
    repositories = [found for folder in set(folders) for found in _repositories(folder)]
    files = [file for r in repositories for file in (*r.configs, r.store / "commondir")]
    absent = [file for file in files if not os.path.exists(file)]
    return Bounds(
        writable=(*folders, *gits, *allow_write, *extra.writable),
        read_only=(
            *(folder / name for folder in (*folders, *launch) for name in AGENT_SETTINGS),
            *(part for repository in repositories for part in _runs_code(repository)),
            *(file for file in files if file not in absent),
            *unborn,
            *filter(os.path.exists, (folder / name for folder in folders for name in STARTUP)),
            *filter(os.path.lexists, settings.files),
            *agent_folders(),
            *deny_write,
        ),
        hidden=tuple(filter(os.path.exists, hidden)),
        absent=tuple(absent),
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


def _repositories(folder: Path) -> list[Repository]:
    """The one there, its submodules, and those of work trees that are elsewhere or gone."""
    found = [Repository(folder)] if os.path.lexists(folder / ".git") else []
    for repository in found:
        if len(found) < MAX_SUBMODULES:
            with suppress(*UNREADABLE):
                found += map(Repository, repository.nested())
    places = ("worktrees/*/HEAD", "modules/*/HEAD", "modules/*/*/HEAD") if found else ()
    stores = (head.parent for place in places for head in found[0].shared.glob(place))
    return found + [Repository(folder, store) for store in stores if store.name != "logs"]


def _runs_code(repository: Repository) -> Iterator[Path]:
    if (git := repository.tree / ".git").is_file():
        yield git
    for folder in repository.hook_folders:
        if not repository.tree.is_relative_to(os.path.realpath(folder)):
            yield folder
            yield from filter(os.path.islink, folder.glob("*"))
