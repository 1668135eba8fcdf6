"""Commands that steer the session: /add-dir, /compact, /init, /model, /plan and /rename."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

from agent_tui.agent.assembly import require_price
from agent_tui.agent.slash.registry import CommandError
from agent_tui.api.models import known_models
from agent_tui.events.durable import Renamed, TurnEnded
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Effort, Table, Text, View

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent

_WORTH_ASKING_USD = 0.10
_EFFORTS: dict[str, Effort | None] = {level: level for level in get_args(Effort)} | {"auto": None}
_INIT = """\
Write a CLAUDE.md at the root of this project, for a coding agent that arrives knowing nothing. \
Look first at the README, the build and CI files, any existing agent instructions, and the layout. \
Include only what cannot be guessed from a glance: the commands to build, lint and test (one test \
too), how the main parts fit together, and conventions or traps peculiar to this project. Keep it \
under 60 lines and invent nothing. If the file exists, improve it instead."""


async def add_dir(agent: "Agent", args: str) -> Sequence[View]:
    folder = agent.workspace.resolve(args).resolve()
    if not args or not folder.is_dir():
        raise CommandError(f"{folder} is not a folder." if args else "Usage: /add-dir FOLDER")
    agent.reloader.add_folder(folder)
    agent.workspace.tell("notice:folder", f"You may also work in {folder}.")
    return [Text(f"{folder} is a working folder until you exit.")]


async def compact(agent: "Agent", args: str) -> Sequence[View]:
    return (
        [] if await agent.conversation.compact("manual", args) else [Text("Nothing was compacted.")]
    )


async def init(agent: "Agent", args: str) -> TurnEnded:
    return await agent.turns.say(f"{_INIT}\n{args}".strip(), typed=f"/init {args}".strip())


async def model(agent: "Agent", args: str) -> Sequence[View]:
    conversation, words = agent.conversation, args.split()
    if not words:
        return [Text(f"Using {conversation.model.id}."), _models(agent)]
    effort = _EFFORTS[words.pop()] if words[-1] in _EFFORTS else conversation.effort
    if len(words) > 1:
        raise CommandError(f"Usage: /model [NAME] [{'|'.join(_EFFORTS)}]")
    name = words[0] if words else conversation.model_name
    require_price(agent.host.settings, name)
    chosen, note = await agent.host.client.describe(name), ""
    if conversation.history.rounds and (chosen.id, effort) != (
        conversation.model.id,
        conversation.effort,
    ):
        cost, note = agent.gauges.cold_start(name)
        if cost is not None and cost >= _WORTH_ASKING_USD:
            choices = (Choice("y", "switch"), Choice("n", "stay"))
            question = ChoiceAsked(f"Switch to {chosen.id}?", (Text(note),), choices)
            if (answer := await agent.workspace.ask(question)) and answer.choice != "y":
                return [Text(f"Still using {conversation.model.id}.")]
    conversation.switch(name, effort)
    return [Text(note)] if note else []


def _models(agent: "Agent") -> Table:
    rows = tuple(
        (name, f"{spec.window or 0:,}", f"{spec.input or 0:g} / {spec.output or 0:g}")
        for name, spec in known_models(agent.host.settings).items()
        if spec.input is not None
    )
    return Table(("Model", "Window", "USD per million, in / out"), rows)


async def plan(agent: "Agent", args: str) -> TurnEnded | None:
    agent.workspace.set_mode("plan")
    return await agent.turns.say(args) if args else None


async def rename(agent: "Agent", args: str) -> Sequence[View]:
    if not args:
        raise CommandError("Usage: /rename TITLE")
    agent.workspace.emit(Renamed(args))
    return []
