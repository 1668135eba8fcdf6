"""/sandbox [on|off]: show what sandboxed commands may do, or switch the sandbox."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Table, Text, View
from agent_tui.sandbox.launch import problem
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.store import save_preference
from agent_tui.tools.shell.confinement import Confinement

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_PATHS_SHOWN = 30


async def sandbox(agent: "Agent", args: str) -> Sequence[View]:
    wanted = args.strip()
    if wanted not in ("", "on", "off"):
        raise CommandError("Use /sandbox, /sandbox on or /sandbox off.")
    cause = None if wanted == "off" else await problem()
    if wanted == "on" and cause:
        raise CommandError(f"The sandbox does not work here: {cause}")
    limits = await _limits(agent)
    if not wanted and not cause and not agent.host.settings.sandbox.enabled:
        choices = (Choice("y", "turn it on for this project"), Choice("n", "leave it off"))
        question = ChoiceAsked("Run commands in a sandbox, without asking?", (limits,), choices)
        answer = await agent.workspace.ask(question)
        wanted = "on" if answer and answer.choice == "y" else ""
    if wanted:
        await _switch(agent, wanted == "on")
    own = agent.host.settings.sandbox
    broken = [Text(f"It does not work here: {cause}")] if cause else []
    if not own.enabled:
        return [Text("The sandbox is off. /sandbox on turns it on."), *broken]
    asks = "need no approval" if own.auto_allow else "are approved as usual"
    state = Text(f"The sandbox is on, and commands in it {asks}. /sandbox off turns it off.")
    return [state, *broken, limits]


async def _switch(agent: "Agent", on: bool) -> None:
    await asyncio.to_thread(save_preference, agent.host.settings.project, "sandbox.enabled", on)
    agent.reload()
    settings = agent.host.settings
    if settings.sandbox.enabled != on:
        source = settings.sources.get("sandbox.enabled", "another setting")
        raise CommandError(f"Saved for this project, but {source} overrules it.")


async def _limits(agent: "Agent") -> Table:
    confinement, own = agent.host.service(Confinement), agent.host.settings.sandbox
    limits = await confinement.limits(agent.workspace)
    allowed, denied = confinement.domains()
    project = agent.host.settings.project
    paths = {
        "Writable": limits.writable,
        "Read-only": limits.read_only,
        "Hidden": limits.hidden,
    }
    rows = {
        **{name: _outermost(found, project) for name, found in paths.items()},
        "Allowed domains": allowed,
        "Denied domains": denied,
        "Other domains": ["refused" if own.strict_allowlist else "you are asked"],
        "Run outside it": own.excluded_commands,
    }
    return Table(("Limit", "Value"), tuple((name, _joined(v)) for name, v in rows.items() if v))


def _outermost(paths: Sequence[Path], project: Path) -> list[str]:
    every = set(paths)
    return [abbreviate(path, project) for path in paths if every.isdisjoint(path.parents)]


def _joined(values: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(values))
    more = len(distinct) - _PATHS_SHOWN
    return ", ".join(distinct[:_PATHS_SHOWN]) + (f" and {more} more" if more > 0 else "")
