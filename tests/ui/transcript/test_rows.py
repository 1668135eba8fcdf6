import pytest

from agent_tui.events import durable as e
from agent_tui.events import live
from agent_tui.events.values import Table, Usage, Verdict
from tests.support.transcript import REPORT, TranscriptApp, called, replied, use, work


async def shown(*events, width=60):
    app = TranscriptApp(events)
    async with app.run_test(size=(width, 40)):
        app.transcript.blur()
        return [line[1:] for line in app.lines[:-1] if line]


def words(lines):
    return [" ".join(line.split()) for line in lines]


def started(request, purpose="round"):
    return e.RequestStarted(request, purpose, "model", "http://127.0.0.1", ())


async def test_a_resumed_session_is_drawn_as_it_was_live():
    events = tuple(work())
    assert await shown(e.Noticed("old"), live.Replayed("", events, events)) == await shown(*events)


async def test_a_streamed_reply_is_shown_once_and_like_a_whole_one():
    deltas = [live.Streamed(1, 0, "text", REPORT[n : n + 7]) for n in range(0, len(REPORT), 7)]
    whole = await shown(replied(1, REPORT))
    assert await shown(*deltas) == whole
    assert await shown(*deltas, replied(1, REPORT)) == whole


async def test_what_a_failed_attempt_streamed_is_taken_back():
    assert await shown(
        live.Streamed(1, 0, "text", "Half a sen"),
        e.RequestEnded(1, 529, 1.0, error="Overloaded"),
        started(2, "compaction"),
        live.Streamed(2, 0, "text", "A summary in the making"),
    ) == ["· Request 1 ended: Overloaded"]


async def test_a_call_shows_while_its_input_streams_and_goes_if_it_was_cut_off():
    streaming = [live.Streamed(1, 0, "call", "Write"), live.Streamed(1, 0, "call", "x" * 2500)]
    assert words(await shown(*streaming)) == ["○ Write 2.5 KB"]
    assert await shown(*streaming, e.Replied(1, (), "max_tokens", "model", Usage())) == []


async def test_folded_calls_each_name_their_path_or_command():
    lines = await shown(
        *called(1, "Read", "a.py", "3 lines"),
        *called(2, "Read", "src/" + "deep/" * 30 + "b.py", "3 lines"),
        *called(3, "Bash", "cd x\nmake", state="failed", content="No rule\nto make"),
        width=50,
    )
    assert lines == [
        "✓ Read  a.py                     3 lines    4 ms",
        "✓ Read  src/dee…/deep/deep/b.py  3 lines    4 ms",
        "✗ Bash  cd x ↵ make              No rule    4 ms",
    ]


async def test_a_call_that_waits_for_approval_says_so():
    asked = live.ApprovalAsked("c", "Bash", "make", {}, (), Verdict("ask"), id=7)
    events = [replied(1, use("c", "Bash", command="make")), asked]
    assert words(await shown(*events)) == ["? Bash make needs approval"]
    assert words(await shown(*events, live.Settled(7)))[0].startswith("● Bash make")


async def test_a_call_cut_short_by_a_crash_resumes_as_interrupted():
    events = (replied(1, use("c", "Bash", command="make")),)
    assert words(await shown(live.Replayed("", events, events))) == ["■ Bash make interrupted"]


async def test_a_running_command_shows_its_latest_output_without_control_codes():
    output = "".join(f"line {n}\n" for n in range(9)) + "\x1b[2J\x1b[H10%\r99%"
    *running, finished = called(1, "Bash", "make")
    running.append(live.CallOutput("call1", output))
    assert words(await shown(*running))[1:] == ["line 5", "line 6", "line 7", "line 8", "99%"]
    assert words(await shown(*running, finished)) == ["✓ Bash make 4 ms"]


