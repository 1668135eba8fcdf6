"""Shortens text without losing it."""

import itertools
from pathlib import Path

from agent_tui.system.files import private_folder, write_atomically


def excerpt(text: str, limit: int, folder: Path, name: str) -> str:
    """`text`, or its start and end with the path of a file that holds it all."""
    if len(text) <= limit:
        return text
    paths = (folder / f"{name[:64]}-{number}.txt" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    try:
        private_folder(folder)
        write_atomically(path, text.encode(), mode=0o600)
        where = f"All of it is in {path}; use Read or Grep there."
    except OSError as error:
        where = f"The rest could not be saved: {error.strerror}."
    side, lines = limit // 4, text.count("\n") + 1
    note = f"[Too long to show: {len(text):,} characters in {lines:,} lines. {where}]"
    return f"{text[:side]}\n\n{note}\n\n{text[-side:]}"
