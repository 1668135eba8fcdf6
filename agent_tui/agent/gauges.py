"""The figures behind the context meter."""

import time
from collections.abc import Callable

from agent_tui.context.report import recache_cost, report
from agent_tui.conversation.conversation import Conversation
from agent_tui.events import durable as ev
from agent_tui.events.live import ContextReported, Metered
from agent_tui.session.ledger import Ledger

_CACHE_SECONDS = {"5m": 300, "1h": 3600}
_MOVES_THE_METER = (
    ev.RequestStarted,
    ev.Replied,
    ev.TurnEnded,
    ev.Compacted,
    ev.CompactionRevised,
    ev.BlockDropped,
    ev.ModelChanged,
)


class Gauges:
    def __init__(self, conversation: Conversation, sink: Callable[[ev.Event], None]) -> None:
        self._conversation, self._sink = conversation, sink
        self.ledger = Ledger(conversation.workspace.host.log.events)
        self._this_run = Ledger()

    def spent(self) -> float | None:
        """Since the program started, which is what a budget bounds."""
        return self._this_run.total.cost

    def apply(self, event: ev.Event) -> None:
        if isinstance(event, ev.RequestStarted | ev.RequestEnded):
            self.ledger.apply(event)
            self._this_run.apply(event)
        if isinstance(event, _MOVES_THE_METER):
            self._sink(self.meter())

    def meter(self) -> Metered:
        history, model = self._conversation.history, self._conversation.model
        return Metered(
            history.tokens,
            model.window,
            model.compact_at,
            history.estimated and history.tokens > 0,
            history.last_reply.usage.cache_share if history.last_reply else None,
            self.ledger.total.cost,
            history.rounds,
        )

    def context(self) -> ContextReported:
        conversation = self._conversation
        if conversation.history.preamble is None:
            conversation.toolbox.publish(conversation.history, conversation.model)
        return report(conversation.history, conversation.model, conversation.cache, self.meter())

    def cold_start(self, model_name: str) -> tuple[float | None, str]:
        """What the next request to this model costs with nothing cached, and that in words."""
        conversation = self._conversation
        model, tokens = conversation.workspace.host.client.model(model_name), self.meter().tokens
        cost = recache_cost(model, tokens, conversation.cache)
        price = "at an unknown price" if cost is None else f"for about ${cost:.2f}"
        return cost, f"The next request sends {tokens:,} tokens uncached, {price}."

    def cache_is_cold(self) -> bool:
        conversation, last = self._conversation, self._conversation.history.last_reply
        return last is not None and (
            time.time() - last.at > _CACHE_SECONDS[conversation.cache]
            or last.model != conversation.model.id
        )
