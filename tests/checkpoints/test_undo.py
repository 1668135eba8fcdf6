import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
import time

import pytest

from agent_tui.checkpoints import blame, mirror, store
from agent_tui.events.commands import Answer, Rewind, Submit
from agent_tui.events.durable import CallFinished, Noticed, Prompted, Shown
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, Idled, JobsChanged, Returned
from agent_tui.events.values import Diff
from tests.support.script import Reply, call

DONE = Reply(text="Done.")


def bash(command, **more):
    return call("Bash", command=command, **more)


def write(path, content):
    return call("Write", file_path=path, content=content)


def listed(session):
    """The files in the latest question, each with what would happen to it."""
    return dict(getattr(session.of(ChoiceAsked)[-1].views[0], "rows", ()))


def notice(session):
    return session.of(Noticed)[-1].text


def prompts(session):
    return [event.text for event in session.log.branch if isinstance(event, Prompted)]


async def test_undo_outside_git_previews_and_restores_what_commands_and_edits_did(
    no_git, session, tree, api
):
    tree.write({"changed": "1\n", "deleted": "2\n", "old/moved": "3\n", "run": "4\n", "kind": "5"})
    before = tree.state()
    await session.say("hello", DONE)
    command = "echo x >> changed; rm deleted kind; mv old new; chmod +x run; ln -s run link"
    turn = bash(command), bash("mkdir -p kind/a; echo y > kind/a/b"), write("sub/made", "z\n"), DONE
    await session.say("change things", *turn)
    after = tree.state()

    await session.say("/undo", answers="n")
    assert tree.state() == after
    assert listed(session) == {
        "changed": "changed, +0 −1",
        "deleted": "created, +1 −0",
        "kind": "changed, folder",
        "kind/a/b": "deleted, +0 −1",
        "link": "deleted, link, +0 −1",
        "new/moved": "deleted, +0 −1",
        "old/moved": "created, +1 −0",
        "run": "changed, mode 755 → 644",
        "sub/made": "deleted, +0 −1",
    }
    await session.say("/undo", answers="y")
    assert (tree.state(), prompts(session)) == (before, ["hello"])
    assert session.of(Returned) == [Returned("change things")]
    await session.say("/redo", answers="y")
    assert (tree.state(), prompts(session)) == (after, ["hello", "change things"])

    await session.say("/undo", answers="y")
    await session.say("something else", DONE)
    assert "change things" not in str(api.bodies[-1]["messages"])


async def test_undo_leaves_git_as_it_is(session, tree, project):
    def git(*args):
        return subprocess.check_output(["git", *args], cwd=project)

    tree.write({"a": "staged\n"})
    git("add", "a")
    tree.write({"a": "unstaged\n"})
    before = {path: path.read_bytes() for path in project.glob(".git/**/*") if path.is_file()}
    await session.say("go", bash("echo new > a"), DONE)
    await session.say("/undo", answers="y")
    assert tree.state() == {"a": "unstaged\n"}
    assert {p: p.read_bytes() for p in project.glob(".git/**/*") if p.is_file()} == before


async def test_undo_takes_back_the_reads_of_a_prompts_attachments(session, project):
    for name in "ab":
        (project / name).write_text(name)
    await session.say("!echo kept")
    await session.say("compare @a and @b", DONE)
    await session.say("/undo", answers="y")
    assert [e.content for e in session.log.branch if isinstance(e, CallFinished)] == ["kept"]


async def test_undo_and_redo_go_turn_by_turn_and_across_a_resume(start, session, tree):
    await session.say("one", write("a", "1"), DONE)
    await session.say("two", bash("printf 2 > a"), write("b", "2"), DONE)
    await session.close()
    session = await start(resume=session.log.folder)
    for command, state in [
        ("/undo", {"a": "1"}),
        ("/undo", {}),
        ("/redo", {"a": "1"}),
        ("/redo", {"a": "2", "b": "2"}),
    ]:
        await session.say(command, answers="y")
        assert tree.state() == state


async def test_a_file_changed_by_commands_and_edits_in_turn_goes_back_to_its_start(session, tree):
    tree.write({"a": "0\n"})
    read = call("Read", file_path="a")
    edit = call("Edit", file_path="a", old_string="1", new_string="2")
    await session.say("go", bash("echo 1 >> a"), read, edit, bash("echo 3 >> a"), DONE)
    assert tree.state() == {"a": "0\n2\n3\n"}
    await session.say("/undo", answers="y")
    assert tree.state() == {"a": "0\n"}


