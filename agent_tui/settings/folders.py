"""Where our files and Claude Code's live."""

import hashlib
import os
import re
from pathlib import Path

import platformdirs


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
