import os
import threading

import pytest

from agent_tui.events.commands import Answer, Interrupt, Recall, Retry, Submit
from agent_tui.events.durable import (
    CallFinished,
    CallJudged,
    CallStarted,
    Noticed,
    RequestStarted,
    TurnEnded,
)
from agent_tui.events.live import ApprovalAsked, CallOutput, Idled, Queued, Returned, Streamed
from agent_tui.settings.values import SettingsError
from tests.support import prefix
from tests.support.driver import config, results, texts, write
from tests.support.script import Reply, ToolCall, call

DONE = Reply(text="Done.")


def ending(session):
    return session.of(TurnEnded)[-1]


async def test_results_go_back_in_one_message_in_call_order(start, api, project):
    write(project / "a.txt", "alpha")
    write(project / "b.txt", "beta")
    calls = tuple(ToolCall("Read", {"file_path": name}, name[0]) for name in ("b.txt", "a.txt"))
    session = await start()
    await session.say("read both", Reply(tools=calls, thinking="Both at once."), DONE)

    sent = results(api.bodies[1])
    assert [result["tool_use_id"] for result in sent] == ["b", "a"]
    assert "beta" in sent[0]["content"] and "alpha" in sent[1]["content"]
    assert api.bodies[1]["messages"][1]["content"][0]["thinking"] == "Both at once."
    assert ending(session).cause == "done"
    assert prefix.breaks(api.bodies) == []


async def test_first_request_is_small_streamed_cached_and_shows_thinking(start, api):
    session = await start()
    await session.say("hello", Reply(text="Hi", thinking="A greeting."))

    body = api.bodies[0]
    assert len(api.requests[0].raw) < 14_000
    assert (body["model"], body["stream"]) == ("claude-opus-5-6", True)
    assert body["thinking"] == {"type": "adaptive", "display": "summarized"}
    mark = {"type": "ephemeral", "ttl": "1h"}
    assert body["system"][0]["cache_control"] == mark
    assert body["messages"][-1]["content"][-1] == {
        "type": "text",
        "text": "hello",
        "cache_control": mark,
    }
    assert "".join(e.text for e in session.of(Streamed) if e.kind == "thinking") == "A greeting."


async def test_safe_calls_run_together(start, api):
    """Each subagent's reply is held until both have asked."""
    both = threading.Barrier(2, timeout=20)

    def respond(request):
        if b"subagent of a coding agent" in request.raw:
            both.wait()
        return DONE

    api.responder = respond
    agents = tuple(ToolCall("Agent", {"description": name, "prompt": name}) for name in "ab")
    session = await start()
    await session.say("go", Reply(tools=agents))
    assert [event.state for event in session.of(CallFinished)] == ["ok", "ok"]


async def test_other_calls_run_in_order(start, project):
    commands = ("echo one >> order", "echo two >> order")
    session = await start(mode="bypassPermissions")
    await session.say(
        "go", Reply(tools=tuple(ToolCall("Bash", {"command": c}) for c in commands)), DONE
    )
    assert (project / "order").read_text() == "one\ntwo\n"
    steps = [type(event) for event in session.of((CallJudged, CallFinished))]
    assert steps == [CallJudged, CallFinished] * 2


async def test_calls_labelled_end_turn_still_run(start, api):
    session = await start()
    await session.say("go", Reply(tools=(ToolCall("TaskList", {}),), stop_reason="end_turn"), DONE)
    assert results(api.bodies[1])[0]["content"] == "There are no tasks."


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (call("Teleport"), "Use one of: Read, Write"),
        (call("Read", path="x"), "Read takes: file_path"),
        (call("Read", file_path="missing.txt"), "missing.txt"),
        (call("Read", file_path="nul\0.txt"), ""),
    ],
)
async def test_a_bad_call_comes_back_as_advice(start, api, reply, advice):
    session = await start()
    await session.say("go", reply, DONE)
    [result] = results(api.bodies[1])
    assert result["is_error"] and advice in result["content"]
    assert session.of(Noticed) == []


async def test_the_same_error_three_times_stops_the_turn(start, api):
    session = await start()
    await session.say("go", *[call("Read", file_path="missing")] * 3)
    assert ending(session).cause == "error" and "3 times" in ending(session).message
    await session.say("try something else", DONE)
    assert ending(session).cause == "done"


