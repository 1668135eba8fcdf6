"""Follows a run's events to what its result reports."""

import time

from agent_tui.conversation.conversation import Conversation
from agent_tui.events import durable as ev
from agent_tui.events.plain import plain
from agent_tui.events.values import Json, Usage
from agent_tui.session.ledger import Ledger

_EXIT_CODES = {"done": 0, "max_turns": 3, "max_budget": 3, "hook_cap": 3}
_SUBTYPES = {
    "done": "success",
    "max_turns": "error_max_turns",
    "max_budget": "error_max_budget_usd",
}


class Outcome:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.text = ""
        self.ending = ev.TurnEnded("done")
        self.denials: list[Json] = []
        self._began = time.monotonic()
        self._ledger = Ledger()
        self._rounds = 0
        self._stop_reason: str | None = None
        self._open_calls: dict[str, Json] = {}

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.ending.cause, 1)

    def apply(self, event: ev.Event) -> None:
        self._ledger.apply(event)
        match event:
            case ev.Replied():
                self._open_calls |= {b["id"]: b for b in event.content if b["type"] == "tool_use"}
                if not event.agent:
                    self._note_reply(event)
            case ev.CallFinished() if use := self._open_calls.pop(event.call, None):
                if event.state == "denied":
                    denial = {"tool_name": use["name"], "tool_input": use["input"]}
                    self.denials.append(denial | {"tool_use_id": event.call})
            case ev.Shown():
                self.text = "\n\n".join(map(plain, event.views))
            case ev.TurnEnded():
                self.ending = event

    def _note_reply(self, reply: ev.Replied) -> None:
        self.text = self._conversation.history.last_words
        self._rounds += 1
        self._stop_reason = reply.stop_reason

    def result(self) -> Json:
        """In the shape of Claude Code's result object."""
        total, ending = self._ledger.total, self.ending
        result: Json = {
            "type": "result",
            "subtype": _SUBTYPES.get(ending.cause, "error_during_execution"),
            "is_error": ending.cause != "done",
            "num_turns": self._rounds,
            "duration_ms": round((time.monotonic() - self._began) * 1000),
            "duration_api_ms": round(total.seconds * 1000),
            "stop_reason": self._stop_reason,
            "total_cost_usd": total.cost,
            "usage": api_usage(total.usage),
            "modelUsage": {
                model: {
                    "inputTokens": tally.usage.input,
                    "outputTokens": tally.usage.output,
                    "cacheReadInputTokens": tally.usage.cache_read,
                    "cacheCreationInputTokens": tally.usage.cache_write,
                    "webSearchRequests": tally.usage.web_searches,
                    "costUSD": tally.cost,
                }
                for model, tally in self._ledger.by_model.items()
            },
            "permission_denials": self.denials,
        }
        if ending.cause == "done":
            return result | {"result": self.text}
        return result | {"errors": [ending.message or "Interrupted."]}


def api_usage(usage: Usage) -> Json:
    return {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "cache_read_input_tokens": usage.cache_read,
        "cache_creation_input_tokens": usage.cache_write,
        "server_tool_use": {"web_search_requests": usage.web_searches},
    }
