"""Where our files and Claude Code's live."""

import hashlib
import os
import re
from pathlib import Path

import platformdirs

from agent_tui.system.text import well_formed


def config_folder() -> Path:
    return platformdirs.user_config_path("agent-tui")


def data_folder() -> Path:
    return platformdirs.user_data_path("agent-tui")


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def project_root(cwd: Path) -> Path:
    return next((folder for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), cwd)


def project_data(project: Path) -> Path:
    """Holds a project's sessions, approvals and trust."""
    name = re.sub(r"[^\w.-]", "_", project.name, flags=re.ASCII)[:40]
    return data_folder() / "projects" / f"{name}-{hashlib.sha256(bytes(project)).hexdigest()[:12]}"


def abbreviate(path: Path, project: Path | None = None) -> str:
    """A file's name for people: relative inside the project, and from "~" inside the home."""
    name = str(path)
    if project and name.startswith(inside := f"{project}/") and project != Path.home():
        name = name.removeprefix(inside)
    elif name.startswith(home := f"{Path.home()}/"):
        name = f"~/{name.removeprefix(home)}"
    return well_formed(name)


def project_folders(project: Path, cwd: Path) -> list[Path]:
    """The folders whose settings apply, from the project's root down to the launch folder."""
    return [cwd, *cwd.parents][: len(cwd.parts) - len(project.parts) + 1][::-1]
