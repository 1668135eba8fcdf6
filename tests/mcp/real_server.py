"""A server made with the `mcp` package. With the argument "http" it prints its URLs as JSON."""

import asyncio
import base64
import io
import json
import os
import secrets
import socket
import sys
import time

import uvicorn
from mcp import MCPError, types
from mcp.server.auth import provider as oauth
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.auth import OAuthToken
from starlette.requests import Request
from starlette.responses import Response


def make_server(**options):
    server = MCPServer("real", log_level="ERROR", **options)

    @server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
    def add(a: int, b: int) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def picture() -> types.ImageContent:
        from PIL import Image

        Image.new("RGB", (3, 2), "red").save(png := io.BytesIO(), "png")
        data = base64.b64encode(png.getvalue()).decode()
        return types.ImageContent(data=data, mime_type="image/png")

    @server.tool()
    def refuse() -> str:
        raise ToolError("no such ticket")

    @server.tool()
    def demand() -> str:
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "it takes a form")

    @server.tool(structured_output=False)
    def flood(size: int) -> str:
        return "x" * size

    @server.tool()
    def environment() -> str:
        return json.dumps(dict(os.environ))

    @server.tool()
    def header(name: str, context: Context) -> str:
        return context.headers.get(name, "absent")

    @server.tool()
    async def crawl(context: Context) -> str:
        await context.report_progress(1, 2, "halfway")
        await asyncio.Event().wait()

    @server.tool()
    async def grow(name: str, context: Context) -> str:
        server.add_tool(lambda: "new", name=name)
        await context.notify_tools_changed()
        return "grown"

    return server


class Authority:
    """An authorization server whose user agrees at once. A refresh token works only once."""

    def __init__(self):
        self.clients, self.codes, self.tokens, self.renewals = {}, {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = oauth.AuthorizationCode(
            **params.model_dump(exclude={"state", "scopes"}),
            code=code,
            scopes=[],
            expires_at=time.time() + 300,
            client_id=client.client_id,
        )
        return oauth.construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.get(authorization_code)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(client, "granted")

    async def load_refresh_token(self, client, refresh_token):
        return self.renewals.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        return self.issue(client, "refreshed")

    def issue(self, client, how):
        token, renewal = f"{how}-{secrets.token_hex()}", secrets.token_hex()
        owner = {"client_id": client.client_id, "scopes": []}
        self.tokens[token] = oauth.AccessToken(token=token, **owner)
        self.renewals[renewal] = oauth.RefreshToken(token=renewal, **owner)
        return OAuthToken(access_token=token, refresh_token=renewal, expires_in=3600)

    async def load_access_token(self, token):
        return self.tokens.get(token)


def behind_key(app):
    async def guarded(scope, receive, send):
        known = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (app if known else Response(status_code=401))(scope, receive, send)

    return guarded


def unreliable(app, authority):
    """`GET /trouble?what` makes something go wrong."""
    running, failing = set(), set()

    async def troubled(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        if scope["path"] in failing:
            failing.remove(scope["path"])
            return await Response(status_code=503)(scope, receive, send)
        if scope["path"] != "/trouble":
            running.add(task := asyncio.current_task())
            task.add_done_callback(running.discard)
            return await app(scope, receive, send)
        match Request(scope).url.query:
            case "cut":
                for task in running:
                    task.cancel()
            case "forget=tokens":
                authority.tokens.clear()
            case "forget=renewals":
                authority.renewals.clear()
            case query:
                failing.add(query.removeprefix("fail="))
        return await Response()(scope, receive, send)

    return troubled


async def serve_http():
    kinds = "http", "json", "sse", "oauth"
    sockets = {name: socket.create_server(("127.0.0.1", 0)) for name in kinds}
    roots = {name: f"http://127.0.0.1:{each.getsockname()[1]}" for name, each in sockets.items()}
    urls = {name: root + ("/sse" if name == "sse" else "/mcp") for name, root in roots.items()}
    auth = AuthSettings(
        issuer_url=roots["oauth"],
        resource_server_url=urls["oauth"],
        validate_token_resource=False,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    )
    authority = Authority()
    apps = {
        "http": behind_key(make_server().streamable_http_app()),
        "json": make_server().streamable_http_app(json_response=True),
        "sse": behind_key(make_server().sse_app()),
        "oauth": make_server(auth=auth, auth_server_provider=authority).streamable_http_app(),
    }
    apps = {name: unreliable(app, authority) for name, app in apps.items()}
    print(json.dumps(urls), flush=True)
    await asyncio.gather(
        *(
            uvicorn.Server(uvicorn.Config(app, log_level="critical")).serve([sockets[name]])
            for name, app in apps.items()
        )
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["http"]:
        asyncio.run(serve_http())
    else:
        make_server().run()
