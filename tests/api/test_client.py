import json
import os

import pytest

from agent_tui.api.client import Client
from agent_tui.api.errors import ApiError
from agent_tui.events.commands import Interrupt, Submit
from agent_tui.events.durable import Replied, RequestEnded, TurnEnded
from agent_tui.events.live import Metered, Retrying
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags
from tests.support import wire
from tests.support.driver import config, texts
from tests.support.script import Reply, call

DONE = Reply(text="Done.")
FRAGMENT = "A fragment that is long enough to take several deltas."


@pytest.mark.parametrize(
    "fault",
    [
        Reply(status=529),
        Reply(status=500),
        Reply(status=429, headers={"retry-after-ms": "5"}),
        Reply(status=400, headers={"x-should-retry": "true"}),
        Reply(drop_after=0),
        Reply(text=FRAGMENT, drop_after=4),
        Reply(text=FRAGMENT, error_after=4),
        Reply(events=tuple(wire.events(Reply(text=FRAGMENT), "model"))[:4]),
    ],
    ids=["overload", "500", "429", "advised", "no answer", "dropped", "error event", "early end"],
)
async def test_passing_faults_are_retried_visibly(start, api, fault):
    session = await start(settings=config())
    await session.say("go", fault, fault, DONE)

    assert [event.attempt for event in session.of(Retrying)] == [1, 2]
    assert [bool(event.error) for event in session.of(RequestEnded)] == [True, True, False]
    assert [event.content for event in session.of(Replied)] == [
        ({"type": "text", "text": "Done."},)
    ]
    assert len({request.raw for request in api.requests}) == 1


async def test_a_silent_stream_is_given_up_and_retried(start, api):
    session = await start(settings=config(endpoint={"idle_timeout": 0.5, "retry_delay": 0.001}))
    api.responder = lambda request: DONE
    await session.say("go", Reply(text=FRAGMENT, drop_after=3, linger=60))
    assert "silent for 0.5 s" in session.of(Retrying)[0].cause
    assert session.of(TurnEnded)[-1].cause == "done"


async def test_a_response_left_open_after_its_last_event_is_whole(start):
    session = await start()
    await session.say("go", Reply(text="Hi", linger=60))
    assert session.of(TurnEnded)[-1].cause == "done" and session.of(Retrying) == []


async def test_the_countdown_obeys_the_server_and_can_be_interrupted(start, api):
    session = await start()
    api.add(Reply(status=429, headers={"retry-after": "100"}))
    session.send(Submit("go"))
    retrying = await session.wait_for(Retrying)
    assert retrying.until - session.of(RequestEnded)[0].at == pytest.approx(100, abs=10)
    await session.do(Interrupt())
    assert session.of(TurnEnded)[-1].cause == "interrupted"


async def test_retrying_ends_after_its_time(start, api):
    api.responder = lambda request: Reply(status=529, error_message="Overloaded")
    session = await start(settings=config(endpoint={"retry_delay": 0.01, "retry_for": 0.05}))
    await session.say("go")
    assert session.of(TurnEnded)[-1].message == "HTTP 529: Overloaded"


async def test_the_spending_cap_is_not_retried(start):
    details = {"error_code": "enforced_spend_limit_reached"}
    body = {"error": {"type": "rate_limit_error", "message": "Cap", "details": details}}
    session = await start(settings=config())
    await session.say("go", Reply(status=429, error=body))
    assert session.of(Retrying) == [] and "spending limit" in session.of(TurnEnded)[-1].remedy


async def test_an_unknown_model_gets_its_limits_from_the_server_and_no_extras(start, api):
    api.models = [{"id": "mystery", "max_input_tokens": 64_000, "max_tokens": 4_000}, {"id": "x"}]
    session = await start(model="mystery", effort="high")
    await session.say("go", DONE)

    assert set(api.bodies[0]) == {"model", "max_tokens", "stream", "system", "tools", "messages"}
    assert b"cache_control" not in api.of_kind("main")[0].raw
    assert api.bodies[0]["max_tokens"] == 4_000
    assert (session.of(Metered)[-1].window, session.of(Metered)[-1].cost) == (64_000, None)


