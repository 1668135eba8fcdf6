"""The window's items as outlines."""

from collections.abc import Sequence
from functools import partial

from agent_tui.events.live import ContextReported
from agent_tui.events.values import ContextItem, Text
from agent_tui.ui.draw import units
from agent_tui.ui.draw.parts import Part
from agent_tui.ui.outline.nodes import Node, Prose, Section, listing
from agent_tui.ui.outline.pages import Page, notice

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
_BAR = 6
_COUNTING = "Counting…"


class ItemNode(Prose):
    """`title` names its origin, unless the group above it does."""

    def __init__(self, item: ContextItem, total: int, *title: Part) -> None:
        self.item, self._total, self._title = item, total, title

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        item = self.item
        kind, _, detail = item.origin.partition(":")
        detail = "" if kind in ("tool", "mcp", "result") else detail  # the label has it
        label = "" if kind == "system" else item.label
        told = (detail and f"{detail}  ", ""), (label, "muted" if detail else "")
        pin = "◆ pinned " * item.pinned, "accent"
        return [*_weight(self, item.tokens, self._total), *self._title, pin, *told], ()

    def identity(self) -> object:
        return self.item.block or (self.item.origin, self.item.label)

    @property
    def text(self) -> str:
        return self.item.text

    def may_hold(self, needle: str) -> bool:
        return needle in f"{self.item.origin} {self.item.label} {self.item.text}".lower()

    holds = may_hold


class _Group(Node):
    def __init__(self, title: Part, items: list[ContextItem], total: int, *, whole: bool) -> None:
        self._title, self._items, self._total, self._whole = title, items, total, whole
        self._tokens = _tokens(items)

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        count = f"  ×{len(self._items):,}", "muted"
        return [*_weight(self, self._tokens, self._total), self._title, count], ()

    def identity(self) -> object:
        return self._title

    def _children(self) -> Sequence[Node]:
        items, total = _largest_first(self._items), self._total
        if self._whole or len(items) <= _LISTED + 1:
            return [ItemNode(item, total) for item in items]
        rest = _Group(("smaller ones", "muted"), items[_LISTED:], total, whole=True)
        return [*(ItemNode(item, total) for item in items[:_LISTED]), rest]


def origins_page(report: ContextReported | None, rows: int) -> Page:
    """The largest groups start unfolded, as far as that leaves all groups within `rows`."""
    if not (report and report.items):
        return _nothing(report)
    groups: dict[str, list[ContextItem]] = {}
    for item in report.items:
        kind, _, detail = item.origin.partition(":")
        name = f"MCP server {detail}" if kind == "mcp" else _GROUPS.get(kind, f"Added: {kind}")
        groups.setdefault(name, []).append(item)
    nodes: list[Node] = []
    rows -= len(groups)
    for name, items in sorted(groups.items(), key=lambda group: -_tokens(group[1])):
        if len(items) == 1:
            nodes.append(ItemNode(items[0], report.meter.tokens, (f"{name}  ", "bold")))
        else:
            nodes.append(_Group((name, "bold"), items, report.meter.tokens, whole=False))
            rows -= min(len(items), _LISTED + 1)
            nodes[-1].open = rows >= 0
    return Page(listing(nodes))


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
        note=f"~{units.tokens(_tokens(report.kept))}",
        children=partial(_nodes, report.kept, report),
        open=True,
    )
    summary = Section(("Summary", "bold"), content=[Text(report.summary, "markdown")], open=True)
    return Page(listing([summary, kept]))


def _nothing(report: ContextReported | None) -> Page:
    return notice("The window is empty until the first message." if report else _COUNTING)


def _nodes(items: Sequence[ContextItem], report: ContextReported) -> list[Node]:
    kinds = ((f"{item.origin.partition(':')[0]:<12} ", "muted") for item in items)
    total = report.meter.tokens
    return [ItemNode(item, total, kind) for item, kind in zip(items, kinds, strict=True)]


def _largest_first(items: Sequence[ContextItem]) -> list[ContextItem]:
    return sorted(items, key=lambda item: -item.tokens)


def _tokens(items: Sequence[ContextItem]) -> int:
    return sum(item.tokens for item in items)


def _weight(node: Node, tokens: int, total: int) -> list[Part]:
    """The figures line up at any depth. Only the top level has room for a bar."""
    share, indent = tokens / total if total else 0, 2 * max(node.depth, 0)
    bar = " " * (_BAR - indent) if indent else _bar(share)
    figures = (f"{'~' + units.tokens(tokens):>6}", ""), (f" {share:4.0%}  {'':{indent}}", "muted")
    return [(bar, "accent"), *figures]


def _bar(share: float) -> str:
    """To an eighth of a cell."""
    whole, eighths = divmod(max(round(min(share, 1) * _BAR * 8), share > 0), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(_BAR)
