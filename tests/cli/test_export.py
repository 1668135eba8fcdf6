import os

import pyromark
import pytest

from agent_tui.cli import export
from agent_tui.events.commands import Rewind
from agent_tui.events.durable import Prompted
from tests.support.script import Reply, call


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project)


async def test_the_current_branch_is_written_with_outside_text_contained(start, project, capsys):
    (project / "a.md").write_text("```\n# not a heading\n```\n\x1b[2J")
    session = await start()
    key = os.environ["ANTHROPIC_API_KEY"]
    cut_off = Reply("Look:\n```python\nx = 1", thinking="Hmm.")
    await session.say(f"read it, {key}", call("Read", file_path="a.md"), cut_off)
    await session.say("a wrong turn", Reply("Astray."))
    await session.do(Rewind(session.of(Prompted)[-1].seq, code=False, conversation=True))
    await session.say("thanks", Reply("**Welcome.**"))

    assert export.main([session.log.id]) == 0
    page = capsys.readouterr().out
    html = pyromark.html(page)
    assert html.count("<h2>You</h2>") == 2
    assert html.count("<h1>") == 1
    for shown in ("<strong>Read</strong>", "# not a heading", "Hmm.", "<strong>Welcome.</strong>"):
        assert shown in html
    for absent in ("Astray", "\x1b", key):
        assert absent not in page


async def test_a_file_is_private_and_never_overwritten(start, project, capsys):
    session = await start()
    await session.say("hi", Reply("Hello."))
    await session.say("/export my notes.md")
    saved = project / "my notes.md"
    assert "Hello." in saved.read_text()
    assert saved.stat().st_mode & 0o077 == 0

    saved.write_text("mine")
    assert "already exists" in str(await session.say("/export my notes.md"))
    assert export.main([session.log.id, "my notes.md"]) == 1
    assert export.main([session.log.id, "no/such/folder.md"]) == 1
    assert "No such file or directory" in capsys.readouterr().err
    assert saved.read_text() == "mine"

    await session.say("/export")
    assert len(list(project.glob("conversation-*.md"))) == 1
