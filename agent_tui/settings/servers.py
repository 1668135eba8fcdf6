"""The lists of MCP servers that live outside the settings files."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from agent_tui.events.values import Json
from agent_tui.settings.documents import MEGABYTE, read_text
from agent_tui.settings.entries import expand
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.layer import Layer
from agent_tui.settings.values import McpServer, SettingsError
from agent_tui.system.secrets import child_environment


class _Lists(Struct, rename="camel"):
    mcp_servers: Json = field(default_factory=dict)
    disabled_mcp_servers: list[str] = field(default_factory=list)
    disabled_mcpjson_servers: list[str] = field(default_factory=list)


class _ClaudeState(_Lists, rename="camel"):
    """All that we decode of `~/.claude.json`, which also holds Claude Code's credentials."""

    projects: dict[str, _Lists] = field(default_factory=dict)


def as_settings(document: Json) -> Json:
    """A server list, with or without its wrapper, as a settings document."""
    return {"mcpServers": document.get("mcpServers", document)}


def claude_layers(folders: list[Path]) -> tuple[Layer, Layer]:
    """The user's Claude Code servers: those for everywhere, and those for these folders."""
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    general, local = (Layer(abbreviate(path), path.parent, ours=False) for _ in range(2))
    try:
        text = read_text(path, limit=64 * MEGABYTE)
        if not text:
            return general, local
        state = msgspec.json.decode(text, type=_ClaudeState)
    except (SettingsError, msgspec.DecodeError, RecursionError) as error:
        general.warn(f"its MCP servers are skipped: {error}")
        return general, local
    here = [state.projects[str(folder)] for folder in folders if str(folder) in state.projects]
    off = {name for lists in here for name in lists.disabled_mcp_servers}
    for layer, lists in [(general, state), *((local, lists) for lists in here)]:
        servers = {name: entry for name, entry in lists.mcp_servers.items() if name not in off}
        disabled = [*lists.disabled_mcpjson_servers, *lists.disabled_mcp_servers]
        layer.read({"mcpServers": servers, "disabledMcpjsonServers": disabled})
    return general, local


def drop_disabled(layer: Layer, values: Json) -> None:
    """Leave in a project's layer only the servers that the merged `values` select."""
    servers = layer.values.get("mcp_servers", {})
    for name in list(servers):
        listed = name in values.get("enabled_project_servers", ())
        chosen = listed or values.get("all_project_servers", True)
        if not chosen or name in values.get("disabled_project_servers", ()):
            del servers[name]


def with_variables(
    name: str, server: McpServer, env: dict[str, str], warn: Callable[[str], None]
) -> McpServer:
    def unset(variable: str) -> None:
        warn(f"{server.source}: MCP server {name} uses ${{{variable}}}, which is not set")

    fill = partial(expand, variables=child_environment(env), unset=unset)
    return replace(
        server,
        command=fill(server.command),
        args=tuple(map(fill, server.args)),
        env={key: fill(value) for key, value in server.env.items()},
        url=fill(server.url),
        headers={key: fill(value) for key, value in server.headers.items()},
    )
