"""The entry point."""

import importlib
import os
import sys
from contextlib import suppress
from typing import NoReturn

from agent_tui.cli.arguments import SUBCOMMANDS, make_parser, recover_prompt


def main() -> NoReturn:
    status = _run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)  # an ordinary exit would wait for the SDK's import, then take it apart


def _run(argv: list[str]) -> int:
    try:
        if argv and argv[0] in SUBCOMMANDS:
            return int(importlib.import_module(f"agent_tui.cli.{argv[0]}").main(argv[1:]))
        parser = make_parser()
        args = parser.parse_args(argv)
        recover_prompt(args)
        from agent_tui.cli.start import start

        return start(args, parser)
    except KeyboardInterrupt:
        return 130
