"""The same loop, called from Python."""

import asyncio
import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from agent_tui.agent.agent import Agent
from agent_tui.events.commands import Answer, Quit, Submit
from agent_tui.events.durable import Event, TurnEnded
from agent_tui.events.live import ApprovalAsked, Idled, Question
from agent_tui.events.values import Json
from agent_tui.permissions.access import Access
from agent_tui.session.log import Log
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags
from agent_tui.tools.base import Call, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace


class AgentError(Exception):
    """The run ended without an answer."""

    def __init__(self, ending: TurnEnded, text: str) -> None:
        super().__init__(f"{ending.message} {ending.remedy}".strip())
        self.cause = ending.cause
        self.text = text  # the model's last words


@dataclass
class FunctionTool(Tool[Json]):
    """A plain or async function, named and described by its own name and docstring."""

    function: Callable[..., Any]
    input_schema: Json

    def __post_init__(self) -> None:
        self.name = self.function.__name__
        self.description = inspect.getdoc(self.function) or self.name

    def schema(self) -> Json:
        return self.input_schema

    def parse(self, raw: Json) -> Json:
        import jsonschema

        try:
            jsonschema.validate(raw, self.input_schema)
        except jsonschema.ValidationError as error:
            raise ToolError(f"Invalid input at {error.json_path}: {error.message}") from None
        return raw

    def target(self, args: Json, workspace: Workspace) -> str:
        return json.dumps(args)[:200]

    def access(self, args: Json, workspace: Workspace) -> Access:
        return Access()

    async def run(self, args: Json, call: Call) -> Result:
        try:
            value = await _call(self.function, **args)
        except Exception as error:
            raise ToolError(f"{type(error).__name__}: {error}") from None
        return Result(value if isinstance(value, str) else json.dumps(value, default=str))


def run_agent(
    message: str,
    *,
    system: str | None = None,
    tools: Sequence[str | FunctionTool] | None = None,
    max_rounds: int | None = None,
    approve: Callable[[str, Json], Any] | None = None,
    model: str | None = None,
    cwd: str | Path = ".",
) -> str:
    """Run until the model stops, and return its final text.

    `tools` holds your own, and the names of built-in tools and `mcp__SERVER`s; by default, all.
    `approve(tool, input)` decides each call that the rules leave open. Without it your own
    functions run, and built-in calls that would ask are denied.
    """
    own = [tool for tool in tools or () if not isinstance(tool, str)]
    names = None if tools is None else tuple(tool for tool in tools if isinstance(tool, str))
    flags = Flags(model, tools=names, system_prompt=system, max_turns=max_rounds, persist=False)
    settings = load(Path(cwd).resolve(), flags)
    if names is not None:
        servers = settings.mcp_servers.items()
        settings = replace(settings, mcp_servers={n: s for n, s in servers if f"mcp__{n}" in names})
    decide = approve or (lambda name, input: any(tool.name == name for tool in own))
    ending, failure = TurnEnded("done"), None

    async def ask(question: Question) -> Answer:
        nonlocal failure
        if not isinstance(question, ApprovalAsked):
            return Answer(question.id, "n")
        try:
            is_approved = await _call(decide, question.tool, question.input)
        except Exception as error:
            failure = error
            return Answer(question.id, "")  # deny and stop
        return Answer(question.id, "y" if is_approved else "n")

    def receive(event: Event) -> None:
        nonlocal ending
        if isinstance(event, TurnEnded):
            ending = event
        elif isinstance(event, Idled):
            agent.send(Quit("other"))

    agent = Agent(
        settings, Log.open(settings), receive, interactive=False, ask=ask, extra_tools=own
    )
    agent.send(Submit("", data=message))
    asyncio.run(agent.serve())
    text = agent.conversation.history.last_words
    if failure or ending.cause != "done":
        raise failure or AgentError(ending, text)
    return text


async def _call(function: Callable[..., Any], /, *args: Any, **fields: Any) -> Any:
    value = await asyncio.to_thread(function, *args, **fields)
    return await value if inspect.isawaitable(value) else value
