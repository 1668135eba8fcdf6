"""`format-1` was written by the first release, and holds every kind of event. Never change it."""

import json
import shutil
from pathlib import Path

from agent_tui.events.durable import RequestStarted, TurnEnded
from agent_tui.session.catalog import title_of
from agent_tui.session.log import read_events
from agent_tui.session.wire import read_request
from tests.support.driver import texts
from tests.support.script import Reply

STORED = Path(__file__).with_name("format-1")


def test_its_events_and_requests_are_read():
    events, damaged = read_events(STORED)
    assert (damaged, title_of(events)) == (0, "The first format")
    last = [event for event in events if isinstance(event, RequestStarted)][-1]
    assert texts(json.loads(read_request(STORED, last.spans)))[-1] == "Thanks."


async def test_it_resumes(start, api, tmp_path):
    session = await start(resume=shutil.copytree(STORED, tmp_path / "stored"))
    await session.say("Go on.", Reply(text="Done."))
    said = "\n".join(texts(api.bodies[0]))
    assert "Change alpha to beta." in said and "The file says beta now." in said
    assert "A wrong turn." not in said and session.of(TurnEnded)[-1].cause == "done"
    assert (api.bodies[0]["model"], session.agent.workspace.mode) == ("claude-sonnet-5-6", "plan")
