"""Editing a draft in the user's own editor."""

import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App

from agent_tui.system.secrets import child_environment
from agent_tui.system.text import decode


def _run(command: str) -> int:
    with subprocess.Popen(command, shell=True, env=child_environment({})) as editor:
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is meant for the editor
        try:
            return editor.wait()
        finally:
            signal.signal(signal.SIGINT, handler)


def edited(app: App[Any], text: str) -> str:
    """The text as it was saved. If the editor fails, the user is told and `text` is kept."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="agent-tui-") as folder:
            path = Path(folder, "prompt.md")
            path.write_text(text, "utf-8")
            command = f"{editor} {shlex.quote(str(path))}"
            with app.suspend():
                code = _run(command)
            data = path.read_bytes()
    except OSError as error:
        problem = error.strerror
    else:
        if not code and (decoded := decode(data)) is not None:
            return decoded.text.replace("\r\n", "\n").removesuffix("\n")
        problem = f"`{editor}` exited with {code}" if code else "the saved file is not text"
    app.notify(f"The draft is unchanged: {problem}.", severity="warning")
    return text
