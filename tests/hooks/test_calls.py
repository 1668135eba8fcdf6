"""What hooks do to a tool call, in a real session."""

import asyncio
import json
import os

import pytest

from agent_tui.events.commands import Interrupt, Submit
from agent_tui.events.durable import CallFinished, CallJudged, HookRan, Noticed, TurnEnded
from agent_tui.events.live import ApprovalAsked, Idled
from agent_tui.system.process import members
from tests.support.config import deciding, printing, write
from tests.support.script import call

ALLOW = deciding(permissionDecision="allow")


async def test_a_hook_gets_the_call_on_stdin_and_its_run_is_recorded(hooked, project):
    write(project / "a.txt", "text")
    command = 'cat > in.json; echo "$CLAUDE_PROJECT_DIR $COLOUR [$ANTHROPIC_API_KEY]"'
    session = await hooked({"env": {"COLOUR": "red"}}, PreToolUse=command)
    finished = await session.use("Read", file_path="a.txt")
    expected = {
        "session_id": session.log.id,
        "transcript_path": str(session.log.path),
        "cwd": str(project),
        "permission_mode": "default",
        "hook_event_name": "PreToolUse",
        "tool_name": "Read",
        "tool_input": {"file_path": str(project / "a.txt")},
        "tool_use_id": finished.call,
    }
    assert json.loads((project / "in.json").read_text()) == expected
    [ran] = session.of(HookRan)
    assert (ran.input, ran.call, ran.outcome) == (expected, finished.call, "ok")
    assert (ran.handler, ran.source, ran.output) == (command, "--settings", f"{project} red []")


async def test_a_block_beats_bypass_mode_and_tells_the_model_why(hooked, project):
    session = await hooked(PreToolUse="echo frozen >&2; exit 2", mode="bypassPermissions")
    finished = await session.use("Write", file_path="a", content="")
    assert (finished.state, "frozen" in finished.content) == ("denied", True)
    assert not (project / "a").exists()


async def test_allow_skips_the_prompt_but_not_deny_and_ask_rules(hooked):
    rules = {"permissions": {"deny": ["Edit(denied)"], "ask": ["Edit(asked)"]}}
    session = await hooked(rules, PreToolUse=ALLOW, answers="n")
    for name in ("free", "denied", "asked"):
        await session.use("Write", file_path=name, content="")
    judged = [(event.allowed, event.decider) for event in session.of(CallJudged)]
    assert judged == [(True, "hook"), (False, "rules"), (False, "user")]


@pytest.mark.parametrize(
    "hook",
    [
        deciding(permissionDecision="ask"),
        {"command": "sleep 60", "timeout": 0.05},
        "./no-such-guard",
        {"command": "./no-such-guard", "args": []},
        {"type": "http", "url": "http://127.0.0.1:1/"},
    ],
    ids=["asks", "times out", "missing", "missing without a shell", "unreachable"],
)
async def test_a_hook_that_asks_or_cannot_answer_asks_about_an_allowed_call(hooked, hook):
    session = await hooked(PreToolUse=hook, answers="n")
    assert (await session.use("Glob", pattern="*")).state == "denied"
    assert len(session.of(ApprovalAsked)) == 1


@pytest.mark.parametrize(
    ("new", "state"),
    [
        ({"file_path": "other", "content": ""}, "ok"),
        ({"file_path": "secret", "content": ""}, "denied"),
        ({"file_path": 3}, "failed"),
    ],
)
async def test_a_rewritten_input_is_validated_and_judged_again(hooked, project, new, state):
    hook = deciding(permissionDecision="allow", updatedInput=new)
    session = await hooked(PreToolUse=hook, disallowed_tools=("Edit(secret)",))
    assert (await session.use("Write", file_path="first", content="")).state == state
    assert [path.name for path in project.glob("[!.]*")] == (["other"] if state == "ok" else [])


async def test_matchers_and_conditions_choose_the_hooks_and_a_double_runs_once(hooked):
    session = await hooked(
        PreToolUse=[
            {"command": ": edits", "matcher": "Edit|Write"},
            {"command": ": shell", "matcher": "Bash"},
            {"command": ": shell", "matcher": "B.*"},
            {"command": ": pwd", "if": "Bash(pwd)"},
            {"command": ": push", "if": "Bash(git push *)"},
        ]
    )
    await session.use("Bash", command="echo a && pwd")
    assert sorted(ran.handler for ran in session.of(HookRan)) == [": pwd", ": shell"]


