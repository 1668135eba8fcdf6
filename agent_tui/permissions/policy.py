"""Decides whether a call runs, asks or is refused, and says why."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from agent_tui.events.values import Decision, Json, Mode, Scope, Verdict
from agent_tui.permissions import repository
from agent_tui.permissions.access import Access
from agent_tui.permissions.files import FileJudge, covering
from agent_tui.permissions.places import Places
from agent_tui.permissions.rules import Rules
from agent_tui.permissions.rulings import Ruling, add_up, allowed, asked, ruled
from agent_tui.permissions.trees import covered
from agent_tui.settings import store
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.rule_syntax import parse_rule
from agent_tui.settings.values import Rule, Settings
from agent_tui.system.imports import preload

SESSION = "this session"


async def prepare(access: Access) -> None:
    """Load the shell parser off the loop, if judging this call needs it."""
    if access.command is not None:
        await preload("agent_tui.permissions.shell.judge")


class Policy:
    def __init__(self, settings: Settings, own_files: Path) -> None:
        self._own_files = own_files
        self._added: list[Rule] = []  # for the session, or lent by a running skill
        self._worktrees: dict[Path, str] = {}
        self.update(settings)

    def update(self, settings: Settings) -> None:
        self._settings = settings
        self._places = Places(settings, self._own_files, self._worktrees)
        self._index()

    def _index(self) -> None:
        self._rules = Rules((*self._settings.rules, *self._added), self._settings)

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self._rules.all

    async def decide(
        self, tool: str, input: Json, access: Access, mode: Mode, cwd: Path
    ) -> Verdict:
        """`judge`, off the loop where a command may need a look through the disk."""
        await prepare(access)
        if access.command is not None:
            from agent_tui.permissions.shell.judge import is_quick

            if not is_quick(access.command, self._rules):
                return await asyncio.to_thread(self.judge, tool, input, access, mode, cwd)
        return self.judge(tool, input, access, mode, cwd)

    def judge(self, tool: str, input: Json, access: Access, mode: Mode, cwd: Path) -> Verdict:
        self._places.visit(cwd)
        return _judge(tool, input, access, FileJudge(self._rules, self._places, mode, cwd))

    def matches(self, rule_text: str, tool: str, input: Json, access: Access) -> bool:
        """Whether a hook's `if` holds. In doubt it does, so that the hook gets its say."""
        settings = self._settings
        rules = Rules([Rule(rule_text, "ask", "", settings.project)], settings)
        files = FileJudge(rules, self._places, "default", settings.cwd)
        return any(finding.rule for finding in _judge(tool, input, access, files).findings)

    def may_read(self, path: Path | str) -> bool:
        """Whether a search or an import may show this file."""
        denied = self._rules.deny.reads
        if denied and covering(denied, self._places.locate(str(path))):
            return False
        return not self._places.leads_to_secret(str(path))

    def hides(self, tool: str) -> bool:
        return self._rules.deny.for_tool(tool) is not None

    def remember(self, rules: Iterable[str], scope: Scope, decision: Decision = "allow") -> None:
        """Put rules in force. If one is bad, a `ValueError` says why and none is kept."""
        texts = [text.strip() for text in rules]
        for text in texts:
            parse_rule(text, decision)
        source = SESSION
        if scope == "project":
            source = abbreviate(store.location(self._settings.project))
            for text in texts:
                store.save_rule(self._settings.project, decision, text)
        made = [Rule(text, decision, source, self._settings.cwd) for text in texts]
        if scope == "project":
            # The next reload brings them from their file.
            self._settings = replace(self._settings, rules=(*self._settings.rules, *made))
        else:
            self._added += [rule for rule in made if rule not in self._added]
        self._index()

    def forget(self, rule: Rule) -> None:
        """Withdraw a rule that was added for the session."""
        self._added.remove(rule)
        self._index()

    @contextmanager
    def granting(
        self, rules: Iterable[str], source: str, decision: Decision = "allow"
    ) -> Iterator[None]:
        """Put a skill's rules in force while it runs."""
        lent = [Rule(text, decision, source, self._settings.cwd) for text in rules]
        self._added += lent
        self._index()
        try:
            yield
        finally:
            for rule in lent:
                self._added.remove(rule)
            self._index()

    def denied_paths(self, *, writes: bool = False) -> list[Path]:
        """The existing paths that Read (or Edit) denies cover. It walks folders: use a thread."""
        patterns = self._rules.deny.writes if writes else self._rules.deny.reads
        found = covered(patterns, self._places) if patterns else ()
        return sorted({Path(os.path.realpath(path)) for path in found if os.path.exists(path)})

    def domains(self, decision: Decision) -> list[str]:
        """The patterns of the `WebFetch(domain:...)` rules that give this decision."""
        return list(getattr(self._rules, decision).domains)

    def command_matches(self, patterns: Iterable[str], command: str) -> bool:
        """Whether some part of `command` matches one of these Bash-rule patterns."""
        from agent_tui.permissions.shell.judge import has_part

        return has_part(command, patterns, self._settings.cwd)


def _judge(tool: str, input: Json, access: Access, files: FileJudge) -> Verdict:
    rules, places = files.rules, files.places
    subject = " ".join(filter(None, (tool, access.host, access.name)))
    boxed = access.sandboxed and places.settings.sandbox.auto_allow and files.mode != "plan"
    objection = (
        rules.deny.for_tool(tool)
        or rules.deny.for_call(tool, input, access)
        or (None if boxed else rules.ask.for_tool(tool))
        or rules.ask.for_call(tool, input, access)
    )
    rulings = [files.read(places.locate(str(path))) for path in access.reads]
    rulings += [files.write(places.locate(str(path))) for path in access.writes]
    read_only = not access.writes and bool(rulings or access.internal or access.host is not None)
    destructive = tool == "Write" and any(map(os.path.exists, access.writes))
    if access.command is not None:
        from agent_tui.permissions.shell.judge import ShellJudge

        shell = ShellJudge(files, access)
        rulings += shell.judge(access.command, str(access.cwd or files.cwd))
        read_only, destructive = shell.read_only, shell.destructive
    elif not objection and (not rulings or access.host is not None):
        concern = ""
        if tool == "Agent" and input.get("isolation"):
            _, concern = repository.inspect(places.project, repository.CHECKOUT_HOOKS)
        rulings.append(_by_default(subject, tool, access, concern))
    if objection:
        rulings.insert(0, ruled(subject, objection))

    permit = rules.allow.for_tool(tool) or rules.allow.for_call(tool, input, access)
    if files.mode == "plan" and access.command is not None and not read_only:
        permit = None  # only a rule that names the command lets it run while planning
    for index, ruling in enumerate(rulings):
        if ruling.decision == "ask" and not ruling.binding:
            part = ruling.finding.subject
            if permit:
                rulings[index] = ruled(part, permit)
            elif boxed:
                rulings[index] = allowed(part, "runs in the sandbox")
            elif files.mode == "bypassPermissions":
                rulings[index] = allowed(part, "bypassPermissions mode")
    return add_up(rulings, read_only=read_only, destructive=destructive)


def _by_default(subject: str, tool: str, access: Access, concern: str) -> Ruling:
    if access.internal and not concern:
        return allowed(subject, "changes only this session")
    if access.host:
        suggestion = "" if "*" in access.host else f"{tool}(domain:{access.host})"
    elif access.name:
        suggestion = f"{tool}({access.name.split()[0]}{' *' if tool == 'Skill' else ''})"
    else:
        suggestion = tool
    return asked(subject, concern or "no rule allows it", suggestion)
