"""Events as the objects of Claude Code's `stream-json` format."""

from agent_tui.agent.agent import Agent
from agent_tui.agent.slash.registry import available
from agent_tui.context.agents import find_agents
from agent_tui.context.skills import find_skills
from agent_tui.events import durable as ev
from agent_tui.events.values import Json
from agent_tui.headless.outcome import api_usage
from agent_tui.session.history import tool_result
from agent_tui.tools.mcp import McpTools


def opening(agent: Agent) -> Json:
    host, servers = agent.host, agent.host.running(McpTools)
    sources = (host.settings, host.policy)
    return {
        "type": "system",
        "subtype": "init",
        "cwd": str(agent.workspace.cwd),
        "model": agent.conversation.model.id,
        "tools": list(agent.conversation.toolbox.tools()),
        "mcp_servers": servers.statuses() if servers else [],
        "permissionMode": agent.workspace.mode,
        "slash_commands": [command.name for command in available(agent)],
        "agents": list(find_agents(*sources)),
        "skills": list(find_skills(*sources)),
        "plugins": [],
    }


class Translator:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def translate(self, event: ev.Event) -> Json | None:
        match event:
            case ev.SubagentStarted():
                self._parents[event.agent] = event.call
            case ev.Replied():
                message = {
                    "id": event.message_id,
                    "type": "message",
                    "role": "assistant",
                    "model": event.model,
                    "content": event.content,
                    "stop_reason": event.stop_reason,
                    "usage": api_usage(event.usage),
                }
                return self._message(message, event)
            case ev.CallFinished():
                result = tool_result(event.call, event.content, failed=event.state != "ok")
                return self._message({"role": "user", "content": [result]}, event)
            case ev.Compacted() if not event.agent:
                details = {"trigger": event.trigger, "pre_tokens": event.tokens_before}
                return {
                    "type": "system",
                    "subtype": "compact_boundary",
                    "compact_metadata": details,
                }
        return None

    def _message(self, message: Json, event: ev.Event) -> Json:
        parent = self._parents.get(event.agent) or None
        return {"type": message["role"], "message": message, "parent_tool_use_id": parent}
