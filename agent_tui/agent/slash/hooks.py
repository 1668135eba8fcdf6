"""/hooks: the hooks in force."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.events.values import Table, Text, View
from agent_tui.hooks.dispatcher import handler_of, timeout_of
from agent_tui.settings.values import Hook

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def hooks(agent: "Agent", args: str) -> Sequence[View]:
    settings = agent.host.settings
    if settings.disable_hooks:
        return [Text(f"{settings.sources['disable_hooks']} turns all hooks off.")]
    rows = tuple(map(_row, sorted(settings.hooks, key=lambda hook: hook.event)))
    views: list[View] = [
        Table(("Event", "For", "Kind", "Handler", "Source"), rows)
        if rows
        else Text("No hooks are in force.")
    ]
    if settings.withheld:
        views.append(Text("This project is not trusted, so any hooks of its own are off: /config."))
    return views


def _row(hook: Hook) -> tuple[str, ...]:
    scope = " if ".join(filter(None, (hook.matcher or "*", hook.condition)))
    kind = f"{'async ' * (hook.background or hook.rewake)}{hook.type}, {timeout_of(hook):g} s"
    return hook.event, scope, kind, handler_of(hook), hook.source
