"""What is sent while the session is busy."""

import asyncio
import os

import pytest

from agent_tui.events.commands import Answer, Interrupt, Quit, Recall, Rewind, SetMode, Submit
from agent_tui.events.durable import (
    CallFinished,
    CallStarted,
    Noticed,
    Prompted,
    RequestStarted,
    TurnEnded,
)
from agent_tui.events.live import ApprovalAsked, Idled, JobsChanged, Queued, Returned
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Input, Result, Tool
from tests.support.config import hooks, printing
from tests.support.driver import config, texts, write
from tests.support.script import Reply, ToolCall, call

DONE = Reply(text="Done.")
IN_SUBAGENT = "subagent of a coding agent"


async def at_an_approval(session, api, *replies):
    api.add(call("Bash", command="touch x"), *replies)
    session.send(Submit("go"))
    return Answer((await session.wait_for(ApprovalAsked)).id, "y")


@pytest.fixture
def gate(project):
    """A hook that holds a message with "slow" in it. Opening the pipe waits for the hook."""
    os.mkfifo(project / "gate")
    return config(**hooks(UserPromptSubmit="if grep -q '\"slow'; then cat gate; fi"))


async def test_a_slow_hook_does_not_reorder_messages(start, api, project, gate):
    session = await start(settings=gate)
    approve = await at_an_approval(session, api, DONE)
    for command in (Submit("slow"), Submit("second"), approve):
        session.send(command)
    await session.wait_for(CallFinished)
    await asyncio.to_thread((project / "gate").write_text, "")
    await session.wait_for(Idled)
    assert texts(api.bodies[1])[-2:] == ["slow", "second"]


async def test_a_message_waits_for_a_command_typed_before_it(start, api):
    session = await start()
    approve = await at_an_approval(session, api, DONE, DONE)
    for command in (Submit("/model sonnet"), Submit("and now?"), approve):
        session.send(command)
    await session.wait_for(Idled)
    assert [(body["model"], texts(body)[-1]) for body in api.bodies[1:]] == [
        ("claude-opus-5-6", "go"),
        ("claude-sonnet-5-6", "and now?"),
    ]
    assert session.of(Queued)[-1].texts == ()


@pytest.mark.parametrize(("command", "requests"), [(Interrupt(), 1), (Recall(), 2)])
async def test_a_message_taken_back_during_its_hook_leaves_nothing(
    start, api, project, gate, command, requests
):
    write(project / "notes.txt", "PRIVATE")
    session = await start(settings=gate)
    approve = await at_an_approval(session, api, DONE)
    session.send(Submit("slow @notes.txt"))
    session.send(approve)
    with await asyncio.to_thread(open, project / "gate", "w"):
        session.send(command)
        assert (await session.wait_for(Returned)).text == "slow @notes.txt"
    await session.wait_for(Idled)
    assert len(api.requests) == requests
    await session.say("something else", DONE)
    assert b"PRIVATE" not in api.requests[-1].raw and len(session.of(Prompted)) == 2


async def test_a_refused_message_is_handed_back_and_the_turn_goes_on(start, api):
    session = await start(settings=config(**hooks(UserPromptSubmit="! grep -q rude || exit 2")))
    approve = await at_an_approval(session, api, DONE)
    for command in (Submit("rude"), Submit("polite"), approve):
        session.send(command)
    await session.wait_for(Idled)
    assert [event.text for event in session.of(Returned)] == ["rude"]
    assert texts(api.bodies[1])[-2:] == ["go", "polite"]


async def test_a_mention_during_a_reply_does_not_spoil_its_thinking(start, api, project):
    write(project / "sub/CLAUDE.md", "Deeper rules.")
    write(project / "sub/a.txt", "alpha")
    session = await start()
    api.add(Reply(thinking="Hm.", text="One.", delay=0.2), DONE)
    session.send(Submit("go"))
    await session.wait_for(RequestStarted)
    session.send(Submit("see @sub/a.txt"))
    await session.wait_for(Idled)
    assert all(text in api.requests[-1].raw for text in (b"Hm.", b"Deeper rules.", b"alpha"))
    assert session.of(Noticed) == []


