"""What a tool is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import msgspec

from agent_tui.events.durable import StopCause, TurnEnded
from agent_tui.events.live import CallOutput
from agent_tui.events.plain import json_text
from agent_tui.events.values import Json, Text, View
from agent_tui.permissions.access import Access
from agent_tui.tools.schema import schema_of
from agent_tui.tools.workspace import Workspace

InputT = TypeVar("InputT")


class ToolError(Exception):
    """The call could not be done. The message tells the model how to correct itself."""


class Halt(Exception):
    """Ends the turn, from wherever it is raised."""

    def __init__(self, cause: StopCause, message: str = "") -> None:
        super().__init__(message)
        self.ending = TurnEnded(cause, message)


class Input(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A tool's typed input. `Annotated[..., Meta(description=...)]` explains a field."""


class Result(msgspec.Struct, frozen=True):
    content: str | tuple[Json, ...]  # for the model: text, or content blocks
    summary: str = ""  # a few words for the transcript's row
    views: tuple[View, ...] = ()  # for people, where they should see something else
    failed: bool = False  # it ran and went badly, like a command's non-zero exit
    response: Json | None = None  # a hook's `tool_response`


@dataclass(frozen=True)
class Call:
    id: str
    workspace: Workspace
    read_only: bool = False  # as its verdict found

    def progress(self, text: str) -> None:
        self.workspace.emit(CallOutput(self.id, text))


class Tool(ABC, Generic[InputT]):
    name: str
    description: str
    input_type: type[InputT]
    concurrent = False  # safe to run beside other concurrent calls
    needs_user = False  # not offered headless
    main_only = False  # not offered to subagents
    deferred = False  # hidden from the model until it is searched for

    @cached_property
    def definition(self) -> Json:
        definition = {"name": self.name, "description": self.description}
        return definition | {"input_schema": self.schema()}

    def schema(self) -> Json:
        return schema_of(self.input_type)

    def parse(self, raw: Json) -> InputT:
        try:
            return msgspec.convert(raw, self.input_type, strict=False)
        except msgspec.ValidationError as error:
            fields = ", ".join(self.definition["input_schema"].get("properties", ()))
            raise ToolError(f"Invalid input: {error}. {self.name} takes: {fields}.") from None

    @abstractmethod
    def target(self, args: InputT, workspace: Workspace) -> str:
        """The path, pattern or command that names this call in one line."""

    @abstractmethod
    def access(self, args: InputT, workspace: Workspace) -> Access:
        """What the call touches. The verdict derives read-only and destructive from it."""

    async def preview(self, args: InputT, call: Call) -> tuple[View, ...]:
        """What the user sees when asked. A `ToolError` fails the call without asking."""
        return (Text(json_text(args), "json"),)

    @abstractmethod
    async def run(self, args: InputT, call: Call) -> Result:
        """Esc cancels this coroutine, which then has 100 ms to stop."""


AnyTool = Tool[Any]
