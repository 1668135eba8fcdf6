"""What the hooks of one event decided, taken together."""

from typing import Any

from msgspec import Struct

from agent_tui.events.values import Decision, Json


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
