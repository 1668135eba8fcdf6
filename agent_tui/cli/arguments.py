"""The flags. This module imports nothing slow, so that --help and --version answer at once."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter

from agent_tui import __version__

SUBCOMMANDS = {
    "check": "show the verdict on a call, such as 'Bash(git push)', without running it",
    "doctor": "check the settings, credentials, endpoint, sandbox and servers",
    "sessions": "list or delete this project's sessions",
    "raw": "print a request or its response, byte for byte",
    "export": "write a session as Markdown",
}
_MODES = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions")
# Atomic groups, since possessive ones misbehave before Python 3.11.5.
_RULES = re.compile(
    r"[\s,]*(?>(?:(?:[A-Z][\w*]*+|mcp__[\w*.-]++|\*)(?>(?:\(.*\))?)[\s,]*+)*)", re.S
)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _amount(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ArgumentTypeError(f"{text!r} is not an amount above 0")
    return float(text)


def _mode(text: str) -> str:
    return "default" if text == "manual" else text


def recover_prompt(args: Namespace) -> None:
    """In `--allowedTools Read "fix it"`, the flag that takes a list has taken the prompt too."""
    for values, fits in (
        (args.allowed, _RULES.fullmatch),
        (args.disallowed, _RULES.fullmatch),
        (args.tools or [], _RULES.fullmatch),
        (args.add_dir, _is_path),
        (args.mcp_config, lambda value: value.lstrip().startswith("{") or _is_path(value)),
    ):
        strays = [value for value in values[1:] if not fits(value)]
        if args.prompt is None and len(strays) == 1:
            args.prompt = strays[0]
            values.remove(args.prompt)


def _is_path(text: str) -> bool:
    """A mistyped path counts, so that it is reported as one."""
    return not re.search(r"\s", text) or os.path.exists(os.path.expanduser(text))


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="agent-tui",
        usage="agent-tui [OPTIONS] [PROMPT]\n       agent-tui COMMAND ...",
        description="A terminal coding agent with nothing hidden.",
        epilog="commands:\n" + "\n".join(f"  {n:<10} {text}" for n, text in SUBCOMMANDS.items()),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("prompt", nargs="?", metavar="PROMPT", help="the first message")
    add(
        "--demo",
        action="store_true",
        help="play a scripted model in a scratch project; no key needed",
    )
    add("--version", action="version", version=f"agent-tui {__version__}")

    add = parser.add_argument_group("scripts").add_argument
    add("-p", "--print", action="store_true", help="run without the screen, and print the answer")
    add("--output-format", choices=("text", "json", "stream-json"), default="text")
    add("--verbose", action="store_true", help="list each call on stderr")
    add("--max-turns", type=_count, metavar="N", help="stop after this many rounds")
    add("--max-budget-usd", type=_amount, metavar="USD", help="stop once this much is spent")

    add = parser.add_argument_group("sessions").add_argument
    add("-c", "--continue", dest="latest", action="store_true", help="resume the latest session")
    add(
        "-r",
        "--resume",
        nargs="?",
        const="",
        metavar="SESSION",
        help="resume by id or title, or pick",
    )
    add("--no-session-persistence", action="store_true", help="keep nothing after exit")
    add("-w", "--worktree", nargs="?", const="", metavar="NAME", help="work in a git worktree")

    add = parser.add_argument_group("permissions").add_argument
    add("--permission-mode", type=_mode, choices=_MODES, metavar="MODE", help=", ".join(_MODES))
    add("--dangerously-skip-permissions", action="store_true", help="ask only where a rule says to")
    for name in ("allowed", "disallowed"):
        flags = f"--{name}Tools", f"--{name}-tools"
        text = f"{'allow' if name == 'allowed' else 'deny'} rules, such as 'Read,Bash(git diff *)'"
        add(*flags, dest=name, nargs="+", action="extend", default=[], metavar="RULES", help=text)
    add(
        "--tools",
        nargs="+",
        action="extend",
        metavar="NAMES",
        help="offer only these built-in tools",
    )
    add(
        "--add-dir",
        nargs="+",
        action="extend",
        default=[],
        metavar="DIR",
        help="more working folders",
    )
    add(
        "--trust",
        action="store_true",
        help="use this project's hooks, servers and allow rules once",
    )

    add = parser.add_argument_group("configuration").add_argument
    add("--model", help="an id, or opus, sonnet, haiku, fable")
    add("--effort", choices=("low", "medium", "high", "xhigh", "max"))
    add("--profile", metavar="NAME", help="an endpoint from config.toml")
    add("--settings", metavar="FILE|JSON", help="settings that outrank the files")
    add(
        "--mcp-config",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE|JSON",
        help="more servers",
    )
    add("--system-prompt", metavar="TEXT", help="replace the system prompt")
    add("--append-system-prompt", metavar="TEXT", help="add to the system prompt")
    return parser
