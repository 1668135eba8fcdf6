"""The HTTP transports, and signing in with OAuth."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.oauth import FileOAuthStore, OAuthApp, UserAuth, authorize_in_browser
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from agent_tui.mcp.session import Disconnected
from agent_tui.settings.folders import data_folder
from agent_tui.settings.values import McpServer
from agent_tui.system.files import private_folder
from agent_tui.system.http import limit_body
from agent_tui.system.server_process import MAX_MESSAGE

_TIMEOUT = httpx2.Timeout(30, read=None)  # connecting and calling have deadlines of their own


@asynccontextmanager
async def transport(
    server: McpServer, on_response: Callable[[httpx2.Response], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """`on_response` sees each POST's, since the `mcp` package leaves the status out of errors."""

    async def note(response: httpx2.Response) -> None:
        if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            limit_body(response, MAX_MESSAGE)
        if response.request.method == "POST":
            on_response(response)

    # OAuth would remove an Authorization header that the user configured.
    has_own = any(name.lower() == "authorization" for name in server.headers)
    auth = None if has_own or httpx2.URL(server.url).userinfo else _auth(server.url)
    client = await asyncio.to_thread(  # it loads the trusted certificates
        _SseClient if server.type == "sse" else httpx2.AsyncClient,
        headers=server.headers,
        auth=auth,
        timeout=_TIMEOUT,
        event_hooks={"response": [note]},
    )
    if isinstance(client, _SseClient):
        async with client.transport(server.url) as streams:
            yield streams
    else:
        async with (
            client,
            streamable_http_client(
                server.url, http_client=client, max_sse_event_size=MAX_MESSAGE
            ) as streams,
        ):
            yield streams


class _SseClient(httpx2.AsyncClient):
    """The `mcp` package only logs a failed POST or the stream's end, and is mute from then on."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._failures: asyncio.Queue[Exception] = asyncio.Queue()

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await super().send(request, **options)
        except httpx2.RequestError as error:
            self._failures.put_nowait(error)
            raise
        if not response.is_success and not response.is_redirect:
            self._failures.put_nowait(Disconnected("it refused a message"))
        return response

    @asynccontextmanager
    async def transport(self, url: str) -> AsyncIterator[tuple[Any, Any]]:
        """Raises the first failure, in a group."""
        received, incoming = anyio.create_memory_object_stream[Any]()

        async def relay(events: Any) -> None:
            async for event in events:
                with suppress(anyio.BrokenResourceError):
                    await received.send(event)
            raise Disconnected("its stream of events ended")

        async def fail() -> None:
            raise await self._failures.get()

        with received, incoming:
            async with (
                sse_client(
                    url,
                    httpx_client_factory=lambda headers=None, timeout=None, auth=None: self,
                    max_sse_event_size=MAX_MESSAGE,
                ) as (events, outgoing),
                anyio.create_task_group() as watchers,
            ):
                watchers.start_soon(relay, events)
                watchers.start_soon(fail)
                yield incoming, outgoing
                watchers.cancel_scope.cancel()


async def sign_in(url: str, challenge: Any, open_url: Callable[[str], Awaitable[object]]) -> None:
    await authorize_in_browser(_auth(url), challenge, open_url=open_url)


async def sign_out(url: str) -> None:
    await _auth(url).delete_tokens()


def _auth(url: str) -> UserAuth:
    """It uses and refreshes stored tokens, but never opens a browser unasked."""
    store = FileOAuthStore(private_folder(data_folder() / "mcp"), encryption_key=None)
    return OAuthApp("agent-tui", store=store).auth(url, user_id="local")
