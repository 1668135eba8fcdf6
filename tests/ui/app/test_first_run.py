import stat

import pytest

from agent_tui.settings import credentials
from tests.conftest import API_KEY
from tests.support.script import Reply


@pytest.fixture
async def user(launch, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    user = await launch(size=(80, 24), ready=False)
    await user.see("API key")
    return user


async def connect(user, server, *replies):
    await user.paste(API_KEY)
    await user.press("tab")
    await user.paste(server)
    await user.submit("", *replies)


async def test_a_working_key_is_stored_for_its_owner_and_used(user, api):
    await connect(user, api.url, Reply(text="ok"))
    await user.idle()
    assert stat.S_IMODE(credentials.location().stat().st_mode) == 0o600
    await user.say("hi", Reply(text="Hello."))
    assert API_KEY in api.requests[-1].headers["authorization"]


@pytest.mark.parametrize(
    ("path", "reply", "advice", "field"),
    [
        ("", Reply(status=401), "The key was not accepted", "key"),
        ("", Reply(status=404, error_message="model: x"), "does not offer this model", "model"),
        ("/elsewhere", Reply(), "No Messages API answered", "server"),
    ],
)
async def test_a_wrong_key_model_or_address_is_named(user, api, path, reply, advice, field):
    await connect(user, api.url + path, reply)
    await user.see(advice)
    await user.until(lambda: user.app.focused.id == field)
    assert API_KEY not in user.text
    assert not credentials.location().exists()


async def test_login_says_when_the_environment_outranks_what_it_stored(launch, api):
    user = await launch()
    await user.submit("/login")
    await user.see("API key")
    await user.submit("sk-ant-another-dummy-key", Reply(text="ok"))
    await user.until(lambda: user.app._notifications)
    (notice,) = user.app._notifications
    assert notice.message == "Stored, but outranked by: ANTHROPIC_API_KEY."
