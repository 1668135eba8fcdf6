"""Agent: hand a task to a subagent."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Literal

from msgspec import Meta

from agent_tui.events.values import Markdown, Mode, View
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, Result, Tool
from agent_tui.tools.workspace import Workspace


class AgentInput(Input, frozen=True):
    description: Annotated[str, Meta(description="A few words")]
    prompt: str
    subagent_type: str = "general-purpose"
    model: str | None = None
    run_in_background: bool = False
    isolation: Literal["worktree"] | None = None
    max_turns: Annotated[int, Meta(ge=1)] | None = None
    tools: tuple[str, ...] | None = None
    permission_mode: Mode | None = None


class AgentTool(Tool[AgentInput]):
    name = "Agent"
    description = (
        "Give a task to a subagent with a fresh context. It sees only your prompt, so include all "
        "it needs; you get only its report. Several in one reply run at once. max_turns, tools and "
        "permission_mode can only narrow what it may do."
    )
    input_type = AgentInput
    concurrent = main_only = True

    def __init__(self, delegate: Callable[[AgentInput, Call], Awaitable[Result]]) -> None:
        self._delegate = delegate

    def target(self, args: AgentInput, workspace: Workspace) -> str:
        return f"{args.subagent_type}: {args.description}"

    def access(self, args: AgentInput, workspace: Workspace) -> Access:
        return Access(name=args.subagent_type, internal=True)  # each call that it makes is judged

    async def preview(self, args: AgentInput, call: Call) -> tuple[View, ...]:
        return (Markdown(args.prompt),)

    async def run(self, args: AgentInput, call: Call) -> Result:
        return await self._delegate(args, call)
