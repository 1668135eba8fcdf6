"""The real process, killed or starved."""

import errno
import itertools
import json
import math
import os
import random
import resource
import stat
import subprocess
import sys
import threading

import pytest

from agent_tui.events.commands import Retry
from agent_tui.events.durable import Prompted, TurnEnded
from agent_tui.events.live import Returned
from agent_tui.session.catalog import latest_session, list_sessions
from tests.support.driver import texts, write
from tests.support.script import Reply, ToolCall

DONE = Reply(text="Done.")
VERSIONS = ["version 0\n" * 20_000, "version 1\n" * 20_000]


@pytest.mark.timeout(0)
async def test_a_kill_at_any_moment_leaves_a_session_and_whole_files(start, api, project, request):
    moments, target = random.Random(0), project / "data.txt"
    for _ in range(request.config.getoption("kills")):
        target.write_text(VERSIONS[0])
        working = threading.Event()

        def edit_for_ever(request, working=working):
            working.set()
            old, new = ("0", "1") if target.read_text() == VERSIONS[0] else ("1", "0")
            edit = {
                "old_string": f"version {old}",
                "new_string": f"version {new}",
                "replace_all": True,
            }
            calls = (
                ToolCall("Read", {"file_path": "data.txt", "limit": 1}),
                ToolCall("Edit", edit | {"file_path": "data.txt"}),
            )
            return Reply(thinking="Again.", tools=calls)

        api.responder = edit_for_ever
        argv = ["agent-tui", "-p", "keep editing", "--permission-mode", "acceptEdits"]
        with subprocess.Popen(argv, cwd=project, stdin=subprocess.DEVNULL) as process:
            assert working.wait(60)
            threading.Timer(moments.uniform(0, 0.4), process.kill).start()

        assert target.read_text() in VERSIONS
        names = sorted(path.name for path in project.iterdir())
        assert names == [".git", "data.txt"] or sys.platform != "linux"
        api.responder = lambda request: DONE
        session = await start(resume=latest_session(project))
        await session.say("where were we?")
        await session.close()
        assert session.of(TurnEnded)[-1].cause == "done"
        assert "keep editing" in texts(api.bodies[-1])
        api.requests[:] = api.of_kind("rejected")


async def test_a_full_disk_stops_the_turn_and_it_can_go_on_later(start, api):
    session = await start()
    await session.say("one", DONE)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (session.log.path.stat().st_size + 200, limits[1]))
    try:
        await session.say("two")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    ending = session.of(TurnEnded)[-1]
    assert "cannot be saved" in ending.message and ending.retryable and len(api.requests) == 1

    await session.do(Retry(), DONE)
    await session.close()
    assert texts(api.bodies[-1])[-1] == "two"
    assert all(json.loads(line) for line in session.log.path.read_text().splitlines())


async def test_two_instances_in_one_project_keep_their_own_sessions(start, project):
    sessions = [await start(), await start()]
    for number, session in enumerate(sessions):
        await session.say(f"task {number}", DONE)
    assert sorted(info.title for info in list_sessions(project)) == ["task 0", "task 1"]
    assert [len(session.of(Prompted)) for session in sessions] == [1, 1]


async def test_a_disk_that_fills_at_any_write_loses_no_message(start, api, project, monkeypatch):
    write(project / "a.txt", "alpha")
    calls = (ToolCall("Read", {"file_path": "a.txt"}), ToolCall("Glob", {"pattern": "*"}))
    delegate = ToolCall("Agent", {"description": "d", "prompt": "p"})
    session, real_write, room = await start(), os.write, math.inf

    def write_while_there_is_room(descriptor, data):
        nonlocal room
        if stat.S_ISREG(os.fstat(descriptor).st_mode) and (room := room - 1) < 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real_write(descriptor, data)

    monkeypatch.setattr(os, "write", write_while_there_is_room)
    api.responder = lambda request: DONE
    for writes in itertools.count():
        assert not api.of_kind("rejected")
        api.play([Reply(thinking="Hm.", tools=(*calls, delegate))])
        room = writes
        events = await session.say(text := f"message {writes} @a.txt")
        assert text in [e.text for e in events if isinstance(e, Prompted | Returned)]
        if room >= 0:
            break
        assert "No space left" in session.of(TurnEnded)[-1].message
    room = math.inf
    assert writes > 20 and session.of(TurnEnded)[-1].cause == "done"
    assert not (session.log.folder / "errors.log").exists()
