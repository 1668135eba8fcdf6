"""`agent-tui raw SESSION N`: the bytes of one request, or of its response."""

import argparse
from pathlib import Path

from agent_tui.cli.sessions import SESSION_HELP, named_session, printing
from agent_tui.session.exchange import Exchanges
from agent_tui.session.log import SessionError, read_events


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "agent-tui raw", description="Print the body of a session's Nth request, byte for byte."
    )
    parser.add_argument("session", metavar="SESSION", help=SESSION_HELP)
    parser.add_argument("number", metavar="N", type=int, help="from 1, as in /raw")
    parser.add_argument("--response", action="store_true", help="print its reply instead")
    args = parser.parse_args(argv)
    return printing(lambda: _recorded(named_session(args.session), args.number, args.response))


def _recorded(folder: Path, number: int, response: bool) -> bytes:
    exchanges = Exchanges()
    for event in read_events(folder)[0]:
        exchanges.note(event)
    if (exchange := exchanges.get(number)) is None:
        known = f"they run from 1 to {max(exchanges)}" if exchanges else "it made none"
        raise SessionError(f"Session {folder.name} has no request {number}: {known}.")
    if response and not (exchange.ended and exchange.ended.status):
        raise SessionError(f"Request {number} has no recorded response.")
    return exchange.response(folder) if response else exchange.request(folder)
