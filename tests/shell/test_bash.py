import json
import os
import venv

import pytest

from agent_tui.events.commands import Interrupt
from agent_tui.events.durable import CallFinished
from agent_tui.events.live import ApprovalAsked, Idled
from agent_tui.tools.bash import Bash
from agent_tui.tools.task_output import TaskOutput
from agent_tui.tools.task_stop import TaskStop
from tests.support.shell import begin, gone, unasked


@pytest.fixture
async def session(start):
    return await start(**unasked())


@pytest.fixture
def sh(session):
    async def sh(command, **options):
        return (await session.use("Bash", command=command, **options)).content

    return sh


def test_the_definitions_stay_small():
    assert len(json.dumps([tool().definition for tool in (Bash, TaskOutput, TaskStop)])) < 1500


async def test_results_tell_output_and_status(session):
    for command, state, content in [
        ("echo out; echo err >&2; echo more", "ok", "out\nerr\nmore"),
        ("true", "ok", "(no output)"),
        ("echo why; exit 3", "failed", "Exit code 3\nwhy"),
        ("\nnope", "failed", "Exit code 127\nbash: line 2: nope: command not found"),
        ("kill -KILL $$", "failed", "Exit code 137 (Killed)"),
        ("echo a | grep 'b|c'", "ok", "Exit code 1"),
        ("false && grep a b", "failed", "Exit code 1"),
        ("grep a /dev/null; false", "failed", "Exit code 1"),
        (r"printf 'caf\xe9 \xe4\xb8\xad'", "ok", "caf\ufffd 中"),
        ("set -eux; trap 'echo bye' EXIT; { set +x; } 2>&-", "ok", "++ trap 'echo bye' EXIT\nbye"),
        ("exec echo replaced", "ok", "replaced"),
        (f"wc -c <<EOF | tr -d ' '\n{'x' * 200_000}\nEOF", "ok", "200001"),
    ]:
        done = await session.use("Bash", command=command)
        assert (done.state, done.content) == (state, content)


@pytest.mark.parametrize(("command", "cause"), [(" ", "empty"), ("touch a\0b", "NUL")])
async def test_a_command_that_cannot_be_passed_on_is_refused(sh, project, command, cause):
    assert cause in await sh(command)
    assert os.listdir(project) == [".git"]


async def test_the_directory_is_kept_within_the_working_folders(sh, project):
    await sh("mkdir 'a b' && cd 'a b' && exit 1")
    assert await sh("pwd") == f"{project}/a b"
    assert f"back in {project}" in await sh("cd /")
    assert await sh("pwd") == str(project)


async def test_a_command_meant_for_a_deleted_directory_runs_nowhere_else(sh, project):
    await sh("mkdir build && cd build")
    (project / "build").rmdir()
    assert "Nothing was run" in await sh("touch made")
    assert not (project / "made").exists()
    assert await sh("pwd") == str(project)


async def test_exports_are_kept_but_never_stored(session, sh):
    await sh("export TOKEN=$((1234567 * 2)); plain=1; unset TZ; trap : EXIT")
    assert await sh('echo "${#TOKEN} ${plain-unset} ${TZ-unset}"') == "7 unset unset"
    files = [file for file in session.log.folder.rglob("*") if file.is_file()]
    assert not any(b"2469134" in file.read_bytes() for file in files)


async def test_a_venv_stays_active(sh, project):
    venv.create(project / ".venv", symlinks=True)
    await sh("source .venv/bin/activate")
    assert await sh("python -c 'import sys; print(sys.prefix)'") == f"{project}/.venv"


async def test_exports_that_change_how_bash_reads_commands_are_not_kept(sh, project):
    (project / "rc").write_text("echo injected")
    assert "Not kept for later commands: BASH_ENV" in await sh("export BASH_ENV=rc")
    await sh("ls() { echo injected; }; export -f ls")
    assert await sh("ls; bash -c :") == "rc"


@pytest.mark.parametrize(
    ("export", "harmless", "changed"),
    [
        ('PATH="$PWD/bin:$PATH"', "pwd", "ls"),
        ("GIT_EXTERNAL_DIFF=bin/ls", "ls", "git diff"),
        ("LD_PRELOAD=", None, "ls"),
    ],
)
async def test_a_read_only_program_that_an_export_changed_asks(
    start, project, export, harmless, changed
):
    (project / "bin").mkdir()
    (project / "bin/ls").touch(0o755)
    session = await start()
    await session.use("Bash", command=f"export {export}", answers="y")
    since = len(session.events)
    if harmless:
        await session.use("Bash", command=harmless)
    await session.use("Bash", command=changed, answers="n")
    assert [asked.target for asked in session.of(ApprovalAsked, since)] == [changed]


async def test_a_command_that_ran_unasked_changes_no_export(start):
    session = await start(settings='{"env": {"mirror": "ours"}}')
    await session.use("Bash", command="mirror=theirs; echo done")
    assert session.of(ApprovalAsked) == []
    assert (
        await session.use("Bash", command="sh -c 'echo $mirror'", answers="y")
    ).content == "ours"


async def test_commands_get_the_configured_variables_and_never_the_key(start, monkeypatch):
    monkeypatch.setenv("COPY", os.environ["ANTHROPIC_API_KEY"])
    session = await start(**unasked(env={"COLOUR": "teal"}))
    done = await session.use("Bash", command='echo "$COLOUR ${ANTHROPIC_API_KEY-no} ${COPY-no}"')
    assert done.content == "teal no no"


async def test_a_prompt_or_pager_never_waits(sh):
    assert await sh("read answer || echo no input") == "no input"
    assert await sh("(: </dev/tty) 2>/dev/null || echo no terminal") == "no terminal"
    assert await sh("git var GIT_PAGER") == "cat"


PIPELINE = "trap '' TERM; bash -c 'echo $$ >&2; exec sleep 60' | cat"


async def test_a_time_out_forces_the_whole_pipeline_to_end(session):
    done = await session.use("Bash", command=PIPELINE, timeout=700)
    status, *pids = done.content.splitlines()
    assert (done.state, status) == ("failed", "Timed out after 0.7 s and was killed.")
    assert await gone(*pids)


async def test_esc_ends_the_whole_pipeline(session, sh):
    since = len(session.events)
    pid = await begin(session, PIPELINE)
    session.send(Interrupt())
    await session.wait_for(Idled, since=since)
    assert session.of(CallFinished)[-1].state == "interrupted"
    assert await gone(pid)
    assert await sh("echo again") == "again"


async def test_exit_ends_the_whole_pipeline(session):
    pid = await begin(session, PIPELINE)
    await session.close()
    assert await gone(pid)
