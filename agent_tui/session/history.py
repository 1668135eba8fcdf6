"""The conversation as the model sees it: a pure fold over one branch of the log."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from agent_tui.api.body import Role, encode_block, encode_tools
from agent_tui.api.reply import TRUNCATED, UNFINISHED, text_of
from agent_tui.events import durable as ev
from agent_tui.events.values import Json
from agent_tui.session.blocks import Block, estimate, text_block

UNANSWERED = "Interrupted, outcome unknown. Check what happened before you repeat this call."
_SUMMARY_LEAD = (
    "The conversation so far was compacted. The user's earlier messages stand above, word for "
    "word; their standing instructions still hold. This summary replaces the rest:\n\n"
)


class Compaction(Struct):
    event: ev.Compacted
    summary: str
    replaced: list[Block]


class History:
    """Valid after every event: a call has a stand-in result from the moment that it is made."""

    def __init__(self, events: Iterable[ev.Event] = (), agent: str = "") -> None:
        self.agent = agent
        self.preamble: ev.PreambleSet | None = None
        self.encoded_tools = b""
        self.preamble_tokens = 0
        self.blocks: list[Block] = []
        self.pinned: set[str] = set()
        self.compactions: list[Compaction] = []
        self.told: dict[str, Json] = {}  # the latest added block of each origin
        self.last_reply: ev.Replied | None = None
        self.last_words = ""  # its text, after that of the unfinished replies which it continues
        self.rounds = 0
        self._dropped: set[str] = set()
        self._waiting: dict[str, int] = {}  # a call's id -> the position of its result
        self._parts: list[bytes] = []
        self._estimate = 0  # of the preamble and all blocks
        self._error = 0  # the API's latest count, less our estimate at that time
        self._counted: int | None = None
        for event in events:
            self.apply(event)

    @property
    def tokens(self) -> int:
        """The API's latest count, plus an estimate of what has changed since."""
        return max(0, self._estimate + self._error)

    @property
    def estimated(self) -> bool:
        return self.tokens != self._counted

    @property
    def awaits_reply(self) -> bool:
        return bool(self.blocks) and self.blocks[-1].role == "user"

    def before_last_reply(self) -> int:
        """How many blocks precede the latest of the model's messages."""
        for position in range(len(self.blocks) - 1, 0, -1):
            if (self.blocks[position - 1].role, self.blocks[position].role) == (
                "user",
                "assistant",
            ):
                return position
        return 0

    def parts(self) -> list[bytes]:
        for position in range(len(self._parts), len(self.blocks)):
            block = self.blocks[position]
            before = self.blocks[position - 1]
            # A paused reply and its continuation were signed as two messages.
            apart = block.role == "assistant" and block.seq != before.seq
            previous = before.role if position else None
            self._parts.append(encode_block(block.data, block.role, previous, apart=apart))
        return self._parts.copy()

    def apply(self, event: ev.Event) -> None:
        if event.agent == self.agent and (handler := _HANDLERS.get(type(event))):
            handler(self, event)

    def _add(self, event: ev.Durable, role: Role, origin: str, content: Iterable[Json]) -> None:
        for index, data in enumerate(content):
            if data["type"] != "text" or data["text"].strip():
                self._append(Block.of(f"{event.seq}.{index}", role, origin, data))

    def _append(self, block: Block) -> None:
        self.blocks.append(block)
        self._estimate += block.tokens

    def _rebuild(self, blocks: list[Block], changed_from: int) -> None:
        """Thinking is signed over all that came before it, so what follows a change must go."""
        later = (block for block in blocks[changed_from:] if not block.is_thinking)
        self.blocks = [*blocks[:changed_from], *later]
        self._parts.clear()
        self._waiting.clear()
        self._estimate = self.preamble_tokens + sum(block.tokens for block in self.blocks)

    def _set_preamble(self, event: ev.PreambleSet) -> None:
        same = self.preamble is not None and _signed(self.preamble) == _signed(event)
        self.preamble, self.encoded_tools = event, encode_tools(event.tools)
        self.preamble_tokens = estimate(_signed(event))
        deferred = {tool["name"] for tool in event.tools if tool.get("defer_loading")}
        blocks = (
            self.blocks if same else [block.referring_only_to(deferred) for block in self.blocks]
        )
        self._rebuild(blocks, len(blocks) if same else 0)

    def _prompt(self, event: ev.Prompted) -> None:
        self.last_words = ""
        self._add(event, "user", "user", [text_block(event.text)])

    def _add_context(self, event: ev.ContextAdded) -> None:
        self._add(event, "user", event.origin, event.content)
        self.told[event.origin] = event.content[0]

    def _reply(self, event: ev.Replied) -> None:
        self.rounds += 1
        before, self.last_reply = self.last_reply, event
        is_continuation = before is not None and before.stop_reason in (*TRUNCATED, *UNFINISHED)
        self.last_words = (self.last_words if is_continuation else "") + text_of(event.content)
        start = len(self.blocks)
        self._add(event, "assistant", "assistant", event.content)
        while len(self.blocks) > start and self.blocks[-1].is_thinking:
            self._estimate -= self.blocks.pop().tokens  # a message may not end in thinking
        if event.usage.prompt:
            self._counted = event.usage.prompt + event.usage.output
            self._error = self._counted - self._estimate
        self._waiting.clear()
        for index, data in enumerate(event.content):
            if data["type"] == "tool_use":
                self._waiting[data["id"]] = len(self.blocks)
                result = tool_result(data["id"], UNANSWERED, failed=True)
                id = f"{event.seq}.{len(event.content) + index}"
                self._append(Block.of(id, "user", f"result:{data['name']}", result))

    def _finish_call(self, event: ev.CallFinished) -> None:
        if (position := self._waiting.pop(event.call, None)) is not None:
            old = self.blocks[position]
            result = tool_result(event.call, event.content, failed=event.state != "ok")
            new = self.blocks[position] = Block.of(f"{event.seq}.0", "user", old.origin, result)
            self._estimate += new.tokens - old.tokens
            del self._parts[position:]

    def _compact(self, event: ev.Compacted) -> None:
        self.compactions.append(Compaction(event, event.summary, self.blocks))
        self._restart(compacted(self.blocks, event))

    def _revise(self, event: ev.CompactionRevised) -> None:
        if not self.compactions:
            return
        latest = self.compactions[-1]
        if event.summary is None:
            self.compactions.pop()
            later = [block for block in self.blocks if block.seq > latest.event.seq]
            earlier = (b.dropped() if b.id in self._dropped else b for b in latest.replaced)
            self._restart([*earlier, *later])
        else:
            latest.summary = event.summary
            new = _summary(replace(latest.event, summary=event.summary))
            self._rebuild([new if block.id == new.id else block for block in self.blocks], 0)

    def _restart(self, blocks: list[Block]) -> None:
        self._rebuild(blocks, 0)
        self._error, self._counted = 0, None
        self.told = {b.origin: b.data for b in self.blocks if b.id.endswith(".0")}

    def _drop(self, event: ev.BlockDropped) -> None:
        self._dropped.add(event.block)
        self.pinned.discard(event.block)
        for position, block in enumerate(self.blocks):
            if block.id == event.block:
                blocks = [*self.blocks[:position], block.dropped(), *self.blocks[position + 1 :]]
                self._rebuild(blocks, position)

    def _pin(self, event: ev.BlockPinned) -> None:
        (self.pinned.add if event.pinned else self.pinned.discard)(event.block)

    def _strip_thinking(self, event: ev.ThinkingStripped) -> None:
        self._rebuild(self.blocks, 0)


