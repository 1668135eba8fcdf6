"""Going back to an earlier event: the code, the conversation or both."""

import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from agent_tui.checkpoints.journal import WentBack
from agent_tui.checkpoints.plan import Plan, Step, carry_out, histories, plan
from agent_tui.checkpoints.versions import look
from agent_tui.checkpoints.views import Differences
from agent_tui.events.commands import Rewind
from agent_tui.events.durable import (
    CallFinished,
    CallJudged,
    CallStarted,
    Durable,
    Noticed,
    Prompted,
)
from agent_tui.events.live import ChoiceAsked, Returned
from agent_tui.events.values import Choice, Table, Text, View
from agent_tui.session.log import branch_to
from agent_tui.system.text import counted, well_formed
from agent_tui.tools.workspace import Workspace

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_NAMED = 20
_NO = Choice("n", "no")
_CALL_EVENTS = CallStarted | CallJudged | CallFinished


async def rewind(agent: "Agent", command: Rewind) -> None:
    await travel(agent, command, "Restore the files to that point?")


async def travel(agent: "Agent", to: Rewind, question: str, *, redo: bool = False) -> None:
    """Asks `question` before it touches the code."""
    workspace, log, checkpoints = agent.workspace, agent.host.log, agent.host.checkpoints
    event = next((event for event in log.events if event.seq == to.seq), None)
    if event is None:
        workspace.emit(Noticed(f"This session has no event {to.seq}.", "error"))
        return
    records = await checkpoints.records()
    planned = Plan()
    if to.code:
        planned = await asyncio.to_thread(plan, records, checkpoints.copies, to.seq)
        if not await _agree(planned, question, workspace):
            return

    checkpoints.journal.add(WentBack(log.tip, to.conversation, redo))
    work = asyncio.create_task(asyncio.to_thread(carry_out, planned.steps, checkpoints))
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError:
            continue  # half a restore would be worse than a late Esc
    failures = work.result()
    restored = [s.path for s in planned.steps if not s.folder_only and s.path not in failures]
    planned.left += [(path, f"not restored: {why}") for path, why in failures.items()]

    if to.conversation:
        prompt = event if isinstance(event, Prompted) and not event.agent and not redo else None
        agent.go_back(_before(prompt, log.events) if prompt else event.seq)
        if prompt:
            workspace.emit(Returned(prompt.typed or prompt.text))
    if not to.code:
        later = histories(record for record in records if record.seq >= to.seq)
        kept = [Path(os.fsdecode(path)) for path in later]
        _tell(workspace, "The user rewound the conversation, but kept later changes to", kept)
    elif not to.conversation:
        _tell(workspace, "The user put back an earlier state of", restored)
    workspace.emit(_outcome(to, restored, planned, workspace, redo=redo))


def _before(prompt: Prompted, events: list[Durable]) -> int:
    """The last event before a message, and before the reads of the files that it attached."""
    before = prompt.parent
    for event in reversed(branch_to(events, before)):
        if not (isinstance(event, _CALL_EVENTS) and event.call.startswith("user_")):
            break
        if isinstance(event, CallStarted) and event.tool == "Read":
            before = event.parent
    return before


def _tell(workspace: Workspace, news: str, paths: list[Path]) -> None:
    if paths:
        names = [display(path, workspace) for path in paths]
        workspace.tell("rewind", f"{news}: {', '.join(_first(names))}.")


def _first(items: list[str]) -> list[str]:
    return items[:_NAMED] + [f"and {len(items) - _NAMED:,} more"] * (len(items) > _NAMED)


def _outcome(
    to: Rewind, restored: list[Path], planned: Plan, workspace: Workspace, *, redo: bool
) -> Noticed:
    parts = [counted(len(restored), "file")] * to.code + ["the conversation"] * to.conversation
    heading = (
        f"Restored {' and '.join(parts) or 'nothing'}.{'' if redo else ' /redo reverses this.'}"
    )
    left = [f"{display(path, workspace)}: {reason}" for path, reason in planned.left]
    text = "\n".join([heading, *_first(left), *planned.notes])
    return Noticed(text, "warning" if left else "info")


def display(path: Path, workspace: Workspace) -> str:
    return well_formed(workspace.shorten(path))


async def _agree(planned: Plan, question: str, workspace: Workspace) -> bool:
    """Whether to go on. What the user chooses to keep moves from the steps to `planned.left`."""
    doubtful = [step for step in planned.steps if step.doubt]
    choices = [Choice("y", "restore, but keep the files marked !" if doubtful else "restore")]
    if doubtful:
        choices.append(Choice("a", "restore those too"))
    if len(doubtful) > 1:
        choices.append(Choice("c", "choose one by one"))
    key = await _ask(question, planned, choices, workspace)
    if not key:
        return False
    kept = set()
    for step in doubtful if key != "a" else ():
        decision = "k"
        if key == "c":
            choices = [Choice("k", "keep it as it is"), Choice("y", "restore")]
            title = f"Restore {display(step.path, workspace)}?"
            if not (decision := await _ask(title, Plan([step]), choices, workspace)):
                return False
        if decision == "k":
            kept.add(step)
            planned.left.append((step.path, f"left alone: {step.doubt}"))
    planned.steps = [step for step in planned.steps if step not in kept]
    return True


async def _ask(title: str, planned: Plan, choices: list[Choice], workspace: Workspace) -> str:
    """The key of one of `choices`, or "" for no."""
    views = await asyncio.to_thread(_preview, planned, workspace)
    answer = await workspace.ask(ChoiceAsked(title, views, (*choices, _NO)))
    return answer.choice if answer and any(answer.choice == c.key for c in choices) else ""


def _preview(planned: Plan, workspace: Workspace) -> tuple[View, ...]:
    differences = Differences()

    def row(step: Step) -> tuple[str, str]:
        name = display(step.path, workspace)
        wanted = step.wanted, workspace.host.checkpoints.copies.content(step.wanted)
        effect = differences.add(name, look(bytes(step.path)), wanted)
        return (f"! {name}", f"{effect}; {step.doubt}") if step.doubt else (name, effect)

    parents = {folder for step in planned.steps for folder in step.path.parents}
    shown = [step for step in planned.steps if not (step.folder_only and step.path in parents)]
    rows = [row(step) for step in sorted(shown, key=lambda step: not step.doubt)]
    rows += [(display(path, workspace), reason) for path, reason in planned.left]
    files = Table(("File", "Will be"), tuple(rows)) if rows else Text("No files to restore.")
    return files, *map(Text, planned.notes), *differences.diffs
