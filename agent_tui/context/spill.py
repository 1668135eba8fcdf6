"""Bounds tool results before they are first sent, since history cannot be trimmed afterwards."""

from pathlib import Path

from agent_tui.api.models import Model
from agent_tui.events.values import Diff, Json, Text, View
from agent_tui.session.blocks import CHARS_PER_TOKEN, estimate, text_block
from agent_tui.system.excerpt import excerpt
from agent_tui.system.secrets import redact
from agent_tui.system.text import well_formed

Content = str | tuple[Json, ...]

_LARGEST_RESULT = 60_000
_SMALLEST_EXCERPT = 600
_USUAL_DIFF = 6_000
_TOLERANCE = 1_000  # a tool that pages to the limit adds its own note


def result_limit(model: Model) -> int:
    """In characters: about a sixth of a small window."""
    return min(_LARGEST_RESULT, model.window * 2 // 5)


def fit_views(views: tuple[View, ...], input: Json) -> tuple[View, ...]:
    """A short call can change a long file. The log keeps a diff in proportion to the call."""
    fitted: list[View] = []
    for view in views:
        if isinstance(view, Diff) and len(view.patch) > _USUAL_DIFF:
            room = _USUAL_DIFF + int(3 * estimate(input) * CHARS_PER_TOKEN)
            if len(view.patch) > room:
                kept = view.patch[: view.patch.rfind("\n", 0, room) + 1]
                fitted += Diff(view.path, kept), Text("The change goes on; /diff shows all of it.")
                continue
        fitted.append(view)
    return tuple(fitted)


class RoundBudget:
    """Room for one round's results: about a third of the window."""

    def __init__(self, model: Model, folder: Path) -> None:
        self._single = result_limit(model) + _TOLERANCE
        self._left = model.window * 4 // 5
        self._folder = folder

    def fit(self, call: str, content: Content) -> Content:
        """`content`, safe to send and never blank."""
        if isinstance(content, str):
            return self._fit_text(call, content) if content.strip() else "(no output)"
        texts = [block["text"] for block in content if block["type"] == "text"]
        if sum(map(len, texts)) > self._room():
            others = (block for block in content if block["type"] != "text")
            content = (text_block("\n".join(texts)), *others)
        fitted = tuple(
            text_block(self._fit_text(call, block["text"])) if block["type"] == "text" else block
            for block in content
            if block["type"] != "text" or block["text"].strip()
        )
        return fitted or "(no output)"

    def _room(self) -> int:
        return max(_SMALLEST_EXCERPT, min(self._single, self._left))

    def _fit_text(self, call: str, text: str) -> str:
        text = excerpt(well_formed(redact(text)), self._room(), self._folder, call)
        self._left -= len(text)
        return text
