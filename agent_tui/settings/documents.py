"""Reads a TOML or JSON file, or says where it is broken."""

import stat
from collections.abc import Callable
from pathlib import Path

import msgspec

from agent_tui.events.values import Json
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.values import SettingsError
from agent_tui.system.text import GUESSED, decode, is_guess

MEGABYTE = 1024 * 1024
Warn = Callable[[str], None]


def unheard(warning: str) -> None:
    """For a file that is read again, whose problems have been reported."""


def read_text(path: Path, warn: Warn = unheard, *, limit: int = MEGABYTE) -> str | None:
    """The file's text with plain line ends, or None if there is no such file."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode) and not any(path.iterdir()):
            return None  # the sandbox holds a missing file's name with an empty folder
        if not stat.S_ISREG(status.st_mode):
            raise SettingsError(f"{abbreviate(path)} is not a regular file.")
        if status.st_size > limit:
            raise SettingsError(f"{abbreviate(path)} is larger than {limit // MEGABYTE} MB.")
        decoded = decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise SettingsError(f"{abbreviate(path)} cannot be read: {error.strerror}.") from error
    if decoded is None:
        raise SettingsError(f"{abbreviate(path)} is not text. Save it as UTF-8.")
    if is_guess(decoded.encoding):
        warn(f"{abbreviate(path)} is not Unicode. {GUESSED}")
    return decoded.text.replace("\r\n", "\n").replace("\r", "\n")


def is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def read_document(path: Path, warn: Warn = unheard) -> Json | None:
    text = read_text(path, warn)
    return None if text is None else parse(text, abbreviate(path), toml=is_toml(path))


def parse(text: str, name: str, *, toml: bool = False) -> Json:
    try:
        document = _toml(text) if toml else _json(text)
        encoded = msgspec.json.encode(document)
    except RecursionError:
        raise SettingsError(f"{name} is nested too deeply.") from None
    except UnicodeEncodeError:
        raise SettingsError(f"{name} has a \\u escape that is half a character.") from None
    except ValueError as error:
        raise SettingsError(f"{name} is not valid {'TOML' if toml else 'JSON'}: {error}") from None
    if not isinstance(document, dict):
        raise SettingsError(f"{name} must hold one JSON object, in braces.")
    if b"\\u0000" in encoded.replace(b"\\\\", b""):
        raise SettingsError(f"{name} has a \\u0000 escape, which no command or path can carry.")
    return document


def _toml(text: str) -> object:
    import tomllib

    last_line = text.rstrip().count("\n") + 1
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(str(error).replace("end of document", f"line {last_line}")) from None


def _json(text: str) -> object:
    import json

    try:
        return json.loads(text, object_pairs_hook=_join_repeats) if text.strip() else {}
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        if text.startswith(("//", "/*"), error.pos):
            cause = "JSON has no comments"
        elif text.startswith(("]", "}"), error.pos) and text[: error.pos].rstrip().endswith(","):
            cause = "JSON has no comma before a closing bracket"
        raise ValueError(f"{cause} (at line {error.lineno}, column {error.colno})") from None


def _join_repeats(pairs: list[tuple[str, object]]) -> Json:
    """A pasted second "deny" or "permissions" adds to the first, so that no rule is lost."""
    joined: Json = {}
    for name, value in pairs:
        earlier = joined.get(name)
        if name in ("deny", "ask") and isinstance(earlier, list) and isinstance(value, list):
            value = earlier + value
        elif name == "permissions" and isinstance(earlier, dict) and isinstance(value, dict):
            value = _join_repeats([*earlier.items(), *value.items()])
        joined[name] = value
    return joined
