"""An index of the rules that share a decision."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from unicodedata import normalize

from agent_tui.events.values import Decision, Json
from agent_tui.permissions.access import Access
from agent_tui.permissions.path_patterns import PathPatterns
from agent_tui.permissions.patterns import CommandPattern, Wildcard, host_matches
from agent_tui.settings.rule_syntax import READERS, WRITERS, parse_rule
from agent_tui.settings.values import Rule, Settings

_MAIN_FIELDS = ("command", "file_path", "notebook_path", "filePath", "path", "url")


class RuleTable:
    """The rules that give one decision. Each index is built when a call first needs it."""

    def __init__(self, rules: Iterable[Rule], decision: Decision, settings: Settings) -> None:
        self._decision = decision
        self._restricts = decision != "allow"
        self._settings = settings
        self._bare: dict[str, Rule] = {}
        self._globs: list[tuple[Wildcard, Rule]] = []
        self._scoped: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
        for rule in rules:
            if rule.decision == decision:
                with suppress(ValueError):  # a skill's rules come unchecked
                    self._add(rule, *parse_rule(rule.text, decision))

    def _add(self, rule: Rule, tool: str, specifier: str) -> None:
        if specifier:
            self._scoped[tool].append((rule, specifier))
            # Pasted text brings no-break spaces and loose accents, which would disarm the rule.
            if self._restricts and not specifier.isascii():
                self._scoped[tool].append((rule, normalize("NFC", re.sub(r"\s", " ", specifier))))
        elif "*" in tool:
            self._globs.append((Wildcard(tool), rule))
        else:
            self._bare.setdefault(tool, rule)

    def for_tool(self, tool: str) -> Rule | None:
        """A rule that covers every use of the tool."""
        globbed = (rule for pattern, rule in self._globs if pattern.matches(tool))
        return self._bare.get(tool) or next(globbed, None)

    def for_call(self, tool: str, input: Json, access: Access) -> Rule | None:
        """A rule for this call's host, name or parameters."""
        for rule, specifier in self._parameters if tool == "Bash" else self._scoped.get(tool, ()):
            key, _, wanted = (part.strip() for part in specifier.partition(":"))
            if key == "domain" and access.host and host_matches(wanted, access.host):
                return rule
            if access.name is not None and self._names(specifier, access.name):
                return rule
            if self._restricts and key not in _MAIN_FIELDS and _holds(input.get(key), wanted):
                return rule
        return None

    def _names(self, specifier: str, name: str) -> bool:
        # Arguments must not carry a skill past a rule against it.
        names = (name, name.partition(" ")[0]) if self._restricts else (name,)
        return any(map(CommandPattern(specifier).matches, names))

    @cached_property
    def _parameters(self) -> list[tuple[Rule, str]]:
        # `Bash(timeout:*)` is about the program, not the parameter.
        scoped = self._scoped.get("Bash", ())
        return [(rule, text) for rule, text in scoped if re.match(r"(?!timeout:\*)\w+:", text)]

    def for_command(self, text: str, *, exact: bool = False) -> Rule | None:
        for pattern, rule in self._command_patterns(text):
            if (pattern.exact or not exact) and pattern.matches(text):
                return rule
        return None

    def for_line(self, line: str) -> Rule | None:
        """A rule for a whole command line, such as `curl * | sh`."""
        if not self._restricts:
            return self.for_command(line, exact=True)
        for pattern, rule in self._command_patterns(line):
            if re.search(r"[|;&<>]", rule.text) and pattern.matches(line):
                return rule
        return None

    def might_cover(self, start: str) -> Rule | None:
        """A rule that some command beginning with `start` would match."""
        patterns = self._command_patterns(start)
        return next((rule for pattern, rule in patterns if pattern.could_match(start)), None)

    @property
    def any_for_shell(self) -> Rule | None:
        """Some rule that a command could run into, if we cannot see what it does."""
        commands = (rule for rule, _ in self._scoped.get("Bash", ()))
        return next(commands, None) or next(iter(self.reads.rules + self.writes.rules), None)

    @property
    def has_commands(self) -> bool:
        return "Bash" in self._scoped

    def _command_patterns(self, text: str) -> Iterator[tuple[CommandPattern, Rule]]:
        yield from self._commands.get(text.partition(" ")[0], ())
        yield from self._commands.get("", ())

    @cached_property
    def _commands(self) -> dict[str, list[tuple[CommandPattern, Rule]]]:
        by_program = defaultdict(list)
        for rule, specifier in self._scoped.get("Bash", ()):
            pattern = CommandPattern(specifier)
            by_program[pattern.program].append((pattern, rule))
        return by_program

    @cached_property
    def reads(self) -> PathPatterns:
        tools = READERS if self._restricts else ("Read", "Edit")
        return self._paths(tools, "Read")

    @cached_property
    def writes(self) -> PathPatterns:
        tools = (*WRITERS, "Read") if self._decision == "deny" else WRITERS
        return self._paths(tools, "Edit")

    def _paths(self, tools: Iterable[str], everywhere: str) -> PathPatterns:
        rules = [entry for tool in tools for entry in self._scoped.get(tool, ())]
        if everywhere in self._bare:
            rules.append((self._bare[everywhere], "//**"))
        return PathPatterns(rules, self._settings, broad=self._restricts)

    @property
    def domains(self) -> list[str]:
        specifiers = (text.partition(":") for _, text in self._scoped.get("WebFetch", ()))
        return [pattern.strip() for key, _, pattern in specifiers if key == "domain"]


def _holds(value: object, wanted: str) -> bool:
    if not isinstance(value, str | int | float):
        return False
    return Wildcard(wanted).matches(str(value).lower() if isinstance(value, bool) else str(value))


class Rules:
    def __init__(self, rules: Iterable[Rule], settings: Settings) -> None:
        self.all = tuple(rules)
        self.deny = RuleTable(self.all, "deny", settings)
        self.ask = RuleTable(self.all, "ask", settings)
        self.allow = RuleTable(self.all, "allow", settings)
        self.restrictions = (self.deny, self.ask)