async def test_failing_commands_and_interleaved_errors_do_not_stop_the_turn(start):
    miss, failing = call("Read", file_path="missing"), call("Bash", command="exit 1")
    session = await start(mode="bypassPermissions")
    await session.say("go", miss, miss, failing, failing, failing, miss, DONE)
    assert ending(session).cause == "done"


async def test_a_cut_call_never_runs_and_repeats_are_capped(start, api, project):
    write_call = ToolCall("Write", {"file_path": "big.txt", "content": "the first half"})
    cut = Reply(text="Writing.", tools=(write_call,), stop_reason="max_tokens")
    session = await start(mode="acceptEdits")
    await session.say("go", cut, cut, cut, cut)

    assert not (project / "big.txt").exists()
    assert [body["max_tokens"] for body in api.bodies] == [32_000, 128_000, 128_000, 128_000]
    assert "limit is higher now" in texts(api.bodies[1])[-1]
    assert "smaller pieces" in texts(api.bodies[2])[-1]
    assert ending(session).cause == "error"


async def test_whole_calls_before_a_cut_one_run(start, api):
    calls = (ToolCall("TaskList", {}, "whole"), ToolCall("TaskList", {}, "cut"))
    session = await start()
    await session.say("go", Reply(tools=calls, stop_reason="max_tokens"), DONE)
    assert [result["tool_use_id"] for result in results(api.bodies[1])] == ["whole"]


async def test_cut_text_is_continued(start, api):
    session = await start()
    await session.say("go", Reply(text="The first", stop_reason="max_tokens"), DONE)
    assert texts(api.bodies[1])[-2:] == [
        "The first",
        "Your reply was cut off. Go on from where it ended.",
    ]


async def test_a_paused_turn_is_sent_back_as_it_is(start, api):
    session = await start()
    await session.say("go", Reply(text="Searching", stop_reason="pause_turn"), DONE)
    assert api.bodies[1]["messages"][-1] == {
        "role": "assistant",
        "content": [{"type": "text", "text": "Searching"}],
    }


@pytest.mark.parametrize("reason", ["refusal", "schema_enforcement_failed"])
async def test_a_discarded_reply_runs_nothing_and_joins_no_history(start, api, reason):
    session = await start()
    await session.say(
        "go", Reply(text="Partial", tools=(ToolCall("TaskList", {}),), stop_reason=reason)
    )
    assert ending(session).cause == "error" and session.of(CallStarted) == []
    await session.say("again", DONE)
    assert "Partial" not in texts(api.bodies[1])


@pytest.mark.parametrize("reply", [Reply(), Reply(text=" \n"), Reply(thinking="Only a thought.")])
@pytest.mark.parametrize("reason", ["end_turn", "stop_sequence"])
async def test_an_empty_reply_leaves_valid_history(start, api, reply, reason):
    session = await start()
    await session.say("one", Reply(reply.text, thinking=reply.thinking, stop_reason=reason))
    await session.say("two", DONE)
    assert [message["role"] for message in api.bodies[1]["messages"]] == ["user"]


async def test_reused_call_ids_are_made_unique(start, api):
    again = (
        Reply(tools=(ToolCall("TaskList", {}, "call.0"),)),
        Reply(tools=(ToolCall("TaskList", {}, "c"),)),
    )
    session = await start()
    await session.say("go", *again, again[1], DONE)
    assert len({event.call for event in session.of(CallFinished)}) == 3


async def test_interrupt_before_any_text_adds_nothing_to_history(start, api):
    session = await start()
    api.add(Reply(text="never", delay=60, when="first"))
    session.send(Submit("first"))
    await session.wait_for(RequestStarted)
    await session.do(Interrupt())
    assert ending(session).cause == "interrupted"
    api.play([DONE])
    await session.say("second")
    assert [message["role"] for message in api.bodies[-1]["messages"]] == ["user"]


