"""The side pane that explains the selected call or round."""

from agent_tui.ui.inspector.pane import Inspector

__all__ = ["Inspector"]
