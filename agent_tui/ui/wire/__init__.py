"""The wire view: every request of the session, as it was sent and answered."""

from agent_tui.ui.wire.screen import WireScreen

__all__ = ["WireScreen"]
