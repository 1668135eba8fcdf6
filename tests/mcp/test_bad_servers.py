"""A dead, slow or malformed server costs only its own tools."""

import asyncio
import base64
import io
import json
import os
import socket
import sys
from pathlib import Path

import pytest

from agent_tui.events.durable import Noticed
from agent_tui.system import process, server_process
from agent_tui.system.server_process import MAX_MESSAGE
from agent_tui.tools.mcp import McpTools
from tests.mcp.entries import odd, tool
from tests.support.script import Reply


def offered(body):
    return {each["name"]: each for each in body["tools"] if each["name"].startswith("mcp__")}


def notices(session):
    return "\n".join(notice.text for notice in session.of(Noticed))


async def test_invalid_names_are_changed_and_hopeless_tools_left_out(connect, api):
    first = [tool("files.read"), tool("files_read"), tool("x" * 200), {"name": "bare"}, 7]
    second = [tool("list", type="array"), tool("spaced", properties={"a b": {}}), tool("fine")]
    session = await connect(odd=odd(pages=[first, second]))

    assert (await session.use("mcp__odd__files_read")).content.startswith("files_read in")
    names = list(offered(api.bodies[0]))
    called = [(await session.use(name)).content.split()[0] for name in names]
    assert called == ["files.read", "files_read", "x" * 200, "bare", "fine"]
    assert notices(session) == (
        "MCP server odd: left out a tool: it has no name; "
        "left out list: its input is not an object; "
        "left out spaced: the API does not allow its parameter name 'a b'"
    )


async def test_a_slow_server_delays_nothing_and_joins_without_rewriting_history(
    start, api, tmp_path
):
    os.mkfifo(gate := tmp_path / "gate")
    config = json.dumps({"mcpServers": {"slow": odd(gate=str(gate))}})
    session = await start(mcp_configs=(config,), allowed_tools=("mcp__slow",))
    servers = session.agent.host.service(McpTools)
    await session.say("hello", Reply(thinking="Signed.", text="Hi."))
    assert servers.statuses() == [{"name": "slow", "status": "pending"}]

    await asyncio.to_thread(gate.write_text, "")
    await servers.settled()
    await session.use("ToolSearch", query="echo")
    assert (await session.use("mcp__slow__echo")).state == "ok"

    before, after = api.bodies[0], api.bodies[-1]
    assert offered(after)["mcp__slow__echo"]["defer_loading"]
    assert after["tools"][:-1] == before["tools"]
    assert after["messages"][1]["content"][0]["type"] == "thinking"


async def test_a_server_that_never_answers_fails_at_the_deadline(connect, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    session = await connect(mute=odd(gate=str(gate)), flags={"settings": '{"mcp_timeout": 0.1}'})
    assert session.servers.statuses() == [{"name": "mute", "status": "failed"}]
    assert "did not connect within 0.1 seconds" in notices(session)
    with pytest.raises(OSError, match=r"not configured|No such device"):  # its reader is gone
        os.open(gate, os.O_WRONLY | os.O_NONBLOCK)


async def test_servers_that_cannot_connect_say_why_and_spare_the_others(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        session = await connect(
            missing={"command": "no-such-program"},
            crashing={"command": "sh", "args": ["-c", "echo TOKEN is not set >&2"]},
            away={"type": "http", "url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"},
            good=odd(),
        )
    assert list(session.servers.tools) == ["mcp__good__echo"]
    assert "missing: it cannot be started (No such file or directory: no-su" in notices(session)
    assert "crashing: its process ended" in notices(session)
    assert "TOKEN is not set" in notices(session)
    assert "away: it cannot be reached" in notices(session)


async def test_an_old_server_that_dies_when_asked_for_its_versions_is_not_asked_again(connect):
    session = await connect(old=odd(fragile=True))
    assert (await session.use("mcp__old__echo")).state == "ok"
    assert notices(session) == ""


async def test_stderr_goes_to_a_log_even_when_ours_has_no_descriptor(connect, monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    session = await connect(odd=odd())
    assert (await session.use("mcp__odd__echo")).state == "ok"
    assert session.servers.connections["odd"].log.read_text() == "warming up\n"
    assert sys.stderr.getvalue() == ""


async def test_a_stubborn_server_and_its_child_end_with_the_session(connect):
    session = await connect(odd=odd())
    leader = int((await session.use("mcp__odd__echo", stubborn=1)).content)
    assert len(process.members(leader)) == 2
    await session.close()
    await asyncio.wait_for(process.vacated(leader), 30)  # a killed process takes a moment to go


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"exit": "out of memory"}, "out of memory"),
        ({"flood": MAX_MESSAGE + 1}, "a message over 32 MB"),
        ({"raw": '{"jsonrpc": "2.0", "id": ID, "result": 7}'}, "not valid JSON-RPC"),
        ({"result": {"content": "text"}}, "malformed at content"),
    ],
)
async def test_a_call_that_breaks_names_the_cause_and_the_next_one_works(connect, arguments, cause):
    session = await connect(odd=odd())
    broken = await session.use("mcp__odd__echo", **arguments)
    assert broken.state == "failed"
    assert "MCP server odd" in broken.content
    assert cause in broken.content
    assert (await session.use("mcp__odd__echo")).state == "ok"


async def test_a_call_times_out(connect):
    session = await connect(odd=odd() | {"timeout": 50})
    assert "no result within 0.05 seconds" in (await session.use("mcp__odd__echo", hang=1)).content


async def test_every_kind_of_content_becomes_something_that_the_api_takes(connect):
    session = await connect(odd=odd())

    async def shown(*content, **more):
        return (await session.use("mcp__odd__echo", result={"content": content, **more})).content

    assert await shown({"type": "text", "text": " "}) == "Done, with no output."
    assert await shown(isError=True) == "The tool failed, and gave no reason."
    assert await shown(structuredContent={"n": 1}) == '{"n":1}'
    assert await shown({"type": "resource", "resource": {"uri": "a:b", "text": "c"}}) == "[a:b]\nc"
    assert await shown({"type": "resource_link", "uri": "a:b", "name": "c"}) == "[link: c, a:b]"
    data = base64.b64encode(b"not a picture").decode()
    saved = await shown({"type": "image", "data": data, "mimeType": "image/png"})
    assert Path(saved.partition(" saved as ")[2]).read_bytes() == b"not a picture"
    half = r'{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"a\ud83d"}]}}'
    assert (await session.use("mcp__odd__echo", raw=half)).content == "a\ufffd"


async def test_a_server_that_floods_its_stderr_fills_no_disk(connect, monkeypatch):
    monkeypatch.setattr(server_process, "LARGEST_LOG", 1)
    session = await connect(loud={"command": "sh", "args": ["-c", "seq 500000 >&2; echo why >&2"]})
    assert session.servers.connections["loud"].log.stat().st_size < 200_000
    assert notices(session).endswith("why")
