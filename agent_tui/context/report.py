"""What fills the window, item by item."""

from agent_tui.api.body import CacheLife
from agent_tui.api.models import Model
from agent_tui.events.live import ContextReported, Metered
from agent_tui.events.plain import json_text
from agent_tui.events.values import ContextItem, Usage
from agent_tui.session.blocks import Block, estimate, readable
from agent_tui.session.history import History


def recache_cost(model: Model, tokens: int, cache: CacheLife) -> float | None:
    """What it costs to send `tokens` that the cache does not hold."""
    if not model.spec.caching:
        return model.cost(Usage(input=tokens))
    return model.cost(
        Usage(cache_write_1h=tokens) if cache == "1h" else Usage(cache_write_5m=tokens)
    )


def report(history: History, model: Model, cache: CacheLife, meter: Metered) -> ContextReported:
    """The items' estimates are scaled so that they add up to the meter's figure."""
    weight = history.preamble_tokens + sum(block.tokens for block in history.blocks)
    scale = meter.tokens / weight if weight else 0
    items = _preamble_items(history, scale)
    labels = {b.data["id"]: _label(b) for b in history.blocks if b.data["type"] == "tool_use"}
    following = meter.tokens - sum(item.tokens for item in items)
    for block in history.blocks:
        tokens = round(block.tokens * scale)
        following = max(0, following - tokens)
        items.append(
            ContextItem(
                "thinking" if block.is_thinking else block.origin,
                labels.get(block.data.get("tool_use_id", "")) or _label(block),
                tokens,
                readable(block.data),
                block.id if block.is_editable else "",
                block.id in history.pinned,
                recache_cost(model, following, cache),
            )
        )
    if not history.compactions:
        return ContextReported(meter, tuple(items))
    latest = history.compactions[-1]
    old = {block.id for block in history.blocks if block.seq < latest.event.seq}
    kept = tuple(item for item in items if item.block in old)
    cost = recache_cost(model, max(0, latest.event.tokens_before - history.preamble_tokens), cache)
    return ContextReported(meter, tuple(items), latest.summary, kept, cost)


def _preamble_items(history: History, scale: float) -> list[ContextItem]:
    if history.preamble is None:
        return []
    system = history.preamble.system
    items = [ContextItem("system", "system prompt", round(estimate(system) * scale), system)]
    for tool in history.preamble.tools:
        name = tool["name"]
        origin = f"mcp:{name.split('__')[1]}" if name.startswith("mcp__") else f"tool:{name}"
        tokens = 0 if tool.get("defer_loading") else round(estimate(tool) * scale)
        items.append(ContextItem(origin, name, tokens, json_text(tool)))
    return items


def _label(block: Block) -> str:
    if block.data["type"] == "tool_use":
        target = next((v for v in block.data["input"].values() if isinstance(v, str)), "")
        return " ".join(f"{block.data['name']} {target[:120]}".split())
    return " ".join(readable(block.data)[:120].split())
