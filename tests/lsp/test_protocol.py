import json
import os
import sys
from pathlib import Path

import pytest

from agent_tui.events.durable import CallFinished
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.values import Table
from agent_tui.lsp import diagnostics
from agent_tui.lsp.documents import Source
from tests.support.script import Reply, ToolCall

TOY = Path(__file__).with_name("toy_server.py")
CODE = "😀 helper: leaf\nmain: 😀 helper helper\nbad one\n"


def like(product):
    return pytest.mark.parametrize("product", [product])


@pytest.fixture
def product():
    return "toy"


@pytest.fixture
async def session(start, project, product):
    (project / "a b#é.toy").write_text(CODE)
    servers = {
        "toy": {"command": [sys.executable, "-S", str(TOY), product], "languages": {".toy": "toy"}},
        "gone": {"command": ["no-such-server"], "languages": {".gone": "gone"}},
    }
    return await start(settings=json.dumps({"language_servers": servers}), mode="acceptEdits")


async def ask(session, operation, path="a b#é.toy", answers=(), **where):
    return await session.use("LSP", operation=operation, filePath=path, answers=answers, **where)


@pytest.mark.parametrize("product", ["toy", "pylsp"])  # in UTF-16, and in characters
async def test_call_hierarchy_and_implementations(session):
    async def rows(operation):
        [table] = (await ask(session, operation, line=1, character=3)).views
        return [row[:2] for row in table.rows]

    assert await rows("prepareCallHierarchy") == [("a b#é.toy:1:3", "function helper")]
    assert await rows("outgoingCalls") == [("a b#é.toy:1:11", "function leaf")]
    assert await rows("incomingCalls") == [
        ("a b#é.toy:2:9", "function main"),
        ("a b#é.toy:2:16", "function main"),
    ]
    found = await ask(session, "goToImplementation", line=1, query="leaf")
    assert found.views == (Table(("Place", "Code"), (("a b#é.toy:1:11", "😀 helper: leaf"),)),)
    assert (await ask(session, "incomingCalls", line=3, character=1)).content == "Nothing found."


async def test_only_new_errors_are_added_and_only_while_a_server_runs(session, monkeypatch):
    monkeypatch.setattr(diagnostics, "WAIT", 30)

    async def edit(old, new):
        done = await session.use("Edit", file_path="a b#é.toy", old_string=old, new_string=new)
        assert done.state == "ok"
        return done.content.partition("New errors")[2].splitlines()[1:]

    await session.use("Read", file_path="a b#é.toy")
    assert await edit("one", "one, bad two") == []
    await ask(session, "workspaceSymbol")
    assert await edit("main", "\nmeh\nmain") == []
    assert await edit("leaf", "bad leaf") == ["a b#é.toy:1:11 it is bad"]


async def edited(session, old, new, path="a b#é.toy"):
    await session.use("Read", file_path=path)
    return (await session.use("Edit", file_path=path, old_string=old, new_string=new)).content


async def test_what_a_command_just_wrote_is_not_reported_as_missing(session, project):
    await ask(session, "workspaceSymbol")
    (project / "made.toy").touch()
    assert "New errors" not in await edited(session, "leaf", "made")
    assert "a b#é.toy:1:1  event 2" in (await ask(session, "workspaceSymbol")).content


@like("rust-analyzer")
async def test_errors_from_a_check_on_saving_are_waited_for(session, project, monkeypatch):
    monkeypatch.setattr(diagnostics, "WAIT", 30)
    await ask(session, "workspaceSymbol")
    (project / "x.toy").write_text("slow")
    assert (await edited(session, "slow", "late", "x.toy")).endswith("x.toy:1:1 it is bad")


@like("pyright")
async def test_searches_wait_for_the_files_to_be_listed_and_for_each_other(session):
    where = {"operation": "findReferences", "filePath": "a b#é.toy", "line": 1, "query": "leaf"}
    both = Reply(tools=(ToolCall("LSP", where), ToolCall("LSP", where | {"character": 11})))
    await session.say("look", both, Reply(text="Done."))
    assert [done.content[:14] for done in session.of(CallFinished)] == ["a b#é.toy:1:11"] * 2


