"""Finds text in an outline, also in what is folded and not yet decoded."""

from collections.abc import Callable, Iterator

from agent_tui.ui.outline.nodes import Node


def matches(start: Node, needle: str, *, backwards: bool) -> Iterator[Node]:
    """The nodes that hold `needle`, from `start` onwards and round again to `start`."""
    step = _before if backwards else _after
    # The way back must lead through nodes that cannot match, to end at `start`.
    above = {id(node) for node in ancestors(start)}
    node = start
    while True:
        node = step(node, lambda n: id(n) in above or n.may_hold(needle))
        if node.may_hold(needle) and node.holds(needle):
            yield node
        if node is start:
            return


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _after(node: Node, enter: Callable[[Node], bool]) -> Node:
    if enter(node) and node.children:
        return node.children[0]
    while node.parent:
        if node.index + 1 < len(node.parent.children):
            return node.parent.children[node.index + 1]
        node = node.parent
    return node


def _before(node: Node, enter: Callable[[Node], bool]) -> Node:
    if node.parent:
        if not node.index:
            return node.parent
        node = node.parent.children[node.index - 1]
    while enter(node) and node.children:
        node = node.children[-1]
    return node
