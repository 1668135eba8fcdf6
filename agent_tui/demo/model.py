"""Serves the scripted model on loopback, so that the demo runs the real client."""

import json
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from agent_tui.demo.story import OFF_SCRIPT, STEPS, Step
from agent_tui.events.values import Json

_DELTA_CHARS, _DELTA_SECONDS = 12, 0.012


class ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            for event in _events(_next_step(json.loads(raw)["messages"]), len(raw) // 3):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
                time.sleep(_DELTA_SECONDS)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _next_step(messages: list[Json]) -> Step:
    """It claims no success that the tools did not report."""
    done = sum(message["role"] == "assistant" for message in messages)
    results = [block for block in messages[-1]["content"] if block["type"] == "tool_result"]
    failed = any(result.get("is_error") for result in results)
    as_planned = not failed or "failures=2" in str(results)
    if done >= len(STEPS) or (done and not results) or not as_planned:
        return OFF_SCRIPT
    return STEPS[done]


def _events(step: Step, input_tokens: int) -> Iterator[Json]:
    blocks: list[tuple[Json, str, str, str]] = []  # how it opens; its delta's type, field and text
    if step.thinking:
        opening = {"type": "thinking", "thinking": "", "signature": "scripted"}
        blocks.append((opening, "thinking_delta", "thinking", step.thinking))
    if step.text:
        blocks.append(({"type": "text", "text": ""}, "text_delta", "text", step.text))
    for name, input in step.calls:
        use = {
            "type": "tool_use",
            "id": f"toolu_{uuid.uuid4().hex[:20]}",
            "name": name,
            "input": {},
        }
        blocks.append((use, "input_json_delta", "partial_json", json.dumps(input)))

    message = {"id": "msg_scripted", "role": "assistant", "usage": {"input_tokens": input_tokens}}
    yield {"type": "message_start", "message": message}
    for index, (block, kind, field, text) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for start in range(0, len(text), _DELTA_CHARS):
            delta = {"type": kind, field: text[start : start + _DELTA_CHARS]}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "tool_use" if step.calls else "end_turn"}
    usage = {"output_tokens": sum(len(text) for *_, text in blocks) // 3}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}
