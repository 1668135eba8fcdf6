import json
import os

from agent_tui.settings.values import LanguageServer, McpServer
from tests.support.config import write


def commands(settings):
    return {name: server.command for name, server in settings.mcp_servers.items()}


def listing(command, *names):
    return {"mcpServers": {name: {"command": command} for name in names}}


def test_whole_entries_outrank_each_other_as_in_claude_code(loaded, project, home):
    local = {str(project): listing("local", "c", "d"), "/other": listing("other", "e")}
    write(home / ".claude.json", listing("user", *"abcd") | {"projects": local, "theme": "dark"})
    write(project / ".mcp.json", listing("project", *"bcd"))
    settings = loaded(trust=True, mcp_configs=(json.dumps(listing("flag", "d")),))
    assert commands(settings) == {"a": "user", "b": "project", "c": "local", "d": "flag"}
    assert commands(loaded()) == {"a": "user", "b": "user", "c": "local", "d": "local"}


def test_only_server_lists_are_taken_from_claude_codes_state(loaded, home):
    write(home / ".claude.json", {"model": "opus", "primaryApiKey": "sk-theirs"})
    settings = loaded()
    assert (settings.model, settings.warnings, settings.ignored) == ("claude-opus-5-6", (), ())


def test_claude_codes_broken_state_file_costs_only_its_servers(loaded, home):
    write(home / ".claude.json", '{"mcpServers": {')
    assert "~/.claude.json: its MCP servers are skipped" in loaded().warnings[0]


def test_variables_expand_but_never_to_the_api_key(loaded, project, monkeypatch):
    monkeypatch.setenv("TOKEN", "${HOME}")
    headers = {"A": "Bearer ${TOKEN}", "B": "${ANTHROPIC_API_KEY}"}
    entry = {"type": "streamable-http", "url": "${URL:-http://127.0.0.1:1}/m", "timeout": 5000}
    write(project / ".mcp.json", {"web": entry | {"headers": headers}})
    settings = loaded(trust=True)
    assert settings.mcp_servers["web"] == McpServer(
        "http",
        url="http://127.0.0.1:1/m",
        headers={"A": "Bearer ${HOME}", "B": "${ANTHROPIC_API_KEY}"},
        timeout=5,
        source=".mcp.json",
    )
    assert "${ANTHROPIC_API_KEY}, which is not set" in settings.warnings[0]
    assert os.environ["ANTHROPIC_API_KEY"] not in repr(settings)


def test_a_disabled_server_neither_runs_nor_needs_trust(loaded, project, user_json):
    write(project / ".mcp.json", listing("x", *"abc"))
    write(user_json, {"disabledMcpjsonServers": ["a"], "enabledMcpjsonServers": ["a", "b"]})
    assert commands(loaded(trust=True)).keys() == {"b", "c"}
    write(project / ".claude/settings.local.json", {"enableAllProjectMcpServers": False})
    assert commands(loaded(trust=True)).keys() == {"b"}
    assert len(loaded().withheld) == 1


def test_a_project_cannot_approve_its_own_servers(loaded, project, project_json):
    write(project / ".mcp.json", listing("x", "a"))
    write(project_json, {"enableAllProjectMcpServers": True, "enabledMcpjsonServers": ["a"]})
    assert loaded().mcp_servers == {}


def test_a_bad_server_costs_only_itself(loaded, user_toml):
    write(user_toml, '[mcp_servers]\na = {command = "a"}\nb = {comand = "b"}\nc = {type = "ws"}')
    settings = loaded()
    assert commands(settings) == {"a": "a"}
    assert "mcp_servers.b is skipped: unknown field `comand`" in settings.warnings[0]
    assert "mcp_servers.c is skipped" in settings.warnings[1]


def test_a_language_servers_endings_get_their_dot(loaded, user_toml):
    write(user_toml, '[language_servers.zls]\ncommand = ["zls"]\nlanguages = {zig = "zig"}')
    assert loaded().language_servers == {"zls": LanguageServer(("zls",), {".zig": "zig"})}
