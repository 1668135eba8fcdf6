"""A web server on loopback."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.pages = {}
        self.visits = []  # each a Host header and a path
        self.posts = []  # each the headers and the body
        self.closing = threading.Event()
        self.tls = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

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


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts.append((self.headers, body))
        self.do_GET()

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
