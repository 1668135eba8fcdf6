"""Takes one call from the model's request to its result."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from agent_tui.context.spill import RoundBudget, fit_views
from agent_tui.events.durable import CallFinished, CallStarted, CallState, Noticed
from agent_tui.events.values import Json
from agent_tui.gauntlet.approval import Approval, Denied
from agent_tui.gauntlet.proposal import Proposal
from agent_tui.session.blocks import content_text, text_block
from agent_tui.session.log import SessionError
from agent_tui.system import bugs
from agent_tui.tools.base import AnyTool, Call, Halt, Result, ToolError
from agent_tui.tools.workspace import Workspace

# What the user typed needs no approval. A skill's own calls are judged, and never ask.
Author = Literal["model", "user", "skill"]

_NOT_RUN = Result("The turn was stopped before this call ran.", "not run")
_CUT_SHORT = Result("This call was interrupted. It may have done part of its work.", "interrupted")


class Passage:
    def __init__(
        self,
        use: Json,
        tools: Mapping[str, AnyTool],
        workspace: Workspace,
        budget: RoundBudget,
        author: Author = "model",
    ) -> None:
        self.use, self._author = use, author
        self.tool = tools.get(use["name"])
        self.proposal: Proposal | None = None
        self.finished: CallFinished | None = None
        self.error = ""  # set if the call could not be done at all
        self._tools, self._workspace, self._budget = tools, workspace, budget
        self._announced = False
        self._began: float | None = None

    async def run(self) -> CallFinished:
        try:
            proposal = self._validate()
            if self._author == "user":
                read_only = bool(proposal.access.reads)
            else:
                approval = Approval(proposal, may_ask=self._author == "model")
                read_only = (await approval.decide()).read_only
            result = await self._execute(proposal, read_only)
        except Denied as denial:
            self.error = str(denial)
            finished = self._finish("denied", Result(self.error, "denied"))
            if denial.halt:
                raise denial.halt from None
            return finished
        except (Halt, SessionError):
            raise
        except Exception as error:
            self.error = self._explain(error)
            result = Result(self.error, self.error.partition("\n")[0][:80], failed=True)
        return await self._conclude(result)

    def abandon(self) -> None:
        if self.finished is None:
            self._finish("interrupted", _CUT_SHORT if self._began else _NOT_RUN)

    def _validate(self) -> Proposal:
        if self.tool is None:
            known = ", ".join(self._tools)
            raise ToolError(f"There is no tool called {self.use['name']}. Use one of: {known}.")
        self.proposal = Proposal(self.use["id"], self.tool, self.use["input"], self._workspace)
        self._announce()
        return self.proposal

    def _announce(self) -> None:
        if not self._announced:
            self._announced = True
            texts = (value[:500] for value in self.use["input"].values() if isinstance(value, str))
            target = self.proposal.target if self.proposal else next(texts, "")
            input = None if self._author == "model" else self.use["input"]
            self._workspace.emit(CallStarted(self.use["id"], self.use["name"], target, input))

    async def _execute(self, proposal: Proposal, read_only: bool) -> Result:
        access, workspace = proposal.access, self._workspace
        writes_unseen = not (read_only or access.writes or access.internal or access.name)
        undoable = writes_unseen and self._author != "user"  # the user's changes are their own
        async with workspace.host.checkpoints.command() if undoable else nullcontext():
            self._began = time.monotonic()
            return await proposal.tool.run(proposal.args, Call(proposal.id, workspace, read_only))

    def _explain(self, error: Exception) -> str:
        if isinstance(error, ToolError):
            return str(error)
        if isinstance(error, OSError):
            return f"{self.use['name']} failed: {error}"
        message = bugs.report(error, self._workspace.host.log.folder)
        self._workspace.emit(Noticed(message, "error"))
        return message

    async def _conclude(self, result: Result) -> CallFinished:
        state: CallState = "failed" if result.failed else "ok"
        if self.proposal is None or self._began is None:
            return self._finish(state, result)
        seconds = time.monotonic() - self._began
        if self._author == "user":
            return self._finish(state, result, seconds)
        fields: Json = {"duration_ms": round(seconds * 1000)}
        if result.failed:
            event = "PostToolUseFailure"
            fields |= {"error": _as_text(result.content), "is_interrupt": False}
        else:
            event = "PostToolUse"
            fields |= {"tool_response": result.response or result.content}
        try:
            hooks = await self.proposal.fire(event, **fields)
            if hooks.output is not None:
                result = replace(result, content=_as_text(hooks.output), views=())
        finally:  # Esc during a hook must not lose the result of a call that ran
            finished = self._finish(state, result, seconds)
        if hooks.blocked:
            self._workspace.tell(f"hook:{event}", f"After {self.use['name']}: {hooks.blocked}")
        if hooks.halt is not None:
            raise Halt("halted", hooks.halt)
        return finished

    def _finish(self, state: CallState, result: Result, seconds: float = 0) -> CallFinished:
        self._announce()
        id, content = self.use["id"], result.content
        if self.proposal and self.proposal.changed_by:
            input = _as_text(self.proposal.input)
            note = f"[{self.proposal.changed_by} changed the input to {input}]\n"
            content = note + content if isinstance(content, str) else (text_block(note), *content)
        if state != "ok":
            content = _as_text(content)  # the API takes only text in an error
        content = self._budget.fit(id, content)
        views = fit_views(result.views, self.use["input"])
        self.finished = CallFinished(id, state, content, result.summary, views, round(seconds, 4))
        self._workspace.emit(self.finished)
        return self.finished


def _as_text(value: Any) -> str:
    is_content = isinstance(value, str | tuple)
    return content_text(value) if is_content else msgspec.json.encode(value).decode()
