"""A session: commands come in through one queue, and events go out to one sink."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial

from msgspec.structs import asdict

from agent_tui.agent import assembly, lifecycle
from agent_tui.agent.expansion import Expander
from agent_tui.agent.gauges import Gauges
from agent_tui.agent.guard import Guard
from agent_tui.agent.questions import Questions
from agent_tui.agent.reloading import Reloader
from agent_tui.agent.slash import registry as slash
from agent_tui.agent.subagents import Subagents
from agent_tui.agent.turns import Turns
from agent_tui.agent.work import Work
from agent_tui.events import commands as cmd
from agent_tui.events import durable as ev
from agent_tui.events.live import ApprovalAsked, Configured, Question, Replayed
from agent_tui.session.log import Log
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.tools.agent import AgentTool
from agent_tui.tools.base import AnyTool, Halt
from agent_tui.tools.jobs import Jobs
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
        self._questions, self._guard = Questions(sink), Guard(log, sink)
        self._closing = AsyncExitStack()

        # The lambdas hand lower layers the parts that can only be made after them.
        self.host = assembly.make_host(
            settings,
            log,
            self._ask if interactive else ask,
            lambda *args: self._subagents.check(*args),
            interactive=interactive,
        )
        delegating = (
            AgentTool(lambda *args: self._subagents.delegate(*args)),
            SkillTool(lambda *args: self._expander.invoke(*args)),
        )
        self.workspace = Workspace(self.host, settings.cwd, assembly.first_mode(settings, log))
        try:
            self.conversation = assembly.make_conversation(
                self.workspace, delegating, extra_tools, interactive=interactive
            )
        except SettingsError:
            lifecycle.close_log(log)
            raise
        self.gauges = Gauges(self.conversation, sink)
        spent = self.gauges.spent
        self._subagents: Subagents = Subagents(self.conversation, spent)
        self._expander: Expander = Expander(self.conversation, self._subagents)
        self.turns = Turns(
            self.conversation, self._expander, self._subagents, spent, interactive=interactive
        )
        self.reloader = Reloader(self.workspace, self.show_configuration)
        self._work = Work(self.turns, self._guard, sink, ready=self._begun)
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
            self.show_configuration()
            self._beginning = self._guard.spawn(self._begin)
            self._guard.spawn(partial(lifecycle.warm_up, self))
            while not isinstance(command := await self._commands.get(), cmd.Quit):
                await self._guard.run_apart(partial(self._handle, command))
            reason = command.reason
        finally:
            await self._close(reason)

    def reload(self) -> None:
        self.reloader.reload()

    def go_back(self, seq: int) -> None:
        """Start a new branch of the conversation after event `seq`."""
        self._subagents.stop_all()  # they work for the branch that is left
        self.host.log.rewind(seq)
        self.conversation.follow_rewind()
        self._replay()
        assembly.restate_choices(self.conversation)

    def show_configuration(self) -> None:
        settings, workspace = self.host.settings, self.workspace
        model, effort = self.conversation.model.id, self.conversation.effort
        modes, commands = assembly.modes(settings), slash.available(self)
        cwd, ui = str(workspace.cwd), asdict(settings.ui)
        self._sink(Configured(model, effort, workspace.mode, modes, commands, cwd, ui))

    async def _handle(self, command: cmd.Command) -> None:
        """Never waits: what takes time goes to `_work`, so that Esc is always heard."""
        match command:
            case cmd.Submit(text, data):
                self._submit(text.strip(), data)
            case cmd.Answer():
                self._questions.answer(command)
            case cmd.Interrupt():
                self._work.interrupt()
                self._subagents.stop_all()
            case cmd.Recall():
                self._work.recall()
            case cmd.SetMode(mode) if mode in (*assembly.modes(self.host.settings), "dontAsk"):
                self.workspace.set_mode(mode)
            case cmd.Background():
                self.host.service(Jobs).background_current()
            case cmd.PinBlock(block, pinned):
                self.workspace.emit(ev.BlockPinned(block, pinned))
            case cmd.ReportContext():
                self._sink(self.gauges.context())
            case cmd.Retry(repair):
                self._work.add(partial(self.turns.retry, repair=repair))
            case cmd.Rewind() | cmd.DropBlock() | cmd.ReviseCompaction():
                self._work.add(partial(self._alter, command))

    async def _alter(self, command: cmd.Command) -> None:
        """Commands that change the history, and so wait until no request depends on it."""
        history = self.conversation.history
        match command:
            case cmd.Rewind():
                from agent_tui.agent.rewind import rewind

                await rewind(self, command)
            case cmd.DropBlock(id) if any(b.id == id and b.is_editable for b in history.blocks):
                self.workspace.emit(ev.BlockDropped(id))
            case cmd.ReviseCompaction(summary) if history.compactions:
                self.workspace.emit(ev.CompactionRevised(summary))

    def _submit(self, text: str, data: str) -> None:
        if invocation := slash.parse(self, text, data):
            if invocation.instant and self._work.busy:
                self._guard.spawn(invocation.run)
            else:
                self._work.add(invocation.run, text)
        elif text.startswith("!") and (command := text[1:].strip()):
            self._work.add(partial(self._expander.run_shell, command), text)
        else:
            self._work.say(text, data)

    async def _begin(self) -> None:
        await lifecycle.begin(self, self._source, self._closing)
        if self.interactive:
            self._guard.spawn(partial(self.reloader.follow_saves, self._guard))

    async def _begun(self) -> None:
        if ending := await asyncio.shield(self._beginning):
            raise Halt("error", f"The session could not start. {ending.message}")

    async def _ask(self, question: Question) -> cmd.Answer:
        about = question.tool if isinstance(question, ApprovalAsked) else "a decision"
        self._notify("permission_prompt", f"agent-tui needs you for {about}")
        return await self._questions.ask(question)

    def _notify(self, kind: str, message: str) -> None:
        if self.interactive and self.host.hooks.wants("Notification"):
            fields = {"notification_type": kind, "message": message, "title": "agent-tui"}
            self._guard.spawn(partial(self.workspace.fire, "Notification", fields, match=kind))

    def _follow(self, event: ev.Event) -> None:
        if isinstance(event, ev.ModeChanged | ev.ModelChanged):
            self.show_configuration()
        elif isinstance(event, ev.TurnEnded) and event.cause != "interrupted":
            self._notify("idle_prompt", "agent-tui is waiting for you")

    def _replay(self) -> None:
        log = self.host.log
        self._sink(Replayed(str(log.folder), tuple(log.branch), tuple(log.events)))
        self._sink(self.gauges.meter())

    async def _close(self, reason: str) -> None:
        async with AsyncExitStack() as stack:
            stack.callback(lifecycle.close_log, self.host.log)
            for closing in (self.host.closing, self._closing, self.workspace.closing):
                stack.push_async_callback(self._guard.run_apart, closing.aclose)
            await self._work.aclose()
            self._subagents.stop_all()
            await self._guard.aclose()
            farewell = partial(self.workspace.fire, "SessionEnd", {"reason": reason}, match=reason)
            await self._guard.run_apart(farewell)
