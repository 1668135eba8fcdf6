"""The events that a session's log stores. Their names and fields are a released file format."""

from typing import Literal

from msgspec import Struct

from agent_tui.events.values import Effort, Json, Mode, Span, Task, Usage, Verdict, View

INTERRUPTED = "Interrupted."  # as the error of a request that was given up


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    agent: str = ""  # a subagent's id; empty in the main conversation


class Durable(Event, frozen=True, kw_only=True):
    """The log fills these in as it writes the event."""

    seq: int = 0
    parent: int = 0  # the event before it on its branch
    at: float = 0


class SessionStarted(Durable, frozen=True):
    format: int
    id: str
    project: str
    cwd: str


class Renamed(Durable, frozen=True):
    title: str


class ModeChanged(Durable, frozen=True):
    mode: Mode


class ModelChanged(Durable, frozen=True):
    model: str
    effort: Effort | None = None


class PreambleSet(Durable, frozen=True):
    """The system prompt and tools of every later request."""

    system: str
    tools: tuple[Json, ...]


class Prompted(Durable, frozen=True):
    """The user's own words, or a subagent's brief."""

    text: str
    typed: str = ""  # what was typed, where a slash command expanded to `text`


class ContextAdded(Durable, frozen=True):
    """Content for the model that the user did not type."""

    origin: str  # "kind" or "kind:detail": "instructions:CLAUDE.md", "hook:Stop", "file:a.png"
    content: tuple[Json, ...]


class RequestStarted(Durable, frozen=True):
    request: int  # counts every attempt of the session, from 1
    purpose: str  # "round", "compaction", "hook", "search", "fetch"
    model: str
    url: str
    spans: tuple[Span, ...]  # the body
    attempt: int = 1


class RequestEnded(Durable, frozen=True):
    """With an `error`, whatever this request streamed is void."""

    request: int
    status: int  # 0: no response
    seconds: float
    first_token: float | None = None
    request_headers: dict[str, str] | None = None
    response_headers: dict[str, str] | None = None
    span: Span = (0, 0)  # the response
    usage: Usage = Usage()
    cost: float | None = None  # USD; None: the price is unknown
    error: str = ""


class Replied(Durable, frozen=True):
    """A reply that joins the history. It replaces the deltas that streamed before it."""

    request: int
    content: tuple[Json, ...]
    stop_reason: str
    model: str
    usage: Usage
    message_id: str = ""


class CallStarted(Durable, frozen=True):
    call: str
    tool: str
    target: str  # the path, pattern or command
    input: Json | None = None  # only if no reply made the call: `!`, `@`, or a skill's own


class CallJudged(Durable, frozen=True):
    """Written before the call runs or is refused."""

    call: str
    verdict: Verdict
    allowed: bool
    decider: Literal["rules", "hook", "user", "mode", "timeout"]
    note: str = ""  # "allowed once", "denied: use the helper"
    input: Json | None = None  # only if a hook or the user changed it


CallState = Literal["ok", "failed", "denied", "interrupted"]


class CallFinished(Durable, frozen=True):
    call: str
    state: CallState
    content: str | tuple[Json, ...]  # what the model gets
    summary: str = ""  # "88 lines", "+6 −2", "exit 1"
    views: tuple[View, ...] = ()  # none: show `content`
    seconds: float = 0


class HookRan(Durable, frozen=True):
    event: str
    handler: str  # its command, URL or prompt
    source: str
    input: Json
    output: str
    outcome: str  # "ok", "blocked", "timed out", ...
    seconds: float
    call: str = ""


class SubagentStarted(Durable, frozen=True):
    call: str  # the Agent call that it nests under; empty for a hook's
    kind: str
    description: str
    model: str
    background: bool = False


class SubagentEnded(Durable, frozen=True):
    report: str


class TasksChanged(Durable, frozen=True):
    tasks: tuple[Task, ...]


class Compacted(Durable, frozen=True):
    """The history becomes: the `carried` blocks, `summary`, then all from block `recent` on."""

    trigger: Literal["manual", "auto"]
    summary: str
    carried: tuple[str, ...]
    recent: str  # empty: no exchange is kept
    tokens_before: int
    tokens_after: int


class CompactionRevised(Durable, frozen=True):
    summary: str | None  # the latest compaction's new summary; None takes the compaction back


class BlockDropped(Durable, frozen=True):
    block: str


class BlockPinned(Durable, frozen=True):
    block: str
    pinned: bool


class ThinkingStripped(Durable, frozen=True):
    """All thinking so far leaves the history, for good."""


class Rewound(Durable, frozen=True):
    """Starts a branch at its `parent`."""

    left: int  # the last event of the branch that was left


class Noticed(Durable, frozen=True):
    """For the user alone."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


class Shown(Durable, frozen=True):
    """The output of a slash command or a `!` command."""

    command: str
    views: tuple[View, ...]


StopCause = Literal["done", "interrupted", "error", "max_turns", "max_budget", "hook_cap", "halted"]


class TurnEnded(Durable, frozen=True):
    cause: StopCause
    message: str = ""
    remedy: str = ""
    retryable: bool = False
