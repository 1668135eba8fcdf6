"""Reports our own bugs without ending the session."""

import time
import traceback
from contextlib import suppress
from pathlib import Path

from agent_tui.system.secrets import redact


def report(error: BaseException, folder: Path) -> str:
    """Log the traceback in `folder`, and return a line for the user."""
    path = folder / "errors.log"
    trace = "".join(traceback.format_exception(error))
    with suppress(OSError):
        path.touch(0o600)
        with open(path, "a", errors="replace") as file:
            file.write(redact(f"{time.ctime()}\n{trace}\n"))
    return redact(f"A bug in agent-tui: {error!r}. The traceback is in {path}.")
