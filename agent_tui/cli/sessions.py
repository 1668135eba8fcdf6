"""`agent-tui sessions`: list and delete this project's sessions."""

import argparse
import fcntl
import os
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from agent_tui.session.catalog import find_session, list_sessions
from agent_tui.session.log import LOG_NAME, SessionError
from agent_tui.settings.folders import project_root
from agent_tui.system.controls import one_line
from agent_tui.ui.draw import units
from agent_tui.ui.draw.text import elide

SESSION_HELP = "its id, the start of its id, or its title"


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "agent-tui sessions", description="List this project's sessions, newest first."
    )
    deleting = parser.add_subparsers(dest="action").add_parser("delete", help="delete sessions")
    deleting.add_argument("sessions", metavar="SESSION", nargs="+", help=SESSION_HELP)
    args = parser.parse_args(argv)
    return printing(lambda: (_delete(args.sessions) if args.action else _table()).encode())


def named_session(name: str) -> Path:
    return find_session(project_root(Path.cwd()), name)


def printing(produce: Callable[[], bytes]) -> int:
    """Print what a command produces, or why it could not. Returns the exit code."""
    try:
        sys.stdout.buffer.write(produce())
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # as after `| head`
    except (SessionError, OSError) as error:
        print(f"agent-tui: {one_line(str(error))}", file=sys.stderr)
        return 1
    return 0


def _table() -> str:
    sessions = list_sessions(project_root(Path.cwd()))
    if not sessions:
        return "This project has no sessions yet.\n"
    rows = [("ID", "AGE", "ROUNDS", "COST", "TITLE")]
    room = max(shutil.get_terminal_size((200, 0)).columns - 44, 20)
    for info in sessions:
        title = elide(one_line(info.title), room)
        age = units.age(time.time() - info.updated)
        rows.append((info.id[:8], age, f"{info.rounds:,}", units.money(info.cost), title))
    return "".join("{:<8}  {:<12}  {:>6}  {:>9}  {}\n".format(*row) for row in rows)


def _delete(names: Sequence[str]) -> str:
    """All of them, or none if one is unknown or in use."""
    folders = list(dict.fromkeys(map(named_session, names)))
    with ExitStack() as locks:
        for folder in folders:
            log = locks.enter_context(open(folder / LOG_NAME, "rb"))
            try:
                fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SessionError(f"Session {folder.name} is open. Nothing was deleted.") from None
        for folder in folders:
            shutil.rmtree(folder)
    return "".join(f"Deleted {folder.name}\n" for folder in folders)
