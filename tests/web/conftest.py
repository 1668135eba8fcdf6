import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages = {}
        self.visits = []  # each a Host header and a path
        self.closing = threading.Event()
        self.tls = None

    def get_request(self):
        connection, peer = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, peer

    def url(self, path="/", host="docs.localhost", scheme="http"):
        return f"{scheme}://{host}:{self.server_port}{path}"

    def page(self, path, body=b"", status=200, **headers):
        """A `body` of None never comes. Returns the page's URL."""
        body = body.encode() if isinstance(body, str) else body
        self.pages[path] = status, {"content_type": "text/html", **headers}, body
        return self.url(path)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.visits.append((self.headers["host"], self.path))
        status, headers, body = self.server.pages[self.path]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if body is None:
            self.server.closing.wait()
        with suppress(ConnectionError):
            self.wfile.write(body or b"")


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """A stand-in resolver: every name leads to loopback. Lists the names that it was asked for."""
    asked = []

    def resolve(host, port, *_, **__):
        host = host.decode() if isinstance(host, bytes) else host
        if host != "127.0.0.1":
            asked.append(host)
        if host.startswith("unknown."):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", int(port or 0)))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return asked


@pytest.fixture
async def session(start):
    return await start(allowed_tools=("WebFetch", "WebSearch"))
