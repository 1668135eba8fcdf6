"""Which tools a conversation has, and how they join its frozen preamble."""

from collections.abc import Callable, Iterable

from agent_tui.api.models import Model
from agent_tui.events.durable import PreambleSet
from agent_tui.events.values import Json
from agent_tui.session.history import History
from agent_tui.tools.base import AnyTool
from agent_tui.tools.mcp import McpTool, McpTools
from agent_tui.tools.tool_search import ToolSearch
from agent_tui.tools.workspace import Workspace


class Toolbox:
    def __init__(
        self,
        workspace: Workspace,
        system: str,
        fixed: Iterable[AnyTool],
        *,
        admits: Callable[[str], bool] = lambda name: True,
        overrides_stored: bool = False,
    ) -> None:
        """With `overrides_stored`, a resumed session takes this system prompt and these tools."""
        self._workspace, self._system, self._admits = workspace, system, admits
        self.fixed = {tool.name: tool for tool in fixed}
        self._overrides_stored = overrides_stored
        self._search = ToolSearch()
        self._published: object = None

    def tools(self) -> dict[str, AnyTool]:
        """Those that can be called now."""
        servers = self._workspace.host.running(McpTools)
        if servers is None:
            return self.fixed
        hides = self._workspace.host.policy.hides
        served = {name: tool for name, tool in servers.tools.items() if not hides(name)}
        if self._admits("mcp__*") and all(map(self._admits, served)):
            return self.fixed | {self._search.name: self._search} | served
        return self.fixed | {name: tool for name, tool in served.items() if self._admits(name)}

    def server_advice(self) -> dict[str, str]:
        """What the servers behind these tools say about using them."""
        if not self._workspace.host.running(McpTools):
            return {}
        servers = (tool.connection for tool in self.tools().values() if isinstance(tool, McpTool))
        return {server.name: server.instructions for server in servers if server.instructions}

    async def await_servers(self, names: Iterable[str]) -> None:
        """After a resume, the model may call a tool whose server is still connecting."""
        servers = self._workspace.host.running(McpTools)
        if servers and any(n.startswith("mcp__") and n not in servers.tools for n in names):
            await servers.settled()

    def publish(self, history: History, model: Model) -> None:
        """Make sure that the next request declares every tool, changing as little as possible."""
        tools, stored = self.tools(), history.preamble
        if self._published == (stored, model, tuple(tools)):
            return
        can_defer = bool(model.spec.deferred_tools) and self._search.name in tools
        wanted = [tool for tool in tools.values() if can_defer or tool is not self._search]
        if stored is None or not history.rounds:
            system, declared = self._system, [_declare(t, t.deferred and can_defer) for t in wanted]
        else:
            system = self._system if self._overrides_stored else stored.system
            declared = self._extended(stored.tools, wanted, can_defer)
        if stored is None or (system, tuple(declared)) != (stored.system, stored.tools):
            self._workspace.emit(PreambleSet(system, tuple(declared)))
        self._published = (history.preamble, model, tuple(tools))

    def _extended(
        self, stored: tuple[Json, ...], wanted: list[AnyTool], can_defer: bool
    ) -> list[Json]:
        names = {tool.name for tool in wanted}
        kept = [
            {key: value for key, value in tool.items() if can_defer or key != "defer_loading"}
            for tool in stored
            if not self._overrides_stored or tool["name"] in names or "__" in tool["name"]
        ]
        known = {tool["name"] for tool in kept}
        # A deferred tool is outside the signed and cached prefix, so adding one rewrites nothing.
        # A session that began headless is not rewritten just to gain the tools that ask the user.
        new = [tool for tool in wanted if tool.name not in known and not tool.needs_user]
        return kept + [_declare(tool, can_defer and self._search.name in known) for tool in new]


def _declare(tool: AnyTool, deferred: bool) -> Json:
    return tool.definition | {"defer_loading": True} if deferred else tool.definition
