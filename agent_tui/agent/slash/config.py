"""/config [TEXT | trust | distrust | forget NAME]: the settings in force, and their sources."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.values import Table, Text, View
from agent_tui.settings import credentials, store
from agent_tui.settings.folders import abbreviate, config_folder
from agent_tui.settings.listing import rows, server_of, withheld
from agent_tui.settings.values import Settings

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def config(agent: "Agent", args: str) -> Sequence[View]:
    settings = agent.host.settings
    match args.split():
        case []:
            return _overview(settings)
        case ["trust"]:
            await _change(agent, partial(store.trust, settings))
            return [Text("\n".join(["This project is trusted.", *withheld(settings)]))]
        case ["distrust"]:
            await _change(agent, partial(store.distrust, settings.project))
            return [Text("This project's trust is forgotten.")]
        case ["forget", name]:
            if name not in store.read(store.location(settings.project)).preferences:
                raise CommandError(f"No preference {name} is remembered for this project.")
            await _change(agent, partial(store.save_preference, settings.project, name, None))
            return [_table(agent.host.settings, name)]
        case [text]:
            return [_table(settings, text)]
    raise CommandError(
        "Use /config [TEXT], /config trust, /config distrust or /config forget NAME."
    )


async def _change(agent: "Agent", save: Callable[[], None]) -> None:
    await asyncio.to_thread(save)
    agent.reload()


def _table(settings: Settings, text: str = "") -> View:
    # What somebody set comes last, nearest to the prompt.
    ordered = sorted(rows(settings), key=lambda row: row[2] != "default")
    found = tuple(row for row in ordered if text in row[0])
    return (
        Table(("Setting", "Value", "Source"), found)
        if found
        else Text(f"No setting has {text} in its name.")
    )


def _overview(settings: Settings) -> list[View]:
    found = credentials.find(settings)
    trust = "trusted" if settings.trusted else "not trusted"
    lines = [
        f"Server: {server_of(found.base_url or credentials.ANTHROPIC)}",
        f"Credentials: {found.source or 'none'}",
        f"Project: {abbreviate(settings.project)}, {trust}",
        f"Your own settings go in {abbreviate(config_folder() / 'config.toml')}",
    ]
    notes = {
        "Off until you run /config trust:": withheld(settings),
        "Warnings:": settings.warnings,
        "Claude Code's settings that are not used here:": settings.ignored,
    }
    return [
        _table(settings),
        Text("\n".join(lines)),
        *(Text("\n  ".join([title, *listed])) for title, listed in notes.items() if listed),
    ]