@pytest.mark.parametrize(
    ("product", "complaint"), [("gopls", "go.mod:3: nonsense"), ("rust-analyzer", "No Cargo.toml")]
)
async def test_a_project_that_does_not_load_is_explained(session, complaint):
    assert (await ask(session, "workspaceSymbol")).content.endswith(f" says: {complaint}")


async def test_messages_without_params_or_a_result_are_understood(session):
    assert (await ask(session, "workspaceSymbol", query="terse")).content == "Nothing found."


async def test_files_that_changed_on_disk_are_announced(session, project):
    (project / "changed.toy").touch()
    (project / "deleted.toy").touch()
    await ask(session, "workspaceSymbol")
    (project / "changed.toy").write_text("new")
    (project / "deleted.toy").rename(project / "created.toy")
    assert sorted((await ask(session, "workspaceSymbol")).content.splitlines()) == [
        "changed.toy:1:1  event 2  new",
        "created.toy:1:1  event 1",
        "deleted.toy:1:1  event 3",
    ]


async def test_an_endless_answer_is_refused_and_the_next_question_works(session):
    assert (
        "a message over 32 MB" in (await ask(session, "workspaceSymbol", query="endless")).content
    )
    assert (await ask(session, "workspaceSymbol")).state == "ok"


async def test_an_answer_given_while_indexing_is_asked_for_again(session):
    assert "function leaf" in (await ask(session, "workspaceSymbol", query="indexed")).content


async def test_a_file_that_read_would_ask_about_is_named_but_not_quoted(session, project):
    session.agent.host.policy.remember(["Read(./private.toy)"], "session", "ask")
    await ask(session, "workspaceSymbol")
    (project / "private.toy").write_text("secret")
    assert (await ask(session, "workspaceSymbol")).content == "private.toy:1:1  event 1"


async def test_a_crash_is_explained_and_the_next_call_starts_afresh(session, project):
    (project / "fatal.toy").write_text("crash")
    crashed = await ask(session, "workspaceSymbol", "fatal.toy")
    assert crashed.state == "failed"
    assert crashed.content.endswith("the toy broke")
    assert (await ask(session, "prepareCallHierarchy", line=1, query="helper")).state == "ok"


async def test_bad_questions_and_answers_name_their_cause(session, project):
    (project / "x.gone").touch()
    (project / "x.txt").touch()
    (project / "binary.toy").write_bytes(b"\0\1\2")
    os.mkfifo(project / "pipe.toy")
    cases = [
        ("hover", {"line": 9, "character": 1}, "a `line` from 1 to 4"),
        ("hover", {"line": 3, "character": 40}, "on line 3: bad one"),
        ("hover", {"line": 3, "query": "on"}, "on line 3: bad one"),
        ("documentSymbol", {"path": "x.txt"}, "No language server for x.txt"),
        ("documentSymbol", {"path": "x.gone"}, "no-such-server could not start"),
        ("documentSymbol", {"path": "binary.toy"}, "is not text"),
        ("documentSymbol", {"path": "pipe.toy"}, "is not a file"),
        ("workspaceSymbol", {"query": "malformed"}, "gave a malformed answer"),
    ]
    for operation, arguments, cause in cases:
        failed = await ask(session, operation, **arguments)
        assert (failed.state, cause in failed.content) == ("failed", True), failed.content


async def test_a_usual_server_is_found_and_asks_first_if_it_runs_the_projects_code(
    start, project, tmp_path, monkeypatch
):
    (program := tmp_path / "rust-analyzer").write_text(f"#!/bin/sh\nexec {sys.executable} {TOY}")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    (project / "lib.rs").touch()
    session = await start()

    assert (await ask(session, "workspaceSymbol", "lib.rs", answers=["y"])).state == "ok"
    assert (await ask(session, "workspaceSymbol", "lib.rs")).state == "ok"
    [asked] = session.of(ApprovalAsked)
    assert "starts rust-analyzer, which can run code from this project" in asked.views[0].text


@pytest.mark.parametrize(("encoding", "offset"), [("utf-8", 9), ("utf-16", 4), ("utf-32", 3)])
def test_columns_convert_both_ways(encoding, offset):
    source = Source("form\ffeed\r\né😀日x")
    assert source.offset(1, 3, encoding) == offset
    assert source.column(1, offset, encoding) == 3
