"""Runs the loop again, in a conversation of its own."""

import asyncio
import os
from collections.abc import Callable
from contextlib import AsyncExitStack

from msgspec.structs import replace

from agent_tui.agent.worktree import worktree
from agent_tui.context import system_prompt
from agent_tui.context.agents import AgentKind, find_agents
from agent_tui.context.skills import find_skills
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.limits import Limits
from agent_tui.conversation.toolbox import Toolbox
from agent_tui.events.durable import Event, ModeChanged, Prompted, SubagentEnded, SubagentStarted
from agent_tui.events.values import Markdown, Mode
from agent_tui.loop import run_turn
from agent_tui.tools.agent import AgentInput
from agent_tui.tools.base import Call, Halt, Result, ToolError
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.registry import is_listed
from agent_tui.tools.workspace import Workspace

_BY_STRICTNESS: tuple[Mode, ...] = (
    "plan",
    "dontAsk",
    "default",
    "acceptEdits",
    "bypassPermissions",
)
_HOOK_AGENT = AgentKind(
    "hook",
    "",
    tools=("Read", "Grep", "Glob"),
    mode="dontAsk",
    max_turns=50,
    read_only=True,
    instructed=False,
    hooked=False,
)


def narrowest(parent: Mode, *wanted: Mode | None) -> Mode:
    if parent in ("plan", "dontAsk"):
        return parent  # each permits something that the other does not
    return min((parent, *filter(None, wanted)), key=_BY_STRICTNESS.index)


