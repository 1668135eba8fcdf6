"""What an outline is made of."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from agent_tui.events.plain import plain as view_text
from agent_tui.events.values import View
from agent_tui.system.controls import reveal
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import NO_MARGIN, Line
from agent_tui.ui.draw.parts import Part
from agent_tui.ui.draw.views import view_lines

Content = Sequence[View | Line]

_PIECE = 100_000  # characters
_QUOTE = NO_MARGIN.add("│ ", "faint", "│ ")


class Node:
    """A heading that unfolds to text and to more nodes. Neither is made until it is needed."""

    parent: "Node | None" = None
    index = 0  # among its siblings
    depth = -1  # set as it is laid out
    open = False
    has_heading = True

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        """Its parts, and a note for the right edge."""
        return (), ()

    def identity(self) -> object:
        """Tells which of its siblings it is, in a later version of the same outline."""
        return tuple(self.heading()[0][:1])

    def folds(self, width: int) -> bool:
        return self.has_heading

    def source(self) -> str:
        """What copying it gives."""
        return "\n".join(child.source() for child in self.children)

    def may_hold(self, needle: str) -> bool:
        """False saves a search from looking inside. `needle` is in lower case."""
        return True

    def holds(self, needle: str) -> bool:
        """Whether its own heading or text matches."""
        heading = "".join(text for text, _ in self.heading()[0])
        return needle in heading.lower() or any(needle in line.text.lower() for line in self.lines)

    @cached_property
    def lines(self) -> Sequence[Line]:
        return self._lines()

    @cached_property
    def children(self) -> Sequence["Node"]:
        children = self._children()
        for index, child in enumerate(children):
            child.parent, child.index = self, index
        return children

    def _lines(self) -> Sequence[Line]:
        return ()

    def _children(self) -> Sequence["Node"]:
        return ()


class Section(Node):
    def __init__(
        self,
        *title: Part,
        note: str = "",
        content: Content = (),
        children: Callable[[], Sequence[Node]] = tuple,
        open: bool = False,
        reveal: bool = False,
    ) -> None:
        self._title, self._note, self._content, self._reveal = title, note, content, reveal
        self._make_children = children
        self.has_heading = bool(title)
        self.open = open or not title

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        return self._title, [(self._note, "muted")]

    def source(self) -> str:
        texts = (part.text if isinstance(part, Line) else view_text(part) for part in self._content)
        return "\n".join(texts) or super().source()

    def _lines(self) -> Sequence[Line]:
        return view_lines(self._content, reveal=self._reveal)

    def _children(self) -> Sequence[Node]:
        return self._make_children()


class Prose(Node):
    """Unfolds to its exact text. A long one unfolds to pieces, as wrapping it all would be slow."""

    style = ""

    @property
    @abstractmethod
    def text(self) -> str: ...

    def source(self) -> str:
        return self.text

    def _lines(self) -> Sequence[Line]:
        return () if self.children else code_lines(reveal(self.text), "", self.style, _QUOTE)

    def _children(self) -> Sequence[Node]:
        text, start, pieces = self.text, 0, []
        while len(text) > _PIECE and start < len(text):
            end = min(start + _PIECE, len(text))
            end = (text.rfind("\n", start, end) + 1 or end) if end < len(text) else end
            pieces.append(_Piece(self, start, end))
            start = end
        return pieces


class _Piece(Prose):
    def __init__(self, whole: Prose, start: int, end: int) -> None:
        self._whole, self._start, self._end = whole, start, end
        self.style, self.open = whole.style, not start

    @property
    def text(self) -> str:
        return self._whole.text[self._start : self._end]

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        return [(f"characters {self._start + 1:,} to {self._end:,}", "muted")], ()

    def may_hold(self, needle: str) -> bool:
        return needle in self.text.lower()


def plain(*content: View | Line) -> Node:
    """Text with no heading, which is always shown."""
    return Section(content=content)


def listing(nodes: Sequence[Node]) -> Node:
    """A root for `nodes`."""
    return Section(children=lambda: nodes)
