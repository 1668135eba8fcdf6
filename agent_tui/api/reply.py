"""What the loop needs to know about an assembled message."""

import re
import uuid
from typing import Any

from msgspec import Struct

from agent_tui.api.errors import ApiError
from agent_tui.api.stream import Assembler
from agent_tui.events.values import Json, Usage

TRUNCATED = ("max_tokens", "model_context_window_exceeded", "server_timeout")
UNFINISHED = ("pause_turn", "compaction")  # the server goes on from its own reply
_MOST_TOKENS = 10**12
_CALL_ID = re.compile(r"[a-zA-Z0-9_-]+")


class Reply(Struct, frozen=True):
    request: int
    id: str
    content: tuple[Json, ...]  # whole blocks only, but for text
    stop_reason: str
    usage: Usage  # of the last pass, which is what fills the window
    cut_call: str = ""  # the tool whose call was cut off and left out

    @property
    def text(self) -> str:
        return text_of(self.content)

    @property
    def calls(self) -> list[Json]:
        return [block for block in self.content if block["type"] == "tool_use"]


def text_of(content: str | tuple[Json, ...] | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content if block["type"] == "text")


def to_reply(assembler: Assembler, request: int, call_ids: set[str]) -> Reply:
    """Raises if the message must not be used. `call_ids` gains this reply's."""
    message = assembler.finish()
    stop_reason = _usable_stop_reason(message)
    content, cut_call = [], ""
    for index, block in zip(assembler.blocks, message["content"], strict=True):
        # A cut call can parse, and even be closed, yet lack the end of its input.
        cut = stop_reason in TRUNCATED and (
            index in assembler.unclosed or block is message["content"][-1]
        )
        if cut and block["type"] != "text":
            cut_call = str(block.get("name", ""))
            continue
        if block["type"] == "tool_use":
            _repair_call(block, call_ids)
        content.append(block)
    passes = _passes(message["usage"], "message")
    usage = _usage(*passes[-1:] or [message["usage"]])
    return Reply(request, str(message.get("id", "")), tuple(content), stop_reason, usage, cut_call)


def _usable_stop_reason(message: Json) -> str:
    stop_reason = message.get("stop_reason")
    if not stop_reason:
        raise ApiError("The stream ended before the reply did.", "Try again later.", "passing")
    if stop_reason == "refusal":
        details = message.get("stop_details")
        details = details if isinstance(details, dict) else {}
        why = ": ".join(str(details[k]) for k in ("category", "explanation") if details.get(k))
        remedy = "Rewind and rephrase, or choose another model with /model."
        raise ApiError(f"The model declined to go on. {why}".strip(), remedy, type="refusal")
    if stop_reason == "schema_enforcement_failed":
        raise ApiError("The reply did not fit its schema, and was discarded.", "Try again.")
    return str(stop_reason)


def _repair_call(block: Json, call_ids: set[str]) -> None:
    """Compatible servers reuse ids or leave fields out, which would spoil every later request."""
    id = block.get("id")
    if not isinstance(id, str) or id in call_ids or not _CALL_ID.fullmatch(id):
        block["id"] = f"call_{uuid.uuid4().hex[:20]}"
    call_ids.add(block["id"])
    if not isinstance(block.get("input"), dict):
        block["input"] = {}


def billed_usage(message: Json) -> Usage:
    """The totals leave out the server's own compaction passes, which are billed too."""
    return _usage(message["usage"], *_passes(message["usage"], "compaction"))


def _passes(usage: Json, kind: str) -> list[Json]:
    passes = usage.get("iterations")
    if not isinstance(passes, list):
        return []
    return [item for item in passes if isinstance(item, dict) and item.get("type") == kind]


def _usage(*reports: Json) -> Usage:
    def count(*path: str) -> int:
        total = 0
        for report in reports:
            value: Any = report
            for key in path:
                value = value.get(key) if isinstance(value, dict) else None
            total += value if isinstance(value, int) and 0 < value < _MOST_TOKENS else 0
        return total

    long_lived = count("cache_creation", "ephemeral_1h_input_tokens")
    return Usage(
        input=count("input_tokens"),
        output=count("output_tokens"),
        cache_read=count("cache_read_input_tokens"),
        cache_write_5m=max(0, count("cache_creation_input_tokens") - long_lived),
        cache_write_1h=long_lived,
        web_searches=count("server_tool_use", "web_search_requests"),
    )
