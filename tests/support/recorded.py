"""A stored session whose ids and times are fixed, and one view of it alone on a screen."""

import json
from contextlib import asynccontextmanager

from textual.app import App

from agent_tui.api.body import Request
from agent_tui.api.models import resolve
from agent_tui.context.report import report
from agent_tui.events import durable as e
from agent_tui.events.commands import ReportContext
from agent_tui.events.live import Metered, Replayed
from agent_tui.events.values import Diff, Finding, Usage, Verdict
from agent_tui.session.history import History
from agent_tui.session.log import Log
from agent_tui.session.wire import WireRecorder
from agent_tui.settings.values import Settings
from agent_tui.ui import themes
from agent_tui.ui.bugs import Bugs
from agent_tui.ui.inspector import Inspector
from agent_tui.ui.record import Record

from . import wire
from .script import Reply, ToolCall
from .transcript import PATCH
from .user import User

HEADERS = {"content-type": "application/json", "authorization": "[not stored]"}
SOURCE = '@app.get("/users")\ndef list_users():\n    return query("users")\n' * 30


class Recorded:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.log, self.history = Log(folder), History()
        self.log.listeners.append(self.history.apply)
        self.emit, self.wire = self.log.emit, WireRecorder(self.log)
        self.model = resolve("claude-opus-5-6", Settings(folder, folder), {})
        self._cached = 0
        schema = {"type": "object", "properties": {"path": {"type": "string"}}}
        tools = [
            {"name": name, "description": f"Use {name} with care. " * size, "input_schema": schema}
            for name, size in (("Read", 20), ("Edit", 30), ("Bash", 50), ("mcp__tracker__find", 9))
        ]
        self.emit(e.PreambleSet("You are a coding agent.\nBe brief.\n" * 40, tuple(tools)))

    def parts(self):
        history = self.history
        system, tools = history.preamble.system, history.encoded_tools
        return Request(self.model, system, tools, history.parts(), 32000, cache="1h").parts()

    def round(self, text="", *calls, error="", status=200, attempt=1, cold=False):
        history, number = self.history, self.wire.next_request()
        url = "https://api.example.test/v1/messages"
        spans = self.wire.sent(self.parts())
        self.emit(e.RequestStarted(number, "round", self.model.id, url, spans, attempt))
        if error:
            body = json.dumps({"type": "error", "error": {"message": error}}).encode()
            span = self.wire.received([(0.2, body)])
            problem = f"HTTP {status}: {error}"
            self.emit(
                e.RequestEnded(number, status, 0.2, None, HEADERS, {}, span, cost=0, error=problem)
            )
            return
        reply = Reply(text, calls)
        events = list(wire.events(reply, self.model.id))
        events[0]["message"]["id"] = f"msg_{number}"
        chunks = [
            (0.4 + n / 8, f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())
            for n, event in enumerate(events)
        ]
        read = 0 if cold else self._cached
        usage = Usage(4, 60, read, 0, max(history.tokens - read, 0))
        self._cached = usage.prompt - usage.input
        answered = {"request-id": f"req_{number}"}
        outcome = HEADERS, answered, self.wire.received(chunks), usage, self.model.cost(usage)
        self.emit(e.RequestEnded(number, 200, chunks[-1][0], 0.525, *outcome))
        message = wire.message(reply, self.model.id)
        self.emit(
            e.Replied(
                number, tuple(message["content"]), message["stop_reason"], self.model.id, usage
            )
        )

    def use(self, tool, input, result, *findings, decider="rules", note="", hooks=(), **finished):
        id = f"toolu_{self.log.tip}"
        self.round("", ToolCall(tool, input, id))
        self.emit(e.CallStarted(id, tool, next(iter(input.values()))))
        for event, handler, output in hooks:
            self.emit(
                e.HookRan(event, handler, ".claude/settings.json", input, output, "ok", 0.012, id)
            )
        self.emit(e.CallJudged(id, Verdict("allow", findings), True, decider, note))
        self.emit(e.CallFinished(id, "ok", result, **{"seconds": 0.002} | finished))
        return id

    def replayed(self):
        log = self.log
        return Replayed(str(log.folder), tuple(log.branch), tuple(log.events))

    def report(self):
        history = self.history
        meter = Metered(history.tokens, 250_000, 237_500, history.estimated, 0.9, 0.14, 4)
        return report(history, self.model, "1h", meter)

    def close(self):
        self.wire.close()
        self.log.close()


def paginate(session):
    """Four rounds, one of them retried. Returns the ids of its Read, Edit and Bash calls."""
    path = {"file_path": "api/users.py"}
    instructions = {"type": "text", "text": "Run the tests before you finish.\n" * 12}
    session.emit(e.ContextAdded("instructions:CLAUDE.md", (instructions,)))
    session.emit(e.Prompted("add pagination to the users endpoint"))
    inside = Finding("api/users.py", "allow", "a read inside the project")
    read = session.use("Read", path, SOURCE, inside, summary="90 lines")
    session.round(error="Overloaded", status=529)
    edit = session.use(
        "Edit",
        path | {"old_string": "def list_users():", "new_string": "def list_users(page=1):"},
        "Edited api/users.py.",
        Finding("api/users.py", "ask", "no rule allows this edit"),
        decider="user",
        note="allowed once",
        hooks=[("PostToolUse", "ruff format", "1 file reformatted")],
        summary="+3 −2",
        views=(Diff("api/users.py", PATCH),),
    )
    bash = session.use(
        "Bash",
        {"command": "pytest -q | tail -5"},
        "....\n4 passed in 0.21s",
        Finding("pytest -q", "allow", "an allow rule", "Bash(pytest *)", ".claude/settings.json"),
        Finding("tail -5", "allow", "read-only"),
        seconds=3.1,
    )
    session.round("The endpoint now takes a page, and the tests pass.")
    return read, edit, bash


class ViewApp(App):
    """Shows `view(record)`, a screen or else the inspector, and keeps what that posts."""

    CSS = "Inspector { dock: right; width: 42%; min-width: 50; }"

    def __init__(self, session=None, view=Inspector, theme="dark"):
        super().__init__()
        themes.use(self, theme)
        self.animation_level = "none"
        self.session, self.record, self.posted = session, Record(), []
        self.record.apply([session.replayed()] if session else [])
        self._make, self.main = view, None

    def get_default_screen(self):
        screen = super().get_default_screen()
        screen.AUTO_FOCUS = ""  # as in the application, the inspector starts unfocused
        return screen

    async def on_mount(self):
        self.view = self._make(self.record)
        if isinstance(self.view, Inspector):
            await self.mount(self.view)
        else:
            await self.push_screen(self.view, self.posted.append)

    def apply(self, *events):
        self.record.apply(events)
        self.view.apply(events)

    def on_send(self, message):
        if isinstance(message.command, ReportContext):
            self.apply(self.session.report())
        else:
            self.posted.append(message.command)

    def on_copy(self, message):
        self.posted.append(message.text)


@asynccontextmanager
async def viewing(session=None, view=Inspector, *, size=(80, 24), theme="dark"):
    async with ViewApp(session, view, theme).run_test(size=size) as pilot:
        pilot.app.bugs = Bugs(print)
        user = User(pilot)
        await user.settle()
        yield user
