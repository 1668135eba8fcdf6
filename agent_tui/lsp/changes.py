"""Tells a server of files that changed on disk. Many rely on their editor for that."""

import asyncio
import os
import stat
from contextlib import suppress
from pathlib import Path

from agent_tui.lsp.client import LanguageClient
from agent_tui.lsp.documents import Source, source_if_any
from agent_tui.system.walk import entries

_CREATED, _CHANGED, _DELETED = 1, 2, 3
_MAX_OPENED = 20
_MANIFESTS = (
    *(".toml", "config.json", "package.json", "compile_commands.json"),
    *("go.mod", "go.sum", "go.work", "Cargo.lock"),
)


async def catch_up(client: LanguageClient, but_for: Path | None = None) -> None:
    """Looks before each question and edit, since watching a whole tree can exhaust inotify."""
    endings = (*client.server.languages, *_MANIFESTS)
    stamps = await asyncio.to_thread(_stamps, client.root, endings)
    known, client.stamps = stamps if client.stamps is None else client.stamps, stamps
    changes = {client.root / name: _DELETED for name in known if name not in stamps}
    for name, stamp in stamps.items():
        if known.get(name) != stamp:
            changes[client.root / name] = _CHANGED if name in known else _CREATED
    if but_for and changes.pop(but_for, None):  # it stays news for the next time
        name = str(but_for.relative_to(client.root))
        stamps.pop(name, None)
        if name in known:
            stamps[name] = known[name]
    if changes:
        events = [{"uri": path.as_uri(), "type": kind} for path, kind in changes.items()]
        client.notify("workspace/didChangeWatchedFiles", {"changes": events})
    # A server takes its time over that news, but heeds an opened file at once.
    changed = [path for path in changes if path.suffix in client.server.languages]
    paths = {*client.documents, *changed[:_MAX_OPENED]}
    await _show_from_disk(client, {path for path in paths if path != but_for})


async def _show_from_disk(client: LanguageClient, paths: set[Path]) -> None:
    def shown(path: Path) -> Source | None:
        return client.documents[path].source if path in client.documents else None

    earlier = {path: shown(path) for path in paths}
    sources = await asyncio.to_thread(lambda: {path: source_if_any(path) for path in paths})
    for path, source in sources.items():
        if shown(path) is not earlier[path]:
            continue  # an edit has overtaken us
        if source:
            client.show(path, source)
        elif path in client.documents:
            client.hide(path)


def _stamps(root: Path, endings: tuple[str, ...]) -> dict[str, int]:
    stamps = {}
    for name in entries(root):
        if name.endswith(endings):
            with suppress(OSError):
                if stat.S_ISREG((status := os.stat(f"{root}/{name}")).st_mode):
                    stamps[name] = status.st_ctime_ns
    return stamps