@pytest.mark.parametrize(
    ("answers", "a", "b"), [("y", "mine", "mine"), ("a", "0", "0"), ("cky", "mine", "0")]
)
async def test_undo_asks_where_the_user_changed_the_same_file(session, tree, answers, a, b):
    tree.write({"a": "0", "b": "0", "c": "0", "d": "0"})
    await session.say("go", bash("printf 1 | tee a b c"), DONE)
    tree.write({"a": "mine", "b": "mine", "d": "mine", "e": "mine"})
    await session.say("/undo", answers=answers)
    assert tree.state() == {"a": a, "b": b, "c": "0", "d": "mine", "e": "mine"}


async def test_what_the_user_changes_between_commands_is_theirs(start, tree, api):
    tree.write({"edited": "0", "docs/deleted": "0"})
    session = await start()
    api.add(bash("touch first"), bash("touch second"), DONE)
    session.answers.append("y")
    session.send(Submit("go"))
    asked = await session.wait_for(ApprovalAsked, lambda asked: "second" in asked.target)
    tree.write({"edited": "mine", "made": "mine", "docs/deleted": None})
    session.send(Answer(asked.id, "y"))
    await session.wait_for(Idled)
    await session.say("/undo", answers="y")
    assert tree.state() == {"edited": "mine", "made": "mine", "docs": "/"}
    assert listed(session)["edited"] == "left alone: your change"


async def test_a_save_that_a_later_command_builds_on_is_not_undone(start, tree, api):
    tree.write({"a": "0"})
    session = await start()
    api.add(call("Read", file_path="a"), bash("printf ' formatted' >> a"), DONE)
    session.send(Submit("go"))
    asked = await session.wait_for(ApprovalAsked)
    await asyncio.wait([session.agent.host.checkpoints._scan])
    told = asyncio.Event()
    session.agent.workspace.tell = lambda *_: told.set()
    tree.write({"a": "mine"})
    await told.wait()
    session.send(Answer(asked.id, "y"))
    await session.wait_for(Idled)
    await session.say("/undo", answers="y")
    assert (tree.state(), list(listed(session))) == ({"a": "mine formatted"}, ["! a"])


async def test_a_change_beside_a_job_that_outlived_its_turn_may_be_the_users(session, tree):
    await session.say("serve", bash("sleep 600", run_in_background=True), DONE)
    await session.wait_for(JobsChanged)
    tree.write({"notes": "mine"})
    await session.say("/undo", answers="y")
    assert tree.state() == {"notes": "mine"}
    assert listed(session)["! notes"].endswith("the change may be yours")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("mv a.env a.bak", "a.bak"),
        ("mv ../download data", "data"),
        ("mv ../download kept", "kept"),
        (": > .gitignore; touch a.env", "a.env"),
    ],
)
async def test_undo_keeps_the_only_copy_of_what_no_snapshot_saw(session, tree, command, name):
    tree.write({".gitignore": "*.env\n", "a.env": "mine", "../download": "mine", "kept": "0"})
    await session.say("go", bash(command), DONE)
    await session.say("/undo", answers="y")
    assert tree.state()[name] == "mine"
    assert f"! {name}" in listed(session)


async def test_undo_keeps_a_file_that_was_moved_in_and_then_edited(session, tree):
    tree.write({"../download": "mine"})
    edit = call("Edit", file_path="a", old_string="mine", new_string="mine!")
    await session.say("go", bash("mv ../download a"), call("Read", file_path="a"), edit, DONE)
    await session.say("/undo", answers="y")
    assert tree.state() == {"a": "mine!"}


@pytest.mark.parametrize(("answer", "state"), [("y", {"new": "/", "new/a": ""}), ("a", {})])
async def test_a_change_during_a_long_command_may_be_the_users(
    session, tree, monkeypatch, answer, state
):
    monkeypatch.setattr(blame, "_BRIEF", 0)
    await session.say("go", bash("mkdir new; touch new/a"), DONE)
    await session.say("/undo", answers=answer)
    assert tree.state() == state


