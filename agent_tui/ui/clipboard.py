"""Copying, which claims success only where a program confirmed it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agent_tui.system.files import write_atomically
from agent_tui.system.secrets import child_environment

TERMINAL_LIMIT = 500_000  # characters; terminals drop longer sequences, or stall on them


def _native_commands() -> Iterator[tuple[str, ...]]:
    if "SSH_CONNECTION" not in os.environ:  # else they would fill the server's clipboard
        yield ("pbcopy",)
        if "WAYLAND_DISPLAY" in os.environ:
            yield ("wl-copy",)
    if "DISPLAY" in os.environ:
        yield ("xclip", "-selection", "clipboard")
        yield ("xsel", "--clipboard", "--input")


def _pipe(command: tuple[str, ...], data: bytes) -> bool:
    # Not `system.process`: these programs leave a child behind on purpose, to hold the text.
    with suppress(OSError, subprocess.SubprocessError):
        return (
            bool(shutil.which(command[0]))
            and not subprocess.run(
                command,
                input=data,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment({}),
                start_new_session=True,
                timeout=2,
            ).returncode
        )
    return False


def copy(text: str, fallback: Path) -> str:
    """Try the clipboards that the terminal's own may miss. Returns what to tell the user."""
    data = text.encode(errors="replace")
    if any(_pipe(command, data) for command in _native_commands()):
        return f"Copied {len(text):,} characters."
    if "TMUX" in os.environ:
        _pipe(("tmux", "load-buffer", "-w", "-"), data)
    outcome = (
        "Sent to the terminal's clipboard, which cannot confirm it."
        if len(text) <= TERMINAL_LIMIT
        else "Too long for the terminal's clipboard."
    )
    try:
        write_atomically(fallback, data, mode=0o600)
    except OSError:
        return outcome
    return f"{outcome} The text is in {fallback}"
