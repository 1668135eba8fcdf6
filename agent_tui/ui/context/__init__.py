"""The context view: what fills the model's window, and the means to change it."""

from agent_tui.ui.context.screen import ContextScreen

__all__ = ["ContextScreen"]
