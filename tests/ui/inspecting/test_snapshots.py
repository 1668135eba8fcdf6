import json

import pytest

from agent_tui.events import durable as e
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, FormAsked
from agent_tui.events.values import (
    Choice,
    Diff,
    Finding,
    FormField,
    Markdown,
    Option,
    Text,
    Verdict,
)
from agent_tui.ui.context import ContextScreen
from agent_tui.ui.questions import screen_for
from agent_tui.ui.wire import WireScreen
from tests.support.recorded import ViewApp, paginate
from tests.support.transcript import PATCH

both_sizes = pytest.mark.parametrize("size", [(120, 40), (80, 24)], ids=["120x40", "80x24"])


@pytest.fixture(autouse=True)
def fixed_bytes(session):
    """A change in how requests are encoded must not change the pictures."""

    def parts():
        blocks = session.history.blocks
        messages = [{"role": block.role, "content": [block.data]} for block in blocks]
        return [json.dumps({"model": "claude-opus-5-6", "messages": messages}).encode()]

    session.parts = parts


@both_sizes
def test_inspector(snap_compare, session, size):
    _, edit, _ = paginate(session)

    def select(pilot):
        pilot.app.view.select(3, edit)

    assert snap_compare(ViewApp(session), terminal_size=size, run_before=select)


@both_sizes
def test_approval(snap_compare, size):
    findings = (Finding("api/users.py", "ask", "no rule allows this edit"),)
    verdict = Verdict("ask", findings, suggestions=("Edit(./**)",), scope="session")
    views = (Diff("api/users.py", PATCH * 3),)
    question = ApprovalAsked("c", "Edit", "api/users.py", {}, views, verdict)
    assert snap_compare(ViewApp(view=lambda _: screen_for(question)), terminal_size=size)


@pytest.mark.parametrize(
    "question",
    [
        ApprovalAsked(
            "c",
            "Bash",
            "rm -rf build",
            {},
            (Text("rm -rf build", "bash"),),
            Verdict("ask", (Finding("rm -rf build", "ask", "it changes files"),), destructive=True),
            asker="Explore",
        ),
        ChoiceAsked(
            "Approve this plan?",
            (Markdown("1. Add `page`\n2. Run the tests"),),
            (Choice("y", "approve"), Choice("r", "keep planning", wants_text=True)),
        ),
        FormAsked((FormField("Which store?", "Store", (Option("SQLite", "One file"),), True),)),
    ],
    ids=["destructive", "choice", "form"],
)
def test_question(snap_compare, question):
    assert snap_compare(ViewApp(view=lambda _: screen_for(question), theme="light"))


@pytest.mark.parametrize(
    ("size", "tab"),
    [((120, 40), "1"), ((80, 24), "3"), ((80, 24), "4")],
    ids=["body", "events", "diff"],
)
def test_wire(snap_compare, session, size, tab):
    paginate(session)
    assert snap_compare(ViewApp(session, WireScreen), [tab], size)


@pytest.mark.parametrize("tab", ["1", "4"], ids=["origins", "compaction"])
def test_context(snap_compare, session, tab):
    paginate(session)
    if tab == "4":
        session.emit(e.Compacted("manual", "Paging is done.", ("2.0", "3.0"), "", 2900, 1700))
    assert snap_compare(ViewApp(session, ContextScreen), [tab])
