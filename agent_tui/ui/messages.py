"""The Textual messages that pass between the worker, the panes and the App."""

from dataclasses import dataclass

from textual.message import Message

from agent_tui.events.commands import Command
from agent_tui.events.durable import Event


@dataclass
class Arrived(Message):
    """One frame's events from the worker. The App hands them to each pane's `apply`."""

    events: list[Event]


@dataclass
class Send(Message):
    """A pane has a command for the session."""

    command: Command


@dataclass
class Selected(Message):
    """The user picked a row: a call, or a reply (`call` is empty) of request `request`."""

    request: int
    call: str = ""


@dataclass
class OpenWire(Message):
    request: int | None = None  # None: the latest


@dataclass
class Reveal(Message):
    """Show the transcript's row for this request."""

    request: int


@dataclass
class Copy(Message):
    text: str


@dataclass
class SessionFailed(Message):
    """The worker's session ended on an exception."""

    error: Exception
