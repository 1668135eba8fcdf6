"""What the inspecting views know of a session: its calls and requests, by id."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from agent_tui.events.durable import (
    CallFinished,
    CallJudged,
    CallStarted,
    Compacted,
    ContextAdded,
    Event,
    HookRan,
    Prompted,
    Replied,
    RequestStarted,
    SubagentStarted,
)
from agent_tui.events.live import (
    ApprovalAsked,
    CallOutput,
    ContextReported,
    Idled,
    Replayed,
    TurnStarted,
)
from agent_tui.events.values import Json
from agent_tui.session.exchange import Exchanges

Step = tuple[int, str]  # a request, and one of its calls or ""

_OUTPUT_TAIL = 8000  # characters kept of a running command's output


@dataclass(slots=True, eq=False)
class CallRecord:
    id: str
    tool: str
    input: Json
    request: int  # 0 if no reply made it
    started: CallStarted | None = None
    asked: ApprovalAsked | None = None  # until it is judged
    judged: CallJudged | None = None
    finished: CallFinished | None = None
    output: str = ""  # until it finishes
    hooks: tuple[HookRan, ...] = ()
    replayed: bool = False  # then, if it has not finished, it never will


@dataclass(slots=True)
class Surroundings:
    """What happened in a conversation from one request to the next, its calls aside."""

    added: list[Prompted | ContextAdded] = field(default_factory=list)  # before the request
    hooks: list[HookRan] = field(default_factory=list)


class Record:
    def __init__(self, key_variable: str = "ANTHROPIC_API_KEY") -> None:
        self.key_variable = key_variable  # for copied curl commands
        self.busy = False
        self._forget("")

    def _forget(self, folder: str) -> None:
        self.folder = Path(folder)
        self.requests = Exchanges()
        self.calls: dict[str, CallRecord] = {}
        self.agents: dict[str, SubagentStarted] = {}
        self.around: dict[int, Surroundings] = {}  # by request
        self.on_branch: set[int] = set()  # the requests that no rewind has left behind
        self.context: ContextReported | None = None
        self.compacted_from = 0  # tokens, before the latest compaction
        self.steps: list[Step] = []  # of this branch, in order
        self.latest: Step = (0, "")  # the last call, or before any call the last round
        self._asking: dict[str, Step] = {}  # in the order in which the user is asked
        self.replayed = 0  # the requests up to this one cannot still be running
        self._coming: dict[str, Surroundings] = {}  # by agent
        self._current: dict[str, Surroundings] = {}

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            self.requests.note(event)
            match event:
                case CallStarted() if event.input is not None:
                    self.calls[event.call] = CallRecord(event.call, event.tool, event.input, 0)
                    self._advance(self.calls[event.call], event)
                case CallStarted() | CallJudged() | CallFinished() | CallOutput() | ApprovalAsked():
                    if call := self.calls.get(event.call):
                        self._advance(call, event)
                case RequestStarted():
                    self._begin(event)
                case Replied():
                    self._add_calls(event)
                case HookRan():
                    self._add_hook(event)
                case Prompted() | ContextAdded():
                    self._coming.setdefault(event.agent, Surroundings()).added.append(event)
                case Compacted() if not event.agent:
                    self.compacted_from = event.tokens_before
                case SubagentStarted():
                    self.agents[event.agent] = event
                case ContextReported():
                    self.context = event
                case TurnStarted() | Idled():
                    self.busy = isinstance(event, TurnStarted)
                case Replayed():
                    self._replay(event)

    @property
    def current(self) -> Step:
        """The call that the user is asked about, or else the latest step."""
        return next(iter(self._asking.values()), self.latest)

    def agent_name(self, agent: str) -> str:
        return self.agents[agent].kind if agent in self.agents else agent

    def calls_of(self, request: int) -> list[CallRecord]:
        replied = self.requests[request].replied
        return [self.calls[use["id"]] for use in _tool_uses(replied)] if replied else []

    def _replay(self, event: Replayed) -> None:
        self._forget(event.folder)
        self.apply(event.everything)
        self.replayed = max(self.requests, default=0)
        self.on_branch = {e.request for e in event.branch if isinstance(e, RequestStarted)}
        called = {e.call for e in event.branch if isinstance(e, CallStarted)}
        self.steps = [
            s for s in self.steps if s[1] in called or (not s[1] and s[0] in self.on_branch)
        ]
        self.latest = max(reversed(self.steps), key=lambda step: bool(step[1]), default=(0, ""))
        for call in self.calls.values():
            call.replayed = True

    def _begin(self, event: RequestStarted) -> None:
        self.on_branch.add(event.request)
        self.steps.append((event.request, ""))
        if event.purpose == "round":
            around = self._coming.pop(event.agent, None) or Surroundings()
            self.around[event.request] = self._current[event.agent] = around
            if not self.latest[1]:
                self.latest = event.request, ""

    def _add_calls(self, event: Replied) -> None:
        for use in _tool_uses(event):
            self.calls[use["id"]] = CallRecord(use["id"], use["name"], use["input"], event.request)

    def _add_hook(self, event: HookRan) -> None:
        if call := self.calls.get(event.call):
            call.hooks += (event,)
        elif event.event != "UserPromptSubmit" and event.agent in self._current:
            self._current[event.agent].hooks.append(event)
        else:
            self._coming.setdefault(event.agent, Surroundings()).hooks.append(event)

    def _advance(self, call: CallRecord, event: Event) -> None:
        self._asking.pop(call.id, None)
        match event:
            case CallStarted():
                call.started, self.latest = event, (call.request, call.id)
                self.steps.append(self.latest)
            case ApprovalAsked():
                call.asked, self._asking[call.id] = event, (call.request, call.id)
            case CallJudged():
                call.judged, call.asked = event, None
            case CallOutput():
                call.output = (call.output + event.text)[-_OUTPUT_TAIL:]
            case CallFinished():
                call.finished, call.output, call.asked = event, "", None


def _tool_uses(replied: Replied) -> list[Json]:
    return [block for block in replied.content if block.get("type") == "tool_use"]
