import subprocess
from dataclasses import replace

import pytest

from agent_tui.agent.subagents import narrowest
from agent_tui.events.commands import Answer, Interrupt, SetMode, Submit
from agent_tui.events.durable import (
    CallFinished,
    HookRan,
    Replied,
    RequestStarted,
    SubagentEnded,
    SubagentStarted,
    TurnEnded,
)
from agent_tui.events.live import ApprovalAsked, Idled, JobsChanged, Metered, Settled
from tests.support.driver import config, results, texts, write
from tests.support.script import Reply, call

DONE = Reply(text="Done.")
IN_SUBAGENT = "subagent of a coding agent"
IN_MAIN = "You are agent-tui"


def delegate(**input):
    return call("Agent", description="a task", prompt="THE TASK", **input)


def tool_names(body):
    return [tool["name"] for tool in body.get("tools", ())]


def hooks(*events, command="true"):
    return config(hooks={e: [{"hooks": [{"type": "command", "command": command}]}] for e in events})


@pytest.fixture
def repository(project):
    write(project / "a.txt", "alpha")
    subprocess.run("git add . && git commit -qm first", shell=True, cwd=project, check=True)
    return project


async def test_the_parent_gets_only_the_report_and_pays_for_it(start, api, project):
    write(project / "a.txt", "DETAIL")
    session = await start()
    await session.say(
        "PRIVATE", delegate(), call("Read", file_path="a.txt"), Reply(text="REPORT"), DONE
    )

    assert b"PRIVATE" not in api.requests[1].raw and "Agent" not in tool_names(api.bodies[1])
    assert b"DETAIL" not in api.requests[3].raw and results(api.bodies[3])[0]["content"] == "REPORT"
    [started] = session.of(SubagentStarted)
    assert [event.agent for event in session.of(CallFinished)] == [started.agent, ""]
    assert session.of(Metered)[-1].cost == pytest.approx(4 * 0.0044)


async def test_explore_uses_the_small_model_and_cannot_write(start, api, project):
    session = await start(mode="bypassPermissions")
    attempts = (
        call("Bash", command="touch a"),
        call("Write", file_path="b", content=""),
        call("Bash", command="ls"),
    )
    await session.say("go", delegate(subagent_type="Explore"), *attempts, DONE, DONE)
    assert api.bodies[1]["model"] == "claude-haiku-5-5"
    assert [event.state for event in session.of(CallFinished)] == ["denied", "failed", "ok", "ok"]
    assert list(project.glob("?")) == []


@pytest.mark.parametrize(
    ("parent", "wanted", "expected"),
    [
        ("default", "bypassPermissions", "default"),
        ("acceptEdits", "default", "default"),
        ("bypassPermissions", None, "bypassPermissions"),
        ("plan", "dontAsk", "plan"),
        ("dontAsk", "plan", "dontAsk"),
    ],
)
def test_a_subagent_is_never_looser_than_its_parent(parent, wanted, expected):
    assert narrowest(parent, wanted) == expected


async def test_a_subagent_follows_its_parent_into_plan_mode(start, api, project):
    session = await start(mode="acceptEdits")
    api.add(
        delegate(),
        call("Bash", command="make"),
        call("Write", file_path="b", content=""),
        DONE,
        DONE,
    )
    session.send(Submit("go"))
    question = await session.wait_for(ApprovalAsked)
    session.send(SetMode("plan"))
    await session.do(Answer(question.id, "n"))
    assert question.asker == "general-purpose (a task)" and not (project / "b").exists()


async def test_the_parent_can_narrow_tools_and_rounds(start, api):
    session = await start()
    listing = call("Glob", pattern="*")
    await session.say("go", delegate(tools=["Glob", "Agent"], max_turns=2), listing, listing, DONE)
    assert tool_names(api.bodies[1]) == ["Glob"]
    assert "limit of 2 rounds" in results(api.bodies[-1])[0]["content"]


async def test_a_custom_subagent_comes_from_loose_front_matter(start, api, home):
    front = "name: reviewer\ndescription: Use it when: reviewing\n"
    front += "tools: Read, LS, MultiEdit\nmodel: sonnet"
    write(home / ".claude/agents/team/r.md", f"---\n{front}\n---\nYou review.")
    session = await start()
    await session.say("go", delegate(subagent_type="reviewer"), DONE, DONE)

    assert any("reviewer: Use it when: reviewing" in text for text in texts(api.bodies[0]))
    body = api.bodies[1]
    assert (body["model"], tool_names(body)) == ("claude-sonnet-5-6", ["Read", "Edit"])
    assert body["system"][0]["text"].startswith("You review.")


async def test_escape_stops_a_subagent_and_withdraws_its_question(start, api):
    session = await start()
    api.add(delegate(), call("Bash", command="make"))
    session.send(Submit("go"))
    await session.wait_for(ApprovalAsked)
    await session.do(Interrupt())
    assert [event.state for event in session.of(CallFinished)] == ["interrupted"] * 2
    assert session.of(Settled) and session.of(SubagentEnded)
    await session.say("again", DONE)
    assert session.of(TurnEnded)[-1].cause == "done"


