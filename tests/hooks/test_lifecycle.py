"""The events outside a tool call: each fires with its input, and each outcome has its effect."""

import json
import subprocess

from agent_tui.events.durable import (
    Compacted,
    HookRan,
    Prompted,
    Renamed,
    TasksChanged,
    TurnEnded,
)
from agent_tui.events.live import Returned
from tests.support.config import deciding, hooks, write
from tests.support.script import Reply, call

DONE = Reply(text="Done.")
WATCH = "exit 0"
BLOCK_ONCE = "[ -e once ] || { touch once; echo Not yet. >&2; exit 2; }"


def inputs(session, event, *fields):
    runs = [ran for ran in session.of(HookRan) if ran.event == event]
    return [tuple(ran.input[field] for field in fields) for ran in runs]


def sent(api, index=-1):
    return json.dumps(api.bodies[index]["messages"])


def delegate(**more):
    return call("Agent", description="Look", prompt="The brief.", **more)


async def test_a_session_starts_with_context_and_exports_and_ends_with_a_reason(hooked, api):
    setup = "echo on call: Ada; echo 'export PATH=\"$PATH:/extra\" STAGE=dev' >> $CLAUDE_ENV_FILE"
    session = await hooked(
        SessionStart=[{"command": setup, "matcher": "startup"}, deciding(sessionTitle="Named")],
        SessionEnd=WATCH,
        mode="bypassPermissions",
    )
    finished = await session.use("Bash", command="echo $STAGE ${PATH##*:}")
    assert "dev /extra" in finished.content
    assert "on call: Ada" in sent(api, 0)
    assert session.of(Renamed)[-1].title == "Named"
    assert set(inputs(session, "SessionStart", "source", "model")) == {
        ("startup", "claude-opus-5-6")
    }
    await session.close()
    assert inputs(session, "SessionEnd", "reason") == [("prompt_input_exit",)]

    resumed = await hooked(SessionStart=WATCH, resume=session.log.folder)
    await resumed.say("again", DONE)
    assert inputs(resumed, "SessionStart", "source") == [("resume",)]


async def test_a_hook_can_send_the_first_message(hooked, api):
    api.add(DONE)
    session = await hooked(SessionStart=deciding(initialUserMessage="Triage the inbox."))
    await session.wait_for(TurnEnded)
    assert "Triage the inbox." in sent(api)


async def test_a_prompt_gains_context_or_is_discarded(hooked, api):
    session = await hooked(
        UserPromptSubmit="grep -q hunter2 && echo A password. >&2 && exit 2; echo extra"
    )
    await session.say("use hunter2")
    assert (api.bodies, session.of(Prompted)) == ([], [])
    assert "A password." in session.of(TurnEnded)[0].message
    assert session.of(Returned) == [Returned("use hunter2")]
    await session.say("hello", DONE)
    assert "extra" in sent(api)
    assert "hunter2" not in sent(api)


async def test_a_stop_hook_that_always_blocks_meets_the_cap(hooked, api):
    session = await hooked({"stop_hook_cap": 2}, Stop="exit 2")
    api.responder = lambda _: DONE
    await session.say("go")
    assert session.of(TurnEnded)[0].cause == "hook_cap"
    fields = inputs(session, "Stop", "stop_hook_active", "last_assistant_message")
    assert fields[:2] == [(False, "Done."), (True, "Done.")]
    assert len(fields) <= 3


async def test_an_api_error_fires_stop_failure_instead_of_stop(hooked):
    session = await hooked(
        StopFailure={"command": WATCH, "matcher": "authentication_failed"}, Stop=WATCH
    )
    await session.say("go", Reply(status=401, error_message="Bad key"))
    [ran] = session.of(HookRan)
    assert (ran.event, "Bad key" in ran.input["error_details"]) == ("StopFailure", True)


async def test_a_prompt_for_approval_fires_a_notification(hooked):
    session = await hooked(Notification={"command": WATCH, "matcher": "permission_prompt"})
    await session.use("Bash", command="touch a", answers="y")
    ran = await session.wait_for(HookRan)
    assert "Bash" in ran.input["message"]


async def test_a_subagent_starts_with_context_and_is_kept_working(hooked, api):
    session = await hooked(
        SubagentStart={"command": deciding(additionalContext="house style"), "matcher": "Explore"},
        SubagentStop=BLOCK_ONCE,
        PreToolUse={"command": WATCH, "matcher": "Glob"},
    )
    script = delegate(subagent_type="Explore"), DONE, call("Glob", pattern="*"), DONE, DONE
    await session.say("go", *script)
    assert "house style" in sent(api, 1)
    assert "Not yet." in sent(api, 2)
    assert "house style" not in sent(api)
    [who] = inputs(session, "SubagentStart", "agent_type", "agent_id")
    assert inputs(session, "PreToolUse", "agent_type", "agent_id") == [who]
    assert inputs(session, "SubagentStop", "agent_type", "stop_hook_active") == [
        ("Explore", False),
        ("Explore", True),
    ]


