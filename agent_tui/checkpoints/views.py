"""Changes, as something to show."""

import stat
from dataclasses import dataclass, field

from agent_tui.checkpoints.versions import FOLDER, Version
from agent_tui.events.values import Diff
from agent_tui.system.diffs import MOST_LINES, Patch
from agent_tui.system.text import decode

Side = tuple[Version | None, bytes | None]  # the content is None where no copy is kept


@dataclass
class Differences:
    """Gathers diffs for one screen, up to a budget."""

    diffs: list[Diff] = field(default_factory=list)
    _input: int = 16_000_000  # bytes left to compare
    _output: int = 2_000_000  # characters left to show

    def add(self, name: str, before: Side, after: Side) -> str:
        """Returns a few words on the change."""
        size = len(before[1] or b"") + len(after[1] or b"")
        lines = max((data or b"").count(b"\n") for _, data in (before, after))
        if size > self._input or lines > MOST_LINES:
            return "too much to show"
        self._input -= size
        words, diff = _difference(name, before, after)
        if diff and len(diff.patch) > self._output:
            return f"{words}, too much to show"
        if diff:
            self._output -= len(diff.patch)
            self.diffs.append(diff)
        return words


def _difference(name: str, before: Side, after: Side) -> tuple[str, Diff | None]:
    (old, old_data), (new, new_data) = before, after
    words = ["created"] if old is None else ["deleted"] if new is None else ["changed"]
    if old and new and old.kind == new.kind and old.permissions != new.permissions:
        words.append(f"mode {old.permissions:o} → {new.permissions:o}")
    if FOLDER in (old, new):
        return ", ".join([*words, "folder"]), None
    if any(version and version.kind == stat.S_IFLNK for version in (old, new)):
        words.append("link")
    if old_data is None or new_data is None:
        return ", ".join([*words, "no copy kept"]), None
    if (old_text := decode(old_data)) is None or (new_text := decode(new_data)) is None:
        return ", ".join([*words, "binary"]), None
    patch = Patch(old_text.text, new_text.text)
    if not patch.hunks:
        return ", ".join(words), None
    return ", ".join([*words, patch.summary]), Diff(name, patch.text)
