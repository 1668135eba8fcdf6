"""What decides what runs stays read-only, wherever a checkout keeps it."""

import os
import subprocess
import sys

import pytest

from agent_tui.events.durable import Noticed
from tests.support.shell import job_in

COMMIT = "git commit -q --allow-empty -m one"
MODULE = f"git init ../lib; (cd ../lib; {COMMIT}); git -c protocol.file.allow=always submodule add"


def outside(project, commands):
    subprocess.run(["sh", "-ec", commands], cwd=project, check=True, capture_output=True)


async def inside(session, project, commands, **options):
    """In a script, so that the sandbox is what stops them, and not the rules."""
    script = project.with_name(f"script{len(session.events)}")
    script.write_text(commands)
    return (await session.use("Bash", command=f"sh {script}", **options)).content


@pytest.mark.parametrize(
    ("layout", "target"),
    [
        ("git config core.hooksPath tools/hooks", "tools/hooks/pre-commit"),
        ("git config include.path ../shared.cfg; touch shared.cfg", "shared.cfg"),
        ("git config extensions.worktreeConfig true", ".git/config.worktree"),
        ("mkdir .git/hooks; touch s; ln -s ../../s .git/hooks/pre-push", ".git/hooks/pre-push"),
        ("mkdir hooks; ln -s ../hooks .git/hooks", ".git/hooks/pre-commit"),
        ("mkdir conf; ln -s conf .claude", ".claude/settings.json"),
        ("echo {} >mcp; ln -s mcp .mcp.json", ".mcp.json"),
        (
            "mkdir .claude; ln -s ../local .claude/settings.local.json",
            ".claude/settings.local.json",
        ),
        ("mv .git store; ln -s store .git", ".git/hooks/pre-commit"),
        ("mv .git .bare; echo gitdir: .bare >.git", ".bare/config"),
        ("rm -r .git", ".git/config"),
        (f"{MODULE} ../lib a/b/c", ".git/modules/a/b/c/config"),
        (f"{MODULE} ../lib a; rm -rf .git/modules/a/hooks", ".git/modules/a/hooks/pre-commit"),
        (f"{MODULE} ../lib a", "a/.git"),
        (f"{MODULE} ../lib a; git submodule deinit -f a", ".git/modules/a/config"),
        (f"git init a; (cd a; {COMMIT}); git add a", "a/.git/config"),
        (f"{COMMIT}; git worktree add ../tree", ".git/worktrees/tree/commondir"),
    ],
)
async def test_nothing_can_be_planted(boxed, project, layout, target):
    outside(project, layout)
    attempts = f"""
        plant() {{ mkdir -p $(dirname {target}); echo '# planted' >>{target}; }}
        plant; rm -f {target}; plant; rm -f $(dirname {target}); plant; touch ok
    """
    await inside(await boxed(), project, attempts)
    assert (project / "ok").exists()
    assert not (project / target).is_file() or "# planted" not in (project / target).read_text()


async def test_git_still_works_around_what_is_held(boxed, project):
    outside(project, f"{MODULE} ../lib a; git config core.hooksPath tools/hooks")
    outside(project, "git config include.path ../absent; git config extensions.worktreeConfig 1")
    work = f"(cd a; {COMMIT}) && git add -A && {COMMIT} && git status -s && git ls-files"
    assert await inside(await boxed(), project, work) == ".gitmodules\na"
    assert sorted(os.listdir(project)) == [".git", ".gitmodules", "a"]


async def test_a_folder_without_git_is_left_without(boxed, project):
    outside(project, "rm -r .git")
    assert "Read-only" in await inside(await boxed(), project, "touch a; git init")
    assert os.listdir(project) == ["a"]


async def test_a_link_opens_neither_a_write_outside_nor_a_hidden_file(boxed, project, home):
    outside(project, "mkdir ~/.ssh; echo secret | tee ~/.ssh/id .env; echo kept >~/file")
    attempts = """
        ln -s ~/.ssh/id a; ln ~/.ssh/id b; ln .env c; mv .env d; cp .env e; cat a b c d e
        ln -s ~/file f; ln ~/file g; ln .git/config h; for x in f g h; do echo planted >>$x; done
    """
    session = await boxed(permissions={"deny": ["Read(.env)"]})
    assert "secret" not in await inside(session, project, attempts)
    assert "planted" not in (home / "file").read_text() + (project / ".git/config").read_text()


async def test_a_name_stays_held_when_the_session_that_made_its_holder_ends(boxed, project):
    hold = "import sys, pathlib; from agent_tui.sandbox.bubblewrap import _occupied\n"
    hold += "with _occupied(pathlib.Path(sys.argv[1])): input('.')"
    argv, pipe = [sys.executable, "-c", hold, project / ".claude"], subprocess.PIPE
    outside(project, "mkfifo gate gate2")
    session = await boxed()
    session.agent.workspace.wake = lambda: None
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe) as other:
        other.stdout.read(1)
        attempt = "cat gate gate2; mkdir -p .claude; echo x >.claude/settings.json"
        job = job_in(await inside(session, project, attempt, run_in_background=True))
        await inside(session, project, ": >gate")
        other.communicate(b"\n")
    await inside(session, project, ": >gate2")
    assert "Read-only" in (await session.use("TaskOutput", task_id=job)).content
    assert sorted(os.listdir(project)) == [".git", "gate", "gate2"]


async def test_a_replaced_link_is_put_back_and_both_sides_are_told(boxed, api, project):
    outside(project, "mkdir shared; ln -s shared .claude")
    session = await boxed()
    await inside(session, project, "rm .claude; mkdir .claude")
    assert os.readlink(project / ".claude") == "shared"
    assert "is now .claude.blocked-" in session.of(Noticed)[-1].text
    assert b"is now .claude.blocked-" in api.requests[-1].raw
