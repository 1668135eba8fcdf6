"""A request's bytes.

Each content block is encoded once, as a part that lacks its closing brace. The next part supplies
it, or the request's tail does, after a cache mark. So moving the mark re-encodes nothing.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

import msgspec

from agent_tui.api.models import Model
from agent_tui.events.values import Effort, Json
from agent_tui.system.secrets import redact_json

Role = Literal["user", "assistant"]
CacheLife = Literal["5m", "1h"]

_encode = msgspec.json.Encoder().encode
_LOOKBACK = 20  # the server looks for a cached prefix only this many blocks before a mark
_MARKS = {
    None: b"",
    "5m": b',"cache_control":{"type":"ephemeral"}',
    "1h": b',"cache_control":{"type":"ephemeral","ttl":"1h"}',
}


def encode_block(block: Json, role: Role, previous: Role | None, *, apart: bool = False) -> bytes:
    """The part for `block`, which follows a block of the role `previous`.

    Blocks of one role share a message, unless they are to stay `apart`.
    """
    encoded = redact_json(_encode(block))[:-1]  # a hook's or a summary's prompt may quote the key
    if role == previous and not apart:
        return b"}," + encoded
    closing = b"}]}," if previous else b""
    return b'%s{"role":"%s","content":[%s' % (closing, role.encode(), encoded)


def encode_tools(tools: Sequence[Json]) -> bytes:
    return b'"tools":%s,' % _encode(tools) if tools else b""


@lru_cache(maxsize=32)
def _head(tools: bytes, system: str, mark: bytes) -> bytes:
    if not system.strip():
        return b'{%s"messages":[' % tools
    return b'{%s"system":[{"type":"text","text":%s%s}],"messages":[' % (
        tools,
        _encode(system),
        mark,
    )


class Request(msgspec.Struct, frozen=True):
    model: Model
    system: str
    tools: bytes  # from `encode_tools`
    blocks: Sequence[bytes]  # from `encode_block`
    max_tokens: int
    purpose: str = "round"
    agent: str = ""
    cache: CacheLife | None = None
    effort: Effort | None = None
    ends_with_user: bool = True  # else its last block may be one that takes no cache mark
    cached: int = 0  # how many blocks the previous request had
    options: Json | None = None  # in place of the thinking options

    def parts(self) -> list[bytes]:
        """Joined, they are the body: in cache order, with what changes most at the end."""
        mark = _MARKS[self.cache if self.model.spec.caching else None]
        options: Json = {"model": self.model.id, "max_tokens": self.max_tokens, "stream": True}
        if self.options is not None:
            options |= self.options
        elif self.model.spec.thinking:
            options["thinking"] = {"type": "adaptive", "display": "summarized"}
            if self.effort:
                options["output_config"] = {"effort": self.effort}
        tail = b"%s}]}],%s" % (mark if self.ends_with_user else b"", _encode(options)[1:])
        parts = [_head(self.tools, self.system, mark), *self.blocks, tail]
        if mark and self.cached and len(self.blocks) - self.cached >= _LOOKBACK:
            parts.insert(1 + self.cached, mark)
        return parts
