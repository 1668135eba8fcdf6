import asyncio
import os
import signal

import pytest

from agent_tui.system import process
from tests.support.shell import alive, gone


def bash(script):
    return ["bash", "-c", script]


@pytest.fixture(params=["pidfd", "thread"])
def either_reaper(request, monkeypatch):
    if request.param == "thread":
        monkeypatch.delattr(os, "pidfd_open", raising=False)


async def test_input_and_both_outputs_pass_whole(tmp_path, either_reaper):
    data = os.urandom(1_000_000)
    done = await process.run(bash("cat; pwd >&2; exit 3"), cwd=tmp_path, stdin=data, timeout=30)
    assert done == (3, data, bytes(tmp_path.resolve()) + b"\n", False)


async def test_input_that_is_never_read_does_not_block(tmp_path):
    done = await process.run(["true"], cwd=tmp_path, stdin=bytes(1_000_000), timeout=30)
    assert done == (0, b"", b"", False)


async def test_output_is_kept_up_to_the_limit(tmp_path):
    done = await process.run(["seq", "100000"], cwd=tmp_path, timeout=30, limit=6)
    assert done == (0, b"1\n2\n3\n", b"", False)


async def test_a_missing_program_raises_and_leaks_no_descriptor(tmp_path):
    before = len(os.listdir("/dev/fd"))
    with pytest.raises(FileNotFoundError):
        await process.run(["no-such-program"], cwd=tmp_path, timeout=30)
    assert len(os.listdir("/dev/fd")) <= before


async def test_a_time_out_is_reported(tmp_path, either_reaper):
    done = await process.run(["sleep", "60"], cwd=tmp_path, timeout=0.01)
    assert (done.timed_out, done.code) == (True, -signal.SIGKILL)


async def test_cancelling_ends_even_a_child_in_another_group_that_ignores_the_request(tmp_path):
    os.mkfifo(tmp_path / "pid")
    script = "trap '' TERM; set -m; sleep 60 & echo $! >pid; wait"
    running = asyncio.create_task(process.run(bash(script), cwd=tmp_path, timeout=None))
    pid = await asyncio.to_thread((tmp_path / "pid").read_text)
    running.cancel()
    await asyncio.wait([running])
    assert await gone(pid)


async def test_what_a_child_leaves_running_lasts_until_exit(tmp_path):
    done = await process.run(bash("sleep 60 & echo $!"), cwd=tmp_path, timeout=30)
    assert alive(done.stdout)
    process.kill_all()
    assert await gone(done.stdout)


async def test_stopping_a_server_ends_its_children(tmp_path):
    server = await process.spawn(bash("sleep 60 & echo $!; cat"), cwd=tmp_path)
    pid = await server.stdout.readline()
    await process.stop(server)
    assert await gone(pid, server.pid)
