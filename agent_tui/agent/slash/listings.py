"""Commands that only show: /agents, /cost, /memory, /skills, /status and /tasks."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_tui import __version__
from agent_tui.context.agents import find_agents
from agent_tui.context.skills import find_skills
from agent_tui.events.values import Table, Text, View
from agent_tui.session.ledger import Tally
from agent_tui.settings.folders import abbreviate
from agent_tui.tools.tasks import current_tasks, headline

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


def _table(columns: tuple[str, ...], rows: Iterable[tuple[str, ...]], empty: str) -> list[View]:
    return [Table(columns, listed) if (listed := tuple(rows)) else Text(empty)]


async def agents(agent: "Agent", args: str) -> Sequence[View]:
    settings, warnings = agent.host.settings, list[str]()
    rows = (
        (
            kind.name,
            kind.model,
            abbreviate(Path(kind.source), settings.project),
            kind.description[:100],
        )
        for kind in find_agents(settings, agent.host.policy, warnings.append).values()
    )
    return [*_table(("Subagent", "Model", "From", "For"), rows, ""), *map(Text, warnings)]


async def skills(agent: "Agent", args: str) -> Sequence[View]:
    settings, warnings = agent.host.settings, list[str]()
    rows = (
        (f"/{skill.name}", abbreviate(skill.path, settings.project), skill.description[:100])
        for skill in find_skills(settings, agent.host.policy, warnings.append).values()
    )
    empty = "None. Add .claude/commands/NAME.md or .claude/skills/NAME/SKILL.md."
    return [*_table(("Skill", "From", "For"), rows, empty), *map(Text, warnings)]


async def cost(agent: "Agent", args: str) -> Sequence[View]:
    def row(name: str, tally: Tally) -> tuple[str, ...]:
        usage = tally.usage
        counts = (tally.requests, usage.input, usage.cache_read, usage.cache_write, usage.output)
        price = "unknown" if tally.cost is None else f"${tally.cost:.4f}"
        return name, *(f"{count:,}" for count in counts), price

    ledger = agent.gauges.ledger
    rows = [row(name, tally) for name, tally in ledger.by_model.items()]
    rows += [row("total", ledger.total)] if len(rows) > 1 else []
    columns = ("Model", "Requests", "Input", "Cache read", "Cache write", "Output", "Cost")
    return _table(columns, rows, "Nothing has been spent.")


async def memory(agent: "Agent", args: str) -> Sequence[View]:
    history = agent.conversation.history
    if not history.blocks:
        await agent.conversation.brief()
    loaded = {
        block.origin.removeprefix("instructions:"): f"~{block.tokens:,}"
        for block in history.blocks
        if block.origin.startswith("instructions:")
    }
    empty = "No instruction files are loaded. /init drafts a CLAUDE.md."
    return _table(("Instructions", "Tokens"), loaded.items(), empty)


async def status(agent: "Agent", args: str) -> Sequence[View]:
    host, meter = agent.host, agent.gauges.meter()
    rows = {
        "version": __version__,
        "session": host.log.id,
        "stored in": abbreviate(host.log.folder),
        "folder": abbreviate(agent.workspace.cwd),
        "endpoint": (await host.client.connect()).url,
        "model": agent.conversation.model.id,
        "mode": agent.workspace.mode,
        "context": f"{meter.tokens:,} of {meter.window:,} tokens; compacts at {meter.compact_at:,}",
    }
    return [Table(("", ""), tuple(rows.items()))]


async def tasks(agent: "Agent", args: str) -> Sequence[View]:
    listed = current_tasks(agent.workspace)
    rows = (
        (task.id, headline(task, listed), task.status.replace("_", " ")) for task in listed.values()
    )
    return _table(("#", "Task", "State"), rows, "There are no tasks.")