async def test_interrupt_during_a_tool_answers_every_call(start, api):
    calls = (ToolCall("Bash", {"command": "echo $$; sleep 60"}), ToolCall("TaskList", {}))
    session = await start(mode="bypassPermissions")
    api.add(Reply(tools=calls))
    session.send(Submit("go"))
    pid = int((await session.wait_for(CallOutput)).text)
    await session.do(Interrupt())
    await session.say("go on", DONE)

    first, second = results(api.bodies[1])
    assert "interrupted" in first["content"] and "before this call ran" in second["content"]
    await session.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_a_message_sent_mid_turn_reaches_the_next_round(start, api):
    session = await start()
    api.add(call("Bash", command="touch x"), DONE)
    session.send(Submit("go"))
    question = await session.wait_for(ApprovalAsked)
    session.send(Submit("never mind"))
    await session.wait_for(Queued, lambda e: e.texts == ("never mind",))
    session.send(Recall())
    assert (await session.wait_for(Returned)).text == "never mind"
    session.send(Submit("use tabs"))
    await session.wait_for(Queued, lambda e: e.texts == ("use tabs",))
    session.send(Answer(question.id, "y"))
    await session.wait_for(Idled)

    assert texts(api.bodies[1])[-2:] == ["go", "use tabs"]
    assert len(api.bodies) == 2 and session.of(Queued)[-1].texts == ()


async def test_round_limit_warns_then_stops(start, api):
    session = await start(max_turns=2)
    await session.say("go", call("TaskList"), call("TaskList"))
    assert "last reply" in texts(api.bodies[1])[-1]
    assert ending(session).cause == "max_turns"


async def test_budget_warns_then_stops(start, api):
    def costing(usd):
        return Reply(
            tools=(ToolCall("TaskList", {}),),
            usage={"input_tokens": 0, "output_tokens": int(usd * 50_000)},
        )

    session = await start(max_budget_usd=1)
    await session.say("go", costing(0.85), costing(0.2))
    assert "budget is nearly spent" in texts(api.bodies[1])[-1]
    assert ending(session).cause == "max_budget"


async def test_a_budget_with_an_unknown_price_is_refused(start):
    with pytest.raises(SettingsError, match="price of mystery is unknown"):
        await start(model="mystery", max_budget_usd=1)


async def test_refused_thinking_is_stripped_once_and_visibly(start, api):
    refusal = Reply(
        status=400, error_message="messages.1.content.0: bound to a different conversation"
    )
    session = await start(settings=config())
    await session.say("one", Reply(text="Hi", thinking="Signed."))
    await session.say("two", refusal, DONE)
    assert b"Signed." in api.requests[1].raw and b"Signed." not in api.requests[2].raw
    assert "removed from the history" in session.of(Noticed)[0].text

    await session.say("three", refusal, refusal)
    assert ending(session).cause == "error"


async def test_thinking_is_replayed_whole_after_a_model_switch(start, api):
    session = await start()
    await session.say("one", Reply(text="Hi", thinking="Signed."))
    await session.say("/model sonnet high")
    await session.say("two", DONE)
    assert api.bodies[1]["model"] == "claude-sonnet-5-6"
    assert api.bodies[1]["output_config"] == {"effort": "high"}
    assert prefix.breaks(api.bodies) == []


async def test_a_final_error_gives_cause_and_remedy_and_can_be_retried(start, api):
    session = await start()
    await session.say("go", Reply(status=401, error_message="invalid key"))
    assert ending(session).message == "HTTP 401: invalid key"
    assert "ANTHROPIC_API_KEY" in ending(session).remedy and ending(session).retryable
    await session.do(Retry(), DONE)
    assert ending(session).cause == "done" and api.requests[0].raw == api.requests[1].raw


async def test_a_message_too_large_for_the_window_is_handed_back(start, api):
    session = await start()
    await session.say(text := "word " * 2_000_000 + "end")
    assert "Save it in a file" in ending(session).message
    assert session.of(Returned)[0].text == text and api.requests == []


async def test_messages_taken_back_never_follow_a_command(start, api):
    session = await start()
    api.add(call("Bash", command="touch x"))
    session.send(Submit("go"))
    await session.wait_for(ApprovalAsked)
    for command in (Submit("!ls"), Submit("rm is the wrong tool"), Recall()):
        session.send(command)
    assert (await session.wait_for(Returned)).text == "rm is the wrong tool\n!ls"


async def test_a_useless_allow_flag_is_a_warning(start):
    session = await start(allowed_tools=("Write(src/**)",))
    assert "Write(src/**)" in (await session.wait_for(Noticed)).text
