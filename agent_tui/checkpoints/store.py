"""Keeps what a session's tools and commands overwrite."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agent_tui.session.log import Log
from agent_tui.settings.values import Settings


class Checkpoints:
    def __init__(self, settings: Settings, log: Log) -> None:
        self._settings, self._log = settings, log

    def begin_turn(self) -> None:
        pass

    async def end_turn(self) -> None:
        pass

    @asynccontextmanager
    async def command(self) -> AsyncIterator[None]:
        yield

    async def aclose(self) -> None:
        pass
