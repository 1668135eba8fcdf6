"""ToolSearch: loads deferred tools."""

import re
from typing import Annotated

from msgspec import Meta

from agent_tui.events.durable import PreambleSet
from agent_tui.events.values import Table
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.mcp import McpTool, McpTools
from agent_tui.tools.workspace import Workspace

_SELECT = "select:"
_MAX_NAMED = 200


class ToolSearchInput(Input, frozen=True):
    query: Annotated[str, Meta(description='Keywords, or "select:" and names with commas')]
    max_results: Annotated[int, Meta(ge=1, le=50)] = 5


class ToolSearch(Tool[ToolSearchInput]):
    name = "ToolSearch"
    description = "Find and load MCP servers' tools (mcp__server__tool) that you cannot see yet."
    input_type = ToolSearchInput
    concurrent = True

    def target(self, args: ToolSearchInput, workspace: Workspace) -> str:
        return args.query

    def access(self, args: ToolSearchInput, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: ToolSearchInput, call: Call) -> Result:
        host = call.workspace.host
        servers = host.service(McpTools)
        await servers.settled()
        tools = [tool for tool in servers.tools.values() if not host.policy.hides(tool.name)]
        found = search(tools, args.query, args.max_results)
        if not found:
            names = ", ".join(tool.name for tool in tools[:_MAX_NAMED]) or "none"
            raise ToolError(f"No tool matches. There are: {names}")
        rows = tuple((tool.name, tool.headline) for tool in found)
        visible = _visible(call.workspace)
        references = tuple(
            {"type": "tool_reference", "tool_name": tool.name}
            for tool in found
            if tool.name not in visible
        )
        return Result(
            references or f"You have these already: {', '.join(tool.name for tool in found)}",
            f"{len(references)} loaded",
            (Table(("Tool", "Description"), rows),),
        )


def _visible(workspace: Workspace) -> set[str]:
    """The tools that were sent undeferred, which a reference may not name."""
    preamble = workspace.host.log.latest(PreambleSet, workspace.agent)
    sent = preamble.tools if preamble else ()
    return {tool["name"] for tool in sent if not tool.get("defer_loading")}


def search(tools: list[McpTool], query: str, limit: int) -> list[McpTool]:
    """Exact names win outright. Otherwise a word counts for more in a name than elsewhere."""
    names = re.split(r"[\s,]+", query.removeprefix(_SELECT).strip())
    named = [tool for tool in tools if tool.name in names]
    if named or query.startswith(_SELECT):
        return named
    words = set(re.findall(r"[^\W_]+", query.lower())) - {"mcp"}

    def score(tool: McpTool) -> int:
        name, description = tool.name.lower(), tool.description.lower()
        return sum(3 * (word in name) + (word in description) for word in words)

    return sorted(filter(score, tools), key=score, reverse=True)[:limit]
