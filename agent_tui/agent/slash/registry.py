"""The slash commands. Each is a function in a module that is imported when it is first used."""

import importlib
import os
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_tui.context.skills import Skill, find_skills
from agent_tui.events.durable import Noticed, Shown, TurnEnded
from agent_tui.events.values import SlashCommand
from agent_tui.tools.base import ToolError

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


class CommandError(ToolError):
    """The message tells the user how to use the command."""


class _Entry(NamedTuple):
    module: str
    description: str
    hint: str = ""
    instant: bool = True  # else it waits for the turn to end


_COMMANDS = {
    "add-dir": _Entry("session", "Let the agent work in another folder too", "FOLDER"),
    "agents": _Entry("listings", "List the kinds of subagent"),
    "compact": _Entry("session", "Replace older history with a summary", "[FOCUS]", False),
    "config": _Entry(
        "config", "Show each setting and where it comes from", "[TEXT | trust | distrust]"
    ),
    "cost": _Entry("listings", "Show tokens and cost by model"),
    "diff": _Entry("diff", "Show all that this session changed", "[PATH]", instant=False),
    "export": _Entry("export", "Save the conversation as Markdown", "[FILE]"),
    "hooks": _Entry("hooks", "List the hooks"),
    "init": _Entry("session", "Draft a CLAUDE.md for this project", instant=False),
    "jobs": _Entry("jobs", "List or stop background jobs", "[stop ID]"),
    "mcp": _Entry(
        "mcp", "Show MCP servers, or reconnect one", "[SERVER | reconnect | login | logout]"
    ),
    "memory": _Entry("listings", "List the instruction files that are loaded"),
    "model": _Entry("session", "Choose the model and its effort", "[NAME] [EFFORT]", False),
    "permissions": _Entry(
        "permissions", "List, add or remove rules", "[allow|ask|deny|remove RULE]"
    ),
    "plan": _Entry("session", "Switch to plan mode", "[REQUEST]", False),
    "redo": _Entry("redo", "Reverse the latest undo or rewind", instant=False),
    "rename": _Entry("session", "Name this session", "TITLE"),
    "sandbox": _Entry("sandbox", "Run commands in a sandbox, without asking", "[on|off]"),
    "skills": _Entry("listings", "List skills and custom commands"),
    "status": _Entry("listings", "Show the session, model and endpoint"),
    "tasks": _Entry("listings", "Show the task list"),
    "undo": _Entry("undo", "Take back the last turn and its changes", instant=False),
}
_HINTS = {"doctor": "`agent-tui doctor` in a shell", "usage": "/cost"}  # Claude Code's names
_INVOCATION = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.S)


class Invocation(NamedTuple):
    run: Callable[[], Awaitable[TurnEnded | None]]
    instant: bool = False


def available(agent: "Agent") -> tuple[SlashCommand, ...]:
    entries: dict[str, Skill | _Entry] = {**_COMMANDS, **_skills(agent)}
    return tuple(SlashCommand(name, e.description, e.hint) for name, e in entries.items())


def parse(agent: "Agent", text: str, data: str) -> Invocation | None:
    """None for an ordinary message, which may begin with a path."""
    if not (match := _INVOCATION.fullmatch(text)):
        return None
    name, args = match[1], match[2] or ""
    if names_skill(agent, text):
        return Invocation(partial(_run_skill, agent, name, args, text, data))
    entry = _COMMANDS.get(name)
    if entry is None and os.path.exists(f"/{name}"):
        return None
    return Invocation(partial(_run, agent, name, args, text, data), entry is None or entry.instant)


def names_skill(agent: "Agent", text: str) -> bool:
    match = _INVOCATION.fullmatch(text)
    return match is not None and match[1] in _skills(agent)


def _skills(agent: "Agent") -> dict[str, Skill]:
    found = find_skills(agent.host.settings, agent.host.policy)
    return {n: skill for n, skill in found.items() if skill.user_may_call and n not in _COMMANDS}


async def _run_skill(agent: "Agent", name: str, args: str, typed: str, data: str) -> TurnEnded:
    # Read again: while it waited, the project may have been trusted or the file changed.
    if not (skill := _skills(agent).get(name)):
        raise CommandError(f"There is no /{name} any more.")
    return await agent.turns.run_skill(skill, args, typed, data)


async def _run(agent: "Agent", name: str, args: str, typed: str, data: str) -> TurnEnded | None:
    if name not in _COMMANDS:
        from difflib import get_close_matches

        near = get_close_matches(name, [command.name for command in available(agent)], 1)
        hint = _HINTS.get(name) or "".join(f"/{other}" for other in near)
        raise CommandError(f"There is no /{name} here." + f" Try {hint}." * bool(hint))
    if data:
        agent.workspace.emit(Noticed(f"/{name} takes no piped input, so it is unused.", "warning"))
    module = importlib.import_module(f"{__package__}.{_COMMANDS[name].module}")
    outcome = await getattr(module, name.replace("-", "_"))(agent, args)
    if isinstance(outcome, TurnEnded):
        return outcome
    if outcome:
        agent.workspace.emit(Shown(typed, tuple(outcome)))
    return None
