"""A seeded walk through everything that a user and a server can do, in any order."""

import asyncio
import random
from dataclasses import replace

import pytest

from agent_tui.events import commands as cmd
from agent_tui.events import durable as ev
from agent_tui.events.live import ApprovalAsked, Idled, Question, Returned, Settled, TurnStarted
from agent_tui.session.history import History
from agent_tui.session.log import branch_to, read_events
from agent_tui.session.wire import read_request
from tests.support.driver import config, write
from tests.support.footprint import times_the_traffic
from tests.support.script import Reply, ToolCall

FAULTS = (
    Reply(status=529),
    Reply(status=401),
    Reply(status=400, error_message="prompt is too long"),
    Reply(status=400, error_message="bound to a different conversation"),
    Reply(drop_after=0),
    Reply(text="a fragment " * 9, drop_after=4),
    Reply(text="a fragment " * 9, error_after=4),
    Reply(text="No.", stop_reason="refusal"),
    Reply(text="Still going", stop_reason="pause_turn"),
    Reply(text="Cut", stop_reason="model_context_window_exceeded"),
    Reply(thinking="Only a thought."),
    Reply(),
)
HOOKS = {
    "PreToolUse": [{"matcher": "Glob", "hooks": [{"type": "command", "command": "exit 2"}]}],
    "PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "exit 2"}]}],
}


class Model:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def __call__(self, request):
        roll = self.random.random()
        if roll < 0.2:
            return self.random.choice(FAULTS)
        usage = {"input_tokens": len(request.raw) // 3}
        reply = Reply(text=self.words(), thinking=self.words(), usage=usage, delta_chars=200)
        if roll < 0.5 or b"replaced by your summary" in request.raw[-2000:]:
            return reply
        calls = tuple(self.call() for _ in range(self.random.randint(1, 3)))
        return replace(reply, tools=calls, stop_reason="max_tokens" if roll > 0.95 else "")

    def words(self):
        return self.random.randbytes(self.random.randint(1, 300)).hex(" ", 4)

    def call(self):
        name = f"{self.random.randint(0, 9)}.txt"
        return self.random.choice(
            (
                ToolCall("Read", {"file_path": name}),
                ToolCall("Write", {"file_path": name, "content": self.words() * 5}),
                ToolCall("Bash", {"command": f"touch {name}"}),
                ToolCall("Glob", {"pattern": "*"}),
                ToolCall("Agent", {"description": "d", "prompt": self.words(), "max_turns": 2}),
                ToolCall("Read", {"wrong": 1}),
                ToolCall("Unknown", {}),
            )
        )


class User:
    def __init__(self, seed, start):
        self.random, self.start = random.Random(seed), start
        self.sent, self.events = [], []

    async def open(self, resume=None):
        models = {"claude-opus-5-6": {"window": 40_000}}
        self.session = await self.start(resume=resume, settings=config(hooks=HOOKS, models=models))

    async def close(self):
        await self.session.close()
        self.events += self.session.of(ev.Durable | Returned)

    def is_busy(self):
        states = self.session.of(TurnStarted | Idled)
        return bool(states) and isinstance(states[-1], TurnStarted)

    def open_questions(self):
        settled = {event.id for event in self.session.of(Settled)}
        return [event for event in self.session.of(Question) if event.id not in settled]

    async def step(self, number):
        session, choose = self.session, self.random.choice
        if self.random.random() < 0.03:
            await self.close()
            # The fixture keeps every session, and each has its own copy of the whole log.
            for events in (session.events, session.log.events, session.log.branch):
                events.clear()
            session.agent.conversation.follow_rewind()
            return await self.open(session.log.folder)
        if (questions := self.open_questions()) and self.random.random() < 0.8:
            keys = "yyyanr" if isinstance(questions[0], ApprovalAsked) else "yn"
            session.send(cmd.Answer(questions[0].id, choose([*keys, ""]), "a reason"))
        else:
            session.send(self.command(number))
        for _ in range(choose((1, 3, 10, 100))):  # so that the next command lands at any moment
            await asyncio.sleep(0)
        while self.is_busy() and not self.open_questions() and self.random.random() < 0.95:
            await session.wait_for(ev.Event, since=len(session.events))
        return None

    def command(self, number):
        choose, session = self.random.choice, self.session
        blocks = [block.id for block in session.agent.conversation.history.blocks] or ["0.0"]
        sample = self.random.choices(session.log.events, k=50)
        points = [event.seq for event in sample if isinstance(event, ev.Prompted | ev.Replied)]
        if self.random.random() < 0.5 or not points:
            self.sent.append(f"message {number}.")
            return cmd.Submit(self.sent[-1])
        return choose(
            (
                cmd.Interrupt(),
                cmd.Interrupt(),
                cmd.Retry(),
                cmd.Recall(),
                cmd.Submit("/compact"),
                cmd.Submit("!echo hello"),
                cmd.SetMode(choose(("default", "acceptEdits", "plan"))),
                cmd.DropBlock(choose(blocks)),
                cmd.PinBlock(choose(blocks), self.random.random() < 0.3),
                cmd.ReviseCompaction(choose(("edited", None))),
                cmd.Rewind(choose(points), code=False, conversation=True),
            )
        )


@pytest.mark.timeout(0)
@pytest.mark.parametrize("seed", [1, 2])
async def test_requests_stay_valid_and_nothing_is_lost(start, api, project, seed, request):
    write(project / "CLAUDE.md", "Standing instructions.")
    api.responder = Model(seed)
    user = User(seed, start)
    await user.open()
    await user.session.say("first", answers=[""])
    for number in range(request.config.getoption("steps")):
        await user.step(number)
    await user.close()

    folder = user.session.log.folder
    stored, damaged = read_events(folder)
    assert not damaged and not (folder / "errors.log").exists()
    assert [request.problem for request in api.of_kind("rejected")] == []

    seen = [event.seq for event in user.events if isinstance(event, ev.Durable)]
    assert set(seen) <= {event.seq for event in stored}
    kept = "\n".join(e.text for e in user.events if isinstance(e, ev.Prompted | Returned))
    assert [text for text in user.sent if text not in kept] == []
    said = [e.text for e in stored if isinstance(e, ev.Prompted) and e.text in user.sent]
    assert said == [text for text in user.sent if text in said]  # once each, and in order
    started = sorted(event.call for event in stored if isinstance(event, ev.CallStarted))
    assert started == sorted(event.call for event in stored if isinstance(event, ev.CallFinished))

    folded = History(branch_to(stored, stored[-1].seq))
    assert folded.parts() == user.session.agent.conversation.history.parts()

    requests = (event for event in stored if isinstance(event, ev.RequestStarted))
    recorded = {hash(read_request(folder, event.spans)) for event in requests}
    assert {hash(request.raw) for request in api.of_kind("main")} <= recorded

    assert times_the_traffic(folder, api) <= 4
