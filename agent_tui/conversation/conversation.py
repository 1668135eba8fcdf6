"""What the loop works on."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

from msgspec.structs import replace

from agent_tui.api.body import CacheLife, Request
from agent_tui.api.errors import ApiError
from agent_tui.api.models import Model
from agent_tui.api.reply import Reply
from agent_tui.context import compaction
from agent_tui.context.spill import RoundBudget, result_limit
from agent_tui.conversation.briefing import Briefing
from agent_tui.conversation.toolbox import Toolbox
from agent_tui.events.durable import ModelChanged, Noticed, Replied
from agent_tui.events.values import Effort
from agent_tui.gauntlet.passage import Passage
from agent_tui.session.history import History
from agent_tui.tools.files.seen import SeenFiles
from agent_tui.tools.tasks import describe_tasks
from agent_tui.tools.workspace import Workspace

_MOST_FUTILE_COMPACTIONS = 3


class Conversation:
    """Its history follows the log, so it changes only through emitted events."""

    def __init__(
        self,
        workspace: Workspace,
        toolbox: Toolbox,
        model_name: str,
        effort: Effort | None = None,
        *,
        cache: CacheLife = "5m",
        instructed: bool = True,
    ) -> None:
        self.workspace, self.toolbox = workspace, toolbox
        self.model_name, self.effort, self.cache = model_name, effort, cache
        self.briefing = Briefing(workspace, toolbox, instructed=instructed)
        self.steer: Callable[[], Awaitable[None]] | None = None  # adds what was said mid-turn
        self._log, self._client = workspace.host.log, workspace.host.client
        self._compacted_at = -1  # in rounds
        self._futile_compactions = 0
        self.history = History(() if workspace.agent else self._log.branch, workspace.agent)
        self._log.listeners.insert(0, follow := lambda event: self.history.apply(event))
        workspace.closing.callback(self._log.listeners.remove, follow)

    @property
    def model(self) -> Model:
        return self._client.model(self.model_name)

    def switch(self, model_name: str, effort: Effort | None) -> None:
        self.model_name, self.effort = model_name, effort
        self.workspace.emit(ModelChanged(model_name, effort))

    def follow_rewind(self) -> None:
        self.history, self._compacted_at = History(self._log.branch), -1
        self.workspace.inbox.clear()
        self.workspace.woken = False
        self._forget_files()

    async def brief(self) -> None:
        """Tell the model whatever about its surroundings it does not know yet."""
        self.toolbox.publish(self.history, self.model)
        await self.briefing.update(self.history)

    async def prepare(self) -> None:
        """Bring the history up to date for the next request, and make room for its reply."""
        model = await self._client.describe(self.model_name)
        self.workspace.result_limit = result_limit(model)
        self.toolbox.publish(self.history, model)
        self.briefing.update_round(self.history)
        self.deliver()
        if self.steer:
            await self.steer()
            self.deliver()
        self.workspace.woken = False  # the request that follows carries the news
        await self._make_room(model)

    def deliver(self) -> None:
        workspace = self.workspace
        while workspace.inbox:
            workspace.emit(workspace.inbox[0])
            del workspace.inbox[0]

    async def ask(self, *, raised_limit: bool) -> Reply:
        request = self._request()
        if raised_limit:
            room = min(request.model.max_output, request.model.limit - self.history.tokens)
            request = replace(request, max_tokens=max(request.max_tokens, room))
        reply = await self._client.send(request)
        self.workspace.emit(
            Replied(
                reply.request,
                reply.content,
                reply.stop_reason,
                request.model.id,
                reply.usage,
                reply.id,
            )
        )
        return reply

    async def passages(self, reply: Reply) -> list[Passage]:
        await self.toolbox.await_servers(use["name"] for use in reply.calls)
        tools, budget = self.toolbox.tools(), self.new_budget()
        return [Passage(use, tools, self.workspace, budget) for use in reply.calls]

    async def note_paths(self, calls: Sequence[Passage]) -> None:
        """Instructions deeper in the tree join when a file there is first touched."""
        for call in calls:
            if call.proposal and call.finished and call.finished.state == "ok":
                access = call.proposal.access
                await self.briefing.touch((*access.reads, *access.writes), self.history)

    async def compact(self, trigger: Literal["manual", "auto"], focus: str = "") -> bool:
        """Whether it happened. If it raises, the history is as it was."""
        workspace, history = self.workspace, self.history
        if not compaction.is_worthwhile(history):
            return False
        fields = {"trigger": trigger, "custom_instructions": focus}
        hooks = await workspace.fire("PreCompact", fields, match=trigger)
        if hooks.blocked is not None:
            workspace.emit(Noticed(f"A hook cancelled the compaction: {hooks.blocked}", "warning"))
            self._compacted_at = history.rounds
            return False
        summary = await compaction.summarize(self._client, self._request(), history, focus)
        workspace.emit(compaction.plan(history, self.model, summary, trigger))
        self._compacted_at = history.rounds
        self._forget_files()
        await self.brief()
        if not workspace.agent and (tasks := describe_tasks(workspace)):
            workspace.tell("tasks", f"The task list:\n{tasks}")
        fields = {"trigger": trigger, "compact_summary": summary}
        await workspace.fire("PostCompact", fields, match=trigger)
        if not workspace.agent:
            fields = {"source": "compact", "model": self.model.id}
            hooks = await workspace.fire("SessionStart", fields, match="compact")
            workspace.pass_on("SessionStart", hooks)
        self.deliver()
        return True

    async def _make_room(self, model: Model) -> None:
        """At most once a round, since a second compaction would shed nothing more."""
        if self.history.tokens < model.compact_at:
            self._futile_compactions = 0
        elif self._compacted_at != self.history.rounds and await self.compact("auto"):
            is_futile = self.history.tokens >= model.compact_at
            self._futile_compactions = self._futile_compactions + 1 if is_futile else 0
            if self._futile_compactions >= _MOST_FUTILE_COMPACTIONS:
                raise ApiError(
                    f"Compacting leaves no room to work in a window of {model.window:,} tokens.",
                    "Drop or unpin blocks in /context, shorten the instructions, offer fewer "
                    "--tools, or use a larger window.",
                )

    def _forget_files(self) -> None:
        if seen := self.workspace.running(SeenFiles):
            seen.forget()

    def _request(self) -> Request:
        history, model = self.history, self.model
        assert history.preamble
        return Request(
            model,
            history.preamble.system,
            history.encoded_tools,
            history.parts(),
            model.reply_tokens,
            agent=self.workspace.agent,
            cache=self.cache,
            effort=self.effort,
            ends_with_user=history.awaits_reply,
            cached=history.before_last_reply(),
        )

    def new_budget(self) -> RoundBudget:
        return RoundBudget(self.model, self._log.output_folder)
