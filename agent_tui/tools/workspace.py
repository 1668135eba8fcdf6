"""What a session lends to its tools."""

import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from agent_tui.api.client import Client
from agent_tui.checkpoints.store import Checkpoints
from agent_tui.events.commands import Answer
from agent_tui.events.durable import ContextAdded, Event, ModeChanged
from agent_tui.events.live import Question
from agent_tui.events.values import Json, Mode
from agent_tui.hooks.dispatcher import Caller, Hooks
from agent_tui.hooks.outcome import Outcome
from agent_tui.permissions.access import Access
from agent_tui.permissions.policy import Policy
from agent_tui.session.blocks import text_block
from agent_tui.session.log import Log
from agent_tui.settings.values import Settings

T = TypeVar("T")


def as_context(origin: str, text: str) -> ContextAdded:
    return ContextAdded(origin, (text_block(text),))


@dataclass(kw_only=True, eq=False)
class _Services:
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)
    _services: dict[object, object] = field(default_factory=dict)

    def service(self, kind: Callable[[Any], T]) -> T:
        """The one `kind(self)`, made on first use. Its `aclose`, if any, runs when we close."""
        if kind not in self._services:
            made = self._services[kind] = kind(self)
            if close := getattr(made, "aclose", None):
                self.closing.push_async_callback(close)
        return cast(T, self._services[kind])

    def running(self, kind: Callable[[Any], T]) -> T | None:
        """The service, only if something has already used it."""
        return cast(T | None, self._services.get(kind))


@dataclass(eq=False)
class Host(_Services):
    """Shared by the main conversation and its subagents."""

    settings: Settings  # replaced when a file is saved, so read it at each use
    log: Log
    client: Client
    policy: Policy
    hooks: Hooks
    checkpoints: Checkpoints
    ask: Callable[[Question], Awaitable[Answer]] | None  # None: nobody is there to answer


@dataclass(eq=False)
class Workspace(_Services):
    """One conversation's own: the main one's, or a subagent's."""

    host: Host
    cwd: Path  # the launch folder, or a worktree
    mode: Mode
    agent: str = ""
    agent_type: str = ""
    title: str = ""  # tells it from other subagents of its type
    read_only: bool = False
    hooked: bool = True  # a hook's own agent fires no hooks
    result_limit: int = 60_000  # characters in one result; fewer in a small window
    turn: ExitStack = field(default_factory=ExitStack)  # what lasts until the turn ends
    inbox: list[ContextAdded] = field(default_factory=list)  # joins the next request
    woken: bool = False  # there is news that the model should answer without being asked
    wake: Callable[[], None] = lambda: None

    def emit(self, event: Event) -> None:
        self.host.log.emit(replace(event, agent=self.agent) if self.agent else event)

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self.emit(ModeChanged(mode))

    def tell(self, origin: str, text: str, *, wake: bool = False) -> None:
        """Pass `text` to the model in its next round. `wake` starts a turn if none is under way."""
        self.inbox.append(as_context(origin, text))
        if wake:
            self.woken = True
            self.wake()

    async def ask(self, question: Question) -> Answer | None:
        if self.host.ask is None:
            return None
        return await self.host.ask(replace(question, agent=self.agent, asker=self.title))

    async def fire(
        self, event: str, fields: Json, *, match: str = "", access: Access | None = None
    ) -> Outcome:
        """Run the hooks for `event`. `match` is the value that their matchers test."""
        if not (self.hooked and self.host.hooks.wants(event)):
            return Outcome()
        caller = Caller(self.cwd, self.mode, self.agent, self.agent_type, self.tell)
        # Formatters run at these moments, and undo must not take their changes for the user's.
        after_change = event == "PostToolUse" and access and (access.writes or access.command)
        may_write = after_change or event in ("Stop", "SubagentStop")
        async with self.host.checkpoints.command() if may_write else nullcontext():
            return await self.host.hooks.fire(event, fields, caller, match=match, access=access)

    def pass_on(self, event: str, outcome: Outcome) -> None:
        """Give the model the context that an event's hooks added."""
        for text in outcome.context:
            self.tell(f"hook:{event}", text)

    def resolve(self, path: str) -> Path:
        """Absolute, with links and `..` left for the rules and the system to follow."""
        return self.cwd / os.path.expanduser(path)

    def shorten(self, path: Path) -> str:
        """For display: relative, where it lies under the working folder."""
        return str(path.relative_to(self.cwd) if path.is_relative_to(self.cwd) else path)