async def test_a_subagents_own_hooks_last_only_as_long_as_it_does(hooked, project):
    own = "hooks:\n  Stop:\n  - command: ': own'\n  PreToolUse:\n  - command: ': own'"
    write(project / ".claude/agents/a.md", f"---\nname: a\ndescription: A\n{own}\n---\nWork.")
    session = await hooked(trust=True)
    glob = call("Glob", pattern="*")
    await session.say("go", delegate(subagent_type="a"), glob, DONE, glob, DONE)
    assert [ran.event for ran in session.of(HookRan)] == ["PreToolUse", "SubagentStop"]


async def test_a_skills_hook_marked_once_runs_once(hooked, project):
    own = "hooks:\n  PreToolUse:\n  - command: ': own'\n    once: true"
    write(project / ".claude/skills/s/SKILL.md", f"---\n{own}\n---\nWork.")
    session = await hooked(trust=True)
    await session.say("/s", *[call("Glob", pattern="*")] * 2, DONE)
    assert len(session.of(HookRan)) == 1


async def test_a_background_subagent_is_kept_from_going_idle(hooked, api):
    session = await hooked(TeammateIdle=BLOCK_ONCE)
    api.responder = lambda _: DONE
    await session.say("go", delegate(run_in_background=True))
    ran = await session.wait_for(HookRan, lambda ran: ran.outcome == "ok")
    assert {"teammate_name", "team_name"} <= ran.input.keys()
    assert any("Not yet." in json.dumps(body) for body in api.bodies)


async def test_a_task_stays_open_while_a_hook_objects(hooked):
    session = await hooked(TaskCompleted=BLOCK_ONCE)
    await session.use("TaskCreate", subject="Ship", description="All of it")
    [task] = session.of(TasksChanged)[-1].tasks
    refused = await session.use("TaskUpdate", taskId=task.id, status="completed")
    assert "Not yet." in refused.content
    assert session.of(TasksChanged)[-1].tasks[0].status == "pending"
    await session.use("TaskUpdate", taskId=task.id, status="completed")
    assert session.of(TasksChanged)[-1].tasks[0].status == "completed"
    fields = inputs(session, "TaskCompleted", "task_id", "task_subject", "task_description")
    assert fields == [(task.id, "Ship", "All of it")] * 2


async def test_compaction_can_be_cancelled_and_is_reported(hooked, api):
    session = await hooked(
        PreCompact=BLOCK_ONCE,
        PostCompact=WATCH,
        SessionStart={"command": "echo remember this", "matcher": "compact"},
    )
    await session.say("hello", DONE)
    await session.say("/compact keep names")
    assert session.of(Compacted) == []
    await session.say("/compact keep names", Reply(text="The summary."))
    assert inputs(session, "PreCompact", "trigger", "custom_instructions")[1] == (
        "manual",
        "keep names",
    )
    assert inputs(session, "PostCompact", "trigger", "compact_summary") == [
        ("manual", "The summary.")
    ]
    await session.say("next", DONE)
    assert "remember this" in sent(api)


async def test_hooks_replace_git_for_a_subagents_worktree(hooked, project, tmp_path):
    subprocess.run(["git", "commit", "-qm", "Start", "--allow-empty"], cwd=project, check=True)
    copy = tmp_path.resolve() / "copy"
    session = await hooked(
        WorktreeCreate=f"mkdir {copy}; echo {copy}", WorktreeRemove=WATCH, SubagentStop=WATCH
    )
    await session.say("go", delegate(isolation="worktree"), DONE, DONE)
    assert inputs(session, "WorktreeCreate", "name")[0][0]
    assert inputs(session, "SubagentStop", "cwd") == [(str(copy),)]
    assert inputs(session, "WorktreeRemove", "worktree_path") == [(str(copy),)]


async def test_a_failing_worktree_hook_aborts_the_subagent(hooked):
    session = await hooked(WorktreeCreate="echo no space >&2; exit 1")
    finished = await session.use("Agent", description="a", prompt="b", isolation="worktree")
    assert (finished.state, "no space" in finished.content) == ("failed", True)


async def test_disabling_hooks_covers_those_of_skills_too(hooked, project):
    write(
        project / ".claude/skills/s/SKILL.md",
        f"---\nhooks: {hooks(Stop=WATCH)['hooks']}\n---\nWork.",
    )
    session = await hooked({"disableAllHooks": True}, Stop=WATCH, trust=True)
    await session.say("/s", DONE)
    assert session.of(HookRan) == []
