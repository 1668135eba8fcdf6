"""A request in a few words."""

from agent_tui.events.durable import INTERRUPTED
from agent_tui.session.exchange import RecordedExchange
from agent_tui.ui.draw import units
from agent_tui.ui.draw.parts import Part, joined
from agent_tui.ui.record import Record


def kind(record: Record, exchange: RecordedExchange) -> str:
    """Such as "round 3", "Explore 2", "compaction" or "round 3 retry 1"."""
    started = exchange.started
    name = record.agent_name(started.agent) if started.agent else "round"
    name = f"{name} {exchange.round}" if started.purpose == "round" else started.purpose
    return f"{name} retry {started.attempt - 1}" if started.attempt > 1 else name


def status(record: Record, exchange: RecordedExchange) -> Part:
    if (ended := exchange.ended) is None:
        return ("lost", "warning") if exchange.number <= record.replayed else ("…", "accent")
    if ended.error == INTERRUPTED:
        return "cut", "warning"
    return (f"✗ {ended.status or ''}".strip(), "error") if ended.error else (str(ended.status), "")


def outcome(record: Record, exchange: RecordedExchange) -> Part:
    """The error, or the calls that the reply made, or how it began."""
    if exchange.ended and exchange.ended.error:
        return exchange.ended.error.removeprefix(f"HTTP {exchange.ended.status}: "), "error"
    calls = record.calls_of(exchange.number)
    told = (
        f"{call.tool} {call.started.target[:200]}" if call.started else call.tool for call in calls
    )
    blocks = exchange.replied.content if exchange.replied else ()
    text = next((block["text"] for block in blocks if block.get("text")), "")
    return (", ".join(told), "") if calls else (" ".join(text[:200].split()), "muted")


def tokens(exchange: RecordedExchange) -> str:
    if not exchange.ended or not (usage := exchange.ended.usage).prompt:
        return ""
    cache = (
        usage.cache_read and f"{usage.cache_read:,} cached",
        usage.cache_write and f"{usage.cache_write:,} written",
    )
    searches = usage.web_searches and f"{usage.web_searches} web searches"
    split = ", ".join(part for part in cache if part)
    prompt = f"{usage.prompt:,} in" + (split and f" ({split})")
    return joined((prompt, f"{usage.output:,} out", searches))


def timing(exchange: RecordedExchange) -> str:
    if (ended := exchange.ended) is None:
        return ""
    first = ended.first_token is not None and f"first token at {units.duration(ended.first_token)}"
    return joined((units.duration(ended.seconds), first))
