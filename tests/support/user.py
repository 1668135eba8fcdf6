"""Someone at the keyboard of the whole application, with a real session behind it."""

import asyncio
import re
from contextlib import suppress

from textual._context import visible_screen_stack
from textual.events import Key, Paste
from textual.keys import _character_to_key

from agent_tui.session.log import Log
from agent_tui.settings.folders import data_folder
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags
from agent_tui.ui.app import AgentApp

PATIENCE = 30


def make_app(cwd, *, resume=None, prompt=None, pick=False, demo=False, **flags):
    settings = load(cwd, Flags(**flags))
    return AgentApp(settings, Log.open(settings, resume), prompt=prompt, pick=pick, demo=demo)


class User:
    def __init__(self, pilot, api=None):
        self.pilot, self.app, self.api = pilot, pilot.app, api
        self.main = self.app.main
        self._drawn = asyncio.Event()
        self.app.post_display_hook = self._drawn.set

    @property
    def text(self):
        """The screen, as it is drawn."""
        visible_screen_stack.set(self.app._background_screens)
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips)

    @property
    def draft(self):
        return self.main.composer.draft.text

    async def press(self, *keys):
        """Key names or characters. Each is handled before the next is sent."""
        for key in keys:
            self._post(key)
            await self.settle()

    async def type(self, text):
        """All at once, as a fast typist's keys arrive."""
        for character in text:
            self._post(character)
        await self.settle()

    async def paste(self, text):
        self.app.post_message(Paste(text))
        await self.settle()

    async def submit(self, text, *replies):
        if replies:
            self.api.add(*replies)
        await self.type(text)
        await self.press("enter")

    async def say(self, text, *replies):
        """Send a message or a command, and wait until the session is idle again."""
        await self.submit(text, *replies)
        await self.idle()

    async def answer(self, key):
        """Press a key in the question, once that has been on screen long enough to read."""
        from agent_tui.ui.questions.sheet import QuestionScreen

        await self.until(lambda: isinstance(self.app.screen, QuestionScreen))
        screen = self.app.screen
        await self.until(lambda: screen._deaf_until < float("inf"))
        screen._deaf_until = 0
        await self.press(key)

    async def idle(self):
        await self.until(lambda: self.main.configured and not self.main.activity.busy)
        await self.settle()

    async def see(self, pattern):
        await self.until(lambda: re.search(pattern, self.text), f"no {pattern!r}")

    async def until(self, condition, problem="it never happened"):
        deadline = asyncio.get_running_loop().time() + PATIENCE
        while not condition():
            assert not self.app.bugs.reports, (data_folder() / "errors.log").read_text()
            assert asyncio.get_running_loop().time() < deadline, f"{problem}\n{self.text}"
            self._drawn.clear()
            with suppress(TimeoutError):  # not every change draws a frame
                await asyncio.wait_for(self._drawn.wait(), 0.05)

    async def settle(self):
        """Wait until every queued message is handled, and its outcome laid out."""
        for _ in range(2):
            await self.pilot._wait_for_screen()
            if self.app.screen_stack:
                self.app.screen._on_timer_update()

    def _post(self, key):
        character = key if len(key) == 1 else " " if key == "space" else None
        name = _character_to_key(key) if len(key) == 1 and not key.isalnum() else key
        event = Key(name, character)
        event.set_sender(self.app)
        self.app.post_message(event)
