import json
import shutil
import subprocess

import pytest

from agent_tui.events import durable as e
from agent_tui.events.commands import Retry
from agent_tui.ui.wire import WireScreen
from tests.support.recorded import paginate, viewing
from tests.support.script import Reply


async def test_each_request_has_its_body_response_events_diff_and_headers(session):
    paginate(session)
    async with viewing(session, WireScreen, size=(120, 40)) as user:
        await user.see(r"2 round 2 +Overloaded .*✗ 529")
        await user.see(r"4 round 3 +Bash pytest.* 200 +525 ms +1\.1 s +2\.7k +60 +97% +\$0\.002")
        await user.press("up")
        for seen in (
            'content: "Edited api/users.py."',
            r'command: "pytest -q \| tail -5"',
            r"0\.650 s +content_block_delta .*pytest",
            r"(?s)Since request 3: 2 added.*\+ messages\.3.*\+ messages\.4",
            r"(?s)authorization: \[not stored\].*request-id: req_4",
        ):
            await user.see(seen)
            await user.press("right")
        await user.press("up", "4")
        await user.see("same as that of request 2")


async def test_searching_in_the_outline_covers_its_tab(session):
    paginate(session)
    async with viewing(session, WireScreen) as user:
        await user.press("tab")
        await user.submit("/before you FINISH")  # in one burst, with letters that are keys here
        await user.see("│ Run the tests before you finish")
        await user.press("c")
        assert user.app.posted == ["Run the tests before you finish.\n" * 12]
        await user.press("/", *"zzz", "enter")
        await user.see("no match")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("4 PASSED", r"5 round 4.*4 passed in 0\.21s"),
        ('query("users")', r'2 round 2.*return query\("users"\)'),
        ("now takes a page", r'5 round 4.*text: "The endpoint now takes a page'),
        ("529", "error +HTTP 529: Overloaded"),
    ],
)
async def test_searching_in_the_table_finds_the_request_that_brought_the_text(session, text, found):
    paginate(session)
    async with viewing(session, WireScreen) as user:
        await user.submit(f"/{text}")
        await user.see(f"(?s)1 request · matching.*{found}")
        await user.press("escape")
        await user.see("5 requests")


async def test_subagents_hooks_retries_and_left_branches_are_told_apart(session):
    def started(number, purpose="round", **more):
        spans = session.wire.sent([b'{"messages":[]}'])
        session.emit(e.RequestStarted(number, purpose, "model", "url", spans, **more))

    session.emit(e.SubagentStarted("c", "Explore", "look", "model", agent="a1"))
    started(1, agent="a1")
    started(2, "hook")
    started(3, attempt=2)
    kept = session.log.tip
    started(4, "compaction")
    session.log.rewind(kept)
    async with viewing(session, WireScreen) as user:
        await user.see(r"(?s)1 Explore 1 .*2 hook .*3 round 1 retry 1 .*4 compaction +lost")
        await user.see("#4 .*left behind by a rewind")


async def test_a_miss_is_explained_and_the_change_shown(session):
    paginate(session)
    session.emit(e.BlockDropped("3.0"))
    session.emit(e.Prompted("again"))
    session.round("Yes.", cold=True)
    async with viewing(session, WireScreen, size=(100, 40)) as user:
        await user.see("missed: messages.0.content.1 changed since request 5")
        await user.press("4")
        await user.see(r"- +add pagination to the users endpoint\n.*\+ +\[The user removed")


async def test_a_refused_signature_offers_to_strip_thinking(session):
    session.emit(e.Prompted("go"))
    session.round(error="Invalid `signature` in `thinking` block", status=400)
    async with viewing(session, WireScreen) as user:
        await user.see("r remove the thinking blocks and retry")
        await user.press("r")
        assert Retry(repair=True) in user.app.posted


@pytest.mark.parametrize("lost", ["sent.bin", "received.bin"])
async def test_a_damaged_record_is_reported(session, lost):
    paginate(session)
    (session.log.folder / lost).write_bytes(b"junk\n" * 1000)
    async with viewing(session, WireScreen) as user:
        await user.press("1" if lost == "sent.bin" else "2", "s", "enter", "u")
        await user.see("missing or damaged")


async def test_an_empty_session_and_a_running_request_take_every_key(session):
    keys = [*"12345urc", "enter", "[", "z", "z", "tab", "?", "n"]
    async with viewing(session, WireScreen) as user:
        await user.press(*keys)
        await user.see("Nothing has been sent")
        user.app.apply(e.RequestStarted(1, "round", "m", "u", session.wire.sent([b'{"a":1}'])))
        await user.see("1 round 1 .*…")
        await user.press(*keys, "1")
        await user.see("a: 1")


async def test_a_refused_block_is_shown_and_can_be_dropped(launch, api):
    user = await launch(size=(80, 24))
    await user.say("the bad one", Reply("Fine."))
    place = len(api.bodies[0]["messages"][0]["content"]) - 1
    refusal = Reply(status=400, error_message=f"messages.0.content.{place}.text: not accepted")
    await user.say("next", refusal)
    await user.submit("/raw", Reply("Mended."))
    await user.see(f"r drop messages.0.content.{place} and retry")
    await user.see('text: "the bad one" +✗ the error names this')
    await user.press("r")
    await user.until(lambda: user.app.screen is user.main)
    await user.see("Mended")
    assert b"the bad one" not in api.requests[-1].raw
    assert b'"next"' in api.requests[-1].raw


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
async def test_saved_and_curl_requests_are_the_bytes_that_were_sent(launch, api, tmp_path):
    user = await launch()
    await user.say("it's $(odd) \\n `é`", Reply("Fine."))
    sent = api.requests[-1]
    copied = []
    user.app.copy_to_clipboard = copied.append
    await user.submit("/raw")
    await user.see("1 request")
    await user.press("u", "s", "ctrl+u")
    await user.submit(str(tmp_path / "body.json"))
    assert (tmp_path / "body.json").read_bytes() == sent.raw

    assert "$ANTHROPIC_API_KEY" in copied[0]
    assert "sk-ant" not in copied[0]
    api.add(Reply("Again."))
    answer = subprocess.run(["sh"], input=copied[0].encode(), capture_output=True, check=True)
    assert json.dumps("Again.").encode() in answer.stdout
    again = {name.lower(): value for name, value in api.requests[-1].headers.items()}
    assert api.requests[-1].raw == sent.raw
    assert again["authorization"].startswith("Bearer sk-ant-dummy")

    await user.press("w")
    await user.until(lambda: user.main.transcript.has_focus)
    await user.press("w")
    await user.see("1 request")