async def test_a_server_with_one_model_gives_its_window_under_any_name(start, api):
    api.models = [{"id": "weights.gguf", "meta": {"n_ctx": 32_768}}]
    session = await start(model="local")
    await session.say("go", DONE)
    assert session.of(Metered)[-1].window == 32_768


async def test_half_characters_from_the_server_do_not_spoil_the_history(start, api):
    session = await start()
    await session.say("caf\udce9", Reply(text="half \ud83d"))
    await session.say("again", DONE)
    assert texts(api.bodies[1])[-3:] == ["caf\ufffd", "half \ufffd", "again"]


@pytest.mark.parametrize("source", ['{"file_path": "a', "[1]", '{"a":' * 500 + "1" + "}" * 500])
async def test_unusable_call_input_is_reported_to_the_model(start, api, source):
    use = {"type": "tool_use", "id": "t", "name": "Read", "input": {}}
    events = (
        {"type": "message_start", "message": {}},
        {"type": "content_block_start", "index": 0, "content_block": use},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "input_json_delta", "partial_json": source},
        },
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
        {"type": "message_stop"},
    )
    session = await start()
    await session.say("go", Reply(events=events), DONE)
    assert "INVALID_JSON" in json.dumps(api.bodies[1]["messages"][-1])


@pytest.mark.parametrize(
    ("url", "reply", "remedy"),
    [
        ("{url}", Reply(status=401), "API key"),
        ("{url}", Reply(status=404, error_message="model: nope"), "no such model"),
        ("{url}/v1", DONE, "leave out its /v1"),
        ("http://127.0.0.1:1", DONE, "address"),
        ("localhost:1", DONE, "ANTHROPIC_BASE_URL"),
    ],
)
async def test_a_wrong_key_model_or_url_says_which(api, project, monkeypatch, url, reply, remedy):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url.format(url=api.url))
    api.add(reply)
    client = Client(load(project, Flags()))
    with pytest.raises(ApiError) as raised:
        await client.check("opus")
    await client.aclose()
    assert remedy in raised.value.remedy and raised.value.kind == "final"


async def test_a_redirect_is_reported_and_not_followed(start, api):
    session = await start()
    await session.say("go", Reply(status=307, headers={"location": f"{api.url}/elsewhere"}))
    assert "/elsewhere" in session.of(TurnEnded)[-1].remedy and len(api.requests) == 1


@pytest.mark.parametrize(("ending", "cause"), [("\n", "done"), ("\nmore", "error"), ("é", "error")])
async def test_a_badly_pasted_key_works_or_is_named_but_never_stored(
    start, monkeypatch, ending, cause
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", f"sk-ant-badly-pasted{ending}")
    session = await start()
    await session.say("go", Reply(text="Done."))
    assert session.of(TurnEnded)[-1].cause == cause
    assert "badly-pasted" not in session.log.path.read_text()
    assert not (session.log.folder / "errors.log").exists()


async def test_the_key_is_hidden_from_requests_outside_the_conversation(start, api):
    session, key = await start(), os.environ["ANTHROPIC_API_KEY"]
    await session.say("go", Reply(text="Done."))
    await session.say(f"/compact keep {key}", Reply(text="A summary."))
    api.add(Reply(text="Ok."))
    await session.agent.host.client.ask(f"Is {key} safe?", model="haiku", purpose="hook")
    assert len(api.requests) == 3
    assert key.encode() not in (session.log.folder / "sent.bin").read_bytes()


async def test_a_connection_is_kept_until_the_server_hangs_up_between_requests(
    start, api, monkeypatch
):
    monkeypatch.setattr("agent_tui.api.connection._HANG_UP_SECONDS", 60)
    listing = call("TaskList")
    session = await start(settings=config(endpoint={"retry_delay": 60}))
    await session.say("go", listing, Reply(drop_after=0), listing, DONE)
    first, *others = (request.port for request in api.requests)
    assert others[0] == first and len(set(others)) == 3
