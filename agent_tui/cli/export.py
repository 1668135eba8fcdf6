"""`agent-tui export SESSION [FILE]`: a conversation as Markdown."""

import argparse
from pathlib import Path

from agent_tui.cli.sessions import SESSION_HELP, named_session, printing
from agent_tui.session.export import markdown, save_new
from agent_tui.session.log import branch_to, read_events


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser("agent-tui export", description="Write a session as Markdown.")
    parser.add_argument("session", metavar="SESSION", help=SESSION_HELP)
    parser.add_argument(
        "file", metavar="FILE", type=Path, nargs="?", help="a new file (default: standard output)"
    )
    args = parser.parse_args(argv)
    return printing(lambda: _export(named_session(args.session), args.file))


def _export(folder: Path, file: Path | None) -> bytes:
    events = read_events(folder)[0]
    page = markdown(branch_to(events, events[-1].seq) if events else []).encode()
    if file is None:
        return page
    save_new(file, page)
    return b""
