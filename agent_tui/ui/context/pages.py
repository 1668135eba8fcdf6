"""The window's items as outlines."""

from collections.abc import Sequence
from functools import partial

from agent_tui.events.live import ContextReported
from agent_tui.events.values import ContextItem, Text
from agent_tui.ui.draw import units
from agent_tui.ui.outline.nodes import Node, Passage, Section, listing
from agent_tui.ui.outline.pages import Page, notice
from agent_tui.ui.outline.parts import Part, meter

_GROUPS = {
    "system": "System prompt",
    "tool": "Tool definitions",
    "instructions": "Instructions",
    "hook": "Hook text",
    "user": "Your messages",
    "assistant": "Replies and calls",
    "thinking": "Thinking",
    "result": "Results",
    "summary": "Compaction summary",
    "file": "Attached files",
}
_LISTED = 5  # of a group's items; the rest are folded away
_COUNTING = "Counting…"


class ItemNode(Passage):
    def __init__(self, item: ContextItem, total: int, *, grouped: bool = False) -> None:
        self.item, self._total, self._grouped = item, total, grouped

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        kind, _, detail = self.item.origin.partition(":")
        # These labels already begin with the tool's name.
        detail = "" if kind in ("tool", "mcp", "result") else detail
        origin = "" if self._grouped else f"{kind:<12} "
        pin = "◆ pinned " * self.item.pinned
        parts = [(origin, "muted"), (pin, "accent"), (detail and f"{detail}  ", "")]
        label = self.item.label, "muted" if detail else ""
        return [*_weight(self.item.tokens, self._total, "muted"), *parts, label], ()

    def identity(self) -> object:
        return self.item.block or (self.item.origin, self.item.label)

    @property
    def text(self) -> str:
        return self.item.text

    def may_hold(self, needle: str) -> bool:
        return needle in f"{self.item.origin} {self.item.label} {self.item.text}".lower()


class _Group(Node):
    def __init__(self, name: str, items: list[ContextItem], total: int) -> None:
        self._name, self.items, self._total = name, items, total
        self.tokens = sum(item.tokens for item in items)

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        count = f"  {len(self.items):,}" * (len(self.items) > 1), "muted"
        return [*_weight(self.tokens, self._total, "accent"), (self._name, "bold"), count], ()

    def identity(self) -> object:
        return self._name

    def _children(self) -> Sequence[Node]:
        nodes = [ItemNode(item, self._total, grouped=True) for item in _largest_first(self.items)]
        if len(nodes) <= _LISTED + 1:
            return nodes
        rest = nodes[_LISTED:]
        tokens = units.tokens(sum(node.item.tokens for node in rest))
        title = ("and ", "muted"), (f"{len(rest):,} smaller, ~{tokens} in all", "muted")
        return [*nodes[:_LISTED], Section(*title, children=rest.copy)]


def origins_page(report: ContextReported | None, rows: int) -> Page:
    """The largest groups start unfolded, as far as that leaves all groups within `rows`."""
    if not (report and report.items):
        return _nothing(report)
    grouped: dict[str, list[ContextItem]] = {}
    for item in report.items:
        kind, _, detail = item.origin.partition(":")
        name = f"MCP server {detail}" if kind == "mcp" else _GROUPS.get(kind, f"Added: {kind}")
        grouped.setdefault(name, []).append(item)
    groups = [_Group(name, items, report.meter.tokens) for name, items in grouped.items()]
    groups.sort(key=lambda group: -group.tokens)
    rows -= len(groups)
    for group in groups:
        rows -= min(len(group.items), _LISTED + 1)
        group.open = rows >= 0
    return Page(listing(groups))


def items_page(report: ContextReported | None, *, by_size: bool) -> Page:
    if not (report and report.items):
        return _nothing(report)
    items = _largest_first(report.items) if by_size else report.items
    return Page(listing(_nodes(items, report)))


def compaction_page(report: ContextReported | None) -> Page:
    if report is None or report.summary is None:
        return notice("This conversation has not been compacted." if report else _COUNTING)
    kept = Section(
        ("Kept word for word", "bold"),
        note=f"~{units.tokens(sum(item.tokens for item in report.kept))}",
        children=partial(_nodes, report.kept, report),
        open=True,
    )
    summary = Section(("Summary", "bold"), content=[Text(report.summary, "markdown")], open=True)
    return Page(listing([summary, kept]))


def _nothing(report: ContextReported | None) -> Page:
    return notice("The window is empty until the first message." if report else _COUNTING)


def _nodes(items: Sequence[ContextItem], report: ContextReported) -> list[Node]:
    return [ItemNode(item, report.meter.tokens) for item in items]


def _largest_first(items: Sequence[ContextItem]) -> list[ContextItem]:
    return sorted(items, key=lambda item: -item.tokens)


def _weight(tokens: int, total: int, style: str) -> list[Part]:
    share = tokens / total if total else 0
    return [
        (meter(share, 6), style),
        (f"{'~' + units.tokens(tokens):>6}", ""),
        (f" {share:4.0%}  ", "muted"),
    ]
