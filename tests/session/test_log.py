import json
import stat

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui.context import system_prompt
from agent_tui.events.commands import Submit
from agent_tui.events.durable import Noticed, Prompted, RequestEnded, RequestStarted
from agent_tui.events.live import ApprovalAsked, Configured, Metered, Replayed
from agent_tui.session.catalog import find_session, latest_session, list_sessions
from agent_tui.session.history import History
from agent_tui.session.log import SessionError, branch_to, read_events, sessions_folder
from agent_tui.session.wire import read_request, read_response
from tests.support import prefix
from tests.support.driver import config, results, texts, write
from tests.support.script import Reply, ToolCall, call
from tests.support.validate import first_problem

DONE = Reply(text="Done.")


@pytest.fixture
async def stored(start, project):
    """The folder of a closed session with thinking, a call and two turns."""
    write(project / "a.txt", "alpha")
    session = await start()
    read = Reply(thinking="Look.", tools=(ToolCall("Read", {"file_path": "a.txt"}),))
    await session.say("first", read, DONE)
    await session.say("second", DONE)
    await session.close()
    return session.log.folder


async def test_resume_replays_the_events_and_keeps_the_prefix(
    stored, start, api, project, monkeypatch
):
    monkeypatch.setattr(system_prompt, "MAIN", "The prompt of a later version.")
    write(project / "CLAUDE.md", "A rule written since.")
    session = await start(resume=latest_session(project))
    branch = session.of(Replayed)[0].branch
    assert [event.text for event in branch if isinstance(event, Prompted)] == ["first", "second"]
    assert session.of(Metered)[0].rounds == 3
    await session.say("third", DONE)
    assert prefix.breaks(api.bodies) == [] and "A rule written since." in texts(api.bodies[-1])[-2]


async def test_resume_with_other_tools_drops_the_thinking(stored, start, api):
    session = await start(resume=stored, tools=("Read",))
    await session.say("third", DONE)
    assert [tool["name"] for tool in api.bodies[-1]["tools"]] == ["Read"]
    assert b"Look." not in api.requests[-1].raw


async def test_resume_keeps_the_model_and_plan_mode_but_no_looser_mode(start):
    for mode, expected in (("plan", "plan"), ("acceptEdits", "default")):
        session = await start(model="sonnet")
        session.agent.workspace.set_mode(mode)
        await session.say("go", DONE)
        await session.close()
        configured = (await start(resume=session.log.folder)).of(Configured)[0]
        assert (configured.model, configured.mode) == ("claude-sonnet-5-6", expected)


async def test_a_call_left_open_by_a_kill_is_answered_on_load(start, api, tmp_path):
    session = await start()
    api.add(call("Bash", command="touch a"))
    session.send(Submit("go"))
    await session.wait_for(ApprovalAsked)
    killed = write(tmp_path / "killed/log.jsonl", session.log.path.read_text()).parent

    await (await start(resume=killed)).say("where were we?", DONE)
    assert "outcome unknown" in results(api.bodies[-1])[0]["content"]


async def test_half_a_record_is_reported_and_nothing_is_glued_to_it(stored, start):
    with open(stored / "log.jsonl", "ab") as file:
        file.write(b'{"type":"Prompted","text":"lost in a cra')
    session = await start(resume=stored)
    await session.say("third", DONE)
    await session.close()

    events, damaged = read_events(stored)
    assert [e.text for e in events if isinstance(e, Prompted)] == ["first", "second", "third"]
    assert damaged == 1 and any(isinstance(e, Noticed) and "Damaged" in e.text for e in events)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.data())
async def test_a_damaged_log_still_folds_to_valid_history(stored, data):
    original = (stored / "log.jsonl").read_bytes()
    at = data.draw(st.integers(0, len(original)))
    line_start = data.draw(st.sampled_from([i for i, b in enumerate(original) if b == 10]))
    at = data.draw(st.sampled_from([at, line_start + 1]))
    copy = stored / "copy"
    copy.mkdir(exist_ok=True)
    junk = data.draw(st.sampled_from([b"\0" * 9, b"\xff\n", b'"\n"']))
    (copy / "log.jsonl").write_bytes(
        original[:at] + junk + original[at + data.draw(st.integers(0, 900)) :]
    )

    events, _ = read_events(copy)
    parts = History(branch_to(events, events[-1].seq)).parts()
    messages = json.loads(b"[" + b"".join(parts) + b"}]}]")
    assert first_problem({"model": "m", "max_tokens": 1, "messages": messages}) is None


async def test_a_session_is_locked_while_open(start):
    session = await start()
    with pytest.raises(SessionError, match="open in another agent-tui"):
        await start(resume=session.log.folder)


async def test_a_newer_format_is_refused(stored, start):
    log = stored / "log.jsonl"
    log.write_text(log.read_text().replace('"format":1', '"format":99'))
    with pytest.raises(SessionError, match="newer agent-tui"):
        await start(resume=stored)


async def test_files_are_for_the_owner_alone(stored):
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (stored, *stored.rglob("*"))} == {
        0
    }


async def test_sessions_are_listed_and_found(stored, start, project):
    session = await start()
    await session.say("another", DONE)
    await session.say("/rename The other one")
    listed = list_sessions(project)
    assert [(info.title, info.rounds) for info in listed] == [("The other one", 1), ("first", 3)]
    assert find_session(project, "first") == find_session(project, stored.name[:8]) == stored
    with pytest.raises(SessionError, match="No session matches"):
        find_session(project, "../..")


async def test_empty_and_unpersisted_sessions_leave_nothing(start, project):
    await (await start()).close()
    session = await start(persist=False)
    await session.say("go", DONE)
    await session.close()
    assert list(sessions_folder(project).iterdir()) == [] and not session.log.folder.exists()


async def test_the_record_holds_the_exact_bytes_once(stored, start, api):
    session = await start(resume=stored, settings=config())
    await session.say("third", Reply(status=529, error_message="Busy"), DONE)

    started = [event for event in session.log.events if isinstance(event, RequestStarted)]
    assert [read_request(stored, event.spans) for event in started] == [r.raw for r in api.requests]
    assert (stored / "sent.bin").stat().st_size <= len(api.requests[-1].raw)
    failed = session.of(RequestEnded)[0]
    assert b"Busy" in read_response(stored, failed.span)[0][1]
    assert failed.request_headers["authorization"] == "[not stored]"


async def test_thinking_returns_exactly_and_in_order_after_a_resume_and_a_switch(start, api):
    thought = "  é\r\n\tuntidy \u2028 "
    session = await start()
    await session.say("one", Reply(text="Hi", thinking=thought))
    await session.say("two", DONE)
    await session.close()
    session = await start(resume=session.log.folder)
    await session.say("/model sonnet")
    await session.say("three", DONE)
    live, resumed = (body["messages"][1]["content"] for body in api.bodies[1:])
    assert live == resumed
    assert [block.get("thinking") or block["text"] for block in resumed] == [thought, "Hi"]
