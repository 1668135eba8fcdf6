"""What happens as a session opens and closes."""

import os
from contextlib import AsyncExitStack, suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agent_tui.agent.assembly import first_model, make_checkpoints
from agent_tui.agent.worktree import worktree
from agent_tui.api.errors import ApiError
from agent_tui.events.commands import Submit
from agent_tui.events.durable import CallStarted, Noticed, Prompted, Renamed
from agent_tui.session.catalog import summarize
from agent_tui.session.log import Log
from agent_tui.tools.mcp import McpTools

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def begin(agent: "Agent", source: str, closing: AsyncExitStack) -> None:
    workspace, host = agent.workspace, agent.host
    if agent.gauges.cache_is_cold():
        cost = agent.gauges.cold_start(agent.conversation.model_name)[1]
        workspace.emit(Noticed(f"The prompt cache is cold. {cost}"))
    untrusted = host.settings
    await agent.reloader.begin()
    if host.settings is not untrusted:  # the project may choose the model
        conversation = agent.conversation
        conversation.model_name, conversation.effort = first_model(host.settings, host.log)
        agent.show_configuration()
    if (name := host.settings.flags.worktree) is not None:
        isolated = worktree(workspace, name or os.urandom(3).hex())
        workspace.cwd = await closing.enter_async_context(isolated)
        there = replace(host.settings, cwd=workspace.cwd, project=workspace.cwd)
        host.checkpoints = make_checkpoints(there, host.log, interactive=agent.interactive)
        workspace.emit(Noticed(f"Working in the worktree {workspace.cwd}."))
        agent.show_configuration()
    fields = {"source": source, "model": agent.conversation.model.id}
    hooks = await workspace.fire("SessionStart", fields, match=source)
    workspace.pass_on("SessionStart", hooks)
    if hooks.title:
        workspace.emit(Renamed(hooks.title))
    if hooks.first_message:
        agent.send(Submit(hooks.first_message))
    if not agent.interactive and (servers := host.running(McpTools)):
        await servers.settled()


async def warm_up(agent: "Agent") -> None:
    """Load the SDK while the user types. A failure will show when it is needed."""
    with suppress(ApiError):
        await agent.host.client.connect()


def close_log(log: Log) -> None:
    is_empty = not any(isinstance(e, Prompted | CallStarted | Renamed) for e in log.events)
    if not is_empty:
        with suppress(OSError):
            summarize(log.folder, log.events, log.path.stat().st_size)
    log.close(discard=is_empty and log.is_new)