async def test_a_hooks_formatting_is_undone_and_the_users_own_command_is_not(start, tree):
    formatter = {"hooks": [{"type": "command", "command": "printf ' formatted' >> a"}]}
    session = await start(
        mode="acceptEdits", settings=json.dumps({"hooks": {"PostToolUse": [formatter]}})
    )
    await session.say("go", write("a", "1"), DONE)
    await session.say("!touch mine")
    assert tree.state() == {"a": "1 formatted", "mine": ""}
    await session.say("/undo", answers="y")
    assert tree.state() == {"mine": ""}


async def test_a_file_saved_while_the_question_is_open_is_not_overwritten(session, tree):
    tree.write({"gone": "0"})
    await session.say("go", write("a", "1"), bash("rm gone"), DONE)
    since = len(session.events)
    session.send(Submit("/undo"))
    asked = await session.wait_for(ChoiceAsked)
    tree.write({"a": "mine", "gone": "mine"})
    session.send(Answer(asked.id, "y"))
    await session.wait_for(Idled, since=since)
    assert tree.state() == {"a": "mine", "gone": "mine"}
    assert "a: not restored: it changed while you were deciding" in notice(session)


async def test_ignored_files_are_covered_for_edits_but_not_for_commands(session, tree):
    tree.write({".gitignore": "*.env\n", "a.env": "0", "b.env": "0", "c.txt": "0"})
    turn = call("Read", file_path="a.env"), write("a.env", "1"), bash("echo '*.txt' > .gitignore")
    await session.say("go", *turn, DONE)
    await session.say("/undo", answers="y")
    assert tree.state() == {".gitignore": "*.env\n", "a.env": "0", "b.env": "0", "c.txt": "0"}
    assert "ignored files" in notice(session)


async def test_a_file_too_large_to_keep_is_named_and_never_deleted(session, project):
    with open(project / "big", "wb") as file:
        file.truncate(20 * 2**20)
    await session.say("go", bash("mv big moved"), DONE)
    await session.say("/undo", answers="y")
    assert (project / "moved").exists()
    assert listed(session)["big"].startswith("not restored: it is over 16 MB")