_HANDLERS: dict[type, Callable[[History, Any], None]] = {
    ev.PreambleSet: History._set_preamble,
    ev.Prompted: History._prompt,
    ev.ContextAdded: History._add_context,
    ev.Replied: History._reply,
    ev.CallFinished: History._finish_call,
    ev.Compacted: History._compact,
    ev.CompactionRevised: History._revise,
    ev.BlockDropped: History._drop,
    ev.BlockPinned: History._pin,
    ev.ThinkingStripped: History._strip_thinking,
}


def compacted(blocks: list[Block], event: ev.Compacted) -> list[Block]:
    """What a compaction leaves of `blocks`."""
    start = next((i for i, block in enumerate(blocks) if block.id == event.recent), len(blocks))
    wanted = set(event.carried)
    carried = [part for block in blocks[:start] if block.id in wanted for part in block.quoted()]
    return [
        *carried,
        _summary(event),
        *(block for block in blocks[start:] if not block.is_thinking),
    ]


def _summary(event: ev.Compacted) -> Block:
    return Block.of(f"{event.seq}.0", "user", "summary", text_block(_SUMMARY_LEAD + event.summary))


def _signed(preamble: ev.PreambleSet) -> object:
    return preamble.system, [tool for tool in preamble.tools if not tool.get("defer_loading")]


def tool_result(call: str, content: str | tuple[Json, ...], *, failed: bool) -> Json:
    result: Json = {"type": "tool_result", "tool_use_id": call, "content": content}
    return result | {"is_error": True} if failed else result
