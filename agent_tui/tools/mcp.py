"""MCP servers' tools, as tools of ours."""

import asyncio

import msgspec

from agent_tui.events.durable import Noticed
from agent_tui.events.values import Json, Text, View
from agent_tui.mcp.connection import Connection, ServerError
from agent_tui.mcp.definitions import RemoteTool, model_name
from agent_tui.permissions.access import Access
from agent_tui.system.server_process import log_path
from agent_tui.tools.base import Call, Result, Tool, ToolError
from agent_tui.tools.servers.mcp_results import result_of
from agent_tui.tools.workspace import Host, Workspace

UPFRONT_BYTES = 12_000  # of all servers' definitions; past it, the largest sets are deferred
_TARGET_LENGTH = 200


class McpTool(Tool[Json]):
    """Its effects are unknown, whatever the server hints, so it asks and runs alone."""

    def __init__(self, name: str, remote: RemoteTool, connection: Connection) -> None:
        self.name, self.description = name, remote.description
        self.remote, self.connection = remote, connection
        self.headline = self.description.strip().partition("\n")[0][:200]
        self.size = len(msgspec.json.encode(self.definition))

    def schema(self) -> Json:
        return self.remote.schema

    def parse(self, raw: Json) -> Json:
        """The server judges the values: its own schema may be wider than the one we could send."""
        if missing := [name for name in self.schema().get("required", ()) if name not in raw]:
            takes = ", ".join(self.schema()["properties"])
            raise ToolError(f"Missing input: {', '.join(missing)}. {self.name} takes: {takes}.")
        return raw

    def target(self, args: Json, workspace: Workspace) -> str:
        text = " ".join(f"{name}={_compact(value)}" for name, value in args.items())
        return text if len(text) <= _TARGET_LENGTH else f"{text[:_TARGET_LENGTH]}…"

    def access(self, args: Json, workspace: Workspace) -> Access:
        return Access()

    async def preview(self, args: Json, call: Call) -> tuple[View, ...]:
        heading = f"{self.remote.name}, on the MCP server {self.connection.name}"
        return Text(f"{heading}\nIt says: {self.headline}"), *await super().preview(args, call)

    async def run(self, args: Json, call: Call) -> Result:
        try:
            answer = await self.connection.call(self.remote.name, args, call.progress)
        except ServerError as error:
            raise ToolError(str(error)) from error
        return await result_of(answer, call.workspace)


class McpTools:
    """The configured servers, and the tools that they offer just now."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.connections: dict[str, Connection] = {}
        self.tools: dict[str, McpTool] = {}
        self._names: dict[tuple[str, str], str] = {}  # never reused, since rules go by name
        self._offered: dict[str, list[McpTool]] = {}
        self._reported: dict[str, list[str]] = {}
        self._closing: set[asyncio.Task[None]] = set()
        self.connect()

    def connect(self) -> None:
        """Bring the servers in line with the settings, in the background."""
        wanted = self._host.settings.mcp_servers
        for name, connection in list(self.connections.items()):
            if wanted.get(name) != connection.server:
                self._drop(name)
        for name, server in wanted.items():
            if name not in self.connections:
                log = log_path(self._host.log.folder, f"mcp-{name}")
                self.connections[name] = Connection(
                    name, server, lambda: self._host.settings, log, self._changed
                )

    async def settled(self) -> None:
        """Until each server has connected or failed, which `mcp_timeout` bounds."""
        for connection in list(self.connections.values()):
            await connection.settled.wait()

    def statuses(self) -> list[Json]:
        return [{"name": name, "status": each.status} for name, each in self.connections.items()]

    def offered_by(self, server: str) -> list[McpTool]:
        return self._offered.get(server, [])

    async def aclose(self) -> None:
        for name in list(self.connections):
            self._drop(name)
        await asyncio.gather(*self._closing)

    def _drop(self, name: str) -> None:
        closing = self.connections.pop(name).close()
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
        self._offered.pop(name, None)
        self._reported.pop(name, None)
        self._gather()

    def _changed(self, connection: Connection) -> None:
        server = connection.name
        # A name that is valid as it stands has first claim on itself.
        for remote in sorted(connection.tools, key=lambda tool: _is_renamed(server, tool)):
            if (server, remote.name) not in self._names:
                taken = model_name(server, remote.name) in self._names.values()
                self._names[server, remote.name] = model_name(server, remote.name, taken)
        self._offered[server] = [
            McpTool(self._names[server, remote.name], remote, connection)
            for remote in connection.tools
        ]
        self._gather()
        problems = connection.problems
        if news := [each for each in problems if each not in self._reported.get(server, ())]:
            self._host.log.emit(Noticed(f"MCP server {server}: {'; '.join(news)}", "warning"))
        self._reported[server] = problems

    def _gather(self) -> None:
        spent = 0
        for tools in sorted(self._offered.values(), key=size_of):
            spent += size_of(tools)
            for tool in tools:
                tool.deferred = spent > UPFRONT_BYTES
        # In the settings' order, so that the cached prefix does not depend on who came first.
        self.tools = {t.name: t for server in self.connections for t in self.offered_by(server)}


def size_of(tools: list[McpTool]) -> int:
    return sum(tool.size for tool in tools)


def _is_renamed(server: str, tool: RemoteTool) -> bool:
    return not model_name(server, tool.name).endswith(f"__{tool.name}")


def _compact(value: object) -> str:
    return msgspec.json.encode(value).decode()
