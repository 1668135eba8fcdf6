"""Tells a server of files that changed on disk. Many rely on their editor for that."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from agent_tui.lsp.client import LanguageClient
from agent_tui.lsp.documents import source_if_any
from agent_tui.system.files import walk

_CREATED, _CHANGED, _DELETED = 1, 2, 3
_MANIFESTS = (".toml", "config.json", "package.json", "go.mod", "compile_commands.json")


async def catch_up(client: LanguageClient) -> None:
    """Looks before each question, since watching a whole tree can exhaust inotify."""
    endings = (*client.server.languages, *_MANIFESTS)
    opened = {path: document.version for path, document in client.documents.items()}
    stamps = await asyncio.to_thread(_stamps, client.root, endings)
    sources = await asyncio.to_thread(lambda: {path: source_if_any(path) for path in opened})
    for path, source in sources.items():
        document = client.documents.get(path)
        if not document or document.version != opened[path]:
            continue  # an edit has overtaken us
        if source:
            client.show(path, source)
        else:
            client.hide(path)
    known, client.stamps = client.stamps, stamps
    if known is None:
        return
    changes = {name: _DELETED for name in known if name not in stamps}
    for name, stamp in stamps.items():
        if known.get(name) != stamp:
            changes[name] = _CHANGED if name in known else _CREATED
    if changes:
        events = [{"uri": (client.root / n).as_uri(), "type": t} for n, t in changes.items()]
        client.notify("workspace/didChangeWatchedFiles", {"changes": events})


def _stamps(root: Path, endings: tuple[str, ...]) -> dict[str, int]:
    stamps = {}
    for name in walk(root):
        if name.endswith(endings):
            with suppress(OSError):
                stamps[name] = os.stat(f"{root}/{name}").st_ctime_ns
    return stamps
