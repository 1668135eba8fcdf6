"""Keeps a view that follows a fast session from being redrawn for every event."""

from collections.abc import Callable

from textual.message_pump import MessagePump


class Paced:
    """Calls `action` once, `seconds` after the first of any number of requests."""

    def __init__(self, owner: MessagePump, seconds: float, action: Callable[[], object]) -> None:
        self._owner, self._seconds, self._action = owner, seconds, action
        self._due = False

    def request(self) -> None:
        if not self._due:
            self._due = True
            self._owner.set_timer(self._seconds, self._run)

    def _run(self) -> None:
        self._due = False
        self._action()
