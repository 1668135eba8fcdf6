"""The HTTP transports, and signing in with OAuth."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.oauth import FileOAuthStore, OAuthApp, UserAuth, authorize_in_browser
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from agent_tui.settings.folders import data_folder
from agent_tui.settings.values import McpServer
from agent_tui.system.files import private_folder
from agent_tui.system.http import limit_body
from agent_tui.system.server_process import MAX_MESSAGE

_TIMEOUT = httpx2.Timeout(30, read=None)  # connecting and calling have deadlines of their own


@asynccontextmanager
async def transport(
    server: McpServer, on_status: Callable[[int], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """`on_status` hears each POST's status, which the `mcp` package leaves out of its errors."""

    async def note(response: httpx2.Response) -> None:
        if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
            limit_body(response, MAX_MESSAGE)
        if response.request.method == "POST":
            on_status(response.status_code)

    # OAuth would remove an Authorization header that the user configured.
    has_own = any(name.lower() == "authorization" for name in server.headers)
    auth = None if has_own else _auth(server.url)
    client = await asyncio.to_thread(  # it loads the trusted certificates
        httpx2.AsyncClient,
        headers=server.headers,
        auth=auth,
        timeout=_TIMEOUT,
        event_hooks={"response": [note]},
    )
    if server.type == "sse":
        async with sse_client(
            server.url,
            httpx_client_factory=lambda headers=None, timeout=None, auth=None: client,
            max_sse_event_size=MAX_MESSAGE,
        ) as streams:
            yield streams
    else:
        async with (
            client,
            streamable_http_client(
                server.url, http_client=client, max_sse_event_size=MAX_MESSAGE
            ) as streams,
        ):
            yield streams


async def sign_in(url: str, challenge: Any, open_url: Callable[[str], Awaitable[object]]) -> None:
    await authorize_in_browser(_auth(url), challenge, open_url=open_url)


async def sign_out(url: str) -> None:
    await _auth(url).delete_tokens()


def _auth(url: str) -> UserAuth:
    """It uses and refreshes stored tokens, but never opens a browser unasked."""
    store = FileOAuthStore(private_folder(data_folder() / "mcp"), encryption_key=None)
    return OAuthApp("agent-tui", store=store).auth(url, user_id="local")
