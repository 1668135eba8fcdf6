"""Which tools the model is offered, as servers come, go and grow."""

import json

from agent_tui.events.durable import Noticed, Shown
from agent_tui.events.values import Table, Text
from agent_tui.tools.mcp import McpTools
from tests.mcp.entries import odd, tool
from tests.support.script import Reply

MANY = [tool(f"job_{n}", f"Does job {n}. {'Words. ' * 60}") for n in range(40)]
LARGE = odd(pages=[[*MANY, tool("open_ticket", "File an issue in the tracker.")]])


def deferred(body):
    return {each["name"] for each in body["tools"] if each.get("defer_loading")}


async def test_a_large_set_is_deferred_and_found_by_search(connect, api):
    session = await connect(large=LARGE, small=odd())
    found = await session.use("ToolSearch", query="tracker issue")

    assert deferred(api.bodies[0]) == set(session.servers.tools) - {"mcp__small__echo"}
    reference = {"type": "tool_reference", "tool_name": "mcp__large__open_ticket"}
    assert api.bodies[1]["messages"][-1]["content"][0]["content"] == [reference]
    assert found.views[0].rows == (("mcp__large__open_ticket", "File an issue in the tracker."),)
    assert (await session.use("mcp__large__open_ticket")).state == "ok"

    chosen = await session.use("ToolSearch", query="select:mcp__large__job_1, mcp__large__job_2")
    assert [block["tool_name"][-5:] for block in chosen.content] == ["job_1", "job_2"]
    known = await session.use("ToolSearch", query="mcp__small__echo")
    assert known.content == "You have these already: mcp__small__echo"


async def test_search_does_not_reveal_a_denied_tool(connect):
    flags = {"disallowed_tools": ("mcp__large__open_ticket",)}
    session = await connect(large=LARGE, flags=flags)
    missed = await session.use("ToolSearch", query="ticket")
    assert missed.state == "failed"
    assert "job_1" in missed.content
    assert "ticket" not in missed.content


async def test_a_model_without_deferral_gets_every_tool(connect, api):
    session = await connect(large=LARGE, flags={"model": "some-local-model"})
    await session.say("hello", Reply(text="Hi."))
    names = {each["name"] for each in api.bodies[0]["tools"]}
    assert names >= set(session.servers.tools)
    assert "ToolSearch" not in names
    assert not deferred(api.bodies[0])


async def test_ten_servers_are_offered_in_the_order_configured(connect):
    session = await connect(**{f"s{n}": odd() for n in range(10)})
    assert list(session.servers.tools) == [f"mcp__s{n}__echo" for n in range(10)]


async def test_a_list_that_the_server_changes_is_read_again(connect):
    session = await connect(odd=odd())
    await session.use("mcp__odd__echo", grow="")
    await session.wait_for(Noticed, lambda notice: "it has no name" in notice.text)


async def test_a_reload_adds_and_removes_servers_and_leaves_the_rest_running(start, tmp_path):
    config = tmp_path / "servers.json"
    config.write_text(json.dumps({"mcpServers": {"kept": odd(), "old": odd()}}))
    session = await start(mcp_configs=(str(config),), mode="bypassPermissions")
    servers = session.agent.host.service(McpTools)
    await servers.settled()
    process = (await session.use("mcp__kept__echo")).content

    config.write_text(json.dumps({"mcpServers": {"kept": odd(), "new": odd()}}))
    session.agent.reload()
    await servers.settled()

    assert (await session.use("mcp__kept__echo")).content == process
    assert (await session.use("mcp__new__echo")).state == "ok"
    assert (await session.use("mcp__old__echo")).state == "failed"


async def test_the_command_shows_state_cost_and_errors_and_reconnects(connect, tmp_path):
    program = tmp_path / "server"
    session = await connect(good=odd(), late=odd() | {"command": str(program)})

    await session.say("/mcp")
    table, problem, _ = session.of(Shown)[-1].views
    assert [row[:4] for row in table.rows] == [
        ("good", "connected", "1", "~38"),
        ("late", "failed", "0", "~0"),
    ]
    assert problem == Text(f"late: it cannot be started (No such file or directory: {program})")

    program.symlink_to(odd()["command"])
    await session.say("/mcp reconnect")
    await session.say("/mcp late")
    rows = (("mcp__late__echo", "~38", "echo"),)
    assert session.of(Shown)[-1].views[-1] == Table(("Tool", "Tokens", "Description"), rows)