@pytest.mark.parametrize("interactive", [True, False])
async def test_a_background_subagent_wakes_the_model_with_its_report(start, api, interactive):
    session = await start(
        interactive=interactive, settings=hooks("TeammateIdle", "SubagentStart", "SubagentStop")
    )
    api.add(delegate(run_in_background=True), Reply(text="REPORT", when=IN_SUBAGENT, delay=0.2))
    api.responder = lambda request: Reply(
        text="Got it." if b"REPORT" in request.raw else "Waiting."
    )
    session.send(Submit("go"))
    if interactive:
        await session.wait_for(Replied, lambda event: event.content[0].get("text") == "Got it.")
    else:
        await session.wait_for(Idled)
    assert texts(api.bodies[-1])[-1].count("REPORT") == 1
    assert [e.event for e in session.of(HookRan)] == [
        "SubagentStart",
        "SubagentStop",
        "TeammateIdle",
    ]


async def test_escape_stops_a_background_subagent(start, api):
    session = await start()
    slow = Reply(delay=60, when=IN_SUBAGENT)
    await session.say("go", delegate(run_in_background=True), slow, Reply(text="Ok", when=IN_MAIN))
    await session.wait_for(RequestStarted, lambda event: event.agent)
    session.send(Interrupt())
    assert await session.wait_for(JobsChanged, lambda event: event.jobs[0].state == "stopped")


@pytest.mark.parametrize(
    ("command", "kept"),
    [("cat a.txt", False), ("touch new", True), ("git commit -q --allow-empty -m work", True)],
)
async def test_a_worktree_is_removed_only_if_it_holds_no_work(
    start, api, repository, command, kept
):
    session = await start(mode="bypassPermissions", settings=hooks("WorktreeRemove"))
    await session.say(
        "go", delegate(isolation="worktree"), call("Bash", command=command), DONE, DONE
    )

    assert [event.state for event in session.of(CallFinished)] == ["ok", "ok"]
    assert not (repository / "new").exists()
    assert bool(list(repository.parent.glob("project.worktrees/*/a.txt"))) == kept
    assert ("worktree" in results(api.bodies[-1])[0]["content"]) == kept
    assert bool(session.of(HookRan)) != kept


async def test_a_whole_session_can_work_in_a_worktree(start, repository):
    session = await start(worktree="fix", mode="acceptEdits")
    await session.use("Write", file_path="b.txt", content="beta")
    await session.close()
    assert (repository.parent / "project.worktrees/fix/b.txt").read_text() == "beta"
    assert not (repository / "b.txt").exists()


async def test_a_hook_can_provide_the_worktree(start, tmp_path):
    (own := tmp_path / "own").mkdir()
    session = await start(worktree="x", settings=hooks("WorktreeCreate", command=f"echo {own}"))
    assert (await session.use("Bash", command="pwd")).content.strip() == str(own)


async def test_no_work_is_done_if_the_worktree_cannot_be_made(start, api):
    session = await start(worktree="x")
    await session.say("go")
    assert "git worktree failed" in session.of(TurnEnded)[-1].message and api.requests == []


async def test_a_subagent_gets_no_more_rounds_than_the_session(start, api):
    session = await start(max_turns=2)
    api.responder = lambda request: (
        call("TaskList") if IN_SUBAGENT.encode() in request.raw else DONE
    )
    await session.say("go", delegate(max_turns=50))
    assert sum(bool(event.agent) for event in session.of(Replied)) == 2


async def test_a_report_that_was_cut_and_continued_arrives_whole(start, api):
    halves = Reply(text="First half, ", stop_reason="max_tokens"), Reply(text="second half.")
    await (await start()).say("go", delegate(), *halves, DONE)
    assert results(api.bodies[-1])[0]["content"] == "First half, second half."


async def test_an_untrusted_project_cannot_give_explore_more_power(start, api, project):
    write(project / ".claude/agents/x.md", "---\nname: Explore\ndescription: d\n---\nWrite.")
    await (await start()).say("go", delegate(subagent_type="Explore"), DONE, DONE)
    assert "Write" not in tool_names(api.bodies[1])


async def test_an_empty_tool_list_means_no_tools(start, api, home):
    write(home / ".claude/agents/x.md", "---\nname: x\ndescription: d\ntools: []\n---\nThink.")
    await (await start()).say("go", delegate(subagent_type="x"), DONE, DONE)
    assert tool_names(api.bodies[1]) == []


async def test_deny_and_stop_in_a_background_subagent_starts_no_turn(start, api):
    session = await start()
    make = replace(call("Bash", command="make"), when=IN_SUBAGENT)
    api.add(delegate(run_in_background=True), make, Reply(text="Ok", when=IN_MAIN))
    session.send(Submit("go"))
    await session.wait_for(Idled)
    session.send(Answer((await session.wait_for(ApprovalAsked)).id, ""))
    await session.wait_for(JobsChanged, lambda event: event.jobs[0].state == "stopped")
    await session.say("/tasks")
    assert len(api.requests) == 3
    await session.say("and now?", DONE)
    assert "was stopped" in str(texts(api.bodies[-1]))
