"""What a session shows until something is said."""

from collections.abc import Iterable
from pathlib import Path

from agent_tui import __version__
from agent_tui.events.durable import Event, Prompted, Shown
from agent_tui.events.live import Replayed
from agent_tui.settings.folders import abbreviate
from agent_tui.ui.bars import Bar, Bars

_DEMO = (
    "This is a scripted demo. No model is called and nothing is spent.",
    "The loop, the tools and the approvals are real, in a scratch project.",
    "Press Enter to send the prompt below.",
)
_TIPS = {
    "Ctrl+O": "inspect any call, and why it was allowed",
    "/raw": "the exact bytes of every request",
    "Esc Esc": "go back to any prompt or round",
}


class Welcome(Bars):
    def __init__(self, cwd: Path, *, demo: bool) -> None:
        super().__init__()
        place = "demo" if demo else abbreviate(cwd)
        self._greeting = [
            Bar(),
            Bar([("   agent-tui", "accent bold"), (f" {__version__} · {place}", "muted")]),
            Bar(),
            *(
                [Bar([(f"   {line}", "")]) for line in _DEMO]
                if demo
                else [Bar([(f"   {key:<10}", ""), (tip, "muted")]) for key, tip in _TIPS.items()]
            ),
            Bar(),
        ]

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Replayed):
                used = any(isinstance(past, Prompted | Shown) for past in event.branch)
                self.show(*() if used else self._greeting)
            elif isinstance(event, Prompted | Shown):
                self.show()
