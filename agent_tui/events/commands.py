"""What a front end can ask of a session."""

from msgspec import Struct

from agent_tui.events.values import Json, Mode, Scope


class Command(Struct, frozen=True):
    pass


class Submit(Command, frozen=True):
    """A message, a `/command` or a `!command`, as typed. Mid-turn, a message is queued."""

    text: str
    data: str = ""  # outside text that follows it, in which `/`, `!` and `@` mean nothing


class Recall(Command, frozen=True):
    """Take back the queued messages."""


class Interrupt(Command, frozen=True):
    pass


class Retry(Command, frozen=True):
    """Go on with a turn that ended in an error."""

    repair: bool = False  # strip thinking first


class Answer(Command, frozen=True):
    """`choice` is the key pressed, or "" for Esc. An approval's keys are y, a, n, r and e."""

    id: int
    choice: str
    text: str = ""  # a reason or a comment
    input: Json | None = None  # with "e", the edited input
    rules: tuple[str, ...] = ()  # with "a", the rules to save
    scope: Scope = "session"
    fields: tuple[str, ...] = ()  # a form's answers, in order, with choice "y"


class SetMode(Command, frozen=True):
    mode: Mode


class Background(Command, frozen=True):
    """Move the running shell command to the background."""


class ReportContext(Command, frozen=True):
    pass


class DropBlock(Command, frozen=True):
    block: str


class PinBlock(Command, frozen=True):
    block: str
    pinned: bool


class ReviseCompaction(Command, frozen=True):
    summary: str | None  # None takes the compaction back


class Rewind(Command, frozen=True):
    """Go back to just before a `Prompted`, or to just after any other event, on any branch."""

    seq: int
    code: bool
    conversation: bool


class Quit(Command, frozen=True):
    reason: str = "prompt_input_exit"  # for SessionEnd hooks; also "clear", "resume", "other"
