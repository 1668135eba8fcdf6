"""What the hooks of one event decided, taken together."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from agent_tui.events.values import Decision, Json

_STRICTEST_FIRST: tuple[Decision, ...] = ("deny", "ask", "allow")


class Outcome(Struct, frozen=True):
    blocked: str | None = None  # the reason, whatever blocking means for this event
    halt: str | None = None  # the reason to end the turn now
    decision: Decision | None = None  # PreToolUse and PermissionRequest
    reason: str = ""  # for `decision`
    input: Json | None = None  # replaces the call's
    output: Any = None  # replaces the call's result
    rules: tuple[str, ...] = ()  # PermissionRequest: allow these for the session
    context: tuple[str, ...] = ()  # for the model
    title: str = ""  # SessionStart
    first_message: str = ""  # SessionStart
    path: str = ""  # WorktreeCreate


def combine(outcomes: Sequence[Outcome]) -> Outcome:
    """The strictest decision wins, reasons add up, and the last hook's replacement stands."""

    def last(field: str, unset: Any) -> Any:
        values = (getattr(outcome, field) for outcome in reversed(outcomes))
        return next((value for value in values if value != unset), unset)

    decided = {outcome.decision for outcome in outcomes}
    decision = next((each for each in _STRICTEST_FIRST if each in decided), None)
    allowed = decision == "allow"
    return Outcome(
        blocked="\n".join(o.blocked for o in outcomes if o.blocked) or None,
        halt="\n".join(o.halt for o in outcomes if o.halt) or None,
        decision=decision,
        reason="\n".join(o.reason for o in outcomes if o.reason and o.decision == decision),
        input=last("input", None),
        output=last("output", None),
        rules=tuple(rule for o in outcomes for rule in o.rules if allowed),
        context=tuple(text for o in outcomes for text in o.context),
        title=last("title", ""),
        first_message=last("first_message", ""),
        path=last("path", ""),
    )
