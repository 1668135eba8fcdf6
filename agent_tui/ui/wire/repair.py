"""What can be done about a request that the server refused."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Raw

from agent_tui.events.values import ContextItem
from agent_tui.session.blocks import readable
from agent_tui.session.diagnosis import named_place
from agent_tui.session.exchange import RecordedExchange
from agent_tui.session.rawjson import dotted, lookup, members
from agent_tui.ui.record import Record


class Repair(NamedTuple):
    offer: str
    text: str | None = None  # of the block to drop; None strips the thinking instead
    following: int = 0  # how many blocks of the request come after that one

    def block_among(self, items: Sequence[ContextItem]) -> str:
        """Its id, or "" if the conversation has changed since."""
        item = items[-1 - self.following] if self.following < len(items) else None
        return item.block if item and item.text == self.text else ""


def repair_for(record: Record, exchange: RecordedExchange) -> Repair | None:
    """Only the request that the conversation is stuck on can be repaired."""
    ended, started = exchange.ended, exchange.started
    if not ended or ended.status != 400 or started.agent or started.purpose != "round":
        return None
    if record.busy or exchange.number != max(record.on_branch, default=0):
        return None
    body = exchange.request(record.folder)
    place = named_place(ended.error, body)[:4]
    raw = lookup(Raw(body), place) if len(place) == 4 and place[0] == "messages" else None
    block = msgspec.json.decode(raw) if raw else {}
    if "thinking" in block.get("type", ended.error):
        return Repair("remove the thinking blocks and retry")
    if not block:
        return None
    messages = list(members(lookup(Raw(body), ("messages",))).values())[int(place[1]) :]
    count = sum(len(members(lookup(message, ("content",)))) for message in messages)
    return Repair(f"drop {dotted(place)} and retry", readable(block), count - 1 - int(place[3]))
