"""Puts a session's parts together."""

from collections.abc import Awaitable, Callable, Sequence

from agent_tui.api.client import Client
from agent_tui.api.models import resolve
from agent_tui.checkpoints.store import Checkpoints
from agent_tui.context.system_prompt import main_prompt
from agent_tui.conversation.conversation import Conversation
from agent_tui.conversation.toolbox import Toolbox
from agent_tui.events.commands import Answer
from agent_tui.events.durable import ModeChanged, ModelChanged, Replied
from agent_tui.events.live import Question
from agent_tui.events.values import Effort, Mode
from agent_tui.hooks.dispatcher import Hooks
from agent_tui.permissions.policy import Policy
from agent_tui.session.log import Log
from agent_tui.session.wire import WireRecorder
from agent_tui.settings.entries import split_rules
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.tools.base import AnyTool
from agent_tui.tools.registry import TOOLS, is_listed
from agent_tui.tools.workspace import Host, Workspace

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
    checkpoints = make_checkpoints(settings, log, interactive=interactive)
    host = Host(settings, log, client, policy, hooks, checkpoints, ask)
    host.closing.callback(recorder.close)
    host.closing.push_async_callback(client.aclose)
    host.closing.push_async_callback(hooks.aclose)
    host.closing.push_async_callback(lambda: host.checkpoints.aclose())
    return host


def make_checkpoints(settings: Settings, log: Log, *, interactive: bool) -> Checkpoints:
    """A headless run that is not stored can never be undone, so it takes no snapshots."""
    return Checkpoints(settings, log, snapshots=interactive or settings.flags.persist)


def make_conversation(
    workspace: Workspace,
    delegating: Sequence[AnyTool],
    extra_tools: Sequence[AnyTool],
    *,
    interactive: bool,
) -> Conversation:
    host, flags = workspace.host, workspace.host.settings.flags
    tools = _offered((*TOOLS, *delegating), host, interactive=interactive)
    overrides = (flags.tools, flags.system_prompt, flags.append_system_prompt) != (None,) * 3
    toolbox = Toolbox(
        workspace, main_prompt(flags), (*tools, *extra_tools), overrides_stored=overrides
    )
    model, effort = first_model(host.settings, host.log)
    # Approvals and test runs outlast five minutes when a person is in the loop.
    return Conversation(workspace, toolbox, model, effort, cache="1h" if interactive else "5m")


def _offered(tools: Sequence[AnyTool], host: Host, *, interactive: bool) -> list[AnyTool]:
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
    flags, name, effort = settings.flags, settings.model, settings.effort
    if not (flags.model or flags.profile):
        chosen, replied = log.latest(ModelChanged), log.latest(Replied)
        if chosen:
            name, effort = chosen.model, flags.effort or chosen.effort
        is_later = replied is not None and replied.seq > (chosen.seq if chosen else 0)
        if replied and is_later and replied.model != resolve(name, settings, {}).id:
            name = replied.model
    require_price(settings, name)
    return name, effort


def first_mode(settings: Settings, log: Log) -> Mode:
    """Of the modes, only planning outlasts a restart."""
    stored = log.latest(ModeChanged)
    return "plan" if stored and stored.mode == "plan" and not settings.flags.mode else settings.mode


def restate_choices(conversation: Conversation) -> None:
    """A rewind keeps the mode and the model, so the new branch must say so for a resume."""
    workspace, log = conversation.workspace, conversation.workspace.host.log
    if any(isinstance(event, ModeChanged) for event in log.events):
        stored = log.latest(ModeChanged)
        if not stored or stored.mode != workspace.mode:
            workspace.set_mode(workspace.mode)
    choices = [event for event in log.events if isinstance(event, ModelChanged)]
    if choices and choices[-1] is not log.latest(ModelChanged):
        conversation.switch(conversation.model_name, conversation.effort)


def modes(settings: Settings) -> tuple[Mode, ...]:
    """Those that Shift+Tab cycles through."""
    usual: tuple[Mode, ...] = ("default", "acceptEdits", "plan")
    bypass = settings.mode == "bypassPermissions" and settings.allow_bypass
    return (*usual, "bypassPermissions") if bypass else usual


def require_price(settings: Settings, name: str) -> None:
    if settings.max_budget_usd is not None and not resolve(name, settings, {}).priced:
        raise SettingsError(
            f"A budget is set, but the price of {name} is unknown. Add it under [models] in "
            "config.toml, or run without the budget."
        )
