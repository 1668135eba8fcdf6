"""Reads a `hooks` table, in Claude Code's nested shape or our flat one."""

import re

from agent_tui.events.values import Json
from agent_tui.settings.documents import Warn, unheard
from agent_tui.settings.entries import Amount, convert, url
from agent_tui.settings.rule_syntax import parse_rule
from agent_tui.settings.values import Hook

TOOL_EVENTS = ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure")
JUDGED_EVENTS = (  # a model can be their handler
    *TOOL_EVENTS,
    *("UserPromptSubmit", "Stop", "SubagentStop", "TeammateIdle", "TaskCompleted"),
)
EVENTS = (
    *JUDGED_EVENTS,
    *("SessionStart", "SessionEnd", "Notification", "SubagentStart", "StopFailure"),
    *("ConfigChange", "WorktreeCreate", "WorktreeRemove", "PreCompact", "PostCompact"),
)

_FIELDS = {  # as written -> as kept
    "if": "condition",
    "async": "background",
    "asyncRewake": "rewake",
    "allowedEnvVars": "allowed_env_vars",
    "continueOnBlock": "continue_on_block",
}
_ESSENTIAL = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt"}
_UNUSED = {"statusMessage", "shell", "description", "comment"}


def matcher_pattern(matcher: str) -> re.Pattern[str]:
    """Plain names match exactly; anything else is a JavaScript regular expression."""
    if matcher.strip() in ("", "*"):
        return re.compile("")
    if re.fullmatch(r"[\w ,|-]+", matcher, re.ASCII):
        names = "|".join(name.strip() for name in re.split("[,|]", matcher) if name.strip())
        return re.compile(rf"\A(?:{names})\Z")
    return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", matcher))


def hooks_from(raw: object, source: str, warn: Warn = unheard) -> tuple[Hook, ...]:
    """The valid hooks of `raw`. Each bad one is reported to `warn`, and costs only itself."""
    if not isinstance(raw, dict):
        if raw is not None:
            warn("hooks is skipped: expected a table of events")
        return ()
    hooks = []
    for event, groups in raw.items():
        if event not in EVENTS:
            warn(f"hooks.{event} is skipped: agent-tui fires no such event")
            continue
        for entry in _handlers(groups):
            try:
                hooks.append(_hook(event, convert(entry, Json), source, warn))
            except ValueError as error:
                warn(f"a {event} hook is skipped: {error}")
    return tuple(hooks)


def _handlers(groups: object) -> list[object]:
    """Each handler, carrying its group's matcher."""
    found: list[object] = []
    for group in groups if isinstance(groups, list) else [groups]:
        if isinstance(group, dict) and isinstance(group.get("hooks"), list):
            matcher = {"matcher": group.get("matcher")}
            found += [matcher | h if isinstance(h, dict) else h for h in group["hooks"]]
        else:
            found.append(group)
    return found


def _hook(event: str, entry: Json, source: str, warn: Warn) -> Hook:
    fields = {_FIELDS.get(name, name): value for name, value in entry.items() if value is not None}
    evident = next((kind for kind, name in _ESSENTIAL.items() if name in fields), "command")
    hook: Hook = convert({"type": evident, **fields, "event": event, "source": source}, Hook)
    if not getattr(hook, _ESSENTIAL[hook.type]).strip():
        raise ValueError(f"it has no `{_ESSENTIAL[hook.type]}`")
    if hook.type in ("prompt", "agent") and event not in JUDGED_EVENTS:
        raise ValueError(f"{hook.type} hooks do not run on this event")
    if hook.type == "http":
        url(hook.url)
    if hook.timeout is not None:
        convert(hook.timeout, Amount)
    if hook.condition:
        parse_rule(hook.condition, "ask")
        if event not in TOOL_EVENTS:
            raise ValueError("`if` works only on tool events")
    try:
        matcher_pattern(hook.matcher)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"its matcher {hook.matcher!r} is not valid: {error}") from None
    if event in TOOL_EVENTS and re.fullmatch(r"\w+(:.*|\(.*\))", hook.matcher):
        warn(f"a {event} matcher tests only the tool's name, so {hook.matcher!r} matches none")
    for name in sorted(fields.keys() - Hook.__struct_fields__ - _UNUSED):
        warn(f"a {event} hook has an unknown field `{name}`")
    return hook
