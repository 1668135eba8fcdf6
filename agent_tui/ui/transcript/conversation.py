"""Folds a session's events into rows, the same way live and on resume."""

from bisect import bisect_left
from itertools import count
from operator import attrgetter
from typing import NamedTuple, TypeVar

from agent_tui.events import durable as e
from agent_tui.events import live
from agent_tui.events.values import Json, Text
from agent_tui.ui.transcript.added import Added
from agent_tui.ui.transcript.call import QUESTIONS, CallRow
from agent_tui.ui.transcript.notes import cause_of, row_for
from agent_tui.ui.transcript.rows import Note, Notice, Order, Prompt, Reply, Row, Thinking

_Block = Reply | Thinking | CallRow
_R = TypeVar("_R", bound=Row)
_KINDS: dict[str, type[_Block]] = {
    "text": Reply,
    "thinking": Thinking,
    "redacted_thinking": Thinking,
    "call": CallRow,
    "tool_use": CallRow,
}


class _Failure(NamedTuple):
    """What a failed request wrote stays until a retry replaces it: someone may be reading it."""

    error: str
    note: Note
    prose: list[Row]


class ConversationRows:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._numbers = count(1)
        self._drafts: dict[int, dict[int, _Block]] = {}  # by request, then by content block
        self._asides: set[int] = set()  # requests that are no part of the conversation
        self._open: dict[str, tuple[CallRow, str]] = {}  # unfinished calls, and their agents
        self._calls: dict[str, CallRow] = {}
        self._subagents: dict[str, Row] = {}
        self._asked: dict[int, CallRow] = {}
        self._failures: dict[str, _Failure] = {}  # by agent, until its next request
        self._ending: Notice | None = None
        self._setting: tuple[type, Row] | None = None

    def index(self, order: Order) -> int:
        """Of the row at this place, or of the next one if that has gone."""
        return bisect_left(self.rows, order, key=attrgetter("order"))

    def replay(self, events: tuple[e.Durable, ...]) -> None:
        for event in events:
            self.apply(event)
        for agent in ("", *self._subagents):
            self._abandon(agent)

    def apply(self, event: e.Event) -> None:
        match event:
            case live.Streamed():
                self._stream(event)
            case e.RequestStarted():
                if failure := self._failures.pop(event.agent, None):
                    self._remove(*failure.prose)
                if event.purpose != "round":
                    self._asides.add(event.request)
                elif not event.agent:
                    self._withdraw_hint()
            case e.RequestEnded() if event.error:
                self._fail(event)
            case e.Replied():
                self._reply(event)
            case e.CallStarted() | e.CallJudged() | e.CallFinished() | live.CallOutput():
                self._advance(event)
            case live.ApprovalAsked() if event.call in self._open:
                row = self._asked[event.id] = self._open[event.call][0]
                row.enter("asking")
            case live.Settled() if event.id in self._asked:
                self._asked.pop(event.id).answered()
            case e.ContextAdded():
                self._add_context(event)
            case e.SubagentStarted():
                self._start_subagent(event)
            case e.SubagentEnded():
                self._abandon(event.agent)
            case _:
                self._tell(event)

    def _tell(self, event: e.Event) -> None:
        request = 0
        if isinstance(event, e.TurnEnded):
            request = self._settle_failure(event)
            self._abandon(event.agent)
        elif isinstance(event, e.Prompted) and not event.agent:
            self._withdraw_hint()
        row = row_for(event)
        if row is None:
            return
        if isinstance(event, e.ModeChanged | e.ModelChanged):
            if not self.rows:
                return  # the status line tells how a session starts
            if self._setting == (type(event), self.rows[-1]):
                self.rows.pop()  # cycling through the modes leaves one row
            self._setting = type(event), row
        elif isinstance(row, Notice) and row.hint and not event.agent:
            self._withdraw_hint()
            self._ending = row
        attached = self._take_attached() if isinstance(row, Prompt) and not event.agent else []
        self._add(row, event.agent, request)
        for read in attached:
            self._add(read, "")

    def _take_attached(self) -> list[Row]:
        """A message's files are read before it is sent, but belong under it."""
        reads: list[Row] = []
        while self.rows and isinstance(row := self.rows[-1], CallRow):
            if row.tool != "Read" or row.request or row.parent:
                break
            row.gap = False
            row.changed()
            reads.insert(0, self.rows.pop())
        return reads

    def _add_context(self, event: e.ContextAdded) -> None:
        row = self.rows[-1] if self.rows else None
        if not isinstance(row, Added) or row.parent is not self._subagents.get(event.agent):
            row = self._add(Added(), event.agent)
        row.events.append(event)
        row.changed()

    def _stream(self, event: live.Streamed) -> None:
        if event.request in self._asides:
            return
        drafts = self._drafts.setdefault(event.request, {})
        row = drafts.get(event.index)
        if row is None:
            row = drafts[event.index] = self._add(_KINDS[event.kind](), event.agent, event.request)
        if not isinstance(row, CallRow):
            row.text += event.text
        elif row.tool:
            row.received += len(event.text)
        else:
            row.tool = event.text
        row.changed()

    def _reply(self, event: e.Replied) -> None:
        """Streamed rows are kept, so that neither their parsing nor a reader's place is lost."""
        drafts = self._drafts.pop(event.request, {})
        waiting = list(drafts.values())
        for block in event.content:
            kind = _KINDS.get(block["type"])
            if kind is None or (kind is Reply and not block["text"].strip()):
                continue
            while waiting and type(waiting[0]) is not kind:
                self._remove(waiting.pop(0))
            row = waiting.pop(0) if waiting else self._add(kind(), event.agent, event.request)
            self._complete(row, block, event.agent)
        self._remove(*waiting)

    def _complete(self, row: _Block, block: Json, agent: str) -> None:
        if isinstance(row, CallRow):
            row.call, row.tool, row.input = block["id"], block["name"], block["input"]
            self._open[row.call], self._calls[row.call] = (row, agent), row
        elif isinstance(row, Thinking):
            row.text, row.streaming = block.get("thinking", "(redacted)"), False
        else:
            row.finish(block["text"])
        row.changed()

    def _advance(
        self, event: e.CallStarted | e.CallJudged | e.CallFinished | live.CallOutput
    ) -> None:
        row = self._calls.get(event.call)
        if isinstance(event, e.CallStarted):
            if row is None:
                row = self._add(CallRow(), event.agent)
                block = {"id": event.call, "name": event.tool, "input": event.input or {}}
                row.unfolded = event.tool == "Bash"  # the user ran it to see its output
                self._complete(row, block, event.agent)
            row.target = event.target
            row.enter("asking" if event.tool in QUESTIONS else "running", event.at)
        elif row is None:
            return
        elif isinstance(event, e.CallJudged):
            denials = (f.reason for f in event.verdict.findings if f.decision == "deny")
            row.note, row.input = event.note or next(denials, ""), event.input or row.input
        elif isinstance(event, e.CallFinished):
            self._open.pop(event.call, None)
            row.finish(event)
        elif row.result is None:
            row.add_output(event.text)

    def _start_subagent(self, event: e.SubagentStarted) -> None:
        if call := self._calls.get(event.call):
            self._subagents[event.agent], call.nests = call, True
        else:
            note = Note(f"{event.kind} subagent · {event.description}", tuple)
            self._subagents[event.agent] = self._add(note, "")

    def _add(self, row: _R, agent: str, request: int = 0) -> _R:
        row.request, row.parent = request, self._subagents.get(agent)
        if row.parent is not None:
            row.order, row.gap = (row.parent.order[0], next(self._numbers)), False
            self.rows.insert(self.index(row.order), row)
        else:
            row.order = (next(self._numbers), 0)
            row.gap = bool(self.rows) and (row.gap or self._parted(row))
            self.rows.append(row)
        return row

    def _parted(self, row: Row) -> bool:
        """Prose starts a paragraph, and the calls that it announces follow it closely."""
        above = self.rows[-1].parent or self.rows[-1]
        if isinstance(row, Prompt) or (isinstance(above, Note) and above.unfolded):
            return True
        if isinstance(row, Reply | Thinking):
            return not isinstance(above, Thinking)
        if isinstance(row, CallRow) and row.request:
            spoken = (
                row for row in reversed(self.rows) if not isinstance(row, Added | Note | Notice)
            )
            last = next(spoken, None)
            return isinstance(last, Prompt) and last.parent is None
        return isinstance(above, Reply)

    def _remove(self, *rows: Row) -> None:
        for row in rows:
            del self.rows[self.index(row.order)]

    def _fail(self, event: e.RequestEnded) -> None:
        drafts = self._drafts.pop(event.request, {}).values()
        self._remove(*(row for row in drafts if not isinstance(row, Reply)))
        note = Note(f"Request {event.request} ended: {event.error}", lambda: [Text(event.error)])
        prose: list[Row] = [row for row in drafts if isinstance(row, Reply)]
        self._add(note, event.agent, event.request)
        self._failures[event.agent] = _Failure(event.error, note, prose)

    def _settle_failure(self, ending: e.TurnEnded) -> int:
        """Returns the request that the turn ended on, whose error is then told only once."""
        failure = self._failures.pop(ending.agent, None)
        if failure is None:
            return 0
        if failure.prose:
            failure.note.title = "The model will not see this unfinished reply"
            failure.note.changed()
        elif failure.error in cause_of(ending):
            self._remove(failure.note)
        return failure.note.request

    def _abandon(self, agent: str) -> None:
        for call, (row, owner) in list(self._open.items()):
            if owner == agent:
                row.enter("interrupted")
                del self._open[call]

    def _withdraw_hint(self) -> None:
        if self._ending is not None:
            self._ending.hint = ""
            self._ending.changed()
            self._ending = None
