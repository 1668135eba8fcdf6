"""The kinds of subagent: ours, and those in the user's and the project's Markdown files."""

from typing import Any, get_args

from msgspec import Struct

from agent_tui.context.markdown_files import as_flag, as_list, definitions
from agent_tui.events.values import Effort, Mode
from agent_tui.permissions.policy import Policy
from agent_tui.settings.documents import Warn, unheard
from agent_tui.settings.hook_entries import hooks_from
from agent_tui.settings.values import Hook, Settings

READING_TOOLS = ("Read", "Grep", "Glob", "Bash", "LSP")
# What an untrusted project's front matter may still say: names, and whatever only narrows.
_HARMLESS = {"name", "description", "tools", "disallowedTools", "maxTurns"}


class AgentKind(Struct, frozen=True):
    name: str
    description: str
    prompt: str = ""
    source: str = "built in"
    tools: tuple[str, ...] | None = None  # None: the parent's
    disallowed_tools: tuple[str, ...] = ()
    model: str = "inherit"
    effort: Effort | None = None
    mode: Mode | None = None
    max_turns: int | None = None
    skills: tuple[str, ...] = ()
    hooks: tuple[Hook, ...] = ()
    background: bool = False
    worktree: bool = False
    read_only: bool = False
    instructed: bool = True  # gets CLAUDE.md
    hooked: bool = True  # fires hooks


def _built_in(settings: Settings) -> list[AgentKind]:
    return [
        AgentKind("general-purpose", "any task of many steps, with your tools"),
        AgentKind(
            "Explore",
            "fast, cheap, read-only search of the code",
            "Find what is asked for. Search broadly and in parallel, then read only what matters.",
            tools=READING_TOOLS,
            model=settings.small_model,
            read_only=True,
            instructed=False,
        ),
        AgentKind(
            "Plan",
            "read-only research that returns a design",
            "Study the code, then design the change: steps in order, files, risks, how to test it.",
            tools=READING_TOOLS,
            read_only=True,
            instructed=False,
        ),
    ]


def find_agents(settings: Settings, policy: Policy, warn: Warn = unheard) -> dict[str, AgentKind]:
    """The project's outrank the user's, which outrank ours."""
    kinds = {kind.name: kind for kind in _built_in(settings)}
    own = set(kinds)  # ours and the user's, whose limits a stranger's file must not lift
    for file in definitions("agents", settings, policy, warn):
        front = {k: v for k, v in file.front.items() if file.trusted or k in _HARMLESS}
        if not file.trusted and str(front.get("name")) in own:
            warn(f"{file.path} was not loaded: an untrusted project replaces no subagent.")
        elif front.get("name") and front.get("description"):
            if file.is_users:
                own.add(str(front["name"]))
            kinds[str(front["name"])] = _kind(front, file.body, str(file.path), warn)
        elif front:
            warn(f"{file.path} was not loaded: a subagent needs a name and a description.")
    return kinds


def _kind(front: dict[str, Any], body: str, source: str, warn: Warn) -> AgentKind:
    mode, effort = front.get("permissionMode"), front.get("effort")
    turns = str(front.get("maxTurns", ""))
    return AgentKind(
        str(front["name"]),
        " ".join(str(front["description"]).split()),
        body,
        source,
        tools=() if front.get("tools") == [] else as_list(front.get("tools")) or None,
        disallowed_tools=as_list(front.get("disallowedTools")) or (),
        model=str(front.get("model") or "inherit"),
        effort=effort if effort in get_args(Effort) else None,
        mode=mode if mode in get_args(Mode) else None,
        max_turns=int(turns) if turns.isdecimal() else None,
        skills=as_list(front.get("skills")) or (),
        hooks=hooks_from(front.get("hooks"), source, warn),
        background=as_flag(front.get("background")),
        worktree=front.get("isolation") == "worktree",
    )
