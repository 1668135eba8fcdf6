"""Esc Esc: every prompt and round of the session, on every branch."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent_tui.api.reply import text_of
from agent_tui.events.commands import Rewind
from agent_tui.events.durable import (
    CallFinished,
    CallStarted,
    Durable,
    Prompted,
    Replied,
)
from agent_tui.events.values import Text, View
from agent_tui.system.controls import clean
from agent_tui.ui.app import AgentApp
from agent_tui.ui.choices import Item
from agent_tui.ui.draw.lines import Line
from agent_tui.ui.draw.parts import joined
from agent_tui.ui.pickers.picker import Picker, Switch

_RESTORE = Switch("restore", ("both", "conversation", "code"))


@dataclass
class Point:
    seq: int
    text: str
    round: int = 0  # 0 for a prompt
    left: bool = False  # on a branch that was left


def points(events: Sequence[Durable], branch: set[int]) -> list[Point]:
    """A round's point is its last event, so that its calls keep their results."""
    found: list[Point] = []
    state: dict[int, tuple[int, Point | None]] = {}  # by seq: rounds so far, and the open one
    for event in events:
        rounds, open_round = state.get(event.parent, (0, None))
        left = event.seq not in branch
        if event.agent:
            pass
        elif isinstance(event, Prompted):
            found.append(Point(event.seq, event.typed or event.text, left=left))
            open_round = None
        elif isinstance(event, Replied):
            rounds += 1
            found.append(open_round := Point(event.seq, text_of(event.content), rounds, left))
        elif open_round and isinstance(event, CallStarted):
            open_round.text += f"\n{event.tool} {event.target}"
        elif open_round and isinstance(event, CallFinished) and open_round.left == left:
            open_round.seq = event.seq
        state[event.seq] = rounds, open_round
    return found


def _item(point: Point) -> Item[Point]:
    label = "  └ " * bool(point.round) + joined(map(str.strip, clean(point.text[:200]).split("\n")))
    marks = ("left branch" * point.left, f"round {point.round}" * bool(point.round))
    return Item(point, label, aside=joined(marks))


def _preview(point: Point) -> list[View | Line]:
    where = (
        f"Go back to just after round {point.round}."
        if point.round
        else "Go back to just before this prompt, and edit it."
    )
    return [Line(where, "muted"), Line(), Text(point.text.strip()[:2000])]


def show(app: AgentApp, _: str) -> None:
    log, activity = app.worker.log, app.main.activity

    def choose(point: Point, restore: str) -> None:
        app.send(Rewind(point.seq, code=restore != "conversation", conversation=restore != "code"))
        activity.begin()

    if activity.busy:
        app.notify("Stop the turn first, with Esc.")
    elif found := points(log.events[:], {event.seq for event in log.branch[:]}):
        prompts = [index for index, point in enumerate(found) if not point.round and not point.left]
        items, index = list(map(_item, found)), max(prompts, default=len(found) - 1)
        app.push_screen(
            Picker("Rewind", items, choose, index=index, preview=_preview, switch=_RESTORE)
        )
    else:
        app.notify("There is nothing to go back to yet.")
