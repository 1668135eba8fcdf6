import asyncio
import codecs
import os

import pytest

from agent_tui.checkpoints.versions import Copies
from agent_tui.events.commands import Answer, Submit
from agent_tui.events.durable import CallFinished, ContextAdded
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.values import Diff
from tests.support.script import Reply, call


async def test_an_edit_replaces_one_place_and_shows_its_diff(edit, project):
    (file := project / "a.py").write_text("one\ntwo\nthree\n")
    done = await edit(file, "two", "2\n2b")
    assert file.read_text() == "one\n2\n2b\nthree\n"
    assert done.summary == "+2 −1"
    assert done.views == (Diff("a.py", "@@ -1,3 +1,4 @@\n one\n-two\n+2\n+2b\n three\n"),)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(b"a\r\nb\r\nc\r\nd", b"a\r\nB\r\nB\r\nc\r\nd", id="crlf"),
        pytest.param(b"a\rb\rc\r", b"a\rB\rB\rc\r", id="cr"),
        pytest.param(b"a\nb\r\nc\nd\r\n", b"a\nB\r\nB\nc\nd\r\n", id="mixed line ends"),
        pytest.param(b"\xef\xbb\xbfb\nc\n", b"\xef\xbb\xbfB\nB\nc\n", id="byte-order mark"),
        pytest.param(b"caf\xe9 \x93\nb\nc\x80", b"caf\xe9 \x93\nB\nB\nc\x80", id="windows-1252"),
        pytest.param(b"\x81\x8d\xff\nb\nc", b"\x81\x8d\xff\nB\nB\nc", id="unassigned bytes"),
        *(
            pytest.param(
                "\ufeffé\r\nb\r\nc".encode(codec), "\ufeffé\r\nB\r\nB\r\nc".encode(codec), id=codec
            )
            for codec in ("utf-16-le", "utf-16-be")
        ),
        pytest.param("日本\nb\nc".encode("cp932"), "日本\nB\nB\nc".encode("cp932"), id="shift-jis"),
    ],
)
async def test_an_edit_leaves_every_other_byte_as_it_was(edit, project, before, after):
    (file := project / "a file.txt").write_bytes(before)
    assert (await edit(file, "b\nc", "B\nB\nc")).state == "ok"
    assert file.read_bytes() == after


async def test_a_character_that_the_encoding_lacks_is_refused(edit, project):
    (file := project / "a.txt").write_bytes(b"caf\xe9\n")
    done = await edit(file, "café", "café →")
    assert (done.state, file.read_bytes()) == ("failed", b"caf\xe9\n")
    assert "cp1252, has no '→'" in done.content


async def test_rewriting_a_file_keeps_its_mark_and_line_ends(session, project):
    (file := project / "a.cs").write_bytes(codecs.BOM_UTF8 + b"old\r\n")
    assert (await session.use("Read", file_path="a.cs")).content == "1→old"
    await session.use("Write", file_path="a.cs", content="new\nlines\n")
    assert file.read_bytes() == codecs.BOM_UTF8 + b"new\r\nlines\r\n"


async def test_a_miss_in_tab_indented_code_shows_the_closest_text_and_its_whitespace(edit, project):
    (file := project / "a.go").write_text("package a\n\nfunc f() {\n\treturn 1\n}\n")
    done = await edit(file, "func f() {\n    return 1", "func g() {")
    assert done.content == (
        "old_string is not in the file. The closest text differs only in whitespace:\n"
        "3→func f() {\n4→\treturn 1\n"
        "Line 4 is '\\treturn 1'\nwhere you sent '    return 1'"
    )
    assert "3→func f() {" in (await edit(file, "func f(x) {", "")).content
    assert "Leave out the line numbers" in (await edit(file, "3→func f() {", "")).content


async def test_an_ambiguous_edit_needs_replace_all(edit, project):
    (file := project / "a.txt").write_text("x\naaa\nx\n")
    assert "occurs 2 times (lines 1, 3)" in (await edit(file, "x", "y")).content
    assert "occurs 2 times (lines 2, 2)" in (await edit(file, "aa", "b")).content
    await edit(file, "x", r"\1", replace_all=True)
    assert file.read_text() == "\\1\naaa\n\\1\n"


