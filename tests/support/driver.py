"""Drives a real session as a front end does: commands in, events out."""

import asyncio
import json
from collections import deque

from agent_tui.agent.agent import Agent
from agent_tui.events.commands import Answer, Quit, Submit
from agent_tui.events.durable import CallFinished
from agent_tui.events.live import Configured, Idled, Question
from agent_tui.session.log import Log
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags

from .script import Reply, call

PATIENCE = 30


class Driver:
    def __init__(
        self, api, cwd, *, resume=None, interactive=True, answers=(), extra_tools=(), **flags
    ):
        self.api = api
        self.events = []
        self.answers = deque(answers)  # each a key, or a dict of `Answer` fields
        self._arrived = asyncio.Event()
        settings = load(cwd, Flags(**flags))
        self.log = Log.open(settings, resume)
        self.agent = Agent(
            settings, self.log, self._receive, interactive=interactive, extra_tools=extra_tools
        )
        self.send = self.agent.send

    async def __aenter__(self):
        self._serving = asyncio.create_task(self.agent.serve())
        self._serving.add_done_callback(lambda _: self._arrived.set())
        await self.wait_for(Configured)
        return self

    async def __aexit__(self, *_):
        await self.close()

    async def close(self):
        self.send(Quit())
        await self._serving

    def _receive(self, event):
        self.events.append(event)
        self._arrived.set()
        if isinstance(event, Question) and self.answers:
            answer = self.answers.popleft()
            self.send(
                Answer(event.id, **answer if isinstance(answer, dict) else {"choice": answer})
            )

    def of(self, kind, since=0):
        return [event for event in self.events[since:] if isinstance(event, kind)]

    async def wait_for(self, kind, where=lambda event: True, since=0):
        """The first such event from position `since` of `events` on."""
        async with asyncio.timeout(PATIENCE):
            while True:
                for event in self.of(kind, since):
                    if where(event):
                        return event
                since = len(self.events)
                if self._serving.done():
                    raise AssertionError(f"the session ended: {self._serving.result()}")
                self._arrived.clear()
                await self._arrived.wait()

    async def do(self, command, *replies, answers=()):
        """Send a command that keeps the session busy, and wait until it is idle again."""
        since = len(self.events)
        self.api.add(*replies)
        self.answers.extend(answers)
        self.send(command)
        await self.wait_for(Idled, since=since)
        return self.events[since:]

    async def say(self, text, *replies, answers=()):
        """Submit a message or a slash command. Returns the events that it caused."""
        return await self.do(Submit(text), *replies, answers=answers)

    async def use(self, tool, /, *, answers=(), **input):
        """A turn in which the model makes one call. Returns its `CallFinished`."""
        events = await self.say("go on", call(tool, **input), Reply(text="Done."), answers=answers)
        return next(e for e in events if isinstance(e, CallFinished) and not e.agent)


def results(body):
    """The tool results in a request's last message."""
    return [block for block in body["messages"][-1]["content"] if block["type"] == "tool_result"]


def texts(body):
    """The text blocks of a request's messages."""
    blocks = (block for message in body["messages"] for block in message["content"])
    return [block["text"] for block in blocks if block["type"] == "text"]


def config(**settings):
    """A value for the `settings` flag, with retries that do not keep a test waiting."""
    return json.dumps({"endpoint": {"retry_delay": 0.001}} | settings)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
