import os
import re
import subprocess
import sys

import pytest

from agent_tui.events.commands import Background
from agent_tui.events.durable import CallFinished, ContextAdded, Shown
from agent_tui.events.live import Idled, JobsChanged
from tests.support.script import Reply, call
from tests.support.shell import alive, begin, gone, job_in, unasked

WAIT = "read <gate"


@pytest.fixture
def gate(project):
    """Lets a command that is at `WAIT` go on."""
    os.mkfifo(project / "gate")
    descriptor = os.open(project / "gate", os.O_RDWR)
    yield lambda: os.write(descriptor, b"\n")
    os.close(descriptor)


def states(session):
    return [job.state for job in session.of(JobsChanged)[-1].jobs]


def news(session):
    told = [event for event in session.of(ContextAdded) if event.origin.startswith("job:")]
    return [event.content[0]["text"] for event in told]


async def woken_by(session, gate):
    since = len(session.events)
    session.api.add(Reply(text="Seen."))
    gate()
    await session.wait_for(Idled, since=since)
    return news(session)[-1]


async def test_the_model_is_woken_when_a_job_ends(start, gate):
    session = await start(**unasked())
    command = f"{WAIT}; echo 2 failed; exit 1"
    job = job_in((await session.use("Bash", command=command, run_in_background=True)).content)
    assert states(session) == ["running"]
    told = await woken_by(session, gate)
    assert f"Job {job} ({command}) failed.\nExit code 1\n2 failed" in told
    assert states(session) == ["failed"]


async def test_a_command_that_outlives_the_default_time_out_goes_on_as_a_job(start, gate):
    session = await start(**unasked(bash_timeout=0.05))
    done = await session.use("Bash", command=f"{WAIT}; echo $((6 * 7)) passed")
    assert done.state == "ok" and "moved to the background" in done.content
    assert "42 passed" in await woken_by(session, gate)


async def test_ctrl_b_moves_the_running_command(start, gate, project):
    session = await start(**unasked())
    await begin(session, f"echo one; {WAIT}; cd .git; echo two", Reply(text="Later."))
    await session.do(Background())
    assert session.of(CallFinished)[-1].content.startswith("one\n[The user moved it")
    assert "finished.\ntwo" in await woken_by(session, gate)
    assert (await session.use("Bash", command="pwd")).content == str(project)


async def test_task_output_gives_only_what_is_new_and_task_stop_ends_the_job(start):
    session = await start(**unasked())
    pid = await begin(session, "sleep 60 & echo $!; wait", Reply(text="Later."))
    await session.do(Background())
    job = job_in(session.of(CallFinished)[-1].content)
    for options in ({"block": False}, {"timeout": 1}):
        seen = await session.use("TaskOutput", task_id=job, **options)
        assert seen.content.endswith("is still running.")
    assert "was stopped" in (await session.use("TaskStop", task_id=job)).content
    assert await gone(pid)
    assert (states(session), news(session)) == (["stopped"], [])


async def test_an_unknown_job_is_named(start):
    done = await (await start()).use("TaskOutput", task_id="bash-1")
    assert done.state == "failed" and "no job 'bash-1'" in done.content


@pytest.mark.parametrize(
    "command", ["sleep 60 & echo $!", "set -m; sleep 60 >/dev/null 2>&1 & echo $!"]
)
async def test_a_process_left_running_neither_holds_the_call_nor_outlives_the_session(
    start, command
):
    session = await start(**unasked())
    done = await session.use("Bash", command=command)
    pid = done.content.split()[0]
    assert re.search(rf"Still running as job bash-\w+: process {pid}\.", done.content)
    assert alive(pid) and states(session) == ["running"]
    await session.close()
    assert await gone(pid)


async def test_the_user_lists_and_stops_jobs(start):
    session = await start(**unasked())
    await session.use("Bash", command="sleep 60", run_in_background=True)
    for command, state in ("/jobs", "running"), ("/jobs stop all", "stopped"):
        await session.say(command)
        (row,) = session.of(Shown)[-1].views[0].rows
        assert (row[1], row[3]) == (state, "sleep 60")
    await session.say("And now?", Reply(text="It was stopped."))
    assert "was stopped" in news(session)[-1]


async def test_a_headless_model_is_told_that_jobs_end_with_the_run(start):
    session = await start(interactive=False, **unasked())
    done = await session.use("Bash", command="sleep 60", run_in_background=True)
    assert "Your final answer stops it" in done.content


async def test_sigterm_leaves_no_command_running(api, project):
    api.add(
        call("Bash", command="echo $$ >job; sleep 60", run_in_background=True),
        call("Bash", command="sleep 60 & echo $! >left"),
        call("Bash", command="until [ -s job ]; do :; done; echo $$ >last; kill $PPID; sleep 60"),
    )
    main = "from agent_tui.cli.main import main; main()"
    argv = [sys.executable, "-c", main, "-p", "go", "--dangerously-skip-permissions"]
    subprocess.run(argv, cwd=project, input=b"", capture_output=True, timeout=50)
    assert await gone(*((project / name).read_text() for name in ("job", "left", "last")))
