"""Why a request missed the cache, and which part of it an error is about."""

import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Raw

from agent_tui.session.changes import PREFIX, Change, compare
from agent_tui.session.exchange import RecordedExchange
from agent_tui.session.rawjson import Place, dotted, lookup, members

_CACHED_SETTINGS = ("thinking", "output_config", "tool_choice")
_NAMED_PLACE = re.compile(r"\b(?:messages|system|tools)(?:\.\w+|\[\d+\])+")


def cache_miss(folder: Path, exchange: RecordedExchange) -> str | None:
    """None if the request read what the one before it had cached, or has no figures."""
    if not (exchange.ended and exchange.succeeded):
        return None
    if exchange.ended.usage.cache_read and not exchange.missed_cache:
        return None
    if (earlier := exchange.last_success) is None:
        return "nothing was cached before this first request"

    name = f"request {earlier.number}"
    if earlier.started.model != exchange.started.model:
        return f"the model changed from {earlier.started.model}"
    before, after = (e.request(folder) for e in (earlier, exchange))
    if b'"cache_control":' not in after:
        return "this request does not ask for caching"
    if change := _first_break(compare(before, after)):
        fate = "changed" if change.before and change.after else "was added"
        fate = fate if change.after else "was removed"
        return f"{dotted(change.place)} {fate} since {name}"
    if not exchange.cached_before:
        return f"{name} cached nothing: it was too short, or the server has no cache"
    minutes = (exchange.started.at - earlier.started.at) / 60
    life = 60 if b'"ttl":"1h"' in before else 5
    if minutes > life:
        return f"{minutes:,.0f} minutes passed since {name}, and the cache lasts {life}"
    return f"nothing changed or expired since {name}, so the server dropped its cache"


def _first_break(changes: Iterable[Change]) -> Change | None:
    for change in changes:
        section = change.place[0]
        added = change.at_end and change.before is None
        if added and (section == "messages" or "defer_loading" in members(change.after)):
            continue
        if section in PREFIX or section in _CACHED_SETTINGS:
            return change
    return None


def named_place(error: str, body: bytes) -> Place:
    """The deepest part of `body` that an error such as "messages.3.content.0: ..." names."""
    match = _NAMED_PLACE.search(error)
    steps = re.findall(r"\w+", match[0]) if match else []
    place: Place = ()
    value: Raw | None = Raw(body)
    for step in steps:
        key = int(step) if step.isdecimal() and len(step) < 10 else step
        if not (value and (value := lookup(value, (key,)))):
            break
        place += (key,)
    return place
