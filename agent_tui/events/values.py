"""The values that events and commands carry."""

from typing import Any, Literal

from msgspec import Struct

Json = dict[str, Any]
Mode = Literal["default", "acceptEdits", "plan", "dontAsk", "bypassPermissions"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
Decision = Literal["allow", "ask", "deny"]
Scope = Literal["session", "project"]
Span = tuple[int, int]  # an offset and a length, in one of the session's wire files


class Value(Struct, frozen=True, omit_defaults=True):
    pass


class Usage(Value, frozen=True):
    input: int = 0  # neither read from the cache nor written to it
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    web_searches: int = 0

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h

    @property
    def cache_share(self) -> float:
        return self.cache_read / self.prompt if self.prompt else 0


class Finding(Value, frozen=True):
    """The judgement of one part of a call: one command of a pipeline, one path, one host."""

    subject: str
    decision: Decision
    reason: str
    rule: str = ""
    source: str = ""  # the file or flag that the rule came from


class Verdict(Value, frozen=True):
    decision: Decision
    findings: tuple[Finding, ...] = ()
    read_only: bool = False
    destructive: bool = False
    binding: bool = False  # an ask rule or a protected path asks: no hook's "allow" skips it
    suggestions: tuple[str, ...] = ()  # the rules that "always" would save; none: not offered
    scope: Scope = "project"  # how long they would last


class Text(Value, frozen=True, tag=True):
    text: str
    language: str = ""  # a lexer's name or a file's name, for highlighting


class Markdown(Value, frozen=True, tag=True):
    text: str


class Diff(Value, frozen=True, tag=True):
    path: str
    patch: str  # unified hunks, from the first "@@" line on


class Table(Value, frozen=True, tag=True):
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


# Something to show a person, in no particular front end's terms.
View = Text | Markdown | Diff | Table


class Task(Value, frozen=True):
    id: str
    subject: str
    description: str = ""
    status: Literal["pending", "in_progress", "completed"] = "pending"
    active_form: str = ""
    owner: str = ""
    blocked_by: tuple[str, ...] = ()
    metadata: Json | None = None


class Job(Value, frozen=True):
    """A command or subagent that runs in the background."""

    id: str
    label: str
    started: float
    state: Literal["running", "done", "failed", "stopped"] = "running"


class SlashCommand(Value, frozen=True):
    name: str
    description: str
    hint: str = ""  # its arguments


class Choice(Value, frozen=True):
    key: str
    label: str
    wants_text: bool = False  # picking it opens a line for a comment


class Option(Value, frozen=True):
    label: str
    description: str = ""


class FormField(Value, frozen=True):
    question: str
    header: str
    options: tuple[Option, ...]
    multiple: bool = False


class ContextItem(Value, frozen=True):
    """One thing in the model's window. `tokens` is an estimate, scaled to the API's total."""

    origin: str  # "system", "tool:Read", "mcp:github", or a block's origin
    label: str
    tokens: int
    text: str
    block: str = ""  # its id, if it can be dropped or pinned
    pinned: bool = False
    drop_cost: float | None = None  # USD to cache again what follows it; None: price unknown
