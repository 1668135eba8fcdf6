"""Checks single entries. Each reader raises ValueError, with the cause, for a bad one."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from agent_tui.events.values import Decision, Json, Mode
from agent_tui.settings.rule_syntax import parse_rule
from agent_tui.settings.values import LanguageServer, McpServer, ModelSpec, Rule

S = TypeVar("S", bound=Struct)
Name = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(gt=0)]
Amount = Annotated[float, Meta(gt=0, le=1e12)]  # the bound keeps out infinity


class Origin(NamedTuple):
    """The file or flag that an entry came from."""

    source: str
    anchor: Path  # what a rule's leading "/" stands for
    folder: Path  # where relative paths start
    warn: Callable[[str], None]
    ours: bool = True  # else it is written for Claude Code


Reader = Callable[[Any, Origin], Any]


def convert(raw: object, kind: Any, *, strict: bool = True) -> Any:
    try:
        return msgspec.convert(raw, kind, strict=strict)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`$.", "`")
        if cause.startswith("Invalid enum") and all(type(c) is str for c in get_args(kind) or [0]):
            cause = f"{raw!r} is not one of {', '.join(get_args(kind))}"
        raise ValueError(cause[0].lower() + cause[1:]) from None


def typed(kind: Any) -> Reader:
    return lambda raw, _: convert(raw, kind)


def record(raw: object, kind: type[S], origin: Origin) -> S:
    """In our files an unknown field is a slip; Claude Code's have many that we don't use."""
    made: S = convert(raw, kind)
    unknown = sorted(convert(raw, Json).keys() - kind.__struct_fields__)
    if unknown and origin.ours:
        raise ValueError(f"unknown field `{unknown[0]}`")
    return made


def mode(raw: object, _: Origin) -> Any:
    return convert("default" if raw == "manual" else raw, Mode)


def path(raw: object, origin: Origin) -> str:
    text = os.path.expanduser(convert(raw, Name))
    return os.path.normpath(origin.folder / re.sub("^/+", "/", text))


def folder(raw: object, origin: Origin) -> Path:
    found = Path(os.path.realpath(path(raw, origin)))
    if not os.path.isdir(found):
        raise ValueError(f"{found} is not a folder")
    return found


def variable(raw: object, _: Origin) -> str:
    value = convert(raw, str | int | float | bool)
    return str(value).lower() if isinstance(value, bool) else str(value)


def url(raw: object) -> str:
    text: str = convert(raw, str)
    if not re.match(r"https?://[^\s/]", text, re.IGNORECASE):
        raise ValueError("the URL must start with http:// or https://")
    return text


def rule(decision: Decision) -> Reader:
    def read(raw: object, origin: Origin) -> Rule:
        parse_rule(text := convert(raw, str).strip(), decision)
        return Rule(text, decision, origin.source, origin.anchor)

    return read


def split_rules(text: str) -> list[str]:
    """Split a list of rules at the commas and spaces outside parentheses."""
    rules, start, depth = [], 0, 0
    for mark in re.finditer(r"[(),\s]", text):
        if mark[0] in "()":
            depth = max(0, depth + (1 if mark[0] == "(" else -1))
        elif not depth:
            rules.append(text[start : mark.start()])
            start = mark.end()
    return [rule for rule in (*rules, text[start:]) if rule]


def mcp_server(raw: object, origin: Origin) -> McpServer:
    entry = {**convert(raw, Json), "source": origin.source}
    if entry.get("type") == "streamable-http" or ("url" in entry and "type" not in entry):
        entry["type"] = "http"
    if entry.get("timeout") is not None:
        entry["timeout"] = convert(entry["timeout"], Amount) / (1 if origin.ours else 1000)
    entry["env"] = {k: variable(v, origin) for k, v in convert(entry.get("env", {}), Json).items()}
    server = record(entry, McpServer, origin)
    needed = "command" if server.type == "stdio" else "url"
    if not getattr(server, needed):
        raise ValueError(f"it has no `{needed}`")
    if "headersHelper" in entry:
        origin.warn("headersHelper is not run; put ${VARIABLE} in `headers` instead")
    return server


def language_server(raw: object, origin: Origin) -> LanguageServer:
    server = record(raw, LanguageServer, origin)
    if not server.command:
        raise ValueError("`command` is empty")
    languages = {f".{end.lstrip('.')}": name for end, name in server.languages.items()}
    return LanguageServer(server.command, languages)


def _sane(spec: ModelSpec) -> None:
    for name in ("window", "max_output"):
        if getattr(spec, name) is not None and getattr(spec, name) <= 0:
            raise ValueError(f"`{name}` must be above 0")
    for name in ("input", "output", "cache_read"):
        if not 0 <= (getattr(spec, name) or 0) < float("inf"):
            raise ValueError(f"`{name}` must be a price, 0 or above")


def model_spec(raw: object, origin: Origin) -> ModelSpec:
    _sane(spec := record(raw, ModelSpec, origin))
    return spec


class Profile(ModelSpec, frozen=True):
    """A named endpoint. The inherited fields describe its model."""

    base_url: str | None = None
    api_key_env: str | None = None
    headers: dict[str, str] = msgspec.field(default_factory=dict)
    model: str | None = None
    small_model: str | None = None


def profile(raw: object, origin: Origin) -> Profile:
    _sane(found := record(raw, Profile, origin))
    if found.base_url is not None:
        url(found.base_url)
    # The value is not repeated: the usual slip is to paste the key itself here.
    if found.api_key_env is not None and not found.api_key_env.isidentifier():
        raise ValueError("`api_key_env` must be the name of a variable, not the key")
    return found


def expand(text: str, variables: Mapping[str, str], unset: Callable[[str], None]) -> str:
    """Fill in ${NAME} and ${NAME:-default}. An unset name with no default stays as it is."""

    def value(match: re.Match[str]) -> str:
        name, default = match.groups()
        if default is not None:
            return variables.get(name) or default
        if name not in variables:
            unset(name)
        return variables.get(name, match[0])

    return re.sub(r"\$\{(\w+)(?::-([^{}]*))?\}", value, text)
