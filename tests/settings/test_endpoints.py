import os

import pytest

from agent_tui.api.client import Client
from agent_tui.settings import credentials
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, ModelSpec, SettingsError
from agent_tui.system.secrets import child_environment, redact
from tests.support.config import write
from tests.support.script import Reply
from tests.support.server import Server

STORED = "sk-ant-dummy-stored-key"


@pytest.fixture
def other():
    with Server([Reply(text="ok")]) as server:
        yield server


@pytest.fixture
def no_variables(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")


async def sent_with(settings, server):
    client = Client(settings)
    await client.check(settings.model)
    await client.aclose()
    return server.requests[-1]


async def test_a_profiles_server_gets_none_of_the_users_credentials(
    loaded, user_toml, other, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Token: dummy-token")
    write(user_toml, f'[profiles.local]\nbase_url = "{other.url}"\nmodel = "qwen"')
    request = await sent_with(loaded(profile="local"), other)
    assert request.body["model"] == "qwen"
    assert os.environ["ANTHROPIC_API_KEY"] not in str(request.headers)
    assert "x-gateway-token" not in request.headers


async def test_a_profile_sends_its_own_key_and_headers(loaded, user_toml, other, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", "dummy-gateway-key")
    monkeypatch.setenv("TEAM", "core")
    entry = f'base_url = "{other.url}"\napi_key_env = "GATEWAY_KEY"\nheaders.X-Team = "${{TEAM}}"'
    write(user_toml, f'profile = "g"\n[profiles.g]\n{entry}')
    headers = (await sent_with(loaded(), other)).headers
    assert (headers["authorization"], headers["x-team"]) == ("Bearer dummy-gateway-key", "core")
    assert "GATEWAY_KEY" not in child_environment({})


def test_a_profile_describes_its_model_and_only_the_flag_outranks_it(
    loaded, user_toml, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_MODEL", "opus")
    entry = 'base_url = "http://127.0.0.1:2"\nmodel = "qwen"\nwindow = 8192\ninput = 0\noutput = 0'
    write(user_toml, f"[profiles.local]\n{entry}")
    settings = loaded(profile="local")
    assert (settings.model, settings.small_model) == ("qwen", "qwen")
    assert settings.models == {"qwen": ModelSpec(window=8192, input=0, output=0)}
    assert loaded(profile="local", model="llama").model == "llama"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("[profiles.b]", "there is no profile a. Known profiles: b"),
        ('[profiles.a]\nbase_url = "localhost:8080"', "must start with http"),
        ('[profiles.a]\nbase-url = "http://127.0.0.1:2"', "unknown field `base-url`"),
        ('[profiles.a]\napi_key_env = "UNSET_KEY"', "needs the variable UNSET_KEY"),
        ('[profiles.a]\napi_key_env = "sk-pasted"', "name of a variable, not the key"),
    ],
)
def test_an_unusable_profile_stops_the_start(loaded, user_toml, entry, cause):
    write(user_toml, f'profile = "a"\n{entry}')
    with pytest.raises(SettingsError, match=cause):
        loaded()


def test_a_stored_key_is_private_used_and_hidden(loaded, no_variables):
    assert not credentials.available(loaded())
    credentials.save(f" {STORED}\n", None)
    assert credentials.location().stat().st_mode & 0o777 == 0o600
    assert credentials.available(loaded())
    assert credentials.find(loaded()).key == STORED
    assert STORED not in redact(STORED)


def test_a_stored_key_goes_only_to_its_own_server(loaded, no_variables, monkeypatch):
    credentials.save(STORED, "http://127.0.0.1:2/")
    assert credentials.find(loaded())[:2] == (STORED, "http://127.0.0.1:2/")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:3")
    assert credentials.find(loaded())[:2] == (credentials.NO_KEY, "http://127.0.0.1:3")


def test_the_environments_key_does_not_go_to_a_stored_server(loaded, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    credentials.save("", "http://127.0.0.1:2")
    assert credentials.find(loaded()) == (None, None, "ANTHROPIC_API_KEY", "")


@pytest.mark.parametrize(("key", "url"), [("sk-a\nb", None), ("sk-é", None), ("", "localhost")])
def test_a_slip_in_the_key_or_url_is_not_stored(key, url):
    with pytest.raises(SettingsError):
        credentials.save(key, url)
    assert not credentials.location().exists()


def test_a_stored_servers_model_applies_wherever_none_is_named(project, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    credentials.save("", "http://127.0.0.1:2", "qwen")
    plain, flagged = load(project, Flags()), load(project, Flags(model="other"))
    assert (plain.model, plain.small_model, flagged.model) == ("qwen", "qwen", "other")
