"""What a session has spent: every request counts, on every branch."""

from collections.abc import Iterable

from msgspec.structs import astuple

from agent_tui.events.durable import Event, RequestEnded, RequestStarted
from agent_tui.events.values import Usage


class Tally:
    def __init__(self) -> None:
        self.requests = 0
        self.seconds = 0.0
        self.usage = Usage()
        self.known_cost = 0.0
        self.unpriced = 0  # requests

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.known_cost

    def add(self, event: RequestEnded) -> None:
        self.requests += 1
        self.seconds += event.seconds
        self.usage = Usage(*map(int.__add__, astuple(self.usage), astuple(event.usage)))
        self.known_cost += event.cost or 0
        self.unpriced += event.cost is None


class Ledger:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.total = Tally()
        self.by_model: dict[str, Tally] = {}
        self._models: dict[int, str] = {}
        for event in events:
            self.apply(event)

    def apply(self, event: Event) -> None:
        if isinstance(event, RequestStarted):
            self._models[event.request] = event.model
        elif isinstance(event, RequestEnded):
            self.total.add(event)
            model = self._models.pop(event.request, "unknown")
            self.by_model.setdefault(model, Tally()).add(event)
