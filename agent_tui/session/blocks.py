"""A content block of the history, with where it came from and what it weighs."""

from collections.abc import Sequence
from typing import Any

import msgspec

from agent_tui.api.body import Role
from agent_tui.events.values import Json

CHARS_PER_TOKEN = 2.5
_IMAGE_TOKENS = 2500  # between a small image's few hundred and the largest one's 4,784
_PDF_CHARS_PER_TOKEN = 30
_DROPPED = "[The user removed this from the conversation.]"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def as_blocks(content: str | tuple[Json, ...]) -> tuple[Json, ...]:
    return (text_block(content),) if isinstance(content, str) else content


def estimate(value: Any) -> int:
    """Roughly the tokens in some text or content."""
    match value:
        case str():
            size = len(value if value.isascii() else value.encode(errors="replace"))
            return int(size / CHARS_PER_TOKEN) + 1
        case list() | tuple():
            return sum(map(estimate, value))
        case {"type": "image"}:
            return _IMAGE_TOKENS
        case {"type": "document", "source": {"data": str(data)}}:
            return _IMAGE_TOKENS + len(data) // _PDF_CHARS_PER_TOKEN
        case {"type": "text", "text": inner} | {"type": "tool_result", "content": inner}:
            return estimate(inner) + 5
    return int(len(msgspec.json.encode(value)) / CHARS_PER_TOKEN)


def readable(data: Json) -> str:
    """A block's content as plain text."""
    match data:
        case {"type": "text", "text": str(text)} | {"type": "thinking", "thinking": str(text)}:
            return text
        case {"type": "tool_result", "content": content}:
            return content_text(content)
        case {"type": "tool_use"}:
            return f"{data['name']} {msgspec.json.encode(data['input']).decode()}"
    return f"[{data['type']}]"


def content_text(content: str | Sequence[Json]) -> str:
    """A message's or result's text, with a word in place of each block that is not text."""
    return content if isinstance(content, str) else "\n".join(map(readable, content))


class Block(msgspec.Struct, frozen=True):
    id: str  # "SEQ.INDEX": the event that brought it, and its place there
    role: Role
    origin: str  # "user", "assistant", "summary", "result:Read", or a `ContextAdded`'s
    data: Json
    tokens: int

    @classmethod
    def of(cls, id: str, role: Role, origin: str, data: Json) -> "Block":
        return cls(id, role, origin, data, estimate(data))

    @property
    def seq(self) -> int:
        return int(self.id.partition(".")[0])

    @property
    def is_thinking(self) -> bool:
        return self.data["type"] in ("thinking", "redacted_thinking")

    @property
    def is_editable(self) -> bool:
        return self.data["type"] in ("text", "image", "document", "tool_use", "tool_result")

    def dropped(self) -> "Block":
        """A stand-in, so that calls and results stay paired."""
        match self.data["type"]:
            case "tool_result":
                data = self.data | {"content": _DROPPED}
            case "tool_use":
                data = self.data | {"input": {"removed": _DROPPED}}
            case _:
                data = text_block(_DROPPED)
        return Block.of(self.id, self.role, self.origin, data)

    def referring_only_to(self, tools: set[str]) -> "Block":
        """The API refuses a reference to a tool that is no longer deferred, so it becomes text."""
        content = self.data.get("content")
        if self.data["type"] != "tool_result" or not isinstance(content, list | tuple):
            return self
        items = [
            text_block(item["tool_name"])
            if item["type"] == "tool_reference" and item["tool_name"] not in tools
            else item
            for item in content
        ]
        return Block.of(self.id, self.role, self.origin, self.data | {"content": items})

    def quoted(self) -> list["Block"]:
        """As content of a user message, for when its exchange is compacted away."""
        if self.role == "user" and self.data["type"] != "tool_result":
            return [self]
        source = "you wrote" if self.role == "assistant" else "a tool returned"
        text = text_block(f"The user pinned this, which {source} earlier:\n{readable(self.data)}")
        content = self.data.get("content")
        nested = content if isinstance(content, list | tuple) else ()
        media = [item for item in nested if item["type"] in ("image", "document")]
        return [Block.of(self.id, "user", self.origin, data) for data in (text, *media)]
