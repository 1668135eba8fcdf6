import pytest

from agent_tui.events.commands import DropBlock, PinBlock, ReportContext, Retry, ReviseCompaction
from agent_tui.events.durable import Compacted, Noticed, TurnEnded
from agent_tui.events.live import ChoiceAsked, ContextReported, Metered
from tests.support import prefix
from tests.support.driver import config, results, texts, write
from tests.support.script import Reply, ToolCall, call

DONE = Reply(text="Done.")
ASKS_FOR_SUMMARY = "about to be replaced by your summary"
SUMMARY = Reply(text="THE SUMMARY", when=ASKS_FOR_SUMMARY)


def read(name, tokens=1000):
    calls = (ToolCall("Read", {"file_path": name}),)
    return Reply(tools=calls, thinking=f"Reading {name}", usage={"input_tokens": tokens})


@pytest.fixture
def files(project):
    write(project / "big.txt", "a long line of the big file\n" * 1500)
    write(project / "small.txt", "the small file")


async def context(session):
    since = len(session.events)
    session.send(ReportContext())
    return await session.wait_for(ContextReported, since=since)


async def test_a_full_window_is_compacted_mid_turn_and_forgets_no_instruction(
    files, start, api, project
):
    write(project / "CLAUDE.md", "Use tabs.")
    session = await start()
    await session.say("never commit", call("TaskCreate", subject="Fix it", description=""), DONE)
    await session.say("now fix it", read("big.txt"), read("small.txt", 240_000), SUMMARY, DONE)

    *before, summarising, after = api.bodies
    assert prefix.breaks([*before, summarising]) == []
    said = texts(after)
    assert said[:2] == ["never commit", "now fix it"] and said[2].endswith("THE SUMMARY")
    assert any("Use tabs." in text for text in said) and "1. [pending] Fix it" in said[-1]
    assert "the small file" in results(after)[0]["content"]
    assert b"big file" not in api.requests[-1].raw and b"Reading" not in api.requests[-1].raw
    [compacted] = session.of(Compacted)
    assert compacted.tokens_before > 240_000 > 10_000 > compacted.tokens_after


async def test_compacting_again_and_again_keeps_calls_with_their_results(files, start, api):
    session = await start()
    rounds = [read("small.txt", 240_000), SUMMARY] * 4
    await session.say("the first instruction", *rounds, DONE)
    assert len(session.of(Compacted)) == 4 and session.of(TurnEnded)[-1].cause == "done"
    assert texts(api.bodies[-1]).count("the first instruction") == 1


async def test_compacting_while_idle_starts_no_work(start, api):
    session = await start()
    await session.say("hello", DONE)
    await session.say("/compact the parser", SUMMARY)
    assert len(api.bodies) == 2 and "the parser" in texts(api.bodies[1])[-1]
    assert session.of(Compacted)[0].trigger == "manual"


@pytest.mark.parametrize(
    ("error", "window"),
    [
        (
            {
                "type": "invalid_request_error",
                "message": "prompt is too long: 210000 > 200000 maximum",
            },
            200_000,
        ),
        (
            {
                "type": "exceed_context_size_error",
                "message": "request (90210 tokens) exceeds the available "
                "context size (81920 tokens)",
            },
            81_920,
        ),
    ],
)
async def test_an_overflow_compacts_and_shrinks_a_summary_request_that_overflows_too(
    files, start, api, error, window
):
    overflow = Reply(status=400, error={"error": error})
    session = await start()
    await session.say("go", read("big.txt"), overflow, overflow, SUMMARY, DONE)

    sizes = [len(request.raw) for request in api.requests]
    assert sizes[3] < sizes[2] / 2 and "tools" not in api.bodies[3]
    assert session.of(TurnEnded)[-1].cause == "done" and session.of(Metered)[-1].window == window


async def test_a_reply_cut_by_the_window_compacts(start):
    session = await start()
    await session.say(
        "go", Reply(text="So", stop_reason="model_context_window_exceeded"), SUMMARY, DONE
    )
    assert len(session.of(Compacted)) == 1


async def test_a_failed_compaction_loses_nothing_and_is_tried_again(files, start, api):
    session = await start()
    await session.say("go", read("big.txt", 240_000), Reply(status=403))
    assert "Compaction failed" in session.of(TurnEnded)[-1].message and not session.of(Compacted)
    await session.do(Retry(), SUMMARY, DONE)
    assert api.requests[1].raw == api.requests[2].raw and len(session.of(Compacted)) == 1


async def test_a_summary_can_be_edited_and_taken_back(files, start, api):
    session = await start()
    await session.say("one", read("big.txt"), DONE)
    await session.say("/compact", SUMMARY)
    await session.say("two", Reply(text="Second.", thinking="Later thought"))
    assert (await context(session)).summary == "THE SUMMARY"

    await session.do(ReviseCompaction("MY SUMMARY"))
    await session.say("three", DONE)
    assert b"MY SUMMARY" in api.requests[-1].raw and b"THE SUMMARY" not in api.requests[-1].raw

    await session.do(ReviseCompaction(None))
    await session.say("four", DONE)
    assert b"big file" in api.requests[-1].raw and b"SUMMARY" not in api.requests[-1].raw
    words = ("one", "two", "three", "four")
    assert tuple(text for text in texts(api.bodies[-1]) if text in words) == words