async def test_parallel_subagents_calls_nest_under_their_own_rows():
    lines = await shown(
        replied(1, use("x", "Agent", description="first"), use("y", "Agent", description="second")),
        e.SubagentStarted("x", "Explore", "first", "haiku", agent="a"),
        e.SubagentStarted("y", "Explore", "second", "haiku", agent="b"),
        *called(2, "Read", "b.py", agent="b"),
        *called(3, "Read", "a.py", agent="a"),
        replied(4, "A report for the parent.", agent="a"),
    )
    assert [line[:16].rstrip() for line in lines] == [
        "○ Agent  first",
        "  ✓ Read  a.py",
        "○ Agent  second",
        "  ✓ Read  b.py",
    ]


async def test_the_retry_key_is_offered_only_while_it_works():
    failed = e.TurnEnded("error", "Overloaded.", "Wait a minute.", retryable=True)
    told = ["✗ Overloaded.", "  Wait a minute."]
    assert await shown(failed) == [*told, "  Press Enter on an empty prompt to retry."]
    assert await shown(failed, started(2)) == told


async def test_cycling_through_the_modes_leaves_one_row():
    modes = map(e.ModeChanged, ["acceptEdits", "plan"])
    assert await shown(e.Prompted("hi"), *modes) == ["› hi", "· Mode: plan"]


@pytest.mark.parametrize("text", ["[/bold] [@click=app.quit]x", "$(a[0]) [[b]"])
async def test_text_that_looks_like_markup_is_shown_literally(text):
    lines = await shown(
        e.Prompted(text),
        *called(1, "Bash", text),
        e.Noticed(text),
        e.Shown(text, (Table((text,), ()),)),
        e.TurnEnded("error", text),
    )
    assert sum(text in line for line in lines) == 6


async def test_a_command_that_the_user_ran_shows_its_output():
    lines = await shown(
        e.CallStarted("c", "Bash", "ls", {"command": "ls"}), e.CallFinished("c", "ok", "a.py")
    )
    assert words(lines) == ["✓ Bash ls <1 ms", "a.py"]


async def test_the_error_that_ends_a_turn_is_told_once():
    failed = e.RequestEnded(1, 401, 1.0, error="HTTP 401")
    assert await shown(failed, e.TurnEnded("error", "HTTP 401")) == ["✗ HTTP 401"]
    stopped = ["· Request 1 ended: HTTP 401", "■ Interrupted."]
    assert await shown(failed, e.TurnEnded("interrupted")) == stopped


async def test_additions_share_a_row_that_names_each_with_its_size():
    origins = ("environment", "instructions:CLAUDE.md", "hook:SessionStart", "file:notes.txt")
    added = (e.ContextAdded(origin, ({"type": "text", "text": "12345"},)) for origin in origins)
    assert words(await shown(*added, e.Prompted("hi"), width=62)) == [
        "+ environment 5 B · CLAUDE.md 5 B · hook SessionStart 5 B ·",
        "file notes.txt 5 B",
        "› hi",
    ]


async def test_a_link_is_resolved_by_a_definition_that_streams_in_later():
    text = "See [the guide][1].\n\nb\n\nc\n\nd\n\n[1]: /guide\n"
    app = TranscriptApp()
    async with app.run_test():
        for character in text:
            app.transcript.apply([live.Streamed(1, 0, "text", character)])
        app.transcript.apply([replied(1, text)])
        assert "See the guide (/guide)." in app.text


async def test_a_long_prompt_shows_the_question_after_its_paste():
    lines = words(await shown(e.Prompted("log\n" * 100 + "what failed?")))
    assert lines == ["› log", *["log"] * 4, "… 91 more lines", *["log"] * 4, "what failed?"]


async def test_an_attached_file_is_read_under_its_message():
    attached = e.CallStarted("c", "Read", "b.py", {}), e.CallFinished("c", "ok", "")
    lines = await shown(*called(1, "Read", "a.py"), *attached, e.Prompted("see @b.py"))
    assert words(lines) == ["✓ Read a.py 4 ms", "› see @b.py", "✓ Read b.py <1 ms"]


async def test_a_job_that_ends_says_how():
    report = {"type": "text", "text": "Job bash-1 (make) failed.\nNo rule"}
    assert await shown(e.ContextAdded("job:bash-1", (report,))) == [
        "+ Job bash-1 (make) failed. 33 B"
    ]
