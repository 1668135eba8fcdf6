"""JSON as nodes. A value is decoded when it comes into view, one level at a time."""

from collections.abc import Sequence
from functools import cached_property

import msgspec
from msgspec import Raw

from agent_tui.session import rawjson
from agent_tui.session.rawjson import Key, Place, members, opening, string
from agent_tui.ui.draw import units
from agent_tui.ui.draw.parts import Part, joined
from agent_tui.ui.outline.nodes import Node, Prose

_PREVIEW = 400  # bytes
_DEEPEST = 400  # levels; each one reads all that is below it again, so the rest shows as text
_TELLING = ("text", "thinking", "partial_json", "content", "input", "description")


class JsonNode(Prose):
    style = "string"
    remark: Sequence[Part] = ()  # stands in place of its size

    def __init__(self, key: Key, raw: Raw, label: Sequence[Part] = (), nesting: int = 0) -> None:
        self.key, self.raw, self._label, self._nesting = key, raw, label, nesting

    @classmethod
    def of(cls, key: Key, value: object, label: Sequence[Part] = ()) -> "JsonNode":
        return cls(key, Raw(msgspec.json.encode(value)), label)

    def at(self, place: Place) -> "JsonNode":
        """The node at `place`, or the nearest one above it."""
        node = self
        for key in place:
            found = (c for c in node.children if isinstance(c, JsonNode) and c.key == key)
            if (child := next(found, None)) is None:
                break
            node = child
        return node

    def heading(self) -> tuple[Sequence[Part], Sequence[Part]]:
        name = (f"{self.key}: ", "muted" if isinstance(self.key, int) else "function")
        note = self.remark or [(units.size(len(self.raw)), "muted")] * (len(self.raw) >= 200)
        if not self.open:
            return [*(self._label or [name]), *self._preview], note
        count = len(self.children)
        shape = {b"{": "{…}", b"[": f"[{count:,}]"}.get(opening(self.raw), "")
        return [*(self._label or [name]), (shape, "muted")], note

    def identity(self) -> object:
        return self.key

    def folds(self, width: int) -> bool:
        if self.open or (opening(self.raw) in b"{[" and len(self.raw) > 2):
            return True
        named = sum(len(text) for text, _ in self._label) or len(str(self.key)) + 2
        return named + len(self.raw) > min(width, 200) or b"\\n" in bytes(self.raw)

    def source(self) -> str:
        return string(self.raw) or rawjson.pretty(self.raw)

    def may_hold(self, needle: str) -> bool:
        return self._named(needle) or written(needle) in rawjson.source(self.raw).lower()

    def holds(self, needle: str) -> bool:
        return self._named(needle) or (not self.children and needle in self.text.lower())

    def _named(self, needle: str) -> bool:
        name = self.key if isinstance(self.key, str) else ""
        return needle in "".join((name, *(text for text, _ in self._label))).lower()

    @cached_property
    def _preview(self) -> Sequence[Part]:
        kind = opening(self.raw)
        if kind in b"{[" and (told := gist(self.raw)):
            first, space, rest = told.partition(" ") if kind == b"{" else ("", "", told)
            closing = "}" if kind == b"{" else "]"
            return [(kind.decode(), "muted"), (first, ""), (space + rest + closing, "muted")]
        style = "string" if kind == b'"' else "muted" if kind in b"{[" else "number"
        return [(_start(self.raw), style)]

    @cached_property
    def text(self) -> str:
        """A string's value, or the source of something that cannot be decoded."""
        return "" if bytes(self.raw) == b'""' else string(self.raw) or rawjson.source(self.raw)

    def _children(self) -> Sequence[Node]:
        if self._nesting < _DEEPEST and (inner := members(self.raw)):
            return [JsonNode(key, value, nesting=self._nesting + 1) for key, value in inner.items()]
        return super()._children()


def document(data: bytes) -> JsonNode:
    """A root for a whole body, which need not be JSON."""
    root = JsonNode("", Raw(data.strip()))
    root.has_heading, root.open = False, True
    return root


def gist(raw: Raw, depth: int = 0) -> str:
    """What a message, block, tool or list of them is, in a line. Other values give ""."""
    inner = members(raw) if depth < 5 else {}
    if opening(raw) == b"[":
        told = (
            string(members(v).get("name")) or gist(v, depth + 1) for v in list(inner.values())[:20]
        )
        return ", ".join(filter(None, told))
    kind = string(inner.get("role")) or string(inner.get("type"))
    name = string(inner.get("name"))
    detail = next((inner[key] for key in _TELLING if key in inner), None)
    if detail is None or not (kind or name):
        return kind if "source" in inner or "data" in inner else ""
    if opening(detail) == b"[":
        told = (gist(value, depth + 1) for value in list(members(detail).values())[:8])
        return joined((kind, ", ".join(filter(None, told))))
    return " ".join(filter(None, (kind, name, _start(detail))))


def _start(raw: Raw) -> str:
    return str(memoryview(raw)[:_PREVIEW], "utf-8", "ignore") + "…" * (len(raw) > _PREVIEW)


def written(needle: str) -> str:
    """As it would stand inside a JSON string."""
    return msgspec.json.encode(needle).decode()[1:-1]
