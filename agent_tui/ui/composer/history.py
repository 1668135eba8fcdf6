"""The prompts that were sent in a project, in a file that only its owner can read."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from agent_tui.session.log import SessionError, append, open_private
from agent_tui.system.files import private_folder
from agent_tui.system.secrets import redact

LONGEST_SAVED = 100_000  # characters
READ_BACK = 2_000_000  # bytes from the end of the file


class History:
    """With no `path`, it lasts only as long as the program."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    @cached_property
    def entries(self) -> list[str]:
        """Newest first, each once."""
        entries = []
        if self._path:
            with suppress(OSError), self._path.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - READ_BACK))
                for line in file:
                    with suppress(msgspec.DecodeError, UnicodeDecodeError):
                        entries.append(msgspec.json.decode(line, type=str))
        return list(dict.fromkeys(reversed(entries)))

    def add(self, text: str) -> None:
        self.entries = [text, *(entry for entry in self.entries if entry != text)]
        if self._path and len(text) <= LONGEST_SAVED:
            # The session's own log reports a disk that cannot be written.
            with suppress(OSError, SessionError):
                private_folder(self._path.parent)
                file = open_private(self._path)
                try:
                    append(file, msgspec.json.encode(redact(text)) + b"\n")
                finally:
                    os.close(file)
