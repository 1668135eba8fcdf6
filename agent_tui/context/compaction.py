"""Replaces the older history with a summary, and chooses what stays word for word."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from agent_tui.api.body import Request, encode_block
from agent_tui.api.client import Client
from agent_tui.api.errors import ApiError
from agent_tui.api.models import Model
from agent_tui.api.reply import TRUNCATED
from agent_tui.events.durable import Compacted
from agent_tui.session.blocks import CHARS_PER_TOKEN, Block, readable, text_block
from agent_tui.session.history import History, compacted

_BRIEF = """\
Stop working: this conversation is about to be replaced by your summary of it. Call no tools. \
Write what you would need to carry on without loss, in at most {words} words:
1. What the user wants, with every standing instruction and preference, quoted.
2. What is done: files changed and how, commands run and their outcome, decisions and why.
3. What you learned: paths, names, errors, and approaches that failed.
4. What is under way and the exact next step, or that the work is finished."""

# Shares of the working window.
LARGEST_MESSAGE = 0.75
_RECENT, _USER_WORDS = 0.12, 0.08
_SHRINK_ATTEMPTS = 5


def is_worthwhile(history: History) -> bool:
    return any(block.role == "assistant" for block in history.blocks)


async def summarize(client: Client, round: Request, history: History, focus: str) -> str:
    """`round` is the next ordinary request, whose cached prefix the summary reuses."""
    brief = _BRIEF.format(words=min(2500, round.model.window // 25))
    brief += f"\nGive most weight to: {focus}" if focus else ""
    blocks = [*round.blocks, encode_block(text_block(brief), "user", history.blocks[-1].role)]
    request = replace(round, blocks=blocks, purpose="compaction", ends_with_user=True)
    for attempt in range(_SHRINK_ATTEMPTS):
        try:
            reply = await client.send(request)
            is_whole = not reply.calls and reply.stop_reason not in TRUNCATED
            if (summary := reply.text.strip()) and (is_whole or attempt):
                return summary
        except ApiError as error:
            if error.kind not in ("overflow", "thinking"):
                raise ApiError(f"Compaction failed. {error}", error.remedy) from None
        # As plain text, without tools, the conversation can be cut to any size.
        room = min(client.model(round.model.id).limit, history.tokens) * CHARS_PER_TOKEN
        transcript = _transcript(history.blocks, int(room * 0.6 / 2**attempt))
        block = encode_block(text_block(f"{transcript}\n\n{brief}"), "user", None)
        request = replace(request, system="", tools=b"", blocks=[block], cache=None)
    raise ApiError(
        "Compaction failed: the model gave no summary. Nothing was lost.",
        "Try again, drop large blocks in /context, or choose another model.",
    )


def _transcript(blocks: list[Block], limit: int) -> str:
    """Long blocks are shortened first, then the middle of the whole."""
    each = max(limit // 20, 200)
    lines = [
        f"[{block.origin}] {_abridge(readable(block.data), limit // 4 if _is_key(block) else each)}"
        for block in blocks
        if not block.is_thinking
    ]
    return _abridge("\n\n".join(lines), limit)


def _is_key(block: Block) -> bool:
    return block.origin in ("user", "summary")


def _abridge(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[…]\n{text[-(limit * 2 // 3 + 1) :]}"


def plan(
    history: History, model: Model, summary: str, trigger: Literal["manual", "auto"]
) -> Compacted:
    blocks = history.blocks
    start = _recent_start(blocks, min(int(model.window * _RECENT), _weight(blocks) // 4))
    carried = _user_words(blocks, start, model.window) | history.pinned
    ids = tuple(dict.fromkeys(block.id for block in blocks[:start] if block.id in carried))
    recent = blocks[start].id if start < len(blocks) else ""
    event = Compacted(trigger, summary, ids, recent, history.tokens, 0)
    return replace(event, tokens_after=history.preamble_tokens + _weight(compacted(blocks, event)))


def _recent_start(blocks: list[Block], budget: int) -> int:
    """Where the kept exchanges begin: at a reply's first block, so calls keep their results."""
    start, weight = len(blocks), 0
    for position in range(len(blocks) - 1, 0, -1):
        block = blocks[position]
        weight += 0 if block.is_thinking else block.tokens
        if weight > budget:
            break
        if block.role == "assistant" and blocks[position - 1].role == "user":
            start = position
    return start


def _user_words(blocks: list[Block], end: int, window: int) -> set[str]:
    """The first message and the current one, then the others from the newest, while they fit."""
    said = [block for block in blocks if block.origin == "user"]
    ends = said[:1] + said[1:][-1:]
    if _weight(ends) > window * LARGEST_MESSAGE:
        ends = said[-1:]  # with both, no request would ever fit again
    kept, budget = {block.id for block in ends}, int(window * _USER_WORDS)
    for block in reversed(blocks[:end]):
        if block.origin == "user" and block.id not in kept and block.tokens <= budget:
            kept.add(block.id)
            budget -= block.tokens
    return kept


def _weight(blocks: Iterable[Block]) -> int:
    return sum(block.tokens for block in blocks)
