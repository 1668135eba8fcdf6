import subprocess
import sys

import pytest

from agent_tui.cli import raw
from tests.support.script import Reply


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project)


async def test_each_attempt_is_printed_byte_for_byte(start, api, capsysbinary):
    session = await start()
    refused = Reply(status=529, error_message="Overloaded", headers={"retry-after-ms": "0"})
    await session.say("héllo \x1b[2J", refused, Reply("One."))
    await session.say("again", Reply("Two."))
    name = session.log.id[:8]
    for number, request in enumerate(api.of_kind("main"), 1):
        assert raw.main([name, str(number)]) == 0
        assert capsysbinary.readouterr().out == request.raw
    assert raw.main([name, "1", "--response"]) == raw.main([name, "3", "--response"]) == 0
    out = capsysbinary.readouterr().out
    assert out.startswith(b'{"type": "error"')
    assert out.endswith(b'data: {"type": "message_stop"}\n\n')


async def test_an_unknown_session_or_number_is_explained(start, capsys):
    session = await start()
    await session.say("hi", Reply("Hello."))
    assert raw.main([session.log.id, "0"]) == raw.main(["nonesuch", "1"]) == 1
    out, err = capsys.readouterr()
    assert not out
    assert "no request 0: they run from 1 to 1" in err
    assert "No session matches 'nonesuch'" in err


async def test_a_reader_that_stops_early_causes_no_error(start):
    session = await start()
    await session.say("long " * 40_000, Reply("Yes."))
    script = f'"$0" -c "from agent_tui.cli.main import main; main()" raw {session.log.id} 1'
    done = subprocess.run(
        ["sh", "-c", f"{script} | head -c 1", sys.executable], capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"{", b"")
