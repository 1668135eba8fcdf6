import os
import re
import time

import pytest

from agent_tui.cli import sessions
from tests.support.script import Reply


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    (project / "src").mkdir()
    monkeypatch.chdir(project / "src")


@pytest.fixture
def stored(start):
    async def stored(prompt):
        session = await start()
        await session.say(prompt, Reply("Yes."))
        await session.close()
        return session.log

    return stored


async def test_the_list_has_title_age_rounds_and_cost_newest_first(stored, capsys):
    old, new = await stored("the old one"), await stored("new\x1b[2J\none")
    os.utime(old.path, (0, time.time() - 3 * 86_400 - 60))
    assert sessions.main([]) == 0
    _, first, second = capsys.readouterr().out.splitlines()
    assert re.fullmatch(rf"{new.id[:8]} +just now +1 +\$0\.004 +new one", first)
    assert re.fullmatch(rf"{old.id[:8]} +3 days ago +1 +\$0\.004 +the old one", second)


async def test_only_the_named_sessions_are_deleted_and_all_or_none(stored, start, capsys):
    kept, doomed, running = await stored("kept"), await stored("doomed"), await start()
    assert sessions.main(["delete", "doomed", "nonesuch"]) == 1
    assert sessions.main(["delete", "doomed", running.log.id]) == 1
    assert sessions.main(["delete", ""]) == sessions.main(["delete", ".."]) == 1
    assert "is open" in capsys.readouterr().err
    assert doomed.folder.exists()
    assert sessions.main(["delete", "doomed", doomed.id]) == 0
    assert [log.folder.exists() for log in (kept, doomed, running.log)] == [True, False, True]


def test_a_project_without_sessions_says_so(capsys):
    assert sessions.main([]) == 0
    assert "no sessions" in capsys.readouterr().out