async def test_links_and_mode_outlast_an_edit(edit, project):
    (script := project / "run.sh").write_text("echo 1\n")
    script.chmod(0o750)
    (link := project / "link.sh").symlink_to("run.sh")
    await edit(link, "1", "2")
    assert link.is_symlink()
    assert (script.read_text(), script.stat().st_mode & 0o777) == ("echo 2\n", 0o750)
    os.link(script, twin := project / "twin.sh")
    await edit(script, "echo 2", ":")
    assert twin.read_text() == ":\n"


async def test_a_link_that_leads_out_of_the_project_asks(session, project, tmp_path):
    (project / "out").symlink_to(tmp_path)
    done = await session.use("Write", file_path="out/new.txt", content="x", answers="n")
    assert done.state == "denied"
    assert not (tmp_path / "new.txt").exists()


async def test_an_unread_file_is_not_overwritten(session, project):
    (file := project / "a.txt").write_text("mine")
    for path in ("a.txt", "missing/../a.txt"):
        assert (await session.use("Write", file_path=path, content="x")).state == "failed"
    done = await session.use("Edit", file_path="a.txt", old_string="mine", new_string="x")
    assert done.content.startswith("Read a.txt first")
    assert file.read_text() == "mine"


async def test_a_new_file_gets_its_folders_and_can_be_edited_at_once(session, project):
    await session.use("Write", file_path="a/b/c.txt", content="é1\n")
    await session.use("Edit", file_path="a/b/c.txt", old_string="1", new_string="2")
    assert (project / "a/b/c.txt").read_bytes() == "é2\n".encode()
    assert os.listdir(project / "a/b") == ["c.txt"]


async def test_a_file_that_the_user_saves_during_approval_is_not_overwritten(start, api, project):
    (file := project / "a.txt").write_text("one\n")
    session = await start()
    await session.use("Read", file_path="a.txt")
    since = len(session.events)
    api.add(call("Edit", file_path="a.txt", old_string="one", new_string="1"), Reply(text="Oh."))
    session.send(Submit("edit it"))
    asked = await session.wait_for(ApprovalAsked)
    assert asked.views == (Diff("a.txt", "@@ -1,1 +1,1 @@\n-one\n+1\n"),)
    file.write_text("one\nmine\n")
    session.send(Answer(asked.id, "y"))
    done = await session.wait_for(CallFinished, since=since)
    assert "has changed since you read it" in done.content
    assert file.read_text() == "one\nmine\n"


async def test_the_model_is_told_when_a_file_that_it_read_changes(session, project, api):
    for name in "ab":
        (project / name).write_text("one\n")
        await session.use("Read", file_path=name)
    await session.use("Edit", file_path="a", old_string="one", new_string="its own")
    told = asyncio.Event()
    workspace, tell = session.agent.workspace, session.agent.workspace.tell
    workspace.tell = lambda *args: (tell(*args), told.set())
    (project / "b").write_text("the user's\n")
    await told.wait()
    await session.say("next", Reply(text="Seen."))
    origins = [event.origin for event in session.of(ContextAdded)]
    assert [origin for origin in origins if origin.startswith("changed")] == ["changed:b"]
    assert "b has changed on disk" in str(api.bodies[-1]["messages"][-1])


async def test_an_edit_too_large_to_show_or_undo_is_refused(edit, project):
    (many := project / "many.txt").write_text("first\n" + "a\n" * 200_000)
    (full := project / "full.txt").write_text("first" + "é" * (2**23 - 3))
    for file in (many, full):
        before = file.read_bytes()
        assert "too large to edit" in (await edit(file, "first", "the first")).content
        assert file.read_bytes() == before


async def test_a_miss_spells_out_accents_that_look_alike(edit, project):
    (file := project / "a.txt").write_text("le cafe\u0301 noir\n")
    miss = (await edit(file, "le café noir", "tea")).content
    assert miss.endswith("is 'le cafe\\u0301 noir'\nwhere you sent 'le caf\\xe9 noir'")


async def test_a_folders_name_does_not_become_a_file(session, project):
    assert (await session.use("Write", file_path="new/", content="")).state == "failed"
    assert not (project / "new").exists()


async def test_a_save_just_before_the_write_is_not_overwritten(edit, project, monkeypatch):
    (file := project / "a.txt").write_text("one\n")
    monkeypatch.setattr(Copies, "keep", lambda *_: file.write_text("mine\n"))  # the last step
    assert "changed just now" in (await edit(file, "one", "1")).content
    assert file.read_text() == "mine\n"
