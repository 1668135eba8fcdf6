"""/export [FILE]: save the conversation as Markdown."""

import asyncio
import os
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.values import Text, View
from agent_tui.session.export import markdown, save_new
from agent_tui.session.log import SessionError

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def export(agent: "Agent", args: str) -> Sequence[View]:
    name = args.strip() or time.strftime("conversation-%Y-%m-%d-%H%M%S.md")
    path = agent.host.settings.cwd / os.path.expanduser(name)
    branch = tuple(agent.host.log.branch)
    try:
        await asyncio.to_thread(lambda: save_new(path, markdown(branch).encode()))
    except SessionError as error:
        raise CommandError(str(error)) from None
    return [Text(f"Saved {path}")]
