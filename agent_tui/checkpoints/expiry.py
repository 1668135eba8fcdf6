"""Deletes snapshots past their age, in every project. Sessions themselves stay."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from agent_tui.settings.folders import data_folder
from agent_tui.system.files import DRAFT

COPIES = "snapshots"  # in a session's folder
MIRROR = "mirror"  # in a project's


def expire(days: float, current_session: Path) -> None:
    oldest = time.time() - days * 24 * 3600
    projects = data_folder() / "projects"
    for folder in projects.glob(f"*/sessions/*/{COPIES}"):
        with suppress(OSError):
            if folder.parent != current_session and folder.stat().st_mtime < oldest:
                shutil.rmtree(folder)
    for draft in projects.glob(f"*/sessions/*/.*{DRAFT}"):  # left by a kill, and may hold the key
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - 60:
                draft.unlink()
    for file in projects.glob(f"*/{MIRROR}/*"):
        with suppress(OSError):
            began = int(file.stem) / 1e9 if file.stem.isdigit() else file.stat().st_mtime
            if began < oldest:
                file.unlink()
