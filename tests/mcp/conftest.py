import json
import subprocess
import sys

import pytest

from agent_tui.tools.mcp import McpTools
from tests.mcp.entries import REAL_SERVER


@pytest.fixture(scope="session")
def urls():
    """The real server's addresses, by kind: "http", "json", "sse" and "oauth"."""
    with subprocess.Popen([sys.executable, REAL_SERVER, "http"], stdout=subprocess.PIPE) as server:
        yield json.loads(server.stdout.readline())
        server.kill()


@pytest.fixture
def connect(start):
    """`await connect(name=entry)` opens a session whose servers have settled, and are allowed."""

    async def connect(*, flags=None, **servers):
        flags = {"allowed_tools": tuple(f"mcp__{name}" for name in servers), **(flags or {})}
        session = await start(mcp_configs=(json.dumps({"mcpServers": servers}),), **flags)
        session.servers = session.agent.host.service(McpTools)
        await session.servers.settled()
        return session

    return connect
