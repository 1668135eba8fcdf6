import socket

import pytest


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