async def test_a_message_right_after_escape_is_sent(start, api):
    session = await start()
    await at_an_approval(session, api, DONE)
    session.send(Interrupt())
    await session.say("do this instead")
    assert texts(api.bodies[-1])[-1] == "do this instead" and session.of(Returned) == []


async def test_news_that_a_round_carried_starts_no_later_turn(start, api):
    session = await start()
    approve = await at_an_approval(session, api, Reply(text="Done.", delay=0.1))
    session.agent.workspace.tell("job:a", "The job ended.", wake=True)
    session.send(approve)
    await session.wait_for(RequestStarted, lambda event: event.request == 2)
    session.agent.workspace.tell("notice:file", "This can wait.")
    await session.wait_for(Idled)
    assert len(api.requests) == 2


async def test_news_during_a_users_command_still_wakes_the_model(start, api):
    session = await start()
    await session.say("go", DONE)
    since = len(session.events)
    api.add(DONE)
    session.send(Submit("!true"))
    await session.wait_for(CallStarted)
    session.agent.workspace.tell("job:a", "The job ended.", wake=True)
    await session.wait_for(Idled, since=since)
    assert "The job ended." in texts(api.bodies[1])


class Stubborn(Tool):
    name, description, input_type = "Stubborn", "Ends its work when it is cancelled.", Input

    def __init__(self):
        self.running = asyncio.Event()

    def target(self, args, workspace):
        return ""

    def access(self, args, workspace):
        return Access(internal=True)

    async def run(self, args, call):
        self.running.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            return Result("Finished anyway.")


async def test_escape_stops_the_turn_even_if_a_tool_swallows_it(start, api):
    session = await start(extra_tools=[tool := Stubborn()])
    api.add(call("Stubborn"), DONE)
    session.send(Submit("go"))
    await tool.running.wait()
    await session.do(Interrupt())
    assert session.of(TurnEnded)[-1].cause == "interrupted" and len(api.requests) == 1


async def test_escape_works_after_a_hook_halted_a_subagents_parallel_calls(start, api):
    halting = {"matcher": "Glob", "command": printing(**{"continue": False})}
    session = await start(settings=config(**hooks(PreToolUse=halting)))
    globs = Reply(tools=(ToolCall("Glob", {"pattern": "*"}),) * 2)
    api.add(call("Agent", description="d", prompt="p"), globs, Reply(delay=60))
    session.send(Submit("go"))
    await session.wait_for(RequestStarted, lambda event: event.request == 3)
    await session.do(Interrupt())
    assert session.of(TurnEnded)[-1].cause == "interrupted"


async def with_a_slow_subagent(session, api):
    delegate = call("Agent", description="d", prompt="p", run_in_background=True)
    api.add(delegate, Reply(delay=60, when=IN_SUBAGENT), Reply(text="Ok", when="You are agent-tui"))
    session.send(Submit("go"))
    await session.wait_for(TurnEnded)


async def test_quit_as_a_headless_turn_ends_does_not_wait_for_subagents(start, api):
    session = await start(interactive=False)
    session.log.listeners.append(lambda e: isinstance(e, TurnEnded) and session.send(Quit()))
    await with_a_slow_subagent(session, api)
    await session.wait_for(JobsChanged, lambda event: event.jobs[0].state == "stopped")


async def test_a_rewind_stops_subagents_and_keeps_mode_and_model_for_a_resume(start, api):
    session = await start()
    await with_a_slow_subagent(session, api)
    await session.wait_for(Idled)
    session.send(SetMode("plan"))
    await session.say("/model sonnet")
    await session.do(Rewind(session.of(Prompted)[0].seq, code=False, conversation=True))
    await session.wait_for(JobsChanged, lambda event: event.jobs[0].state == "stopped")
    await session.close()
    agent = (await start(resume=session.log.folder)).agent
    assert (agent.workspace.mode, agent.conversation.model_name) == ("plan", "sonnet")
