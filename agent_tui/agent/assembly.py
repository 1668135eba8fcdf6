"""Puts a session's parts together."""

from collections.abc import Awaitable, Callable, Sequence

from agent_tui.api.client import Client
from agent_tui.api.models import resolve
from agent_tui.checkpoints.store import Checkpoints
from agent_tui.events.commands import Answer
from agent_tui.events.durable import ModeChanged, ModelChanged, Replied
from agent_tui.events.live import Question
from agent_tui.events.values import Effort, Mode
from agent_tui.hooks.dispatcher import Hooks
from agent_tui.permissions.policy import Policy
from agent_tui.session.log import Log
from agent_tui.session.wire import WireRecorder
from agent_tui.settings.load import split_rules
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.tools.base import AnyTool
from agent_tui.tools.registry import is_listed
from agent_tui.tools.workspace import Host

Ask = Callable[[Question], Awaitable[Answer]]


def make_host(
    settings: Settings,
    log: Log,
    ask: Ask | None,
    run_agent: Callable[[str, str], Awaitable[str]],
    *,
    interactive: bool,
) -> Host:
    recorder, policy = WireRecorder(log), Policy(settings, log.output_folder)
    client = Client(settings, recorder)
    hooks = Hooks(settings, log, client, policy, run_agent)
    checkpoints = Checkpoints(settings, log, snapshots=interactive or settings.flags.persist)
    host = Host(settings, log, client, policy, hooks, checkpoints, ask)
    host.closing.callback(recorder.close)
    host.closing.push_async_callback(client.aclose)
    host.closing.push_async_callback(hooks.aclose)
    host.closing.push_async_callback(lambda: host.checkpoints.aclose())
    return host


def offered(tools: Sequence[AnyTool], host: Host, *, interactive: bool) -> list[AnyTool]:
    """Those that `--tools` and the deny rules leave."""
    listed = host.settings.flags.tools
    wanted = None if listed is None else [name for text in listed for name in split_rules(text)]
    if wanted is not None and "default" not in wanted:
        for name in wanted:
            if not name.startswith("mcp__") and not any(is_listed(t.name, [name]) for t in tools):
                known = ", ".join(tool.name for tool in tools)
                raise SettingsError(f"--tools names {name}, which is not one of: {known}.")
        tools = [tool for tool in tools if is_listed(tool.name, wanted)]
    return [t for t in tools if (interactive or not t.needs_user) and not host.policy.hides(t.name)]


def first_model(settings: Settings, log: Log) -> tuple[str, Effort | None]:
    """A resumed session keeps its model, and so its cache, unless a flag says otherwise."""
    chosen, replied, flags = log.latest(ModelChanged), log.latest(Replied), settings.flags
    if flags.model or flags.profile:
        return settings.model, settings.effort
    if chosen:
        return chosen.model, flags.effort or chosen.effort
    if replied and replied.model != resolve(settings.model, settings, {}).id:
        return replied.model, settings.effort
    return settings.model, settings.effort


def first_mode(settings: Settings, log: Log) -> Mode:
    """Of the modes, only planning outlasts a restart."""
    stored = log.latest(ModeChanged)
    return "plan" if stored and stored.mode == "plan" and not settings.flags.mode else settings.mode


def require_price(settings: Settings, name: str) -> None:
    if settings.max_budget_usd is not None and not resolve(name, settings, {}).priced:
        raise SettingsError(
            f"A budget is set, but the price of {name} is unknown. Add it under [models] in "
            "config.toml, or run without the budget."
        )
