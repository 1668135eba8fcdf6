"""A session's files grow with what was said, and no faster."""

import json

import pytest

from agent_tui.events.durable import HookRan
from agent_tui.session.log import Log, read_events
from agent_tui.session.wire import WireRecorder, read_request
from tests.support.config import hooks
from tests.support.driver import write
from tests.support.footprint import times_the_traffic
from tests.support.script import Reply, ToolCall, call


@pytest.mark.parametrize("work", ["read", "write", "replace"])
async def test_large_results_and_edits_stay_within_four_times_the_traffic(
    start, api, project, work
):
    session = await start(mode="acceptEdits")
    for name in "abcd":
        text = write(project / name, "".join(f"line {n} of {name}\n" for n in range(2000)))
        edit = {"old_string": "line", "new_string": "row", "replace_all": True}
        replies = {
            "read": [call("Read", file_path=name)],
            "write": [call("Write", file_path=f"new-{name}", content=text.read_text()[:9000])],
            "replace": [
                call("Read", file_path=name, limit=1),
                call("Edit", file_path=name, **edit),
            ],
        }
        await session.say("go", *replies[work], Reply(text="Done."))
    assert times_the_traffic(session.log.folder, api) <= 4


def test_interleaved_conversations_keep_their_span_lists_short(tmp_path):
    log = Log(tmp_path)
    wire, parts = WireRecorder(log), [b"head"]
    for number in range(600):
        wire.sent([b"a hook's request %d" % number])
        parts += b"the same words", b"result %d" % number
        spans = wire.sent([*parts, b"tail"])
        assert len(spans) <= 16
    wire.close(), log.close()
    assert read_request(tmp_path, spans) == b"".join(parts) + b"tail"
    assert (tmp_path / "sent.bin").stat().st_size < 600 * 200


def test_a_resume_that_begins_with_another_request_stores_no_history_twice(tmp_path):
    log = Log(tmp_path)
    for resume in range(3):
        wire = WireRecorder(log)
        wire.sent([b"a hook's request %d" % resume])
        wire.sent([b"head", b"the history"])
        wire.close()
    log.close()
    assert (tmp_path / "sent.bin").read_bytes().count(b"the history") == 1


async def test_the_hooks_of_a_call_store_its_input_once(start, api, project):
    commands = [f": {number}" for number in range(3)]
    session = await start(settings=json.dumps(hooks(PreToolUse=commands, PostToolUse=commands)))
    reads = [ToolCall("Read", {"file_path": str(write(project / name, name))}) for name in "ab"]
    await session.say("go", *[Reply(tools=tuple(reads))] * 2, Reply(text="Done."))
    await session.close()
    stored = [event for event in read_events(session.log.folder)[0] if isinstance(event, HookRan)]
    assert stored == session.of(HookRan) and len(stored) == 24
    assert session.log.path.read_text().count("transcript_path") == 8
