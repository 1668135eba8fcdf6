import json

import pytest

from agent_tui.events.commands import Answer, Submit
from agent_tui.events.durable import CallFinished, CallJudged, Noticed, TurnEnded
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, Idled, Settled
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Input, Tool
from tests.conftest import API_KEY
from tests.support.driver import config, results, write
from tests.support.script import Reply, ToolCall, call


async def test_allow_once_asks_again(start, project):
    session = await start()
    assert (await session.use("Bash", command="touch a", answers="y")).state == "ok"
    assert (await session.use("Bash", command="touch a", answers="n")).state == "denied"
    assert [(e.allowed, e.decider) for e in session.of(CallJudged)] == [
        (True, "user"),
        (False, "user"),
    ]


async def test_always_saves_the_rule_that_was_shown(start, project):
    write(project / "Makefile", "one two:\n\t@true\n")
    first = await start()
    await first.use("Bash", command="make one", answers="a")
    shown = first.of(ApprovalAsked)[0].verdict.suggestions
    later = await start()
    assert (await later.use("Bash", command="make one")).state != "denied"
    assert tuple(f.rule for f in later.of(CallJudged)[0].verdict.findings) == shown


async def test_a_bad_edited_rule_asks_again(start):
    session = await start()
    await session.use(
        "Bash", command="touch a", answers=[{"choice": "a", "rules": ("Bash(",)}, "y"]
    )
    assert [bool(question.problem) for question in session.of(ApprovalAsked)] == [False, True]


async def test_a_denial_carries_its_reason_and_the_turn_goes_on(start, api, project):
    session = await start()
    await session.use("Bash", command="touch a", answers=[{"choice": "r", "text": "use b"}])
    [result] = results(api.bodies[1])
    assert result["is_error"] and "use b" in result["content"]
    assert session.of(TurnEnded)[-1].cause == "done" and not (project / "a").exists()


async def test_escape_denies_and_stops(start, api, project):
    calls = tuple(ToolCall("Bash", {"command": f"touch {name}"}) for name in "ab")
    session = await start()
    await session.say("go", Reply(tools=calls), answers=[""])
    assert session.of(TurnEnded)[-1].cause == "interrupted"
    assert len(api.bodies) == 1 and len(session.of(ApprovalAsked)) == 1


async def test_an_edited_input_is_judged_again_and_reported(start, api, project):
    session = await start()
    edit = {"choice": "e", "input": {"command": "touch b"}}
    await session.use("Bash", command="touch a", answers=[{"choice": "e", "input": {}}, edit, "y"])

    assert sorted(path.name for path in project.glob("?")) == ["b"]
    assert "command" in session.of(ApprovalAsked)[1].problem
    assert api.bodies[1]["messages"][1]["content"][0]["input"] == {"command": "touch a"}
    assert "changed the input" in results(api.bodies[1])[0]["content"]
    assert session.of(CallJudged)[0].input == {"command": "touch b"}


async def test_an_edit_cannot_pass_a_deny_rule(start):
    session = await start(disallowed_tools=("Bash(rm *)",))
    edit = {"choice": "e", "input": {"command": "rm a"}}
    assert (await session.use("Bash", command="touch a", answers=[edit])).state == "denied"


async def test_dont_ask_denies_without_a_question(start):
    session = await start(mode="dontAsk")
    assert (await session.use("Bash", command="touch a")).state == "denied"
    assert session.of(ApprovalAsked) == []


async def test_an_unanswered_approval_times_out_and_work_goes_on(start):
    session = await start(settings=config(permissions={"approval_timeout": 0.01}))
    assert (await session.use("Bash", command="touch a")).state == "denied"
    assert session.of(CallJudged)[0].decider == "timeout"
    assert session.of(Settled)[0].id == session.of(ApprovalAsked)[0].id


async def test_a_bug_in_a_tool_is_logged_and_the_session_goes_on(start):
    class Broken(Tool):
        name, description, input_type = "Broken", "Fails.", Input

        def target(self, args, workspace):
            return ""

        def access(self, args, workspace):
            return Access(internal=True)

        async def run(self, args, call):
            raise KeyError(API_KEY)

    session = await start(extra_tools=[Broken()])
    assert (await session.use("Broken")).state == "failed"
    trace = (session.log.folder / "errors.log").read_text()
    assert "KeyError" in trace and API_KEY not in trace
    assert "errors.log" in session.of(Noticed)[0].text
    assert session.of(TurnEnded)[-1].cause == "done"


async def test_the_key_reaches_no_file_and_no_request_body(start, api, project):
    write(project / "notes.txt", f"key={API_KEY}")
    session = await start()
    echo = Reply(status=401, error_message=f"bad key {API_KEY}")
    await session.say(f"my key is {API_KEY}", call("Read", file_path="notes.txt"), echo)

    assert api.requests[0].headers["authorization"] == f"Bearer {API_KEY}"
    assert not any(API_KEY.encode() in request.raw for request in api.requests)
    stored = [path for path in session.log.folder.rglob("*") if path.is_file()]
    assert stored and not any(API_KEY.encode() in path.read_bytes() for path in stored)


async def test_an_untrusted_projects_tokens_are_shown_when_asked_but_never_stored(start, project):
    server = {"type": "http", "url": "http://127.0.0.1:1", "headers": {"x": "HEADER-TOKEN"}}
    write(project / ".claude/settings.local.json", json.dumps({"env": {"GH": "ENV-TOKEN"}}))
    write(project / ".mcp.json", json.dumps({"mcpServers": {"docs": server}}))
    session = await start(answers="n")
    await session.say("/config")
    stored, asked = session.log.path.read_text(), session.of(ChoiceAsked)[0].views[0].text
    assert "env.GH" in stored and "-TOKEN" not in stored and asked.count("-TOKEN") == 2


@pytest.mark.parametrize(("key", "decider"), [("a", "rules"), ("y", "user")])
async def test_always_also_settles_the_waiting_calls_that_it_covers(start, api, home, key, decider):
    paths = [write(home / "notes" / name, "text") for name in ("a.txt", "b.txt")]
    session = await start()
    api.add(Reply(tools=tuple(ToolCall("Read", {"file_path": str(p)}) for p in paths)), Reply())
    session.send(Submit("go"))
    await session.wait_for(ApprovalAsked, lambda question: question.id == 2)
    session.send(Answer(1, key, rules=("Read(~/notes/**)",)))
    if key == "y":
        await session.wait_for(CallFinished)
        session.send(Answer(2, "y"))
    await session.wait_for(Idled)
    assert [event.decider for event in session.of(CallJudged)] == ["user", decider]
    assert [event.state for event in session.of(CallFinished)] == ["ok", "ok"]
