"""A task of 1,000 rounds in a small window."""

import time
from itertools import pairwise

from agent_tui.events.durable import Compacted, TurnEnded
from tests.support import prefix
from tests.support.driver import config, texts, write
from tests.support.script import Reply, ToolCall

INSTRUCTION = "Work through the files, and never commit."
ROUNDS = 1000
WINDOW = {"window": 60_000}


class Model:
    """Reads a file a round, and stops at each third of the way."""

    def __init__(self, project):
        self.project, self.rounds = project, 0

    def __call__(self, request):
        usage = {"input_tokens": len(request.raw) // 3}
        if b"replaced by your summary" in request.raw[-2000:]:
            return Reply(text=f"{self.rounds} files are read.", usage=usage)
        self.rounds += 1
        if self.rounds in (ROUNDS // 3, 2 * ROUNDS // 3, ROUNDS):
            return Reply(text="So far, so good.", usage=usage)
        path = write(self.project / f"{self.rounds}.py", f"value = {self.rounds}\n" * 100)
        read = ToolCall("Read", {"file_path": path.name})
        return Reply(thinking=f"Next is {path.name}.", tools=(read,), usage=usage)


async def test_a_thousand_rounds(start, api, project, monkeypatch):
    monkeypatch.setattr("tests.support.driver.PATIENCE", 600)
    api.responder = model = Model(project)
    settings = config(models={"claude-opus-5-6": WINDOW, "claude-sonnet-5-6": WINDOW})
    began = time.monotonic()

    first = await start(settings=settings)
    await first.say(INSTRUCTION)
    await first.say("/model sonnet", answers="y")
    await first.say("Go on.")
    await first.close()
    resumed = await start(settings=settings, resume=first.log.folder)
    await resumed.say("Finish it.")

    bodies, events = api.bodies, resumed.log.events
    compactions = sum(isinstance(event, Compacted) for event in events)
    breaks = [before for before, after in pairwise(bodies) if prefix.breaks([before, after])]
    assert [e.cause for e in events if isinstance(e, TurnEnded)] == ["done"] * 3
    assert model.rounds == ROUNDS and compactions >= 10 and api.of_kind("rejected") == []
    assert [body["model"] for body in (bodies[0], bodies[-1])] == [
        "claude-opus-5-6",
        "claude-sonnet-5-6",
    ]
    assert all(INSTRUCTION in texts(body) for body in bodies)
    assert len(breaks) == compactions
    assert all("replaced by your summary" in texts(before)[-1] for before in breaks)
    print(
        f"\n{ROUNDS} rounds, {len(bodies)} requests, {compactions} compactions, "
        f"{len(breaks)} prefix changes, none rejected, {time.monotonic() - began:.0f} s"
    )
