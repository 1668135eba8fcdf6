"""What we say to a connected server, in plain JSON."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, MCPError, types
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from agent_tui import __version__
from agent_tui.events.values import Json

FIRST_PAUSE = 1.0  # seconds before a lost subscription is renewed; it doubles
_LONGEST_PAUSE = 60
_MAX_PAGES = 100
_MAX_INSTRUCTIONS = 4_000

# Their warnings would land on the terminal. What matters reaches us as exceptions.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Disconnected(Exception):
    """The message says what the server did."""


class Session:
    def __init__(
        self,
        transport: AbstractAsyncContextManager[Any],
        root: Path,
        on_tools_changed: Callable[[], None],
        legacy: bool,
    ) -> None:
        self._root = root
        self._on_tools_changed = on_tools_changed
        self._listed: list[Any] = []
        self._client = Client(
            transport,
            mode="legacy" if legacy else "auto",
            client_info=types.Implementation(name="agent-tui", version=__version__),
            list_roots_callback=self._roots,
            message_handler=self._notified,
            middleware=[self._take_listing],
            validate_tool_results=False,  # the call has run, so the model should see its result
        )

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with self._client:
            yield

    @property
    def instructions(self) -> str:
        return (self._client.instructions or "")[:_MAX_INSTRUCTIONS]

    async def list_tools(self) -> list[Any]:
        """Every page's entries, as the server sent them."""
        if self._client.server_capabilities.tools is None:
            return []
        entries: list[Any] = []
        cursor = None
        for _ in range(_MAX_PAGES):
            cursor = (await self._client.list_tools(cursor=cursor)).next_cursor
            entries += self._listed
            if not cursor:
                return entries
        raise ValueError(f"its list of tools goes on for over {_MAX_PAGES} pages")

    async def call(self, tool: str, arguments: Json, tell: Callable[[str], None]) -> Json:
        async def report(progress: float, total: float | None, message: str | None) -> None:
            count = f"{progress:g}/{total:g}" if total else f"{progress:g}"
            tell(f"{count} {message or ''}".rstrip() + "\n")

        result = await self._client.call_tool(tool, arguments, progress_callback=report)
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def watch_tools(self) -> None:
        """From protocol 2026-07-28 on, a server announces changes only to a subscriber."""
        tools = self._client.server_capabilities.tools
        pause, interrupted = FIRST_PAUSE, False
        while tools and tools.list_changed:
            try:
                async with self._client.listen(tools_list_changed=True) as changes:
                    if interrupted:  # nothing is replayed
                        self._on_tools_changed()
                    async for _ in changes:
                        self._on_tools_changed()
                return
            except (SubscriptionLost, ConnectionClosedError):  # proxies cut idle streams
                await asyncio.sleep(pause)
                pause, interrupted = min(2 * pause, _LONGEST_PAUSE), True
            except (ListenNotSupportedError, MCPError):
                return

    async def _take_listing(self, message: Any, call_next: Any) -> Any:
        """Keep a page as sent. The package would reject all of it for one malformed tool."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._listed = result["tools"]
        return result | {"tools": [*filter(None, map(_acceptable, self._listed))]}

    async def _roots(self, context: Any) -> types.ListRootsResult:
        root = types.Root.model_validate({"uri": self._root.as_uri(), "name": self._root.name})
        return types.ListRootsResult(roots=[root])

    async def _notified(self, message: Any) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_tools_changed()


def _acceptable(entry: Any) -> Json | None:
    """As much of a tool as the package needs, which is to copy marked arguments into headers."""
    match entry:
        case {"name": str(name), "inputSchema": {"properties": dict(properties)}}:
            schemas = {key: each for key, each in properties.items() if isinstance(each, dict)}
            return {"name": name, "inputSchema": {"type": "object", "properties": schemas}}
    return None


def root_cause(error: BaseException) -> BaseException:
    """Task groups wrap errors, and "connection closed" only follows from another."""
    while isinstance(error, BaseExceptionGroup):
        error = min(map(root_cause, error.exceptions), key=lambda each: isinstance(each, MCPError))
    return error


def describe(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"its answer is malformed at {'.'.join(map(str, first['loc']))}: {first['msg']}"
    if isinstance(error, httpx2.HTTPStatusError):  # its own text holds the URL, maybe with a token
        return f"it answered HTTP {error.response.status_code}"
    if isinstance(error, httpx2.LocalProtocolError):  # its own text may quote a header's value
        return "a configured header is not valid"
    if isinstance(error, httpx2.TransportError):
        return f"it cannot be reached ({str(error) or type(error).__name__})"
    return str(error).removesuffix(".") or type(error).__name__