async def test_the_report_adds_up_to_the_meter_and_names_every_origin(files, start, project):
    write(project / "CLAUDE.md", "Use tabs.")
    session = await start()
    await session.say("go", read("big.txt"), Reply(text="Done.", usage={"input_tokens": 30_000}))
    report = await context(session)

    assert report.meter == session.of(Metered)[-1] and not report.meter.estimated
    assert sum(item.tokens for item in report.items) == pytest.approx(30_020, abs=30)
    origins = {"system", "tool:Read", "environment", "instructions:CLAUDE.md", "user", "thinking"}
    assert origins <= {item.origin for item in report.items}
    assert max(report.items, key=lambda item: item.tokens).label == "Read big.txt"


async def test_a_dropped_block_leaves_and_only_later_thinking_with_it(files, start, api):
    session = await start()
    await session.say("go", read("big.txt"), read("small.txt"), DONE)
    largest = max((await context(session)).items, key=lambda item: item.tokens)
    await session.do(DropBlock(largest.block))
    await session.say("again", DONE)

    raw = api.requests[-1].raw
    assert b"big file" not in raw and b"Reading big" in raw and b"Reading small" not in raw


async def test_a_pinned_block_outlasts_compactions(files, start, api):
    session = await start()
    await session.say("go", read("small.txt"), read("big.txt"), DONE)
    items = (await context(session)).items
    session.send(PinBlock(next(i.block for i in items if "the small file" in i.text), True))
    for _ in range(2):
        await session.say("/compact", SUMMARY)
        await session.say("again", DONE)
    assert api.requests[-1].raw.count(b"the small file") == 1


async def test_a_costly_model_switch_shows_its_price_first(start, api):
    session = await start()
    await session.say("go", Reply(text="Done.", usage={"input_tokens": 200_000}))
    await session.say("/model sonnet", answers="n")
    assert "$0.80" in session.of(ChoiceAsked)[0].views[0].text
    await session.say("again", DONE)
    assert api.bodies[-1]["model"] == "claude-opus-5-6"


async def test_a_resume_with_a_cold_cache_shows_its_price(start):
    session = await start()
    await session.say("go", Reply(text="Done.", usage={"input_tokens": 200_000}))
    await session.close()
    resumed = await start(resume=session.log.folder, model="sonnet")
    assert "$0.80" in (await resumed.wait_for(Noticed)).text


async def test_an_oversized_result_goes_to_a_file_that_is_read_without_a_prompt(start, api):
    report = "START" + "a line of the report\n" * 10_000 + "END"
    session = await start()
    await session.say(
        "go", call("Agent", description="d", prompt="p"), Reply(text=report, delta_chars=9999), DONE
    )

    sent = results(api.bodies[-1])[0]["content"]
    [path] = session.log.output_folder.iterdir()
    assert sent.startswith("START") and sent.endswith("END") and len(sent) < 40_000
    assert str(path) in sent and f"{len(report):,}" in sent and path.read_text() == report
    assert (await session.use("Read", file_path=str(path), limit=1)).state == "ok"


async def test_one_rounds_results_together_fit_a_small_window(files, start, api):
    session = await start(model="small", settings=config(models={"small": {"window": 32_000}}))
    await session.say("go", Reply(tools=(ToolCall("Read", {"file_path": "big.txt"}),) * 8), DONE)
    assert sum(len(result["content"]) for result in results(api.bodies[1])) < 32_000


def window(tokens):
    return config(models={"claude-opus-5-6": {"window": tokens}})


async def test_a_window_with_no_room_to_work_stops_instead_of_compacting_for_ever(
    files, start, api, project
):
    write(project / "CLAUDE.md", "A long instruction.\n" * 1000)
    api.responder = lambda request: (
        SUMMARY if ASKS_FOR_SUMMARY.encode() in request.raw else read("small.txt", 9000)
    )
    session = await start(settings=window(10_000))
    await session.say("go")
    assert "no room" in session.of(TurnEnded)[-1].message and len(session.of(Compacted)) == 3


async def test_two_huge_messages_do_not_fill_the_window_for_good(start, api):
    session = await start(settings=window(40_000))
    await session.say("first " * 9000, Reply(text="Done.", usage={"input_tokens": 25_000}))
    await session.say("later " * 9000, SUMMARY, DONE)
    assert b"first first" not in api.requests[-1].raw and b"later later" in api.requests[-1].raw


async def test_an_overflow_reported_as_a_server_error_compacts(start):
    session = await start()
    await session.say("one", DONE)
    overflow = Reply(status=500, error_message="the request exceeds the available context size")
    await session.say("two", overflow, SUMMARY, DONE)
    assert len(session.of(Compacted)) == 1


async def test_many_new_blocks_keep_the_cached_prefix_within_reach(start, api, project):
    names = [write(project / f"{number}.txt", "text").name for number in range(12)]
    session = await start()
    await session.say("one", DONE)
    await session.say(" ".join(f"@{name}" for name in names), DONE)
    first, second = (body["messages"][0]["content"][-1] for body in api.bodies)
    assert first == second and "cache_control" in second


async def test_the_report_shows_the_preamble_before_the_first_message(start):
    origins = {item.origin for item in (await context(await start())).items}
    assert {"system", "tool:Read"} <= origins


async def test_compaction_starts_at_the_mark_that_the_meter_shows(files, start):
    session = await start()
    await session.say("one", DONE)
    mark = session.of(Metered)[-1].compact_at
    await session.say("two", read("small.txt", mark - 1000), DONE)
    assert session.of(Compacted) == []
    await session.say("three", read("small.txt", mark), SUMMARY, DONE)
    [compacted] = session.of(Compacted)
    assert mark <= compacted.tokens_before < mark + 1000
