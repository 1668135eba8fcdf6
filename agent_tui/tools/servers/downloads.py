"""Files that a server sent, which are not text."""

import os

from agent_tui.system.files import private_folder, write_atomically
from agent_tui.system.secrets import redact_bytes
from agent_tui.tools.workspace import Workspace


def save_download(data: bytes, media_type: str, workspace: Workspace) -> str:
    """Keep `data` where Read needs no approval, and say so in words for the model."""
    import mimetypes

    name = f"download-{os.urandom(4).hex()}{mimetypes.guess_extension(media_type) or ''}"
    path = private_folder(workspace.host.log.output_folder) / name
    write_atomically(path, redact_bytes(data), mode=0o600)
    return f"A file ({media_type or 'unknown type'}, {len(data):,} bytes) was saved as {path}"