async def test_an_events_hooks_run_side_by_side(hooked, project):
    os.mkfifo(project / "meeting")
    session = await hooked(PreToolUse=["cat meeting", "echo hello > meeting"])
    await session.use("Glob", pattern="*.py")
    assert sorted(ran.output for ran in session.of(HookRan)) == ["", "hello"]


async def test_a_hook_can_answer_the_prompt_and_add_a_rule(hooked):
    added = {"type": "addRules", "behavior": "allow"}
    added["rules"] = [{"toolName": "Bash", "ruleContent": "touch *"}]
    hook = deciding(decision={"behavior": "allow", "updatedPermissions": [added]})
    session = await hooked(PermissionRequest=hook)
    for name in "ab":
        await session.use("Bash", command=f"touch {name}")
    assert [event.decider for event in session.of(CallJudged)] == ["hook", "rules"]
    [ran] = session.of(HookRan)
    assert ran.input["permission_suggestions"][0]["type"] == "addRules"


async def test_a_hook_can_refuse_the_prompt(hooked):
    session = await hooked(
        PermissionRequest=deciding(decision={"behavior": "deny", "message": "no"})
    )
    assert (await session.use("Bash", command="touch a")).state == "denied"
    assert session.of(ApprovalAsked) == []


async def test_after_a_call_a_hook_sees_its_result_and_talks_to_the_model(hooked, api):
    hooks = [
        "echo lint failed >&2; exit 2",
        deciding(updatedToolOutput="masked", additionalContext="hint"),
    ]
    session = await hooked(PostToolUse=hooks, PostToolUseFailure="exit 0")
    finished = await session.use("Bash", command="echo hi")
    assert [ran.input["tool_response"]["stdout"].strip() for ran in session.of(HookRan)] == [
        "hi"
    ] * 2
    assert (finished.state, finished.content) == ("ok", "masked")
    told = json.dumps(api.bodies[-1]["messages"][-1])
    assert "lint failed" in told
    assert "hint" in told


async def test_a_failing_command_fires_the_failure_event_and_a_denial_neither(hooked):
    session = await hooked(PostToolUse="exit 0", PostToolUseFailure="exit 0", answers="yn")
    for _ in range(2):
        await session.use("Bash", command="sh -c 'exit 3'")
    [ran] = session.of(HookRan)
    assert (ran.event, ran.input["is_interrupt"]) == ("PostToolUseFailure", False)
    assert ran.input["error"].startswith("Exit code 3")


async def test_continue_false_ends_the_turn_with_the_hooks_words(hooked):
    hook = printing(**{"continue": False, "stopReason": "Quota used.", "systemMessage": "Note."})
    session = await hooked(PostToolUse=hook)
    await session.say("go", call("Glob", pattern="*"))
    [ended] = session.of(TurnEnded)
    assert (ended.cause, ended.message) == ("halted", "Quota used.")
    assert "Note." in [notice.text for notice in session.of(Noticed)]


async def test_a_flood_of_output_is_bounded_and_kept_in_a_file(hooked):
    session = await hooked(PreToolUse="yes | head -c 5000000 >&2; exit 2")
    finished = await session.use("Glob", pattern="*")
    [kept] = (session.log.folder / "output").iterdir()
    assert str(kept) in finished.content
    assert max(len(finished.content), len(session.of(HookRan)[0].output)) < 11_000
    assert kept.stat().st_size <= 1_000_000


async def test_esc_ends_a_running_hook(hooked, project, api):
    os.mkfifo(project / "started")
    session = await hooked(PreToolUse="echo $$ > started; exec sleep 60")
    api.add(call("Glob", pattern="*"))
    session.send(Submit("go"))
    pid = int(await asyncio.to_thread((project / "started").read_text))
    session.send(Interrupt())
    await session.wait_for(Idled)
    assert [ran.outcome for ran in session.of(HookRan)] == ["interrupted"]
    assert session.of(CallFinished)[0].state == "interrupted"
    assert members(pid) == []
