"""A call that the model asked for, as validated and as changed since."""

from typing import Any

from agent_tui.events.values import Json
from agent_tui.hooks.outcome import Outcome
from agent_tui.tools.base import AnyTool, ToolError
from agent_tui.tools.workspace import Workspace

_PATH_FIELDS = ("file_path", "notebook_path")


class Proposal:
    def __init__(self, id: str, tool: AnyTool, input: Json, workspace: Workspace) -> None:
        self.id, self.tool, self.workspace = id, tool, workspace
        self.change(input, by="")

    def change(self, input: Json, *, by: str) -> None:
        """Raises `ToolError`, and keeps the old input, if the new one is not valid."""
        args = self.tool.parse(input)
        try:
            self.access = self.tool.access(args, self.workspace)
        except (OSError, ValueError) as error:
            raise ToolError(f"Invalid input: {error}") from None
        self.input, self.args, self.changed_by = input, args, by

    @property
    def target(self) -> str:
        return self.tool.target(self.args, self.workspace)

    async def fire(self, event: str, **fields: Any) -> Outcome:
        workspace = self.workspace
        if not workspace.host.hooks.wants(event):
            return Outcome()
        # Hooks written for Claude Code compare absolute paths.
        paths = {k: str(workspace.resolve(self.input[k])) for k in _PATH_FIELDS if self._has(k)}
        about = {"tool_name": self.tool.name, "tool_input": self.input | paths}
        outcome = await workspace.fire(
            event,
            about | {"tool_use_id": self.id} | fields,
            match=self.tool.name,
            access=self.access,
        )
        workspace.pass_on(event, outcome)
        return outcome

    def _has(self, field: str) -> bool:
        return isinstance(self.input.get(field), str) and not self.tool.name.startswith("mcp__")
