"""The model, the mode and the branch."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from agent_tui.events.durable import Event
from agent_tui.events.live import Configured, Idled
from agent_tui.events.values import Effort, Mode
from agent_tui.settings.folders import project_root
from agent_tui.settings.values import Settings
from agent_tui.ui.bars import Bar, Bars
from agent_tui.ui.draw.parts import Part, cells
from agent_tui.ui.draw.text import elide

_MODES: dict[Mode, Part] = {
    "default": ("default", "muted"),
    "acceptEdits": ("accept edits", "success bold"),
    "plan": ("plan", "accent bold"),
    "dontAsk": ("don't ask", "warning bold"),
    "bypassPermissions": ("bypass permissions", "error bold"),
}
_GAP = (" · ", "faint")
_LONGEST_MODEL = 24
_SHORTEST_BRANCH = 6  # with less room, it is left out


def git_branch(project: Path) -> str:
    """The branch, or the commit of a detached head. Empty outside a repository."""
    with suppress(OSError, ValueError):
        git = project / ".git"
        if git.is_file():  # a worktree or a submodule
            git = project / git.read_text("utf-8").removeprefix("gitdir:").strip()
        head = (git / "HEAD").read_text("utf-8").strip()
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:7]
    return ""


class Footer(Bars):
    """The mode is always whole: the branch gives way to it, and then the meter."""

    def __init__(self, settings: Settings, *, demo: bool) -> None:
        super().__init__()
        self._project, self._demo = settings.project, demo
        self._describe(settings.model, settings.effort, settings.mode)

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Configured):
                self._project = project_root(Path(event.cwd))
                self._describe(event.model, event.effort, event.mode)
            elif isinstance(event, Idled):
                self._describe(*self._described)

    def _describe(self, model: str, effort: Effort | None, mode: Mode) -> None:
        self._described = model, effort, mode
        short = elide(model.removeprefix("claude-"), _LONGEST_MODEL, middle=True)
        name = f"{short} {effort or ''}".strip()
        told = ("scripted demo", "warning bold") if self._demo else (name, "")
        self._parts: list[Part] = [(" ", ""), told, _GAP, _MODES[mode]]
        self._branch = git_branch(self._project)
        self.styles.min_width = cells(self._parts)
        self.on_resize()

    def on_resize(self) -> None:
        room = self.size.width - cells([*self._parts, _GAP])
        fits = 0 < min(len(self._branch), _SHORTEST_BRANCH) <= room
        self.show(Bar([*self._parts, *[_GAP, (self._branch, "muted")] * fits]))
