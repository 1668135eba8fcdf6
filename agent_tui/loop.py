"""The agent loop: ask the model, run the tools it calls, repeat until it stops.

The main conversation, subagents and agent hooks all run this.
"""

from agent_tui.api.errors import ApiError
from agent_tui.api.reply import TRUNCATED, UNFINISHED, Reply
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.limits import Limits
from agent_tui.events.durable import Noticed, ThinkingStripped, TurnEnded
from agent_tui.gauntlet.round import run_all
from agent_tui.tools.base import Halt


async def run_turn(conversation: Conversation, limits: Limits) -> TurnEnded:
    try:
        await _rounds(conversation, limits)
    except Halt as halt:
        return halt.ending
    except ApiError as error:
        fields = {"error": error.category, "error_details": error.message}
        await conversation.workspace.fire("StopFailure", fields, match=error.category)
        return TurnEnded("error", error.message, error.remedy, retryable=True)
    return TurnEnded("done")


async def _rounds(conversation: Conversation, limits: Limits) -> None:
    while True:
        limits.begin_round()
        await conversation.prepare()
        reply = await _ask_model(conversation, limits)

        # Calls count whatever the stop reason says: some servers label them `end_turn`.
        if calls := await conversation.passages(reply):
            await run_all(calls)
            await conversation.note_paths(calls)
            limits.check_repeats(calls)

        if reply.stop_reason in TRUNCATED:
            await _recover_from_cut(conversation, limits, reply)
        elif calls or reply.stop_reason in UNFINISHED:
            continue
        elif await _may_stop(conversation, limits):
            return


async def _ask_model(conversation: Conversation, limits: Limits) -> Reply:
    """Passing failures are the client's to retry. Two others we can repair, once each."""
    repaired = set()
    while True:
        try:
            return await conversation.ask(raised_limit=limits.cuts > 0)
        except ApiError as error:
            if error.kind in repaired:
                raise
            repaired.add(error.kind)
            if error.kind == "thinking":
                notice = "The server refused earlier thinking, so it was removed from the history."
                conversation.workspace.emit(Noticed(notice, "warning"))
                conversation.workspace.emit(ThinkingStripped())
            elif error.kind != "overflow" or not await conversation.compact("auto"):
                raise
            await conversation.prepare()


async def _recover_from_cut(conversation: Conversation, limits: Limits, reply: Reply) -> None:
    limits.count_cut()
    if reply.stop_reason == "model_context_window_exceeded":
        await conversation.compact("auto")
    model = conversation.model
    if not reply.cut_call:
        advice = "Your reply was cut off. Go on from where it ended."
    elif limits.cuts == 1 and model.max_output > model.reply_tokens:
        advice = (
            f"The output limit cut off your {reply.cut_call} call, so it was not run. "
            "The limit is higher now: make the call again."
        )
    else:
        advice = (
            f"The output limit cut off your {reply.cut_call} call, so it was not run. Work in "
            "smaller pieces: write a short first part, then add the rest in further calls."
        )
    conversation.workspace.tell("notice:cut", advice)


async def _may_stop(conversation: Conversation, limits: Limits) -> bool:
    """A Stop hook can send the model back to work."""
    workspace = conversation.workspace
    event = "SubagentStop" if workspace.agent else "Stop"
    said = conversation.history.last_words
    fields = {"stop_hook_active": limits.stop_blocks > 0, "last_assistant_message": said}
    if workspace.agent:
        fields["agent_transcript_path"] = str(workspace.host.log.path)
    hooks = await workspace.fire(event, fields, match=workspace.agent_type)
    if hooks.halt is not None:
        raise Halt("halted", hooks.halt)
    if hooks.blocked is None and not any(map(str.strip, hooks.context)):
        return True
    limits.count_stop_block()
    workspace.pass_on(event, hooks)
    if hooks.blocked is not None:
        workspace.tell(f"hook:{event}", f"You are not done yet. {hooks.blocked}")
    return False
