"""/redo: reverse the latest undo or rewind."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.agent.rewind import travel
from agent_tui.agent.slash.registry import CommandError
from agent_tui.agent.slash.undo import require_user
from agent_tui.checkpoints.journal import WentBack
from agent_tui.events.commands import Rewind
from agent_tui.events.values import View

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def redo(agent: "Agent", args: str) -> Sequence[View]:
    require_user(agent, args, "/redo")
    undone: list[WentBack] = []
    for record in await agent.host.checkpoints.records():
        if isinstance(record, WentBack):
            undone = undone[:-1] if record.redo else [*undone, record]
    if not undone:
        raise CommandError("Nothing has been undone.")
    back = Rewind(undone[-1].seq, code=True, conversation=undone[-1].conversation)
    await travel(agent, back, "Return to where you were before going back?", redo=True)
    return []
