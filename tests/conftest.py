"""Keeps every test apart from the machine's own settings, credentials and network."""

import ipaddress
import os
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import hypothesis
import pytest

from tests.support.server import Server
from tests.support.site import Site

API_KEY = "sk-ant-dummy-key-for-a-loopback-server"

_home = tempfile.TemporaryDirectory(prefix="agent-tui-tests-")
_kept = {k: v for k, v in os.environ.items() if k.startswith(("PYTEST_", "TEXTUAL_SNAPSHOT"))}
_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
os.environ.clear()
os.environ.update(
    _kept,
    PATH=_path,
    HOME=_home.name,
    LANG="C.UTF-8",
    TZ="UTC",
    TERM="xterm-256color",
    ANTHROPIC_API_KEY=API_KEY,
    ANTHROPIC_BASE_URL="http://127.0.0.1:1",
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="Test",
    GIT_AUTHOR_EMAIL="test@example.test",
    GIT_COMMITTER_NAME="Test",
    GIT_COMMITTER_EMAIL="test@example.test",
)


def _loopback_only(event, args):
    if event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
        if host != "localhost" and not ipaddress.ip_address(host).is_loopback:
            raise RuntimeError(f"a test tried to reach {host}")


sys.addaudithook(_loopback_only)

# The same examples on every machine, however busy it is.
hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    """An empty git repository."""
    folder = tmp_path.resolve() / "project"
    subprocess.run(["git", "init", "-q", "-b", "main", "--template=", folder], check=True)
    return folder


@pytest.fixture
def api(monkeypatch):
    """The scripted model. A request that the real API would reject fails the test."""
    with Server() as server:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server
    assert [request.problem for request in server.of_kind("rejected")] == []


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
async def start(project, api):
    """`await start(mode="plan")` opens a session in the project. Keywords are `Flags` fields."""
    from tests.support.driver import Driver

    async with AsyncExitStack() as stack:

        async def start(*, cwd=project, **options):
            return await stack.enter_async_context(Driver(api, cwd, **options))

        yield start


def pytest_addoption(parser):
    parser.addoption("--steps", type=int, default=120, help="steps of each random session")
    parser.addoption("--kills", type=int, default=3, help="times that the real process is killed")
