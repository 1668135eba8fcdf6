"""The life of one MCP server. Whatever goes wrong with it stays in here."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from agent_tui.events.values import Json
from agent_tui.mcp.definitions import RemoteTool, remote_tool
from agent_tui.settings.values import McpServer, Settings
from agent_tui.system.imports import preload
from agent_tui.system.server_process import serving, with_last_words

if TYPE_CHECKING:
    from agent_tui.mcp.session import Session

CALL_TIMEOUT = 600  # seconds, unless the server's entry has a `timeout`
_CLOSING = 2  # seconds for goodbyes

Status = Literal["pending", "connected", "needs-auth", "failed"]


class ServerError(Exception):
    """The message names the server and the cause."""


class Connection:
    """One task owns the process and the session, since anyio's scopes cannot change tasks."""

    def __init__(
        self,
        name: str,
        server: McpServer,
        settings: Callable[[], Settings],
        log: Path,
        on_change: Callable[["Connection"], None],
    ) -> None:
        self.name, self.server, self.log = name, server, log
        self.status: Status = "pending"
        self.error = ""
        self.instructions = ""
        self.tools: list[RemoteTool] = []  # they outlast a failure, and a call then reconnects
        self.excluded: list[str] = []  # each a tool's name and the reason
        self.settled = asyncio.Event()  # the status is not "pending"
        self._settings, self._on_change = settings, on_change
        self._session: Session | None = None
        self._stale = asyncio.Event()
        self._challenge: Any = None
        self._http_status = 0
        self._session_refused = False
        self._greeted = False  # it has got through a handshake
        self._legacy = False  # it must not be asked for its protocol versions
        self._closed = False
        self._life = asyncio.create_task(self._live(None))

    @property
    def problems(self) -> list[str]:
        return [*(f"left out {each}" for each in self.excluded), *filter(None, [self.error])]

    async def reconnect(self) -> None:
        if self.settled.is_set() and not self._closed:
            self.status, self.error, self._http_status = "pending", "", 0
            self.settled.clear()
            self._life = asyncio.create_task(self._live(self._life))
        await self.settled.wait()

    def close(self) -> "asyncio.Task[None]":
        """For good. The task ends once the server has."""
        self._closed = True
        self.status, self.error = "failed", "it is no longer configured"
        self.settled.set()
        return asyncio.create_task(_end(self._life))

    async def call(self, tool: str, arguments: Json, progress: Callable[[str], None]) -> Json:
        """A call is sent again only where the server certainly did not run it."""
        if self.status != "connected":
            await self.reconnect()
        from mcp.shared.exceptions import SessionNotFoundError

        from agent_tui.mcp.session import describe

        seconds = self.server.timeout or CALL_TIMEOUT
        try:
            async with asyncio.timeout(seconds):
                try:
                    return await self._send(tool, arguments, progress)
                except SessionNotFoundError:
                    await self.reconnect()
                    return await self._send(tool, arguments, progress)
        except TimeoutError:
            problem = f"it gave no result within {seconds:g} seconds; the call may have run"
        except Exception as error:
            if self._needs_sign_in(error):
                self._settle("needs-auth", self._sign_in_advice)
            elif self._session_refused and self.status == "connected":
                self._settle("failed", f"{describe(error)}{self._http_note}; a new call reconnects")
            problem = self.error or describe(error) + self._http_note
        raise ServerError(f"MCP server {self.name}: {problem}")

    async def sign_in(self, open_url: Callable[[str], Awaitable[object]]) -> None:
        await self._authorize(lambda http: http.sign_in(self.server.url, self._challenge, open_url))

    async def sign_out(self) -> None:
        await self._authorize(lambda http: http.sign_out(self.server.url))

    async def _authorize(self, change: Callable[[Any], Awaitable[None]]) -> None:
        if self.server.type == "stdio":
            raise ServerError(f"MCP server {self.name} is a local program, and has no sign-in.")
        await self.settled.wait()
        from mcp.client.oauth import OAuthError

        from agent_tui.mcp import http

        try:
            await change(http)
        except OAuthError as error:
            raise ServerError(f"MCP server {self.name}: {error}") from error
        await self.reconnect()

    async def _send(self, tool: str, arguments: Json, progress: Callable[[str], None]) -> Json:
        from mcp.shared.exceptions import ConnectionClosedError

        session, life = self._session, self._life
        if session is None or self.status != "connected":
            raise ServerError(self.error)
        try:
            return await session.call(tool, arguments, progress)
        except ConnectionClosedError:
            await asyncio.wait([life], timeout=_CLOSING)  # it is about to learn why
            raise

    async def _live(self, previous: "asyncio.Task[None] | None") -> None:
        settings = self._settings()
        try:
            if previous:
                await _end(previous)
            try:
                await self._serve(settings, self._legacy)
            except Exception as error:
                if self._greeted or not await _hung_up(error):
                    raise
                await self._serve(settings, legacy=True)  # older servers die of the first question
        except Exception as error:
            if self._life is asyncio.current_task():
                await self._fail(error, settings)

    async def _transport(self, stack: AsyncExitStack, settings: Settings) -> Any:
        server = self.server
        if server.type != "stdio":
            await preload("agent_tui.mcp.session")
            await preload("agent_tui.mcp.http")
            from agent_tui.mcp import http

            return http.transport(server, self._note_response)
        env = {**settings.env, "CLAUDE_PROJECT_DIR": str(settings.project), **server.env}
        child = await stack.enter_async_context(
            serving((server.command, *server.args), cwd=settings.cwd, env=env, log=self.log)
        )
        await preload("agent_tui.mcp.session")  # while the server starts
        from agent_tui.mcp import stdio

        return stdio.transport(child)

    def _note_response(self, response: Any) -> None:
        self._http_status = response.status_code
        # Many servers say 400 of a session that they lost. With no session, it is a plain error.
        in_session = "mcp-session-id" in response.request.headers
        self._session_refused = in_session and response.status_code == 400

    async def _serve(self, settings: Settings, legacy: bool) -> None:
        async with AsyncExitStack() as stack:
            await self._converse(await self._transport(stack, settings), settings, legacy)

    async def _converse(self, transport: Any, settings: Settings, legacy: bool) -> None:
        from agent_tui.mcp.session import Session

        session = Session(transport, settings.cwd, self._stale.set, legacy)
        async with (
            asyncio.timeout(settings.mcp_timeout) as deadline,
            session.opened(),
            asyncio.TaskGroup() as tasks,
        ):
            self._greeted, self._legacy = True, legacy
            tasks.create_task(session.watch_tools())
            self.instructions = session.instructions
            while True:
                self._stale.clear()
                self.tools, self.excluded = await asyncio.to_thread(
                    _sort_out, await session.list_tools()
                )
                deadline.reschedule(None)
                if self._life is asyncio.current_task():  # no reconnection has begun
                    self._session = session
                    self._settle("connected")
                await self._stale.wait()

    async def _fail(self, error: BaseException, settings: Settings) -> None:
        await preload("agent_tui.mcp.session")
        from agent_tui.mcp.session import describe, root_cause

        self._session = None
        error = root_cause(error)
        if self._needs_sign_in(error):
            return self._settle("needs-auth", self._sign_in_advice)
        if isinstance(error, TimeoutError):
            problem = f"it did not connect within {settings.mcp_timeout:g} seconds"
        elif isinstance(error, OSError) and error.filename:
            problem = f"it cannot be started ({error.strerror}: {error.filename})"
        else:
            problem = describe(error) + self._http_note
        return self._settle("failed", with_last_words(problem, self.log))

    def _settle(self, status: Status, error: str = "") -> None:
        if self._closed:
            return
        self.status, self.error = status, error
        self._on_change(self)
        self.settled.set()

    def _needs_sign_in(self, error: BaseException) -> bool:
        if self.server.type == "stdio":
            return False
        from mcp.client.oauth import AuthorizationRequiredError

        if isinstance(error, AuthorizationRequiredError):
            self._challenge = error.challenge
            return True
        return False

    @property
    def _sign_in_advice(self) -> str:
        return f"it needs a sign-in: run /mcp login {self.name}"

    @property
    def _http_note(self) -> str:
        return f" (HTTP {self._http_status})" if self._http_status >= 400 else ""


async def _hung_up(error: Exception) -> bool:
    await preload("agent_tui.mcp.session")
    from agent_tui.mcp.session import Disconnected, root_cause

    return isinstance(root_cause(error), Disconnected)


async def _end(task: "asyncio.Task[None]") -> None:
    """The second cancellation cuts short a goodbye that the server does not answer."""
    for _ in range(2):
        task.cancel()
        await asyncio.wait([task], timeout=_CLOSING)


def _sort_out(listed: list[Any]) -> tuple[list[RemoteTool], list[str]]:
    usable: dict[str, RemoteTool] = {}
    excluded = []
    for entry in listed:
        try:
            tool = remote_tool(entry)
            usable.setdefault(tool.name, tool)
        except ValueError as reason:
            name = entry.get("name") if isinstance(entry, dict) else None
            excluded.append(f"{name or 'a tool'}: {reason}"[:300])
    return list(usable.values()), excluded
