"""The pages about one request."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw

from agent_tui.api.stream import Decoder, assemble
from agent_tui.events.values import Diff, Json
from agent_tui.session.changes import Change, compare, patch
from agent_tui.session.diagnosis import named_place
from agent_tui.session.exchange import RecordedExchange
from agent_tui.session.rawjson import Place, dotted
from agent_tui.ui.draw import units
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.parts import Part, joined, phrase
from agent_tui.ui.outline.json import JsonNode, document
from agent_tui.ui.outline.nodes import Node, Section, listing, plain
from agent_tui.ui.outline.pages import Page, notice
from agent_tui.ui.outline.pane import unfold

_GLANCE = 40  # rows that unfold unasked
_NO_RESPONSE = "Nothing is recorded until the request ends."


def request_page(folder: Path, exchange: RecordedExchange) -> Page:
    """Opens at the part that an error names, or else at the newest message."""
    body = exchange.request(folder)
    root = document(body)
    place = named_place(exchange.ended.error, body) if exchange.ended else ()
    newest: Place = ("messages", len(root.at(("messages",)).children) - 1)
    node = root.at(place or newest)
    node.remark = [("✗ the error names this", "error bold")] * bool(place)
    return Page(root, unfold(node, _GLANCE))


def response_page(folder: Path, exchange: RecordedExchange) -> Page:
    if exchange.ended is None:
        return notice(_NO_RESPONSE)
    data = exchange.response(folder)
    if not data.strip():
        return notice(exchange.ended.error or "The response was empty.", "error")
    root = document(msgspec.json.encode(assemble(data)) if _is_stream(data) else data)
    unfold(root.at(("content",) if exchange.succeeded else ("error",)), _GLANCE)
    return Page(root)


def events_page(folder: Path, exchange: RecordedExchange) -> Page:
    if exchange.ended is None:
        return notice(_NO_RESPONSE)
    decoder, nodes = Decoder(), list[Node]()
    chunks = exchange.chunks(folder)
    for seconds, data in (*chunks, (exchange.ended.seconds, b"\n\n")):
        nodes += (_EventNode(seconds, event) for event in decoder.feed(data))
    return Page(listing(nodes)) if nodes else notice("This response is not a stream of events.")


class _EventNode(JsonNode):
    def __init__(self, seconds: float, event: Json) -> None:
        kind = str(event.get("type")) if isinstance(event, dict) else ""
        style = {"error": "error", "content_block_delta": "muted", "ping": "muted"}.get(
            kind, "function"
        )
        label = [(f"{seconds:7.3f} s  ", "number"), (f"{kind:<20}", style)]
        super().__init__(kind, Raw(msgspec.json.encode(event)), label)

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        telling = self.at(("delta",) if "delta" in str(self.key) else ("content_block",))
        if self.open or telling is self:
            return super().heading()
        return [*self._label, *telling.heading()[0][1:]], ()


def diff_page(folder: Path, exchange: RecordedExchange) -> Page:
    if (previous := exchange.previous) is None:
        return notice("This is the first request of its conversation.")
    before, after = (e.request(folder) for e in (previous, exchange))
    if before == after:
        return notice(f"The body is the same as that of request {previous.number}, byte for byte.")
    changes = list(compare(before, after))
    nodes = [_change_node(change) for change in changes]
    for node in nodes[:3] if len(nodes) <= 6 else ():
        unfold(node, _GLANCE // 2)
    signs = [_sign(change)[0] for change in changes]
    counts = (
        signs.count(sign) and f"{signs.count(sign):,} {word}"
        for sign, word in (("+", "added"), ("−", "removed"), ("~", "changed"))
    )
    sizes = f"{units.size(len(before))} → {units.size(len(after))}"
    title = f"Since request {previous.number}: {joined((*counts, sizes))}, cache marks aside"
    return Page(listing([plain(phrase((title, "muted"))), *nodes]))


def _sign(change: Change) -> Part:
    if change.before and change.after:
        return "~", "warning"
    return ("+", "success") if change.after else ("−", "error")


def _change_node(change: Change) -> Node:
    sign, style = _sign(change)
    label = f"{sign} {dotted(change.place)}: ", style
    before, after = change.before, change.after
    if before and after:
        return Section(label, children=lambda: [_patch_node(before, after)])
    return JsonNode(label[0], after or before or Raw(), [label])


def _patch_node(before: Raw, after: Raw) -> Node:
    return Section(content=[Diff("", patch(before, after))], reveal=True)


def headers_page(folder: Path, exchange: RecordedExchange) -> Page:
    request, ended = (f"POST {exchange.started.url}", "bold"), exchange.ended
    if ended is None:
        return Page(plain(phrase(request), phrase((_NO_RESPONSE, "muted"))))
    response = f"HTTP {ended.status}" if ended.status else "No response", "bold"
    sides = (request, ended.request_headers), (response, ended.response_headers)
    return Page(listing([Section(title, content=[*_headers(h)], open=True) for title, h in sides]))


def _headers(headers: dict[str, str] | None) -> Iterator[Line]:
    for name, value in (headers or {}).items():
        yield phrase((f"{name}: ", "function"), (value, "muted" * value.startswith("[not ")))


def _is_stream(data: bytes) -> bool:
    return data.lstrip().startswith((b"event:", b"data:", b":"))
