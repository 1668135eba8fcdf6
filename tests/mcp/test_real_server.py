"""Against a server made with the `mcp` package, over each transport."""

import asyncio
import json

import pytest

from agent_tui.events.commands import Interrupt, Submit
from agent_tui.events.durable import CallFinished, Noticed
from agent_tui.events.live import ApprovalAsked, CallOutput, Idled
from agent_tui.mcp import http
from agent_tui.mcp import session as mcp_session
from tests.mcp.entries import REAL, trouble
from tests.support.script import call

KEY = {"Authorization": "Bearer sesame"}


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
async def test_text_images_errors_progress_and_interruption(connect, api, urls, transport):
    remote = {"type": transport, "url": urls.get(transport), "headers": KEY}
    session = await connect(real=REAL if transport == "stdio" else remote)

    assert (await session.use("mcp__real__add", a=2, b=3)).content == "5"

    await session.use("mcp__real__picture")
    [image] = api.bodies[-1]["messages"][-1]["content"][0]["content"]
    assert (image["type"], image["source"]["media_type"]) == ("image", "image/png")

    refused = await session.use("mcp__real__refuse")
    assert refused.state == "failed"
    assert "no such ticket" in refused.content

    since = len(session.events)
    api.add(call("mcp__real__crawl"))
    session.send(Submit("crawl"))
    assert (await session.wait_for(CallOutput)).text == "1/2 halfway\n"
    session.send(Interrupt())
    await session.wait_for(Idled, since=since)
    assert session.of(CallFinished)[-1].state == "interrupted"
    assert (await session.use("mcp__real__add", a=1, b=1)).content == "2"


async def test_a_plain_json_answer_is_bounded_too(connect, urls, monkeypatch):
    monkeypatch.setattr(http, "MAX_MESSAGE", 2**20)
    session = await connect(real={"type": "http", "url": urls["json"]})
    assert (
        "larger than the limit of 1 MB"
        in (await session.use("mcp__real__flood", size=2**20)).content
    )
    assert (await session.use("mcp__real__flood", size=3)).content == "xxx"


async def test_a_long_result_is_kept_once_and_outside_the_log(connect, urls):
    session = await connect(real={"type": "http", "url": urls["json"]})
    assert "1,000,000 characters" in (await session.use("mcp__real__flood", size=10**6)).content
    assert (session.log.folder / "log.jsonl").stat().st_size < 10**5


async def test_a_server_gets_its_variables_but_never_the_api_key(connect):
    session = await connect(real=REAL | {"env": {"MINE": "yes", "SNEAKY": "${ANTHROPIC_API_KEY}"}})
    environment = json.loads((await session.use("mcp__real__environment")).content)
    assert environment["MINE"] == "yes"
    assert "ANTHROPIC_API_KEY" not in environment
    assert not any("API key hidden" in value for value in environment.values())


async def test_a_read_only_hint_does_not_skip_approval(connect, urls):
    entry = {"type": "http", "url": urls["http"], "headers": KEY}
    session = await connect(real=entry, flags={"allowed_tools": ()})
    denied = await session.use("mcp__real__add", a=2, b=3, answers=["n"])
    [asked] = session.of(ApprovalAsked)
    assert denied.state == "denied"
    assert not asked.verdict.read_only
    assert [view.text for view in asked.views] == [
        "add, on the MCP server real\nIt says: Add two numbers.",
        '{\n  "a": 2,\n  "b": 3\n}',
    ]


async def test_headers_are_sent_and_a_wrong_key_shows_its_status(connect, urls):
    session = await connect(
        good={"type": "http", "url": urls["http"], "headers": KEY | {"X-Team": "blue"}},
        bad={"type": "http", "url": urls["http"], "headers": {"Authorization": "Bearer no"}},
    )
    assert (await session.use("mcp__good__header", name="x-team")).content == "blue"
    [notice] = session.of(Noticed)
    assert notice.text.startswith("MCP server bad:")
    assert "HTTP 401" in notice.text


async def test_new_tools_are_heard_of_even_after_the_stream_was_cut(connect, urls, monkeypatch):
    monkeypatch.setattr(mcp_session, "FIRST_PAUSE", 0)
    session = await connect(real={"type": "http", "url": urls["http"], "headers": KEY})

    async def grow(name):
        async with asyncio.timeout(30):
            while f"mcp__real__{name}" not in session.servers.tools:  # it may not listen yet
                await session.use("mcp__real__grow", name=name)

    await grow("before")
    await trouble(urls["http"], "cut")
    await grow("after")
    assert (await session.use("mcp__real__after")).content == "new"
    assert session.of(Noticed) == []


async def test_an_sse_server_is_reconnected_after_a_refusal_or_a_cut(connect, urls):
    session = await connect(real={"type": "sse", "url": urls["sse"], "headers": KEY})
    await trouble(urls["sse"], "fail=/messages/")
    assert "HTTP 503" in (await session.use("mcp__real__add", a=1, b=1)).content
    assert (await session.use("mcp__real__add", a=1, b=1)).content == "2"

    await trouble(urls["sse"], "cut")
    await session.wait_for(Noticed, lambda notice: "stream of events ended" in notice.text)
    assert (await session.use("mcp__real__add", a=1, b=2)).content == "3"


async def test_a_400_outside_a_session_fails_only_its_call(connect, urls):
    session = await connect(real={"type": "http", "url": urls["json"]})
    assert "it takes a form (HTTP 400)" in (await session.use("mcp__real__demand")).content
    assert session.servers.statuses() == [{"name": "real", "status": "connected"}]


async def test_a_password_in_the_url_is_sent(connect, urls):
    session = await connect(real={"type": "http", "url": urls["json"].replace("//", "//a:b@")})
    assert (await session.use("mcp__real__header", name="authorization")).content == "Basic YTpi"
