"""Rules at work: in a session, through /permissions and through `agent-tui check`."""

import json
import subprocess

import pytest

from agent_tui.cli.check import main as check
from agent_tui.events.durable import CallJudged, Shown
from agent_tui.events.live import ApprovalAsked
from agent_tui.events.plain import plain
from tests.support.config import write
from tests.support.script import Reply, call

pytestmark = pytest.mark.usefixtures("outside")


def write_rules(folder, **rules):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude/settings.json").write_text(json.dumps({"permissions": rules}))


async def shown(session, command):
    events = await session.say(command)
    return "\n".join(plain(view) for e in events if isinstance(e, Shown) for view in e.views)


async def test_a_denied_command_does_not_run_after_an_allowed_one(start, project):
    write_rules(project, deny=["Bash(git clean *)"])
    session = await start(allowed_tools=("Bash(git *)",))
    await session.use("Bash", command="git fetch --all && git clean -fd")
    assert (project / "README.md").exists()
    [judged] = session.of(CallJudged)
    assert not judged.allowed
    assert [(f.subject, f.rule, f.source) for f in judged.verdict.findings] == [
        ("git fetch --all", "Bash(git *)", "--allowedTools"),
        ("git clean -fd", "Bash(git clean *)", ".claude/settings.json"),
    ]


async def test_a_covered_pipe_runs_without_a_prompt(start):
    session = await start(allowed_tools=("Bash(git fetch *)",))
    await session.use("Bash", command="git fetch --all 2>&1 | tail -3")
    assert [judged.allowed for judged in session.of(CallJudged)] == [True]
    assert session.of(ApprovalAsked) == []


@pytest.mark.parametrize("command", ["echo x > README.md", r"find README.md -exec rm {} \;"])
async def test_a_reading_program_cannot_change_files_unasked(start, project, command):
    session = await start()
    await session.use("Bash", command=command, answers=["n"])
    assert [question.verdict.destructive for question in session.of(ApprovalAsked)] == [True]
    assert (project / "README.md").read_text() == "text of README.md\n"


async def test_writing_through_a_link_that_leaves_the_project_asks(start, outside):
    session = await start(mode="acceptEdits")
    await session.use("Write", file_path="docs/away/new.txt", content="x", answers=["n"])
    [question] = session.of(ApprovalAsked)
    assert question.verdict.findings[0].subject == f"write docs/away/new.txt → {outside}/new.txt"
    assert not (outside / "new.txt").exists()


async def test_a_subagents_worktree_asks_where_making_it_would_run_a_hook(start, project):
    subprocess.run(["git", "commit", "-qm", "first", "--allow-empty"], cwd=project, check=True)
    hook = write(project / ".git/hooks/post-checkout", f"#!/bin/sh\n: > {project}/ran\n")
    hook.chmod(0o755)
    session = await start()
    session.api.add(call("Agent", description="d", prompt="p", isolation="worktree"))
    await session.say("go on", Reply(text="Done."), Reply(text="Done."), answers=["n"])
    assert not (project / "ran").exists()
    assert "post-checkout" in session.of(ApprovalAsked)[0].verdict.findings[0].reason


async def test_always_saves_the_rule_that_it_showed_for_the_next_session(start):
    first = await start()
    await first.use("Bash", command="git add README.md", answers=["a"])
    assert first.of(ApprovalAsked)[0].verdict.suggestions == ("Bash(git add *)",)
    second = await start()
    await second.use("Bash", command="git add src")
    assert second.of(ApprovalAsked) == []
    await second.use("Bash", command="git commit -m x", answers=["n"])
    assert len(second.of(ApprovalAsked)) == 1


@pytest.mark.parametrize("scope", ["", "--session "])
async def test_permissions_adds_lists_and_removes_a_rule(start, scope):
    session = await start()
    await session.say(f"/permissions deny {scope}Bash(ls *)")
    assert "Bash(ls *)" in await shown(session, "/permissions")
    assert ("Bash(ls *)" in await shown(await start(), "/permissions")) == (not scope)
    await session.use("Bash", command="ls")
    assert await shown(session, "/permissions remove Bash(ls *)") == "Removed Bash(ls *)"
    await session.use("Bash", command="ls")
    assert [judged.allowed for judged in session.of(CallJudged)] == [False, True]


async def test_permissions_explains_what_it_cannot_do(start, project):
    write_rules(project, deny=["Read(.env)"])
    session = await start()
    for command, explanation in {
        "remove Read(.env)": "comes from .claude/settings.json",
        "remove Read(x)": "There is no rule",
        "allow Bash(make": "is not a rule",
        "permit x": "allow|ask|deny",
    }.items():
        assert explanation in repr(await session.say(f"/permissions {command}"))


def test_check_prints_the_verdict_part_by_part_and_runs_nothing(project):
    write_rules(project, ask=["Bash(git push *)"])
    argv = ["agent-tui", "check", "Bash(git status && git push > log)"]
    done = subprocess.run(argv, cwd=project, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == [
        "ask (default mode)",
        "  allow  git status",
        "         read-only",
        "  ask    git push",
        "         matches an ask rule: Bash(git push *) in .claude/settings.json",
        "  ask    write log",
        "         edits ask unless a rule allows them",
    ]
    assert not (project / "log").exists()


def test_check_does_not_even_ask_git_for_names(project, outside, monkeypatch, capsys):
    write_rules(project, deny=["Read(.env)"])
    (outside / "git").write_text(f"#!/bin/sh\n: > {outside}/ran\n")
    (outside / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(outside), prepend=":")
    monkeypatch.chdir(project)
    assert check(["Bash(cd $(git rev-parse --show-toplevel) && git diff)"]) == 0
    assert "a session asks git" in capsys.readouterr().out
    assert not (outside / "ran").exists()


@pytest.mark.parametrize(
    ("argv", "first_line"),
    [
        (["Read(README.md)"], "allow (default mode, read-only)"),
        (["Edit(README.md)", "--permission-mode", "plan"], "deny (plan mode)"),
        (["Bash(make)", "--permission-mode=dontAsk"], "deny (dontAsk mode refuses what would ask)"),
        (["Bash(rm x)", "--allowedTools", "Bash(rm *)"], "allow (default mode, destructive)"),
        (["WebFetch(https://a.test/x)"], "ask (default mode, read-only)"),
        (["mcp__db__query"], "ask (default mode)"),
        (["Agent(Explore)", "--disallowedTools=Task(Explore)"], "deny (default mode, read-only)"),
    ],
)
def test_check_knows_each_kind_of_call(project, monkeypatch, capsys, argv, first_line):
    monkeypatch.chdir(project)
    assert check(argv) == 0
    assert capsys.readouterr().out.splitlines()[0] == first_line


@pytest.mark.parametrize("call", ["git push", "ls", "Bash"])
def test_check_refuses_what_is_not_a_call(project, monkeypatch, capsys, call):
    monkeypatch.chdir(project)
    assert check([call]) == 2
    assert "(" in capsys.readouterr().err