async def test_undo_does_not_write_through_links_that_a_command_made(session, tree, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a").write_text("outside")
    tree.write({"sub/a": "0", "soft": "0", "hard": "0"})
    before = tree.state()
    links = f"rm -r sub; ln -s {outside} sub; ln -sf {outside}/a soft; ln -f {outside}/a hard"
    await session.say("go", bash(links), DONE, answers="y")
    session.answers.clear()
    await session.say("/undo", answers="a")
    assert (tree.state(), (outside / "a").read_text()) == (before, "outside")


async def test_a_tree_too_large_to_cover_is_reported(session, tree, monkeypatch):
    monkeypatch.setattr(mirror, "MOST_FILES", 2)
    tree.write({"a": "0", "b": "0", "c": "0"})
    await session.say("go", bash("rm a"), write("d", "1"), DONE)
    assert notice(session).startswith("For now, /undo does not cover what commands change")
    await session.say("/undo", answers="y")
    assert tree.state() == {"b": "0", "c": "0"}
    assert "Some changes by commands are unknown: the project has over 2 files" in notice(session)


async def test_a_command_does_not_wait_for_a_slow_snapshot_past_the_deadline(
    session, tree, monkeypatch
):
    def slow_entries(root):
        release.wait()
        return ()

    release = threading.Event()
    monkeypatch.setattr(store, "DEADLINE", 0)
    monkeypatch.setattr(mirror, "entries", slow_entries)
    try:
        await session.say("go", bash("touch a"), DONE)
    finally:
        release.set()
    assert tree.state() == {"a": ""}
    assert "the snapshot of the project took over 0 s" in notice(session)


async def test_commands_of_a_session_that_was_killed_are_reported_as_unknown(start, session):
    folder = session.log.folder
    copy = folder.with_name("killed")
    await session.say("go", bash(f"cp -r '{folder}' '{copy}'"), DONE, answers="y")
    session = await start(resume=copy)
    await session.say("/undo", answers="y")
    assert "the session ended before they were recorded" in notice(session)


async def test_old_snapshots_are_deleted_and_undo_says_so(start, session, tree):
    tree.write({"a": "0"})
    await session.say("go", bash("printf 1 > a"), DONE)
    await session.close()
    old = time.time() - 31 * 24 * 3600
    os.utime(copies := session.log.folder / "snapshots", (old, old))
    await (await start(mode="bypassPermissions")).say("other", bash("true > /dev/null; :"), DONE)
    assert not copies.exists()
    session = await start(resume=session.log.folder)
    await session.say("/undo", answers="y")
    assert (tree.state(), listed(session)) == (
        {"a": "1"},
        {"a": "not restored: its copy has expired or is damaged"},
    )


async def test_nothing_is_overwritten_if_no_copy_can_be_kept(session, tree):
    tree.write({"a": "0"})
    (session.log.folder / "snapshots").touch()
    await session.say("go", call("Read", file_path="a"), write("a", "1"), DONE)
    assert "no copy could be kept" in session.of(CallFinished)[-1].content
    assert tree.state() == {"a": "0"}


async def test_undo_takes_back_a_steered_turn_whole(start, tree, api):
    session = await start()
    api.add(write("a", "1"), write("b", "1"), DONE)
    session.send(Submit("go"))
    asked = await session.wait_for(ApprovalAsked)
    session.send(Submit("and b"))
    session.answers.append("y")
    session.send(Answer(asked.id, "y"))
    await session.wait_for(Idled)
    assert prompts(session) == ["go", "and b"]
    await session.say("/undo", answers="y")
    assert (tree.state(), prompts(session)) == ({}, [])


async def test_rewind_restores_the_code_or_the_conversation_on_any_branch(session, tree, api):
    await session.say("one", write("a", "1"), write("a", "2"), DONE)
    prompt, first_round, tip = session.of(Prompted)[0], session.of(CallFinished)[0], session.log.tip

    await session.do(Rewind(first_round.seq, code=True, conversation=False), answers="y")
    assert (tree.state(), prompts(session)) == ({"a": "1"}, ["one"])
    await session.do(Rewind(prompt.seq, code=False, conversation=True))
    assert (tree.state(), prompts(session)) == ({"a": "1"}, [])
    await session.say("other", write("b", "3"), DONE)
    assert "kept later changes to: a." in str(api.bodies[-1]["messages"])
    await session.do(Rewind(tip, code=True, conversation=True), answers="y")
    assert (tree.state(), prompts(session)) == ({"a": "2"}, ["one"])


async def test_a_rewind_between_two_commands_says_that_they_cannot_be_separated(session, tree):
    wait = "import os\nfrom agent_tui.checkpoints.blame import file_time\n"
    wait += "while file_time() <= os.stat('a').st_ctime_ns: pass"
    until_the_clock_moves = shlex.join([sys.executable, "-B", "-c", wait])
    await session.say("go", bash(f"touch a; {until_the_clock_moves}"), bash("touch b"), DONE)
    await session.do(Rewind(session.of(CallFinished)[0].seq, True, True), answers="y")
    assert tree.state() == {"a": ""}
    assert "cannot be separated" in notice(session)


async def test_diff_shows_all_that_the_session_changed(session, tree):
    tree.write({"a": "0\n", "mine": "0\n"})
    await session.say("one", bash("echo 1 > a; touch gone"), DONE)
    tree.write({"mine": "1\n"})
    await session.say("two", bash("echo 2 > a; rm gone"), write("sub/b", "new\n"), DONE)
    await session.say("/diff")
    table, _, *diffs = session.of(Shown)[-1].views
    assert list(table.rows) == [
        ("a", "changed, +1 −1"),
        ("sub/b", "created, +1 −0"),
    ]
    assert diffs == [
        Diff("a", "@@ -1,1 +1,1 @@\n-0\n+2\n"),
        Diff("sub/b", "@@ -0,0 +1,1 @@\n+new\n"),
    ]


async def test_undo_does_not_promise_to_delete_a_folder_of_ignored_files(session, tree):
    await session.say("go", bash("mkdir -p a/cache b; echo '*' > a/cache/.gitignore"), DONE)
    await session.say("/undo", answers="y")
    assert listed(session) == {"b": "deleted, folder"}
    assert [*tree.state()] == ["a", "a/cache", "a/cache/.gitignore"]
