import os
import subprocess
from pathlib import Path

import psutil
import pytest

from agent_tui.events.commands import Interrupt
from agent_tui.events.durable import Noticed, Shown
from agent_tui.events.live import ApprovalAsked, Idled
from agent_tui.sandbox import bubblewrap, seatbelt
from agent_tui.sandbox.limits import Bounds
from tests.support.shell import begin, gone, job_in


async def sh(session, command, **options):
    return (await session.use("Bash", command=command, **options)).content


def hidden_in_a_script(folder, commands):
    """So that the sandbox is what stops them, and not the rules."""
    return f"sh {put(folder.with_name('script'), commands)}"


def put(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


async def test_ordinary_work_runs_without_a_prompt_and_leaves_nothing_behind(boxed, project):
    session = await boxed()
    work = "echo a >a && git add -A && git commit -qm one && git ls-files && echo t >$TMPDIR/t"
    assert await sh(session, work) == "a"
    assert await sh(session, "cat $TMPDIR/t; yes | head -1") == "t\ny"
    temporary = await sh(session, "echo $TMPDIR")
    await session.close()
    assert session.of(ApprovalAsked) == []
    assert sorted(os.listdir(project)) == [".git", "a"]
    assert not os.path.exists(temporary)


async def test_a_write_outside_is_blocked_and_explained(boxed, home):
    session = await boxed()
    done = await session.use("Bash", command="touch ~/made")
    assert not (home / "made").exists()
    assert done.state == "failed"
    assert "can write only in the working folders" in done.content
    assert "can write only in the working folders" in session.of(Noticed)[-1].text


async def test_what_decides_what_runs_stays_read_only(boxed, project):
    put(project / ".claude/settings.json", "{}")
    config = (project / ".git/config").read_text()
    session = await boxed()
    attempts = """
        echo x >>.git/config; mv .git moved; mkdir -p .git/hooks; echo x >.git/hooks/pre-commit
        echo x >.claude/settings.json; echo x >.claude/settings.local.json; mv .claude moved
        rmdir .mcp.json; echo x >.mcp.json; mkdir .agent-tui; echo x >.agent-tui/config.toml
        echo ../other >.git/commondir; echo tried
    """
    assert "tried" in await sh(session, hidden_in_a_script(project, attempts))
    assert sorted(os.listdir(project)) == [".claude", ".git"]
    assert [file.read_text() for file in (project / ".claude").iterdir()] == ["{}"]
    assert (project / ".git/config").read_text() == config
    assert {"hooks", "commondir"}.isdisjoint(os.listdir(project / ".git"))


async def test_a_session_in_the_home_folder_cannot_plant_our_settings(boxed, home):
    session = await boxed(flags={"cwd": home})
    attempts = "mkdir -p .config/agent-tui; touch .config/agent-tui/config.toml .claude/x ok"
    await sh(session, hidden_in_a_script(home, attempts))
    assert [path.name for path in home.rglob("*") if path.name in ("config.toml", "x", "ok")] == [
        "ok"
    ]


async def test_a_protected_name_stays_held_while_any_command_runs(boxed, project):
    os.mkfifo(project / "gate")
    session = await boxed()
    command = hidden_in_a_script(project, "read line <gate; echo x >.claude/settings.json")
    job = job_in(await sh(session, command, run_in_background=True))
    await sh(session, "true")
    session.agent.workspace.wake = lambda: None
    await sh(session, "echo >gate")
    assert "Read-only" in (await session.use("TaskOutput", task_id=job)).content


async def test_credentials_and_read_denies_are_hidden(boxed, project, home):
    files = [home / ".ssh/id_test", home / ".netrc", project / "api/.env", project / "keys/a/b"]
    names = " ".join(str(put(file)) for file in files)
    session = await boxed(permissions={"deny": ["Read(**/.env)", f"Read(/{project}/keys/**)"]})
    printed = await sh(
        session, hidden_in_a_script(project, f"mv api moved; cat {names} moved/.env")
    )
    assert "secret" not in printed and "it hides credentials" in printed
    assert all(file.read_text() == "secret" for file in files)


async def test_the_sandbox_guards_what_the_rules_guard(boxed, project, home, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CONFIG_DIR", str(home / "sdk"))
    token = put(home / "sdk/credentials/default.json")
    names = ("lefthook.yml", ".npmrc", ".cargo/config.toml", ".devcontainer/setup.sh")
    files = [put(project / name, "kept") for name in (*names, ".yarn/cache/a")]
    session = await boxed()
    planting = "".join(f"echo planted >{file}; " for file in files)
    assert "secret" not in await sh(session, hidden_in_a_script(project, f"{planting}cat {token}"))
    assert [file.read_text() for file in files] == [*["kept"] * len(names), "planted\n"]
    for name in names:
        await session.use("Bash", command=f"echo >{name}", answers="n")
    await session.use("Read", file_path=str(token), answers="n")
    assert [asked.verdict.binding for asked in session.of(ApprovalAsked)] == [True] * 5


async def test_settings_widen_and_narrow_the_limits(boxed, project, home):
    put(home / "docs/private"), put(home / "docs/specs/open", "open"), put(home / "cache/x")
    put(project / "deploy/x")
    paths = {
        "allowWrite": ["~/cache"],
        "denyWrite": [f"{project}/deploy"],
        "denyRead": ["~/docs"],
        "allowRead": ["~/docs/specs"],
    }
    session = await boxed(filesystem=paths)
    work = "exec 2>/dev/null; cat ~/docs/private ~/docs/specs/open; rm ~/cache/x deploy/x; true"
    assert await sh(session, work) == "open"
    assert not (home / "cache/x").exists() and (project / "deploy/x").exists()


async def test_a_writable_path_swapped_for_a_link_opens_nothing(boxed, project, home):
    session = await boxed(filesystem={"allowWrite": [f"{project}/build"]})
    await sh(session, "ln -s ~ build")
    await sh(session, "touch build/made")
    assert not (home / "made").exists()


async def test_a_linked_worktree_can_commit(boxed, project):
    tree = project.with_name("tree")
    for words in (["commit", "--allow-empty", "-m", "one"], ["worktree", "add", tree]):
        subprocess.run(["git", *words], cwd=project, check=True, capture_output=True)
    session = await boxed(flags={"cwd": tree})
    assert await sh(session, "git commit -q --allow-empty -m two; git log -1 --format=%s") == "two"
    assert "Exit code" in await sh(session, hidden_in_a_script(tree, "git config user.name x"))


async def test_exports_made_inside_never_reach_a_command_outside(boxed):
    session = await boxed()
    await sh(session, "export PLANTED=1")
    assert await sh(session, "printenv PLANTED") == "1"
    outside = {"dangerouslyDisableSandbox": True, "answers": "y"}
    assert await sh(session, "sh -c 'echo ${PLANTED-no}'", **outside) == "no"
    assert "Runs outside the sandbox." in [v.text for v in session.of(ApprovalAsked)[-1].views]


async def test_even_a_read_only_command_asks_before_it_leaves_the_sandbox(boxed):
    session = await boxed()
    done = await session.use(
        "Bash", command="git status", dangerouslyDisableSandbox=True, answers="n"
    )
    assert done.state == "denied"


@pytest.mark.parametrize(
    ("sandbox", "escapes"),
    [({"allowUnsandboxedCommands": False}, False), ({"excludedCommands": ["touch *"]}, True)],
)
async def test_leaving_the_sandbox_follows_the_settings(boxed, home, sandbox, escapes):
    session = await boxed(**sandbox)
    await sh(session, "touch ~/made", dangerouslyDisableSandbox=not escapes, answers="y")
    assert ((home / "made").exists(), bool(session.of(ApprovalAsked))) == (escapes, escapes)


async def test_esc_ends_even_a_daemon(boxed):
    session = await boxed()
    before = set(psutil.Process().children(recursive=True))
    await begin(session, "setsid sleep 60 & echo started; wait")
    started = set(psutil.Process().children(recursive=True)) - before
    since = len(session.events)
    session.send(Interrupt())
    await session.wait_for(Idled, since=since)
    assert len(started) >= 3 and await gone(*(process.pid for process in started))


@pytest.mark.parametrize("broken", [False, True])
async def test_a_sandbox_that_does_not_work_refuses(boxed, project, monkeypatch, broken):
    program = put(project.with_name("bwrap"), "#!/bin/sh\necho 'no namespaces' >&2; exit 1")
    program.chmod(0o755)
    monkeypatch.setattr(bubblewrap, "system_program", lambda name: str(program) if broken else name)
    printed = await sh(await boxed(), "touch made")
    assert "Nothing was run" in printed
    assert ("no namespaces" if broken else "not installed") in printed
    assert os.listdir(project) == [".git"]


async def test_the_slash_command_turns_prompts_off_and_on(boxed, start):
    session = await start()
    await session.say("/sandbox", answers="y")
    assert "The sandbox is on" in session.of(Shown)[-1].views[0].text
    assert (await (await start()).use("Bash", command="touch a")).state == "ok"
    await session.say("/sandbox off")
    assert (await session.use("Bash", command="touch b", answers="n")).state == "denied"


def test_the_macos_profile_puts_narrower_rules_later_and_keeps_names_out_of_the_text():
    root = Path('/no/such "project')
    limits = Bounds((root,), (root / ".git/config",), (root / "keys",), (root / "keys/public",))
    _, text, *words = seatbelt.profile(limits.rights(), 8080)
    assert "such" not in text
    for parameter in words[1::2]:
        name, path = parameter.split("=")
        text = text.replace(f'(param "{name}")', path.replace(str(root), "ROOT"))
    assert text.splitlines()[-9:] == [
        "(allow file-read* file-write* (subpath ROOT))",
        "(allow file-read* (subpath ROOT/.git/config))",
        "(deny file-write* (subpath ROOT/.git/config))",
        "(deny file-read* file-write* (subpath ROOT/keys))",
        "(allow file-read* file-write* (subpath ROOT/keys/public))",
        "(deny file-write-unlink (literal ROOT))",
        "(deny file-write-unlink (literal ROOT/.git))",
        "(deny file-write-unlink (literal ROOT/keys/public))",
        '(allow network-outbound (remote ip "localhost:8080"))',
    ]
