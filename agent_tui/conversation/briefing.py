"""Facts that change, and so cannot be in the frozen system prompt.

Each is appended whenever the history lacks its current wording. That one rule covers the first
request, a new day, a resumed session, a rewind and a compaction.
"""

import sys
import time
from collections.abc import Iterable
from pathlib import Path

from agent_tui.context.agents import find_agents
from agent_tui.context.instructions import Instruction, Instructions
from agent_tui.context.skills import find_skills
from agent_tui.conversation.toolbox import Toolbox
from agent_tui.events.durable import ContextAdded, Noticed
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Text
from agent_tui.session.blocks import text_block
from agent_tui.session.history import History
from agent_tui.settings import store
from agent_tui.tools.workspace import Workspace

_PLANNING = (
    "Plan mode is on. Research with read-only tools and change nothing. When you know what to do, "
    "present the plan with ExitPlanMode if you have that tool, or else as your answer."
)
_NOT_PLANNING = "Plan mode is off: you may change things."
_APPROVED_IMPORTS = "outside_imports"


class Briefing:
    def __init__(self, workspace: Workspace, toolbox: Toolbox, *, instructed: bool) -> None:
        self._workspace, self._toolbox, self._instructed = workspace, toolbox, instructed
        self._instructions = self._read_instructions()
        self._declined: set[Path] = set()
        self._warned: set[str] = set()

    async def update(self, history: History) -> None:
        workspace, host = self._workspace, self._workspace.host
        git = "a git repository" if (host.settings.project / ".git").exists() else "not under git"
        place = f"Working folder: {workspace.cwd} ({git}). Platform: {sys.platform}."
        self._state(history, "environment", f"{place} Date: {time.strftime('%Y-%m-%d')}.")
        self.update_round(history)
        if "Agent" in self._toolbox.fixed:
            agents = find_agents(host.settings, host.policy, self._warn).values()
            lines = [f"- {agent.name}: {agent.description}" for agent in agents]
            self._state(history, "agents", "\n".join(["Subagent types:", *lines]))
        if "Skill" in self._toolbox.fixed:
            skills = find_skills(host.settings, host.policy, self._warn).values()
            if lines := [f"- {s.name}: {s.description}" for s in skills if s.model_may_call]:
                self._state(history, "skills", "\n".join(["Skills:", *lines]))
        if self._instructed:
            self._instructions = self._read_instructions()
            await self._instruct(history, self._instructions.at_start())

    def update_round(self, history: History) -> None:
        """The facts that can change within a turn."""
        tools = history.preamble.tools if history.preamble else ()
        if hidden := ", ".join(tool["name"] for tool in tools if tool.get("defer_loading")):
            self._state(
                history, "deferred-tools", f"Load these with ToolSearch to use them: {hidden}"
            )
        for server, advice in self._toolbox.server_advice().items():
            self._state(history, f"mcp:{server}", f"From the MCP server {server}:\n{advice}")
        if self._workspace.mode == "plan":
            self._state(history, "mode", _PLANNING)
        elif "mode" in history.told:
            self._state(history, "mode", _NOT_PLANNING)

    async def touch(self, paths: Iterable[Path], history: History) -> None:
        for path in paths if self._instructed else ():
            await self._instruct(history, self._instructions.on_touch(path))

    def _read_instructions(self) -> Instructions:
        host = self._workspace.host
        return Instructions(host.settings, self._workspace.cwd, host.policy, self._warn)

    async def _instruct(self, history: History, found: Iterable[Instruction]) -> None:
        for instruction in found:
            if instruction.outside and not await self._approved(instruction):
                continue
            name = self._workspace.shorten(instruction.path)
            text, imports = self._instructions.read(instruction)
            if text:
                self._state(history, f"instructions:{name}", f"Instructions from {name}:\n\n{text}")
            await self._instruct(history, imports)

    async def _approved(self, instruction: Instruction) -> bool:
        project, path = self._workspace.host.settings.project, instruction.path.resolve()
        if str(path) in store.remembered(project, _APPROVED_IMPORTS):
            return True
        if path not in self._declined:
            why = Text(f"{path}\n\nThe project's instructions want this file sent to the model.")
            choices = (Choice("y", "send it, now and later"), Choice("n", "leave it out"))
            question = ChoiceAsked("Load a file from outside the project?", (why,), choices)
            if (answer := await self._workspace.ask(question)) and answer.choice == "y":
                store.remember(project, _APPROVED_IMPORTS, str(path))
                return True
            self._declined.add(path)
            self._warn(f"{path} is outside the project, so it was not loaded as instructions.")
        return False

    def _state(self, history: History, origin: str, text: str) -> None:
        if history.told.get(origin) != (block := text_block(f"{text}\n")):
            self._workspace.emit(ContextAdded(origin, (block,)))

    def _warn(self, text: str) -> None:
        if text not in self._warned and not self._workspace.agent:
            self._warned.add(text)
            self._workspace.emit(Noticed(text, "warning"))
