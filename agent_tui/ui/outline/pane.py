"""The folding outline."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import ClassVar

from textual.binding import Binding, BindingType

from agent_tui.ui.draw.lines import DECORATION, Run, overlay
from agent_tui.ui.draw.parts import row
from agent_tui.ui.messages import Copy
from agent_tui.ui.outline.nodes import Node, plain
from agent_tui.ui.outline.rows import Rows
from agent_tui.ui.outline.search import ancestors, matches
from agent_tui.ui.outline.selection import first_offset

_MOST_UNFOLDED = 2000  # rows, at one press
_SHORT_VALUE = 60  # cells; unfolding one this short would only move it to the next row


class Outline(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "toggle_fold"),
        Binding("right,l", "unfold"),
        Binding("left,h", "fold"),
        Binding("asterisk", "unfold_all"),
        Binding("c", "copy"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.root = plain()
        self.needle = ""
        self._shown: list[Node] = []
        self._tops = [0]  # the first row of each shown node, then the end
        self._line_tops: dict[Node, list[int]] = {}
        self._laid_width = 0
        self._wanted: Node | None = None  # to go to, once our size is known

    @property
    def node(self) -> Node:
        """The one under the cursor."""
        return self._locate(self.cursor)[0] if self.count else self._wanted or self.root

    def show(self, root: Node, at: Node | None = None) -> None:
        self.root = root
        self._line_tops.clear()
        self.go_to(0)
        self.reveal(at or root)

    def update(self, root: Node) -> None:
        """Show a later version, folded and scrolled as this one is."""
        node, y = self._locate(self.cursor) if self.count else (self.root, 0)
        successor = _carry_folds(self.root, root).get(node)
        self.root = root
        self._line_tops.clear()
        self._lay_out()
        if self.cursor and successor in self._shown:
            self.go_to(self._tops[self._shown.index(successor)] + y)
        self.when_moved()

    def reveal(self, node: Node) -> None:
        """Unfold down to `node`, and show as much of it as fits."""
        for above in ancestors(node):
            above.open = True
        self._lay_out()
        self._wanted = None if self.count else node
        if self.count:
            first = last = self._shown.index(node)
            while last + 1 < len(self._shown) and self._shown[last + 1].depth > node.depth:
                last += 1
            self.go_to(self._tops[first], below=self._tops[last + 1] - self._tops[first] - 1)

    def find(self, needle: str, *, backwards: bool = False) -> bool:
        """Go to the next match."""
        self.needle = needle = needle.lower()
        self.refresh()
        if not (needle and self.count):
            return False
        node, y = self._locate(self.cursor)
        rows = [hit for hit in self._hits(node) if (hit < y if backwards else hit > y)]
        if not rows:
            if (found := next(matches(node, needle, backwards=backwards), None)) is None:
                return False
            node = found
            node.open |= not node.children and node.folds(self.width - self._indent(node))
            self.reveal(node)
            rows = self._hits(node) or [0]
        self.go_to(self.cursor - self._locate(self.cursor)[1] + rows[-backwards], below=2)
        return True

    def on_resize(self) -> None:
        if not self.count:
            self.reveal(self.node)
        elif self.width != self._laid_width:
            node, y = self._locate(self.cursor)
            share = y / self._height(node) if y else 0
            self.reveal(node)
            if share and self.count:
                self.go_to(self.cursor + int(share * self._height(node)))

    def action_toggle_fold(self) -> None:
        node = self.node
        if node.has_heading and node.folds(self.width - self._indent(node)):
            node.open = not node.open
            self.reveal(node)

    clicked = action_toggle_fold

    def action_unfold(self) -> None:
        if self.node.open:
            self.action_step(1)
        else:
            self.action_toggle_fold()

    def action_fold(self) -> None:
        node = self.node
        if node.open and node.has_heading:
            self.action_toggle_fold()
        elif node.parent and node.parent.has_heading and self.count:
            self.go_to(self._tops[self._shown.index(node.parent)])

    def action_unfold_all(self) -> None:
        unfold(self.node, _MOST_UNFOLDED)
        self.reveal(self.node)

    def action_copy(self) -> None:
        self.app.post_message(Copy(self.node.source()))

    def runs(self, y: int, width: int) -> Sequence[Run]:
        width = self._laid_width  # a frame may be drawn before we hear of a new size
        node, y = self._locate(y)
        indent = self._indent(node)
        if node.has_heading and not y:
            sign = ("▾ " if node.open else "▸ ") if node.folds(width - indent) else "  "
            parts, note = node.heading()
            margin = " " * (indent - 2) + sign, "muted", DECORATION
            runs = [margin, *row(parts, note, width - indent)]
        else:
            tops, y = self._line_tops[node], y - node.has_heading
            number = bisect_right(tops, y) - 1
            line = node.lines[number]
            runs = [
                (" " * indent, line.fill, DECORATION),
                *line.runs(width - indent, y - tops[number]),
            ]
        return _marked(runs, self.needle) if self.needle else runs

    def _indent(self, node: Node) -> int:
        return min(2 * (max(node.depth, 0) + node.has_heading), max(self._laid_width // 2, 2))

    def _locate(self, y: int) -> tuple[Node, int]:
        position = bisect_right(self._tops, y) - 1
        return self._shown[position], y - self._tops[position]

    def _lay_out(self) -> None:
        if self._laid_width != self.width:
            self._laid_width = self.width
            self._line_tops.clear()
        self._shown = list(_unfolded(self.root)) if self._laid_width > 0 else []
        heights = (self._height(node) if node.open else 1 for node in self._shown)
        self._tops = [0, *accumulate(heights)]
        self.resize_to(self._tops[-1])

    def _height(self, node: Node) -> int:
        if node not in self._line_tops:
            room = self._laid_width - self._indent(node)
            rows = (len(line.starts(room)) for line in node.lines)
            self._line_tops[node] = [0, *accumulate(rows)]
        return node.has_heading + self._line_tops[node][-1]

    def _hits(self, node: Node) -> list[int]:
        """The rows of a node's text on which a match starts."""
        hits: list[int] = []
        room = self._laid_width - self._indent(node)
        pattern = re.compile(re.escape(self.needle), re.IGNORECASE)
        for line, top in zip(node.lines, self._line_tops[node], strict=False) if node.open else ():
            for match in pattern.finditer(line.text):
                hits.append(
                    node.has_heading + top + bisect_right(line.starts(room), match.start()) - 1
                )
        return hits


