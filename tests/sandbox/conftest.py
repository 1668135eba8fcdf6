import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent_tui.sandbox.launch import problem


@pytest.fixture
async def boxed(start):
    """`await boxed(allowWrite=...)` opens a session with the real sandbox on."""
    if cause := await problem():
        pytest.skip(f"no sandbox here: {cause}")

    async def boxed(*, permissions=None, flags=None, **sandbox):
        settings = {"sandbox": {"enabled": True, **sandbox}, "permissions": permissions or {}}
        return await start(settings=json.dumps(settings), **flags or {})

    return boxed


@pytest.fixture
def site():
    """A web server on loopback, outside the sandbox. `hits` are the paths that it served."""

    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            server.hits.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"hello")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        server.hits, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
