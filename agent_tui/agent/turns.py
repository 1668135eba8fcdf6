"""One turn of the main conversation, from what the user typed to its ending."""

from collections.abc import Callable

from agent_tui.agent.expansion import Expander
from agent_tui.context.skills import Skill
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.limits import Limits
from agent_tui.events.durable import Prompted, TurnEnded
from agent_tui.loop import run_turn
from agent_tui.session.blocks import estimate
from agent_tui.tools.base import Call, Halt

_LARGEST_SHARE = 0.75  # of the window, for one message


class Turns:
    def __init__(
        self, conversation: Conversation, expander: Expander, spent: Callable[[], float | None]
    ) -> None:
        self._conversation, self._workspace = conversation, conversation.workspace
        self._expander, self._spent = expander, spent
        self._limits = self._fresh_limits()

    async def admit(self, text: str, typed: str = "", *, data: str = "") -> Prompted:
        """Check a message and gather what goes with it. Raises `Halt` if it may not be sent."""
        workspace, window = self._workspace, self._conversation.model.window
        whole = f"{text}\n\n{data}".strip()
        if not whole:
            raise Halt("error", "The message is empty.")
        if (tokens := estimate(whole)) > window * _LARGEST_SHARE:
            raise Halt(
                "error",
                f"The message is about {tokens:,} tokens, too many for a window of {window:,}. "
                "Save it in a file, and name the file instead.",
            )
        hooks = await workspace.fire("UserPromptSubmit", {"prompt": typed or whole})
        if (reason := hooks.halt if hooks.blocked is None else hooks.blocked) is not None:
            raise Halt("halted", f"A hook refused the message: {reason}")
        workspace.pass_on("UserPromptSubmit", hooks)
        if not typed:
            await self._expander.attach(text, workspace, "user")
        return Prompted(whole, typed)

    async def say(self, text: str, typed: str = "", *, data: str = "") -> TurnEnded:
        conversation = self._conversation
        await conversation.brief()
        conversation.deliver()
        self._workspace.emit(await self.admit(text, typed, data=data))
        return await self.go_on(afresh=True)

    async def run_skill(self, skill: Skill, args: str, typed: str, data: str) -> TurnEnded:
        conversation = self._conversation
        text = await self._expander.invoke(skill, args, Call("", self._workspace))
        if skill.model and not skill.fork:
            self._workspace.turn.callback(
                setattr, conversation, "model_name", conversation.model_name
            )
            conversation.model_name = skill.model
        return await self.say(text.strip() or typed, typed, data=data)

    async def go_on(self, *, afresh: bool) -> TurnEnded:
        """Only the user renews the limits: a job that wakes the model does not."""
        if afresh:
            self._limits = self._fresh_limits()
        checkpoints = self._workspace.host.checkpoints
        checkpoints.begin_turn()
        try:
            return await run_turn(self._conversation, self._limits)
        finally:
            await checkpoints.end_turn()

    def _fresh_limits(self) -> Limits:
        return Limits(self._workspace, self._workspace.host.settings.max_turns, self._spent)
