"""Server-sent events in, a message out."""

import json
import re
from contextlib import suppress
from typing import Any

import msgspec

from agent_tui.api.errors import ApiError, from_response
from agent_tui.events.values import Json
from agent_tui.system.text import well_formed

_decode = msgspec.json.Decoder().decode
_DATA = re.compile(rb"^data: ?(.*)", re.M)
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
    "compaction_delta": "content",
}
_FIRST_WORDS = {"tool_use": "name", "text": "text", "thinking": "thinking"}
_DEEPEST_INPUT = 100


def _parse(data: bytes | str) -> Any:
    try:
        return _decode(data)
    except msgspec.DecodeError:
        # msgspec refuses lone surrogates, which some servers send; we could not send them back.
        return _decode(well_formed(json.dumps(json.loads(data), ensure_ascii=False)))


def _string(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value


class Decoder:
    """Cuts chunks of a stream into events."""

    def __init__(self) -> None:
        self._held = bytearray()

    def feed(self, chunk: bytes) -> list[Json]:
        searched = max(0, len(self._held) - 1)
        self._held += chunk.replace(b"\r", b"")
        end = self._held.rfind(b"\n\n", searched)
        if end < 0:
            return []
        frames = bytes(self._held[:end]).split(b"\n\n")
        del self._held[: end + 2]
        events = []
        for frame in frames:
            data = b"\n".join(_DATA.findall(frame))
            if data and data != b"[DONE]":
                try:
                    events.append(_parse(data))
                except (ValueError, RecursionError):
                    events.append({"type": "unreadable", "data": data.decode(errors="replace")})
        return events


class Assembler:
    def __init__(self) -> None:
        self.message: Json = {"usage": {}}
        self.stopped = False
        self.unclosed: set[int] = set()
        self.blocks: dict[int, Json] = {}
        self._pieces: dict[int, dict[str, list[str]]] = {}

    def add(self, event: Json) -> tuple[int, str] | None:
        """Returns the block's index and its new text, if the event brings some to show."""
        try:
            return self._add(event)
        except (KeyError, TypeError, AttributeError, ValueError):
            problem = f"The server sent a malformed event: {str(event)[:200]}"
            raise ApiError(problem, "/raw shows the response.") from None

    def _add(self, event: Json) -> tuple[int, str] | None:
        match event["type"]:
            case "content_block_delta":
                return self._extend(event["index"], event["delta"])
            case "content_block_start":
                index, block = int(event["index"]), dict(event["content_block"])
                field = _FIRST_WORDS.get(_string(block["type"]))
                if field:
                    block[field] = _string(block.get(field) or "")
                self.blocks[index], self._pieces[index] = block, {}
                self.unclosed.add(index)
                return (index, block[field]) if field else None
            case "content_block_stop":
                self.unclosed.discard(event["index"])
            case "message_start":
                self.message = {**event["message"], "usage": {**event["message"].get("usage", {})}}
            case "message_delta":
                self.message.update(event["delta"], usage=self.message["usage"])
                counts = (event.get("usage") or {}).items()
                self.message["usage"].update((k, v) for k, v in counts if v is not None)
            case "message_stop":
                self.stopped = True
            case "error":
                raise from_response(200, event, {})
            case "unreadable":
                raise ValueError
        return None

    def _extend(self, index: int, delta: Json) -> tuple[int, str] | None:
        if field := _DELTA_FIELDS.get(delta["type"]):
            text = _string(delta[field] or "")
            self._pieces[index].setdefault(field, []).append(text)
            return None if field == "signature" else (index, text)
        if delta["type"] == "citations_delta":
            block = self.blocks[index]
            block["citations"] = [*(block.get("citations") or ()), delta["citation"]]
        return None

    def finish(self) -> Json:
        """The message so far."""
        content = []
        for index, start in self.blocks.items():
            block = dict(start)
            for field, pieces in self._pieces[index].items():
                if field != "partial_json":
                    block[field] = str(block.get(field) or "") + "".join(pieces)
                elif source := "".join(pieces).strip():
                    block["input"] = _call_input(source)
            content.append(block)
        return {**self.message, "content": content}


def _call_input(source: str) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := _parse(source), dict) and not _too_deep(parsed, _DEEPEST_INPUT):
            return parsed
    return {"INVALID_JSON": source}  # no schema takes it, so the model is told and nothing runs


def _too_deep(value: Any, room: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return room == 0 or any(_too_deep(child, room - 1) for child in children)


def assemble(data: bytes) -> Json:
    """A recorded response as one message, as far as it got."""
    assembler = Assembler()
    for event in Decoder().feed(data + b"\n\n"):
        try:
            assembler.add(event)
        except ApiError:
            return assembler.finish() | {"error": event}
    return assembler.finish()