def unfold(node: Node, rows: int) -> Node:
    """Open `node` level by level, until it takes about so many rows."""
    waiting = deque([node])
    while waiting and rows > 0:
        each = waiting.popleft()
        if each.folds(_SHORT_VALUE):
            each.open = True
            waiting += each.children
            rows -= len(each.children) + sum(1 + len(line.text) // 100 for line in each.lines)
    return node


def _carry_folds(old: Node, new: Node) -> dict[Node, Node]:
    """Returns the successor of each shown node that has one."""
    successors = {old: new}
    for node in _unfolded(old):
        if node in successors:
            successors[node].open = node.open
            if node.open:
                later = {child.identity(): child for child in successors[node].children}
                pairs = ((child, later.get(child.identity())) for child in node.children)
                successors |= {child: successor for child, successor in pairs if successor}
    return successors


def _unfolded(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        node.depth = node.parent.depth + 1 if node.parent else -1
        yield node
        if node.open:
            waiting += reversed(node.children)


def _marked(runs: Sequence[Run], needle: str) -> list[Run]:
    text = "".join(run[0] for run in runs if run[2] != DECORATION)
    marked, first = list(runs), first_offset(runs)
    for match in re.finditer(re.escape(needle), text, re.IGNORECASE):
        marked = overlay(marked, first + match.start(), first + match.end(), "foreground on-match")
    return marked
