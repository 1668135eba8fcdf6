"""One turn of the main conversation, from what starts it to its ending."""

from collections.abc import Callable
from typing import NamedTuple

from agent_tui.agent.assembly import require_price
from agent_tui.agent.expansion import Expander
from agent_tui.agent.subagents import Subagents
from agent_tui.context.compaction import LARGEST_MESSAGE
from agent_tui.context.skills import Skill
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.limits import Limits
from agent_tui.events.durable import ContextAdded, Prompted, ThinkingStripped, TurnEnded
from agent_tui.loop import run_turn
from agent_tui.session.blocks import estimate
from agent_tui.tools.base import Call, Halt
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.workspace import as_context

_FITS_ANY_WINDOW = 1000  # tokens


class Message(NamedTuple):
    prompt: Prompted
    context: list[ContextAdded]  # attached files, and what hooks added


class Turns:
    def __init__(
        self,
        conversation: Conversation,
        expander: Expander,
        subagents: Subagents,
        spent: Callable[[], float | None],
        *,
        interactive: bool,
    ) -> None:
        self.conversation, self._workspace = conversation, conversation.workspace
        self._expander, self._subagents, self._spent = expander, subagents, spent
        self._interactive = interactive
        self._limits = self._fresh_limits()

    async def admit(self, text: str, typed: str = "", *, data: str = "") -> Message:
        """Check a message and gather what goes with it. Raises `Halt` if it may not be sent."""
        whole = f"{text}\n\n{data}".strip()
        await self._check_size(whole)
        hooks = await self._workspace.fire("UserPromptSubmit", {"prompt": typed or whole})
        if (reason := hooks.halt if hooks.blocked is None else hooks.blocked) is not None:
            raise Halt("halted", f"A hook refused the message: {reason}")
        context = [as_context("hook:UserPromptSubmit", added) for added in hooks.context]
        if not typed:
            context += await self._expander.attach(text, self._workspace, "user")
        return Message(Prompted(whole, typed), context)

    def send(self, message: Message) -> None:
        self._workspace.emit(message.prompt)
        self._workspace.inbox += message.context

    async def say(self, text: str, typed: str = "", *, data: str = "") -> TurnEnded:
        await self._catch_up()
        self.send(await self.admit(text, typed, data=data))
        return await self._go_on(afresh=True)

    async def run_skill(self, skill: Skill, args: str, typed: str, data: str) -> TurnEnded:
        conversation = self.conversation
        text = await self._expander.invoke(skill, args, Call("", self._workspace))
        if skill.model and not skill.fork:
            require_price(self._workspace.host.settings, skill.model)
            usual = conversation.model_name, conversation.effort
            self._workspace.turn.callback(conversation.switch, *usual)
            conversation.switch(skill.model, conversation.effort)
        return await self.say(text.strip() or typed, typed, data=data)

    async def retry(self, *, repair: bool) -> TurnEnded | None:
        if repair:
            self._workspace.emit(ThinkingStripped())
        self.conversation.deliver()
        return await self._go_on(afresh=True) if self.conversation.history.awaits_reply else None

    def has_news(self) -> bool:
        """With nobody to come back to it, a session is not idle until its subagents report."""
        expecting = not self._interactive and self._subagents.in_background()
        return self._workspace.woken or bool(expecting)

    async def hear_news(self) -> TurnEnded | None:
        """The turn that a job or a hook starts."""
        workspace = self._workspace
        if not workspace.woken and (jobs := self._subagents.in_background()):
            _, report = await workspace.host.service(Jobs).wait(jobs[0])
            workspace.tell(f"job:{jobs[0]}", report)
        workspace.woken = False
        await self._catch_up()
        return await self._go_on(afresh=False) if self.conversation.history.awaits_reply else None

    async def _check_size(self, text: str) -> None:
        if not text:
            raise Halt("error", "The message is empty.")
        if (tokens := estimate(text)) > _FITS_ANY_WINDOW:
            model = await self._workspace.host.client.describe(self.conversation.model_name)
            if tokens > model.window * LARGEST_MESSAGE:
                raise Halt(
                    "error",
                    f"The message is about {tokens:,} tokens, too many for a window of "
                    f"{model.window:,}. Save it in a file, and name the file instead.",
                )

    async def _catch_up(self) -> None:
        await self.conversation.brief()
        self.conversation.deliver()

    async def _go_on(self, *, afresh: bool) -> TurnEnded:
        """Only the user renews the limits: a job that wakes the model does not."""
        if afresh:
            self._limits = self._fresh_limits()
        checkpoints = self._workspace.host.checkpoints
        checkpoints.begin_turn()
        try:
            return await run_turn(self.conversation, self._limits)
        finally:
            await checkpoints.end_turn()

    def _fresh_limits(self) -> Limits:
        return Limits(self._workspace, self._workspace.host.settings.max_turns, self._spent)
