"""The files that the model has read, and whether they are still as it saw them."""

import os
from pathlib import Path

from agent_tui.system.watch import Watcher
from agent_tui.tools.base import ToolError
from agent_tui.tools.files.chunks import LARGEST
from agent_tui.tools.workspace import Workspace


class SeenFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._contents: dict[Path, int] = {}  # a real path -> the hash of what the model saw
        self._told: set[Path] = set()
        self._watcher = Watcher(self._report)

    def note(self, path: Path, data: bytes) -> None:
        real = Path(os.path.realpath(path))
        self._contents[real] = hash(data)
        self._told.discard(real)
        self._watcher.add(real)

    def require_current(self, path: Path, data: bytes) -> None:
        """Refuse an edit of a file that the model has not seen as it is now."""
        seen, name = self._contents.get(Path(os.path.realpath(path))), self._workspace.shorten(path)
        if seen is None:
            raise ToolError(f"Read {name} first: it exists, and you have not seen its contents.")
        if seen != hash(data):
            raise ToolError(f"{name} has changed since you read it. Read it again, then edit.")

    def forget(self) -> None:
        """What was read has left the model's context."""
        self._contents.clear()
        self._told.clear()

    async def aclose(self) -> None:
        await self._watcher.aclose()

    def _report(self, paths: set[Path]) -> None:
        for path in paths:
            self._workspace.host.checkpoints.notice(path)
        for path in sorted(paths & self._contents.keys() - self._told):
            if _hash_of(path) != self._contents[path]:
                self._told.add(path)
                name = self._workspace.shorten(path)
                what = "has changed on disk" if os.path.exists(path) else "was deleted or moved"
                self._workspace.tell(
                    f"changed:{name}",
                    f"{name} {what} since you read it. Look again before you rely on it, "
                    "and keep changes that are not yours.",
                )


def _hash_of(path: Path) -> int | None:
    try:
        small = path.is_file() and path.stat().st_size <= LARGEST
        return hash(path.read_bytes()) if small else None
    except OSError:
        return None
