"""Each screen, from fixed events. `pytest --snapshot-update` accepts a change."""

import os
import time

import pytest

from agent_tui.events import durable as ev
from agent_tui.events.live import JobsChanged, Metered, Queued, Replayed
from agent_tui.events.values import Diff, Finding, Job, SlashCommand, Task, Usage, Verdict
from agent_tui.session.log import Log
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, ModelSpec
from agent_tui.ui import commands
from agent_tui.ui.messages import Arrived
from tests.support.user import User, make_app

USAGE = Usage(input=1240, output=90, cache_read=29_760)
PATCH = "@@ -41,2 +41,2 @@\n-def list_users():\n+def list_users(page=1):\n     users = load()\n"
TASKS = (
    Task("1", "Find the endpoint", status="completed"),
    Task("2", "Add the parameters", status="completed"),
    Task("3", "Fix the tests", status="in_progress", active_form="Fixing the tests"),
    Task("4", "Update the API guide"),
)

COMMANDS = [
    SlashCommand("compact", "Summarise the conversation", "[focus]"),
    SlashCommand("config", "Show each setting and its source"),
    SlashCommand("context", "See what fills the window"),
    SlashCommand("rename", "Name this session", "<title>"),
]
MODELS = {
    "claude-opus-5-6": ModelSpec(input=4, output=20, window=1_000_000),
    "local": ModelSpec(),
}


@pytest.fixture(autouse=True)
def fixed_lists(monkeypatch):
    """A release, a new command or a new price must not change the pictures."""
    monkeypatch.setattr(commands, "listed", lambda _: COMMANDS)
    monkeypatch.setattr("agent_tui.ui.pickers.models.known_models", lambda _: dict(MODELS))
    monkeypatch.setattr("agent_tui.ui.status.welcome.__version__", "1.0.0")


def a_round(number, text, tool="", target="", summary="", views=()):
    call = f"call{number}"
    use = {"type": "tool_use", "id": call, "name": tool, "input": {"target": target}}
    content = [{"type": "text", "text": text}] * bool(text) + [use] * bool(tool)
    yield ev.RequestStarted(number, "round", "claude-opus-5-6", "http://127.0.0.1/v1/messages", ())
    yield ev.RequestEnded(number, 200, 1.5, usage=USAGE, cost=0.035)
    yield ev.Replied(number, tuple(content), "end_turn", "claude-opus-5-6", USAGE)
    if tool:
        verdict = Verdict("allow", (Finding(target, "allow", "inside the project"),))
        yield ev.CallStarted(call, tool, target)
        yield ev.CallJudged(call, verdict, True, "rules")
        yield ev.CallFinished(call, "ok", summary, summary, views, 0.004)


def story(prompt):
    yield ev.Prompted(prompt)
    yield from a_round(1, "I'll find the endpoint first.", "Grep", "def list_users", "1 file")
    yield from a_round(2, "", "Read", "api/users.py", "88 lines")
    yield from a_round(3, "", "Edit", "api/users.py", "+1 −1", (Diff("api/users.py", PATCH),))
    yield from a_round(4, "`list_users` now takes a **page**. Two tests still expect every user.")
    yield ev.TurnEnded("done")


@pytest.fixture
def cwd(home):
    folder = home / "users-api"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/HEAD").write_text("ref: refs/heads/pagination\n")
    return folder


def earlier_sessions(cwd):
    for hours, prompt in ((50, "why is the login test flaky?"), (3, "rename Account to Customer")):
        log = Log.open(load(cwd, Flags()))
        for event in story(prompt):
            log.emit(event)
        log.close()
        os.utime(log.path, (time.time() - hours * 3600,) * 2)


async def at_work(user):
    """Shows the story, in a log that the running session does not use."""
    await user.idle()
    log = Log.open(user.app.worker.settings)
    for event in story("add pagination to the users endpoint"):
        log.emit(event)
    log.close(discard=True)
    user.app.worker.log = log
    replayed = Replayed(str(log.folder), tuple(log.branch), tuple(log.events))
    user.app.on_arrived(
        Arrived([replayed, Metered(31_090, 250_000, 237_500, False, 0.96, 0.14, 4)])
    )
    if user.main.side.display:
        await user.see(r"list_users\(page=1\)")


async def main(user):
    await at_work(user)
    jobs = JobsChanged((Job("b1", "npm run dev", 0),))
    user.main.apply([ev.TasksChanged(TASKS), jobs, Queued(("keep the default page size at 20",))])
    await user.type("then check @docs/api.md and ")


async def welcome(user):
    await user.idle()


async def completion(user):
    await user.idle()
    await user.type("/co")


async def palette(user):
    await at_work(user)
    await user.press("ctrl+p")


def command(text, title):
    async def scene(user):
        await at_work(user)
        await user.submit(text)
        await user.see(title)

    return scene


SCENES = {
    "main": main,
    "welcome": welcome,
    "completion": completion,
    "help": command("/help", "Keys and commands"),
    "palette": palette,
    "models": command("/model", "effort"),
    "themes": command("/theme", "Theme"),
    "sessions": command("/resume", "Resume a session"),
    "rewind": command("/rewind", "restore"),
    "first_run": command("/login", "API key"),
}


@pytest.mark.parametrize(
    ("scene", "columns", "rows"), [("main", 120, 40), *((scene, 80, 24) for scene in SCENES)]
)
def test_screen(snap_compare, cwd, monkeypatch, scene, columns, rows):
    monkeypatch.delenv("ANTHROPIC_BASE_URL") if scene == "first_run" else earlier_sessions(cwd)
    app = make_app(cwd)

    async def run(pilot):
        await SCENES[scene](User(pilot))

    assert snap_compare(app, terminal_size=(columns, rows), run_before=run)
    assert not app.bugs.reports
