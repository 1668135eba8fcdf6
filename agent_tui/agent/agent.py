"""A session: commands come in through one queue, and events go out to one sink."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from agent_tui.agent import assembly, lifecycle
from agent_tui.agent.expansion import Expander
from agent_tui.agent.gauges import Gauges
from agent_tui.agent.questions import Questions
from agent_tui.agent.reloading import Reloader
from agent_tui.agent.slash import registry as slash
from agent_tui.agent.subagents import Subagents
from agent_tui.agent.turns import Turns
from agent_tui.agent.work import Action, Work
from agent_tui.context.report import report
from agent_tui.context.system_prompt import main_prompt
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.toolbox import Toolbox
from agent_tui.events import commands as cmd
from agent_tui.events import durable as ev
from agent_tui.events.live import ApprovalAsked, Configured, Question, Replayed, Returned
from agent_tui.events.values import Mode
from agent_tui.session.log import Log
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.tools.agent import AgentTool
from agent_tui.tools.base import AnyTool, Halt
from agent_tui.tools.files.seen import SeenFiles
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.registry import TOOLS
from agent_tui.tools.skill import SkillTool
from agent_tui.tools.workspace import Workspace


class Agent:
    def __init__(
        self,
        settings: Settings,
        log: Log,
        sink: Callable[[ev.Event], None],
        *,
        interactive: bool,
        ask: assembly.Ask | None = None,
        extra_tools: Sequence[AnyTool] = (),
        after_clear: bool = False,
    ) -> None:
        """Unless it is `interactive`, only `ask` can answer its questions."""
        self.interactive, self._sink = interactive, sink
        self._source = "clear" if after_clear else "startup" if log.is_new else "resume"
        self._commands: asyncio.Queue[cmd.Command] = asyncio.Queue()
        self._questions = Questions(sink)
        self._asides: set[asyncio.Task[Any]] = set()
        self._closing = AsyncExitStack()

        self.host = assembly.make_host(
            settings,
            log,
            self._ask if interactive else ask,
            lambda *a: self._subagents.check(*a),
            interactive=interactive,
        )
        self.workspace = Workspace(
            self.host, settings.cwd, assembly.first_mode(settings, log), wake=self._wake
        )
        try:
            self.conversation = self._make_conversation(extra_tools)
        except SettingsError:
            lifecycle.close_log(log)
            raise
        self.gauges = Gauges(self.conversation, sink)
        self._subagents = Subagents(self.conversation, self.gauges.spent)
        self.expander = Expander(self.conversation, self._subagents)
        self.turns = Turns(self.conversation, self.expander, self.gauges.spent)
        self.reloader = Reloader(self.workspace, self._configured)
        self._work = Work(self.conversation, sink, before=self._begun, after=self._wind_down)
        log.listeners += sink, self.gauges.apply, self._follow

    def send(self, command: cmd.Command) -> None:
        self._commands.put_nowait(command)

    async def serve(self) -> None:
        """Take commands until Quit. Nothing that the session started outlives this."""
        reason = "other"
        try:
            self._replay()
            if self.interactive:
                self.reloader.watch()
            self._configured()
            self._beginning = self._aside(self._begin)
            self._spawn(lifecycle.warm_up(self))
            while not isinstance(command := await self._commands.get(), cmd.Quit):
                if ending := await self._work.guard(partial(self._handle, command)):
                    self._work.report(ending)
            reason = command.reason
        finally:
            await self._close(reason)

    def reload(self) -> None:
        self.reloader.reload()

    def go_back(self, seq: int) -> None:
        """Start a new branch of the conversation after event `seq`."""
        self.host.log.rewind(seq)
        self.conversation.refold()
        self.workspace.inbox.clear()
        if seen := self.workspace.running(SeenFiles):
            seen.forget()
        self._replay()

    async def _handle(self, command: cmd.Command) -> None:
        """Never waits for long: what takes time goes to `_work`, so that Esc is always heard."""
        match command:
            case cmd.Submit(text, data):
                self._submit(text.strip(), data)
            case cmd.Answer():
                self._questions.answer(command)
            case cmd.Interrupt():
                self._work.interrupt()
                for job in self._subagents.in_background():
                    self.host.service(Jobs).stop(job)
            case cmd.Recall():
                self._work.recall()
            case cmd.SetMode(mode) if mode in (*self._modes(), "dontAsk"):
                self.workspace.set_mode(mode)
            case cmd.Background():
                self.host.service(Jobs).background_current()
            case cmd.PinBlock(block, pinned):
                self.workspace.emit(ev.BlockPinned(block, pinned))
            case cmd.ReportContext():
                c = self.conversation
                self._sink(report(c.history, c.model, c.cache, self.gauges.meter()))
            case cmd.Retry() | cmd.Rewind() | cmd.DropBlock() | cmd.ReviseCompaction():
                self._work.add(partial(self._alter, command))

    async def _alter(self, command: cmd.Command) -> ev.TurnEnded | None:
        """Commands that change the history, and so wait until no request depends on it."""
        history = self.conversation.history
        match command:
            case cmd.Retry(repair):
                if repair:
                    self.workspace.emit(ev.ThinkingStripped())
                if history.blocks and history.blocks[-1].role == "user":
                    return await self.turns.go_on(afresh=True)
            case cmd.Rewind():
                from agent_tui.agent.rewind import rewind

                await rewind(self, command)
            case cmd.DropBlock(id) if any(b.id == id and b.is_editable for b in history.blocks):
                self.workspace.emit(ev.BlockDropped(id))
            case cmd.ReviseCompaction(summary) if history.compactions:
                self.workspace.emit(ev.CompactionRevised(summary))
        return None

    def _submit(self, text: str, data: str) -> None:
        action: Action
        if invocation := slash.parse(self, text, data):
            if invocation.instant and self._work.busy:
                self._aside(invocation.run)
                return
            action = invocation.run
        elif text.startswith("!") and text[1:].strip():
            action = partial(self.expander.run_shell, text[1:].strip())
        elif text and self._work.busy:
            self._aside(partial(self._steer, text))
            return
        else:
            action = partial(self.turns.say, text, data=data)
        self._work.add(action, text)

    async def _steer(self, text: str) -> None:
        try:
            await self._begun()
            self.conversation.steering.append(await self.turns.admit(text))
        except BaseException:
            self._sink(Returned(text))
            raise
        self._work.show_queue()
        self._wake()  # in case the turn ends before its next round

    def _wake(self) -> None:
        async def go_on() -> ev.TurnEnded | None:
            steered = self.conversation.is_steered()
            if steered or self.workspace.inbox:
                await self.conversation.brief()
                self.conversation.deliver()
                return await self.turns.go_on(afresh=steered)
            return None

        self._work.add(go_on)

    async def _begin(self) -> None:
        await lifecycle.begin(self, self._source, self._closing)
        if self.interactive:
            self._spawn(self.reloader.follow_saves())

    async def _begun(self) -> None:
        if ending := await asyncio.shield(self._beginning):
            raise Halt("error", f"The session could not start. {ending.message}")

    async def _wind_down(self) -> None:
        """With nobody to come back to, the session is not idle until its subagents report."""
        while not self.interactive and (jobs := self._subagents.in_background()):
            _, report = await self.host.service(Jobs).wait(jobs[0])
            self.workspace.tell(f"job:{jobs[0]}", report, wake=True)

    async def _ask(self, question: Question) -> cmd.Answer:
        about = question.tool if isinstance(question, ApprovalAsked) else "a decision"
        self._notify("permission_prompt", f"agent-tui needs you for {about}")
        return await self._questions.ask(question)

    def _notify(self, kind: str, message: str) -> None:
        if self.interactive and self.host.hooks.wants("Notification"):
            fields = {"notification_type": kind, "message": message, "title": "agent-tui"}
            self._spawn(self.workspace.fire("Notification", fields, match=kind))

    def _follow(self, event: ev.Event) -> None:
        if isinstance(event, ev.ModeChanged | ev.ModelChanged):
            self._configured()
        elif isinstance(event, ev.TurnEnded) and event.cause != "interrupted":
            self._notify("idle_prompt", "agent-tui is waiting for you")

    def _replay(self) -> None:
        log = self.host.log
        self._sink(Replayed(log.id, str(log.folder), tuple(log.branch), tuple(log.events)))
        self._sink(self.gauges.meter())

    def _configured(self) -> None:
        conversation, commands = self.conversation, slash.available(self)
        model, effort = conversation.model.id, conversation.effort
        self._sink(Configured(model, effort, self.workspace.mode, self._modes(), commands))

    def _modes(self) -> tuple[Mode, ...]:
        settings, modes = self.host.settings, ("default", "acceptEdits", "plan")
        bypass = settings.mode == "bypassPermissions" and settings.allow_bypass
        return (*modes, "bypassPermissions") if bypass else modes  # type: ignore[return-value]

    def _make_conversation(self, extra_tools: Sequence[AnyTool]) -> Conversation:
        settings, flags = self.host.settings, self.host.settings.flags
        delegating = (
            AgentTool(lambda *args: self._subagents.delegate(*args)),
            SkillTool(lambda *args: self.expander.invoke(*args)),
        )
        tools = assembly.offered((*TOOLS, *delegating), self.host, interactive=self.interactive)
        overrides = (flags.tools, flags.system_prompt, flags.append_system_prompt) != (None,) * 3
        toolbox = Toolbox(
            self.workspace, main_prompt(flags), (*tools, *extra_tools), overrides_stored=overrides
        )
        model, effort = assembly.first_model(settings, self.host.log)
        assembly.require_price(settings, model)
        # Approvals and test runs outlast five minutes when a person is in the loop.
        cache: Any = "1h" if self.interactive else "5m"
        return Conversation(self.workspace, toolbox, model, effort, cache=cache)

    def _aside(self, action: Action) -> "asyncio.Task[ev.TurnEnded | None]":
        """Run beside the turn, which a failure here does not end."""

        async def run() -> ev.TurnEnded | None:
            if ending := await self._work.guard(action):
                self._work.report(ev.Noticed(ending.message, "error"))
            return ending

        return self._spawn(run())

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        self._asides.add(task := asyncio.create_task(work))
        task.add_done_callback(self._asides.discard)
        return task

    async def _close(self, reason: str) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(lifecycle.close_log, self.host.log)
            for closing in (self.host.closing, self._closing, self.workspace.closing):
                stack.push_async_callback(closing.aclose)
            self.workspace.wake = lambda: None
            await self._work.aclose()
            for task in self._asides:
                task.cancel()
            await asyncio.gather(*self._asides, return_exceptions=True)
            await self.workspace.fire("SessionEnd", {"reason": reason}, match=reason)
