"""A full-screen terminal coding agent with nothing hidden."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from agent_tui.library import AgentError, FunctionTool, run_agent

__all__ = ["AgentError", "FunctionTool", "run_agent"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Loads the library on first use, so that the program's start does not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'agent_tui' has no attribute {name!r}")
    return getattr(import_module("agent_tui.library"), name)
