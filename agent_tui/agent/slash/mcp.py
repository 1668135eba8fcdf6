"""/mcp: the servers' state, and reconnecting or signing in to one."""

import asyncio
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.durable import Noticed
from agent_tui.events.values import Table, Text, View
from agent_tui.mcp.connection import Connection, ServerError
from agent_tui.session.blocks import estimate
from agent_tui.system.secrets import child_environment
from agent_tui.tools.mcp import McpTool, McpTools
from agent_tui.tools.workspace import Host

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_USAGE = "/mcp [SERVER], /mcp reconnect [SERVER], /mcp login SERVER, /mcp logout SERVER"


async def mcp(agent: "Agent", args: str) -> Sequence[View]:
    host = agent.host
    if not host.settings.mcp_servers:
        return [Text("No MCP servers are configured. Add them to .mcp.json or config.toml.")]
    servers = host.service(McpTools)
    if args.strip() in servers.connections:
        return _details(servers, servers.connections[args.strip()])
    action, _, name = args.strip().partition(" ")
    try:
        if action == "reconnect":
            down = [each for each in servers.connections.values() if each.status != "connected"]
            chosen = [_named(servers, name)] if name else down
            await asyncio.gather(*(each.reconnect() for each in chosen))
        elif action == "login":
            await _sign_in(_named(servers, name), host)
        elif action == "logout":
            await _named(servers, name).sign_out()
        elif action:
            raise CommandError(f"Usage: {_USAGE}")
    except ServerError as error:
        raise CommandError(str(error)) from error
    return _overview(servers)


def _named(servers: McpTools, name: str) -> Connection:
    if connection := servers.connections.get(name.strip()):
        return connection
    raise CommandError(f"Name one of the servers: {', '.join(servers.connections)}.")


async def _sign_in(connection: Connection, host: Host) -> None:
    async def open_url(url: str) -> None:
        host.log.emit(Noticed(f"To sign in to {connection.name}, open {url}"))
        threading.Thread(target=_open_browser, args=(url,), daemon=True).start()

    await connection.sign_in(open_url)


def _open_browser(url: str) -> None:
    """It gets no terminal. It is the user's, so unlike our children it may outlive us."""
    subprocess.run(
        [sys.executable, "-I", "-m", "webbrowser", url],
        env=child_environment({}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _overview(servers: McpTools) -> list[View]:
    rows = []
    for name, connection in servers.connections.items():
        tools = servers.offered_by(name)
        cost = _tokens(tools) + (", deferrable" if tools and tools[0].deferred else "")
        rows.append((name, connection.status, str(len(tools)), cost, connection.server.source))
    table = Table(("Server", "State", "Tools", "Tokens", "From"), tuple(rows))
    problems = [view for each in servers.connections.values() for view in _problems(each)]
    return [table, *problems, Text(_USAGE)]


def _details(servers: McpTools, connection: Connection) -> list[View]:
    rows = tuple(
        (tool.name, _tokens([tool]), tool.headline) for tool in servers.offered_by(connection.name)
    )
    state = f"{connection.name}: {connection.status}, over {connection.server.type}"
    if connection.server.type == "stdio":
        state += f"\nIts stderr: {connection.log}"
    return [Text(state), *_problems(connection), Table(("Tool", "Tokens", "Description"), rows)]


def _problems(connection: Connection) -> list[View]:
    return [Text(f"{connection.name}: {problem}") for problem in connection.problems]


def _tokens(tools: list[McpTool]) -> str:
    return f"~{estimate([tool.definition for tool in tools]):,}"
