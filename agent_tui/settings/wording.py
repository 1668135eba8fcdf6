"""Settings in words, for the trust prompt and the lists."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from agent_tui.settings.values import Hook, McpServer, Rule


def show(value: Any) -> str:
    """As it would be written in a file, on one line, and with nothing left out."""
    if isinstance(value, Rule):
        return value.text if value.text.isprintable() else show(value.text)
    if isinstance(value, Struct):
        return _fields(value)
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=str), indent=0).decode()


def _fields(value: Struct, *skipped: str) -> str:
    return ", ".join(
        f"{field.name} = {show(found)}"
        for field in msgspec.structs.fields(value)
        if (found := getattr(value, field.name)) not in (field.default, {})
        and field.name not in ("source", *skipped)
    )


def wishes(name: str, value: Any) -> Iterator[str]:
    """One line for each thing that a setting would do."""
    if isinstance(value, dict):
        for entry, item in value.items():
            verb = "start" if name.endswith("_servers") else "set"
            remote = isinstance(item, McpServer) and item.type != "stdio"
            joint = " = " if verb == "set" else " with "
            label = entry if entry.isprintable() else show(entry)
            yield f"{'connect to' if remote else verb} {name}.{label}{joint}{show(item)}"
    elif not isinstance(value, tuple):
        yield f"set {name} = {show(value)}"
    else:
        for item in value:
            if isinstance(item, Hook):
                yield f"on {item.event}, run the {item.type} hook: {_fields(item, 'event', 'type')}"
            elif isinstance(item, Rule):
                yield f"{item.decision} {show(item)}"
            else:
                yield f"add {show(item)} to {name}"