class Subagents:
    def __init__(self, parent: Conversation, spent: Callable[[], float | None]) -> None:
        self._parent, self._host, self._spent = parent, parent.workspace.host, spent

    async def delegate(self, args: AgentInput, call: Call) -> Result:
        kinds = find_agents(self._host.settings, self._host.policy)
        if args.subagent_type not in kinds:
            raise ToolError(
                f"No subagent type {args.subagent_type}. Use one of: {', '.join(kinds)}."
            )
        if not args.prompt.strip():
            raise ToolError("The prompt is empty.")
        kind = kinds[args.subagent_type]
        turn_limits = (kind.max_turns, args.max_turns, self._host.settings.max_turns)
        kind = replace(
            kind,
            model=args.model or kind.model,
            max_turns=min(filter(None, turn_limits), default=None),
            background=kind.background or args.run_in_background,
            worktree=kind.worktree or args.isolation is not None,
        )
        work = self._run(kind, args, call.id)
        if kind.background:
            job = self._host.service(Jobs).start(args.description, work, call.workspace)
            return Result(
                f"Started as job {job}. Its report will come to you.", "in the background"
            )
        report = await work
        return Result(report, "reported", (Markdown(report),))

    async def check(self, prompt: str, model: str) -> str:
        """For an agent hook. Its answer is no verdict if it did not finish."""
        try:
            args = AgentInput("checks a hook's condition", prompt)
            return await self._run(replace(_HOOK_AGENT, model=model), args, "")
        except ToolError as error:
            return str(error)

    def in_background(self) -> list[str]:
        jobs = self._host.running(Jobs)
        listed = jobs.listed if jobs else ()
        return [job.id for job in listed if job.state == "running" and job.id.startswith("agent-")]

    def stop_all(self) -> None:
        for job in self.in_background():
            self._host.service(Jobs).stop(job)

    async def _run(self, kind: AgentKind, args: AgentInput, call: str) -> str:
        async with AsyncExitStack() as stack:
            workspace = self._workspace(kind, args, stack)
            if kind.worktree:
                isolated = worktree(self._parent.workspace, workspace.agent)
                workspace.cwd = await stack.enter_async_context(isolated)
            await stack.enter_async_context(workspace.closing)
            stack.enter_context(workspace.turn)
            conversation = self._conversation(kind, args, workspace)
            model = conversation.model
            if self._host.settings.max_budget_usd is not None and not model.priced:
                raise ToolError(f"{model.id} has no known price, and a budget is set.")
            workspace.emit(
                SubagentStarted(call, kind.name, args.description, model.id, kind.background)
            )
            report = "Interrupted."
            try:
                report = await self._converse(kind, args.prompt, conversation)
            except ToolError as error:
                report = str(error)
                raise
            finally:
                workspace.emit(SubagentEnded(report))
        if kind.worktree and workspace.cwd.exists():
            report += f"\n\nIts work is in the worktree {workspace.cwd}."
        return report

    def _workspace(self, kind: AgentKind, args: AgentInput, stack: AsyncExitStack) -> Workspace:
        parent, wanted = self._parent.workspace, (kind.mode, args.permission_mode)
        id = f"agent-{os.urandom(4).hex()}"
        workspace = Workspace(
            self._host,
            parent.cwd,
            narrowest(parent.mode, *wanted),
            id,
            kind.name,
            f"{kind.name} ({args.description})",
            read_only=kind.read_only or "plan" in wanted,
            hooked=kind.hooked,
        )

        def follow_parent(event: Event) -> None:
            if isinstance(event, ModeChanged):
                workspace.mode = narrowest(parent.mode, *wanted)

        stack.enter_context(self._host.log.listening(follow_parent))
        stack.enter_context(self._host.hooks.scoped(kind.hooks, id))
        return workspace

    def _conversation(
        self, kind: AgentKind, args: AgentInput, workspace: Workspace
    ) -> Conversation:
        parent = self._parent

        def admits(name: str) -> bool:
            lists = (entries for entries in (kind.tools, args.tools) if entries is not None)
            listed = all(is_listed(name, entries) for entries in lists)
            return listed and not is_listed(name, kind.disallowed_tools)

        tools = [t for t in parent.toolbox.fixed.values() if admits(t.name) and not t.main_only]
        system = f"{kind.prompt.strip()}\n\n{system_prompt.SUBAGENT}".strip()
        inherits = kind.model == "inherit"
        return Conversation(
            workspace,
            Toolbox(workspace, system, tools, admits=admits),
            parent.model_name if inherits else kind.model,
            kind.effort or (parent.effort if inherits else None),
            instructed=kind.instructed,
        )

    async def _converse(self, kind: AgentKind, prompt: str, conversation: Conversation) -> str:
        workspace = conversation.workspace
        await conversation.brief()
        if kind.skills:
            skills = find_skills(self._host.settings, self._host.policy)
            for skill in filter(None, map(skills.get, kind.skills)):
                workspace.tell(f"skill:{skill.name}", f"Skill {skill.name}:\n{skill.body}")
        workspace.pass_on(
            "SubagentStart", await workspace.fire("SubagentStart", {}, match=kind.name)
        )
        conversation.deliver()
        workspace.emit(Prompted(prompt))
        limits = Limits(workspace, kind.max_turns, self._spent)
        ending = await run_turn(conversation, limits)
        while ending.cause == "done" and kind.background and await _is_kept_busy(workspace, limits):
            ending = await run_turn(conversation, limits)
        said = conversation.history.last_words.strip()
        if ending.cause == "done":
            return said or "The subagent finished without a report."
        if ending.cause == "interrupted":
            raise asyncio.CancelledError if kind.background else Halt("interrupted")
        last_words = f"\nIts last words: {said}" if said else ""
        raise ToolError(f"The subagent did not finish. {ending.message}{last_words}")


async def _is_kept_busy(workspace: Workspace, limits: Limits) -> bool:
    fields = {"teammate_name": workspace.agent_type, "team_name": workspace.host.log.id}
    hooks = await workspace.fire("TeammateIdle", fields)
    if hooks.blocked is None:
        return False
    try:
        limits.count_stop_block()
    except Halt:
        return False
    workspace.tell("hook:TeammateIdle", f"You are not done yet. {hooks.blocked}")
    return True
