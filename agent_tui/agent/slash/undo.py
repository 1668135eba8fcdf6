"""/undo: take back the last turn, in the files and in the conversation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.agent.rewind import travel
from agent_tui.agent.slash.registry import CommandError
from agent_tui.checkpoints.journal import Began
from agent_tui.events.commands import Rewind
from agent_tui.events.durable import Durable, Prompted, RequestStarted, TurnEnded
from agent_tui.events.values import View

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_QUOTED = 50


async def undo(agent: "Agent", args: str) -> Sequence[View]:
    require_user(agent, args, "/undo")
    records = await agent.host.checkpoints.records()
    prompt = _last_opening(agent.host.log.branch, {r.seq for r in records if isinstance(r, Began)})
    if prompt is None:
        raise CommandError("There is no turn to undo.")
    words = " ".join((prompt.typed or prompt.text).split())
    quote = words if len(words) <= _QUOTED else f"{words[:_QUOTED]}…"
    await travel(agent, Rewind(prompt.seq, code=True, conversation=True), f"Undo “{quote}”?")
    return []


def _last_opening(branch: Sequence[Durable], turns: set[int]) -> Prompted | None:
    """The prompt that opened the last turn, rather than one that steered it."""
    opening = unanswered = None
    for event in branch:
        if isinstance(event, Prompted) and not event.agent:
            unanswered = unanswered or event
        elif isinstance(event, RequestStarted | TurnEnded) and not event.agent:
            unanswered = None
        if event.seq in turns:
            opening = unanswered or opening
    return opening


def require_user(agent: "Agent", args: str, command: str) -> None:
    if args.strip():
        raise CommandError(f"{command} takes no arguments. Esc Esc picks any earlier point.")
    if agent.host.ask is None:
        raise CommandError(f"{command} asks before it acts, so resume the session without -p.")
