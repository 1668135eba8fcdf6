"""Which key goes to which server. A key is sent only to the server that it was given for."""

import os
from pathlib import Path
from typing import NamedTuple

from agent_tui.settings import entries
from agent_tui.settings.documents import read_document
from agent_tui.settings.folders import abbreviate, data_folder
from agent_tui.settings.store import write_private
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.system import secrets

ANTHROPIC = "https://api.anthropic.com"
NO_KEY = "none"  # the SDK insists on a key, and would look for the user's own if given none
_SDK_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_PROFILE",
    "ANTHROPIC_FEDERATION_RULE_ID",
)
_SDK_PROFILE_FILES = ("active_config", "configs/default.json")


class Credentials(NamedTuple):
    key: str | None  # None: the SDK finds its own
    base_url: str | None
    source: str  # in words; empty when there are none
    model: str = ""  # the one that was stored with a server


def location() -> Path:
    return data_folder() / "credentials.toml"


def find(settings: Settings) -> Credentials:
    endpoint, usual = settings.endpoint, _usual()
    if endpoint.api_key_env:
        key = os.environ.get(endpoint.api_key_env, "").strip()
        return Credentials(key or NO_KEY, endpoint.base_url, endpoint.api_key_env)
    if endpoint.base_url is None or _same(endpoint.base_url, usual.base_url):
        return usual
    return Credentials(NO_KEY, endpoint.base_url, f"no key (profile {settings.profile})")


def _usual() -> Credentials:
    """The credentials that apply without a profile."""
    url = os.environ.get("ANTHROPIC_BASE_URL") or None
    stored = read_document(location()) or {}
    key, stored_url = str(stored.get("api_key", "")), str(stored.get("base_url", "")) or None
    secrets.register(key)
    for name in _SDK_VARIABLES:
        if os.environ.get(name):
            return Credentials(None, url, name)
    if (key or stored_url) and (url is None or _same(url, stored_url)):
        model = str(stored.get("model", ""))
        return Credentials(key or NO_KEY, stored_url or ANTHROPIC, abbreviate(location()), model)
    if any(os.path.exists(sdk_folder() / name) for name in _SDK_PROFILE_FILES):
        return Credentials(None, url, "the Anthropic SDK's profile")
    if url:
        return Credentials(NO_KEY, url, "no key (ANTHROPIC_BASE_URL alone is set)")
    return Credentials(None, None, "")


def _same(one: str | None, other: str | None) -> bool:
    return (one or ANTHROPIC).rstrip("/") == (other or ANTHROPIC).rstrip("/")


def sdk_folder() -> Path:
    return Path(os.environ.get("ANTHROPIC_CONFIG_DIR") or Path.home() / ".config/anthropic")


def headers(settings: Settings) -> dict[str, str | None]:
    """The profile's headers. None drops one that the SDK takes from the environment.

    ANTHROPIC_CUSTOM_HEADERS often holds a gateway's token, which another server must not get.
    """
    dropped: dict[str, str | None] = {}
    if not _same(find(settings).base_url, _usual().base_url):
        lines = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").split("\n")
        dropped = {line.partition(":")[0].strip(): None for line in lines if ":" in line}
    return dropped | settings.endpoint.headers


def available(settings: Settings) -> bool:
    return bool(find(settings).source)


def accepted(key: str) -> str:
    """The key as a header can carry it, and from now on a secret. A file's ends in a newline."""
    secrets.register(key := key.strip())
    if not (key.isascii() and key.isprintable()):
        raise SettingsError("The API key has an unusual character in it.")
    return key


def save(key: str, base_url: str | None, model: str = "") -> None:
    """Keep a key, a server or both, for the owner's eyes alone."""
    key, base_url = accepted(key), (base_url or "").strip()
    try:
        server = {"base_url": base_url and entries.url(base_url), "model": base_url and model}
        write_private(location(), {"api_key": key} | server)
        location().chmod(0o600)
    except ValueError as error:
        raise SettingsError(f"The server cannot be saved: {error}.") from None
    except OSError as error:
        path = abbreviate(location())
        raise SettingsError(f"{path} cannot be saved: {error.strerror}.") from error
