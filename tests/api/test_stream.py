import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui.api.errors import ApiError
from agent_tui.api.reply import billed_usage, to_reply
from agent_tui.api.stream import Assembler, Decoder, assemble
from agent_tui.events.values import Usage
from tests.support import wire
from tests.support.script import Reply, ToolCall

JUNK = st.recursive(
    st.none() | st.integers(-1, 2) | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)
REPLY = Reply(text="Text", thinking="Hm", tools=(ToolCall("Read", {"a": 1}, "t"),))


def frames(events, newline="\n"):
    lines = (
        f"event: x{newline}data: {json.dumps(e, ensure_ascii=False)}{newline * 2}" for e in events
    )
    return "".join(lines).encode()


@given(st.text(min_size=1), st.integers(1, 200), st.sampled_from(["\n", "\r\n"]))
def test_any_chunking_gives_the_same_message(text, size, newline):
    reply = Reply(text=text, thinking=text, tools=(ToolCall("Read", {"file_path": text}, "t"),))
    data, decoder, assembler = frames(wire.events(reply, "m"), newline), Decoder(), Assembler()
    for start in range(0, len(data), size):
        for event in decoder.feed(data[start : start + size]):
            assembler.add(event)
    assert assembler.finish()["content"] == wire.message(reply, "m")["content"]


@given(st.data())
def test_a_damaged_stream_gives_a_reply_or_a_clear_error(data):
    events = list(wire.events(REPLY, "m"))
    for _ in range(data.draw(st.integers(1, 3))):
        node = data.draw(st.sampled_from(events))
        key = data.draw(st.sampled_from(sorted(node)))
        if isinstance(node[key], dict) and node[key] and data.draw(st.booleans()):
            node, key = node[key], data.draw(st.sampled_from(sorted(node[key])))
        node[key] = data.draw(JUNK)
    assembler = Assembler()
    with suppress(ApiError):
        for event in Decoder().feed(frames(events)):
            assembler.add(event)
        reply = to_reply(assembler, 1, set())
        assert isinstance(reply.text, str)
        assert all(isinstance(use["input"], dict) for use in reply.calls)
        assert all(isinstance(use["name"], str) for use in reply.calls)
    assert billed_usage(assembler.message).prompt >= 0


@pytest.mark.parametrize(("kind", "field"), [("text", "text"), ("thinking", "thinking")])
def test_a_block_that_starts_with_null_and_gets_no_delta_is_empty(kind, field):
    start = {"type": "content_block_start", "index": 0}
    started = assemble(frames([start | {"content_block": {"type": kind, field: None}}]))
    assert started["content"] == [{"type": kind, field: ""}]
    assert "error" in assemble(frames([start | {"content_block": {"type": kind, field: [1]}}]))


def test_unknown_events_blocks_and_comments_pass_through():
    block = {"type": "novel", "payload": [1]}
    events = [{"type": "ping"}, {"type": "content_block_start", "index": 0, "content_block": block}]
    assert assemble(b": keep-alive\n\n" + frames(events))["content"] == [block]


def test_an_impossible_count_is_left_out():
    usage = {"input_tokens": -1, "output_tokens": 5, "cache_read_input_tokens": 10**400}
    assert billed_usage({"usage": usage}) == Usage(output=5)


def test_usage_counts_server_compaction_and_both_cache_lives():
    usage = {
        "input_tokens": 10,
        "output_tokens": 5,
        "cache_creation_input_tokens": 300,
        "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200},
        "iterations": [{"type": "compaction", "input_tokens": 1000, "output_tokens": 50}],
    }
    assert billed_usage({"usage": usage}) == Usage(1010, 55, 0, 100, 200)
