"""Judges a command line."""

from collections.abc import Iterable
from pathlib import Path

from agent_tui.permissions.files import FileJudge
from agent_tui.permissions.patterns import CommandPattern
from agent_tui.permissions.rules import Rules
from agent_tui.permissions.rulings import Ruling, asked, ruled


def is_quick(line: str, rules: Rules) -> bool:
    return True


def has_part(line: str, patterns: Iterable[str], cwd: Path) -> bool:
    return any(CommandPattern(pattern).matches(line) for pattern in patterns)


class ShellJudge:
    read_only = destructive = False

    def __init__(self, files: FileJudge, *, hides_denied: bool) -> None:
        self._rules = files.rules

    def judge(self, line: str, cwd: str) -> list[Ruling]:
        rules = self._rules
        rule = rules.deny.for_command(line) or rules.ask.for_command(line)
        rule = rule or rules.allow.for_line(line)
        return [ruled(line, rule) if rule else asked(line, "no rule allows it")]
