"""Finds the hooks for an event, runs them side by side and reports each run."""

import asyncio
import json
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from agent_tui.events.durable import HookRan, Noticed
from agent_tui.events.values import Json, Mode
from agent_tui.hooks.exports import read_exports
from agent_tui.hooks.handlers import Poster, run_command
from agent_tui.hooks.judges import RunAgent, judge
from agent_tui.hooks.outcome import Outcome, combine
from agent_tui.hooks.reading import BLOCK, Result, read
from agent_tui.permissions.access import Access
from agent_tui.session.log import Log
from agent_tui.settings.hook_entries import matcher_pattern
from agent_tui.settings.rule_syntax import RENAMED
from agent_tui.settings.values import Hook, Settings
from agent_tui.system.excerpt import excerpt
from agent_tui.system.secrets import redact
from agent_tui.system.text import well_formed

if TYPE_CHECKING:
    from agent_tui.api.client import Client
    from agent_tui.permissions.policy import Policy

LONGEST_TEXT = 10_000  # characters for the model; the rest goes to a file
_LOGGED_INPUT, _LOGGED_ITEMS = 1_000, 10  # characters of a string, and items of a list
_UNMATCHED = ("UserPromptSubmit", "Stop", "TeammateIdle", "TaskCompleted")
_NOTHING = Outcome()


class Tell(Protocol):
    def __call__(self, origin: str, text: str, *, wake: bool = False) -> None: ...


class Caller(NamedTuple):
    """The conversation in which an event happens."""

    cwd: Path
    mode: Mode
    agent: str
    agent_type: str
    tell: Tell


class _Firing(NamedTuple):
    input: Json
    payload: bytes
    caller: Caller
    env: dict[str, str]


def handler_of(hook: Hook) -> str:
    """The hook's command, URL or prompt."""
    if hook.type == "command":
        return " ".join((hook.command, *(hook.args or ())))
    return hook.url if hook.type == "http" else hook.prompt


def timeout_of(hook: Hook) -> float:
    if hook.event == "SessionEnd":
        return min(hook.timeout or 1.5, 60)
    usual = 30 if hook.event == "UserPromptSubmit" else 600
    return hook.timeout or {"prompt": 30, "agent": 60}.get(hook.type, usual)


