import msgspec
import pytest

from agent_tui.events.durable import CallFinished, RequestEnded
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.values import Markdown, Table, Text
from agent_tui.tools.lsp import Lsp
from agent_tui.tools.web_fetch import WebFetch
from agent_tui.tools.web_search import WebSearch
from tests.support import wire
from tests.support.script import Reply, call

HIT = {"type": "web_search_result", "title": "Notes", "url": "https://docs.example.test/notes"}


def searched(outcome):
    """A reply in which the server ran one search, with this outcome."""
    start, *text, end, stop = wire.events(Reply(text="Version 3 is out."), "claude-haiku-5-5")
    blocks = [
        {"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": {}},
        {"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": outcome},
    ]
    events = [start]
    for index, block in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_stop", "index": index})
    events += [event | {"index": len(blocks)} for event in text if "index" in event]
    end["usage"]["server_tool_use"] = {"web_search_requests": 1}
    return Reply(events=(*events, end, stop))


async def test_a_search_runs_in_its_own_request_once_approved(start, api):
    session = await start()
    asking = call("WebSearch", query="latest version", allowed_domains=["example.test"])
    await session.say("search", asking, searched([HIT, HIT]), Reply(text="Done."), answers=["y"])

    assert session.of(ApprovalAsked)[0].views == (Text("latest version\nOnly on: example.test"),)
    [tool] = api.bodies[1]["tools"]
    assert (tool["name"], tool["allowed_domains"]) == ("web_search", ["example.test"])
    assert len(api.bodies[1]["messages"]) == 1
    [finished] = session.of(CallFinished)
    assert finished.content == f"Version 3 is out.\n\nSources:\n- Notes: {HIT['url']}"
    sources = Table(("Source", "URL"), (("Notes", HIT["url"]),))
    assert finished.views == (Markdown("Version 3 is out."), sources)
    request = session.of(RequestEnded)[1]
    assert request.usage.web_searches == 1
    assert request.cost > 0.01


async def test_a_denied_search_sends_nothing(start, api):
    session = await start()
    assert (await session.use("WebSearch", query="secret plans", answers=["n"])).state == "denied"
    assert all(len(body["tools"]) > 1 for body in api.bodies)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (searched({"type": "web_search_tool_result_error", "error_code": "unavailable"}), "unavai"),
        (Reply(text="From memory: version 2."), "no search was run"),
        (Reply(status=400, error_message="Web search is turned off"), "turned off"),
    ],
)
async def test_a_search_that_did_not_happen_fails(session, reply, cause):
    await session.say("search", call("WebSearch", query="version"), reply, Reply(text="Done."))
    [finished] = session.of(CallFinished)
    assert finished.state == "failed"
    assert cause in finished.content


async def test_allowed_and_blocked_domains_exclude_each_other(session):
    both = await session.use("WebSearch", query="q", allowed_domains=["a"], blocked_domains=["b"])
    assert "not both" in both.content


def test_the_rarely_used_tools_stay_small():
    definitions = [tool().definition for tool in (Lsp, WebFetch, WebSearch)]
    assert len(msgspec.json.encode(definitions)) < 1500
