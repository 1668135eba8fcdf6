"""/permissions: list, add and remove rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.values import Decision, Scope, Table, Text, View
from agent_tui.permissions.policy import SESSION
from agent_tui.settings import store
from agent_tui.settings.entries import split_rules

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_DECISIONS: tuple[Decision, ...] = get_args(Decision)
_USAGE = "/permissions allow|ask|deny [--session] RULE adds a rule; remove RULE takes one away."


async def permissions(agent: "Agent", args: str) -> Sequence[View]:
    action, *rules = split_rules(args) or ["list"]
    scope: Scope = "session" if "--session" in rules else "project"
    rules = [rule for rule in rules if rule != "--session"]
    if action == "list" and not rules:
        return _listing(agent)
    try:
        for decision in _DECISIONS:
            if action == decision and rules:
                agent.host.policy.remember(rules, scope, decision)
                return [Text(f"Added for this {scope}: {decision} {', '.join(rules)}")]
        if action == "remove" and rules:
            return [Text(_remove(agent, text)) for text in rules]
    except ValueError as error:
        raise CommandError(str(error)) from None
    raise CommandError(_USAGE)


def _listing(agent: "Agent") -> list[View]:
    settings = agent.host.settings
    rules = sorted(agent.host.policy.rules, key=lambda rule: -_DECISIONS.index(rule.decision))
    rows = tuple(dict.fromkeys((rule.decision, rule.text, rule.source) for rule in rules))
    folders = ", ".join(map(str, dict.fromkeys((settings.project, *settings.extra_dirs))))
    notes = [f"Mode: {agent.workspace.mode}. Working folders: {folders}.", _USAGE]
    if settings.withheld:
        notes.append("This project is not trusted, so any allow rules of its own are off: /config.")
    table = Table(("Decision", "Rule", "Source"), rows) if rows else Text("No rules are in force.")
    return [table, Text("\n".join(notes))]


def _remove(agent: "Agent", text: str) -> str:
    policy, project = agent.host.policy, agent.host.settings.project
    found = [rule for rule in policy.rules if rule.text == text]
    if not found:
        raise CommandError(f"There is no rule {text}. /permissions lists them.")
    for rule in found:
        if rule.source == SESSION:
            policy.forget(rule)
        else:
            store.remove_rule(project, rule.decision, text)
    agent.reload()
    if kept := ", ".join(dict.fromkeys(rule.source for rule in policy.rules if rule.text == text)):
        raise CommandError(f"{text} comes from {kept}, which agent-tui does not rewrite.")
    return f"Removed {text}"
