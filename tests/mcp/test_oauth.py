"""Signing in, and staying signed in, with the `mcp` package's authorization server."""

import stat
import time

import httpx2
import pytest

from agent_tui.events.commands import Submit
from agent_tui.events.durable import Noticed, Shown
from agent_tui.settings.folders import data_folder
from tests.mcp.entries import trouble


@pytest.fixture
def url(urls, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    return urls["oauth"]


@pytest.fixture
async def session(connect, url):
    session = await connect(real={"type": "http", "url": url})
    assert status(session) == "needs-auth"
    assert "/mcp login real" in session.of(Noticed)[-1].text
    await sign_in(session)
    return session


@pytest.fixture
def expire(monkeypatch):
    """Only our clock moves, so the server would still take the old token."""

    def expire():
        clock = time.time
        monkeypatch.setattr(time, "time", lambda: clock() + 3600)

    return expire


async def sign_in(session):
    since = len(session.events)
    session.send(Submit("/mcp login real"))
    invitation = await session.wait_for(Noticed, lambda each: "To sign in" in each.text, since)
    async with httpx2.AsyncClient(follow_redirects=True) as browser:
        await browser.get(invitation.text.split()[-1])
    await session.wait_for(Shown, since=since)
    assert status(session) == "connected"


def status(session):
    return session.servers.connections["real"].status


async def token(session):
    return (await session.use("mcp__real__header", name="authorization")).content


async def test_tokens_are_private_and_outlast_the_session_until_logout(session, connect, url):
    assert stat.S_IMODE((data_folder() / "mcp/oauth.sqlite3").stat().st_mode) == 0o600
    await session.close()
    later = await connect(real={"type": "http", "url": url})
    assert (await token(later)).startswith("Bearer granted-")
    await later.say("/mcp logout real")
    assert status(later) == "needs-auth"


async def test_an_expired_or_rejected_token_is_refreshed_for_every_session(
    session, connect, url, expire
):
    expire()
    other = await connect(real={"type": "http", "url": url})
    first = await token(other)
    assert first.startswith("Bearer refreshed-")
    assert await token(session) == first

    await trouble(url, "forget=tokens")
    second = await token(session)
    assert second.startswith("Bearer refreshed-")
    assert await token(other) == second != first


async def test_a_rejected_refresh_asks_for_a_new_sign_in(session, url, expire):
    await trouble(url, "forget=renewals")
    expire()
    assert (await token(session)).endswith("it needs a sign-in: run /mcp login real")
    assert status(session) == "needs-auth"
    await sign_in(session)
    assert (await token(session)).startswith("Bearer granted-")


async def test_a_refresh_that_fails_for_a_while_keeps_the_sign_in(session, url, expire):
    await trouble(url, "fail=/token")
    expire()
    assert "503" in await token(session)
    expire()  # past the pause before another try
    assert (await token(session)).startswith("Bearer refreshed-")
