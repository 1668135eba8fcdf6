"""Events that matter only while they happen, and are not stored."""

from typing import Literal

from agent_tui.events.durable import Durable, Event
from agent_tui.events.values import (
    Choice,
    ContextItem,
    Effort,
    FormField,
    Job,
    Json,
    Mode,
    SlashCommand,
    Verdict,
    View,
)


class Replayed(Event, frozen=True):
    """Forget what is shown and show this instead. It comes first, and again after a rewind."""

    folder: str
    branch: tuple[Durable, ...]
    everything: tuple[Durable, ...]  # the events of all branches


class Configured(Event, frozen=True):
    """Sent at the start and whenever one of its values changes."""

    model: str
    effort: Effort | None
    mode: Mode
    modes: tuple[Mode, ...]  # what Shift+Tab cycles through
    commands: tuple[SlashCommand, ...]
    cwd: str = ""  # the launch folder, or the session's worktree
    ui: Json | None = None  # the settings of the screen


class TurnStarted(Event, frozen=True):
    """The session is busy until the next `Idled`."""


class Idled(Event, frozen=True):
    """The turn or command is over, and nothing is queued."""


class Streamed(Event, frozen=True):
    """More of a reply. For a call, `text` is its tool's name at first and then input JSON."""

    request: int
    index: int  # of the content block
    kind: Literal["text", "thinking", "call"]
    text: str


class Heard(Event, frozen=True):
    """More of a reply that is not shown, such as a summary."""

    request: int


class CallOutput(Event, frozen=True):
    call: str
    text: str


class Retrying(Event, frozen=True):
    cause: str
    attempt: int
    until: float  # as `time.time()`


class Metered(Event, frozen=True):
    tokens: int
    window: int
    compact_at: int
    estimated: bool  # part of `tokens` has not been counted by the API yet
    cache_share: float | None  # of the latest round
    cost: float | None  # of the whole session; None: a price is unknown
    rounds: int


class Queued(Event, frozen=True):
    """The messages that were sent mid-turn and can still be taken back."""

    texts: tuple[str, ...]


class Returned(Event, frozen=True):
    """Text for the composer: a message that was taken back, refused or rewound to."""

    text: str


class JobsChanged(Event, frozen=True):
    jobs: tuple[Job, ...]


class ContextReported(Event, frozen=True):
    meter: Metered
    items: tuple[ContextItem, ...]  # in the order sent
    summary: str | None = None  # of the latest compaction
    kept: tuple[ContextItem, ...] = ()  # what it kept word for word
    restore_cost: float | None = None  # USD to cache again what it replaced; None: price unknown


class Question(Event, frozen=True, kw_only=True):
    """Waits for an `Answer` with its id. `Settled` follows, answered or withdrawn."""

    id: int = 0
    asker: str = ""  # a subagent's type and task


class ApprovalAsked(Question, frozen=True):
    call: str
    tool: str
    target: str
    input: Json
    views: tuple[View, ...]
    verdict: Verdict
    problem: str = ""  # why the previous answer's edited input or rule was not accepted


class ChoiceAsked(Question, frozen=True):
    title: str
    views: tuple[View, ...]
    choices: tuple[Choice, ...]


class FormAsked(Question, frozen=True):
    fields: tuple[FormField, ...]


class Settled(Event, frozen=True):
    id: int
