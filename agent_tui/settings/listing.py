"""Every setting in force with its source, for people to read. Likely secrets are masked."""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from agent_tui.settings.keys import KEYS, Key
from agent_tui.settings.values import McpServer, Settings
from agent_tui.settings.wording import show

Row = tuple[str, str, str]  # a name, a value and a source
_MASK = "…"
_CARRIES_TOKENS = re.compile(r"(: (?:set env|(?:start|connect to) \w+_servers)\.\S+) .*")
_SECRET_NAME = re.compile("key|token|secret|pass|auth|credential|cookie|dsn", re.IGNORECASE)


def rows(settings: Settings) -> Iterator[Row]:
    for key in KEYS.values():
        if key.field.partition(".")[0] in Settings.__struct_fields__:
            yield from _rows_of(key, settings)
        elif key.name == "profiles":
            for name, source in settings.sources.items():
                if name.startswith("profiles."):
                    yield name, "in use" if name == f"profiles.{settings.profile}" else "", source


def _rows_of(key: Key, settings: Settings) -> Iterator[Row]:
    value: Any = attrgetter(key.field)(settings)
    if key.field == "rules":
        listed = (rule for rule in settings.rules if key.name == f"permissions.{rule.decision}")
        yield from ((key.name, show(rule), rule.source) for rule in listed)
    elif key.shape == "table":
        for entry, item in value.items():
            name = f"{key.name}.{entry}"
            yield name, _masked(entry, item), settings.sources[name]
    elif key.name == "hooks":
        if value:
            yield key.name, f"{len(value)} (see /hooks)", settings.sources[key.name]
    else:
        text = "not set" if value in (None, ()) else show(value)
        yield key.name, text, settings.sources.get(key.name, "default")


def _masked(name: str, value: object) -> str:
    if isinstance(value, McpServer):
        # Expanded variables can be anywhere in these.
        args = tuple(_MASK for _ in value.args[:1])
        env, headers = (dict.fromkeys(table, _MASK) for table in (value.env, value.headers))
        value = replace(value, args=args, env=env, headers=headers, url=server_of(value.url))
    elif isinstance(value, str) and (_SECRET_NAME.search(name) or "://" in value):
        value = _MASK
    return show(value)


def server_of(url: str) -> str:
    """A URL's scheme, host and port. Its other parts can hold a token."""
    return re.sub(r"(?s)^(\w+://)(?:[^/]*@)?([^/?#]*).*", r"\1\2", url)


def withheld(settings: Settings) -> list[str]:
    """What an untrusted project wants, for text that is stored or shared.

    Variables and servers often carry tokens, so only the trust prompt shows their values.
    """
    return [_CARRIES_TOKENS.sub(r"\1", line) for line in settings.withheld]