class Hooks:
    def __init__(
        self, settings: Settings, log: Log, client: "Client", policy: "Policy", run_agent: RunAgent
    ) -> None:
        self.settings = settings
        self.exports: dict[str, str] = {}
        self._log, self._client, self._policy, self._run_agent = log, client, policy, run_agent
        self._scoped: list[tuple[str, list[Hook]]] = []
        self._background: set[asyncio.Task[None]] = set()
        self._poster = Poster()

    def wants(self, event: str) -> bool:
        hooks = (*self.settings.hooks, *(hook for _, own in self._scoped for hook in own))
        return not self.settings.disable_hooks and any(hook.event == event for hook in hooks)

    @contextmanager
    def scoped(self, hooks: Iterable[Hook], agent: str) -> Iterator[None]:
        """A subagent's or skill's own hooks, which only that conversation fires."""
        own = [
            replace(h, event="SubagentStop") if agent and h.event == "Stop" else h for h in hooks
        ]
        self._scoped.append((agent, own))
        try:
            yield
        finally:
            self._scoped = [entry for entry in self._scoped if entry[1] is not own]

    async def fire(
        self,
        event: str,
        fields: Json,
        caller: Caller,
        *,
        match: str = "",
        access: Access | None = None,
    ) -> Outcome:
        """`match` is the value that matchers test, and `access` what a hook's `if` does."""
        if not self.wants(event):
            return _NOTHING
        hooks = await self._select(event, fields, caller.agent, match, access)
        if not hooks:
            return _NOTHING
        firing = self._prepare(event, fields, caller)
        if event != "SessionStart":
            return await self._run_all(hooks, firing)
        # Not in the session's folder: exports often hold secrets.
        with tempfile.NamedTemporaryFile(prefix="agent-tui-env-") as file:
            firing.env["CLAUDE_ENV_FILE"] = file.name
            outcome = await self._run_all(hooks, firing)
            if os.path.isfile(file.name) and os.path.getsize(file.name):
                self.exports |= await read_exports(Path(file.name), self._cwd(caller), firing.env)
            Path(file.name).touch()  # a hook may have removed it
        return outcome

    async def aclose(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self._poster.aclose()

    async def _select(
        self, event: str, fields: Json, agent: str, match: str, access: Access | None
    ) -> list[Hook]:
        own = [hooks for owner, hooks in self._scoped if owner == agent]
        chosen: dict[str, Hook] = {}
        for hook in (*self.settings.hooks, *(hook for hooks in own for hook in hooks)):
            if hook.event == event and _matches(hook, match):
                if hook.condition and not await self._holds(hook.condition, fields, access):
                    continue
                # The same handler in several files runs once.
                chosen.setdefault(repr(replace(hook, source="", matcher="", condition="")), hook)
        for hooks in own:
            hooks[:] = [hook for hook in hooks if not (hook.once and hook in chosen.values())]
        return list(chosen.values())

    async def _holds(self, rule: str, fields: Json, access: Access | None) -> bool:
        from agent_tui.permissions.policy import prepare

        await prepare(access := access or Access())
        return self._policy.matches(rule, fields["tool_name"], fields["tool_input"], access)

    def _prepare(self, event: str, fields: Json, caller: Caller) -> _Firing:
        input: Json = {
            "session_id": self._log.id,
            "transcript_path": str(self._log.path),
            "cwd": str(caller.cwd),
            "permission_mode": caller.mode,
            "hook_event_name": event,
        }
        if caller.agent:
            input |= {"agent_id": caller.agent, "agent_type": caller.agent_type}
        text = json.dumps(input | fields, ensure_ascii=False, separators=(",", ":"), default=str)
        payload = redact(well_formed(text)).encode()
        env = self.settings.env | self.exports
        env |= {"CLAUDE_PROJECT_DIR": str(self.settings.project), "CLAUDECODE": "1"}
        return _Firing(msgspec.json.decode(payload), payload, caller, env)

    def _cwd(self, caller: Caller) -> Path:
        return caller.cwd if caller.cwd.is_dir() else self.settings.project

    async def _run_all(self, hooks: list[Hook], firing: _Firing) -> Outcome:
        waited = []
        for hook in hooks:
            if (hook.background or hook.rewake) and hook.event != "SessionEnd":
                behind = asyncio.create_task(self._run_behind(hook, firing))
                self._background.add(behind)
                behind.add_done_callback(self._background.discard)
            else:
                waited.append(hook)
        tasks = [asyncio.create_task(self._run(hook, firing)) for hook in waited]
        try:
            return combine([outcome for outcome, _ in await asyncio.gather(*tasks)])
        finally:
            if unfinished := [task for task in tasks if not task.done()]:
                for task in unfinished:
                    if not task.cancelling():
                        task.cancel()
                await asyncio.wait(unfinished)

    async def _run_behind(self, hook: Hook, firing: _Firing) -> None:
        """It decides nothing: the event is long past when it answers."""
        env = {name: value for name, value in firing.env.items() if name != "CLAUDE_ENV_FILE"}
        outcome, result = await self._run(hook, firing._replace(env=env))
        origin = f"hook:{hook.event}"
        for text in outcome.context:
            firing.caller.tell(origin, text)
        if hook.rewake and result.code == BLOCK:
            said = outcome.blocked or self._bounded(result.stderr.strip() or result.stdout.strip())
            firing.caller.tell(origin, said or "A background hook failed.", wake=True)

    async def _run(self, hook: Hook, firing: _Firing) -> tuple[Outcome, Result]:
        started = time.monotonic()

        def report(label: str, output: str) -> None:
            seconds = round(time.monotonic() - started, 4)
            call = firing.input.get("tool_use_id", "")
            input = _abridged(firing.input, _LOGGED_INPUT)
            ran = HookRan(hook.event, handler, hook.source, input, output, label, seconds, call)
            self._log.emit(replace(ran, agent=agent))

        handler, agent = redact(handler_of(hook)), firing.caller.agent
        try:
            async with asyncio.timeout(limit := timeout_of(hook)):
                result = await self._handle(hook, firing)
        except TimeoutError:
            result = Result(failure=f"timed out after {limit:g} s")
        except asyncio.CancelledError:
            report("interrupted", "")
            raise
        result = Result(result.code, *(redact(well_formed(text)) for text in result[1:]))
        outcome, label, problem, message = read(
            hook.event, result, firing.input.get("tool_name", "")
        )
        said = "\n".join(text.strip() for text in result[1:] if text.strip())
        report(label, _abridged(said, LONGEST_TEXT))
        if problem:
            name = handler if len(handler) <= 60 else f"{handler[:59]}…"
            notice = f"The {hook.event} hook `{name}` ({hook.source}) {problem[:2000]}"
            self._log.emit(Noticed(notice, "warning", agent=agent))
        if message:
            self._log.emit(Noticed(message[:LONGEST_TEXT], agent=agent))
        blocked = outcome.blocked and self._bounded(outcome.blocked)
        reason = blocked if outcome.reason == outcome.blocked else self._bounded(outcome.reason)
        context = tuple(map(self._bounded, outcome.context))
        return replace(outcome, blocked=blocked, reason=reason, context=context), result

    async def _handle(self, hook: Hook, firing: _Firing) -> Result:
        if hook.type == "command":
            return await run_command(hook, firing.payload, self._cwd(firing.caller), firing.env)
        if hook.type == "http":
            return await self._poster.post(hook, firing.payload, self.settings)
        return await judge(
            hook,
            firing.payload,
            self._log.branch,
            model=hook.model or self.settings.small_model,
            agent=firing.caller.agent,
            client=self._client,
            run_agent=self._run_agent,
        )

    def _bounded(self, text: str) -> str:
        return excerpt(text, LONGEST_TEXT, self._log.output_folder, "hook")


def _matches(hook: Hook, value: str) -> bool:
    if hook.event in _UNMATCHED or hook.event.startswith("Worktree"):
        return True
    pattern = matcher_pattern(hook.matcher)
    former = (old for old, new in RENAMED.items() if new == value)
    return bool(pattern.search(value)) or any(map(pattern.fullmatch, former))


def _abridged(value: Any, limit: int) -> Any:
    """For the log, which would otherwise hold a large file once more for each hook."""
    if isinstance(value, dict):
        return {key: _abridged(item, limit) for key, item in value.items()}
    if isinstance(value, list):
        more = [f"[{len(value) - _LOGGED_ITEMS:,} more]"] * (len(value) > _LOGGED_ITEMS)
        return [*(_abridged(item, limit) for item in value[:_LOGGED_ITEMS]), *more]
    if not isinstance(value, str) or len(value) <= limit:
        return value
    half = limit // 2
    return f"{value[:half]}\n[{len(value) - limit:,} characters cut]\n{value[-half:]}"
