"""The YAML header of an agent, command, skill or rule file, read as loosely as it is written."""

import re
from functools import cache
from typing import Any

from agent_tui.events.values import Json

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_KEY = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*:(?!//)""", re.MULTILINE)
_PROSE = ("description", "argument-hint", "when_to_use")
_KEYWORDS = {"": None, "null": None, "true": True, "yes": True, "on": True}
_KEYWORDS |= {"false": False, "no": False, "off": False}
_LONGEST_YAML = 20_000  # characters of one value; the parser is slow


def split(text: str) -> tuple[str, str]:
    """The header, without its fences, and the body. `text` is as `read_text` gives it."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return "", text
    return text[opening.end() : closing.start()], text[closing.end() :]


def parse(text: str) -> tuple[Json, str]:
    """Each key is parsed by itself, so one that breaks YAML is kept as text and costs no other."""
    header, body = split(text)
    _, *parts = _KEY.split(re.sub("(?m)^#.*", "", header))
    return {key: _value(key, raw) for key, raw in zip(parts[::2], parts[1::2], strict=True)}, body


def _value(key: str, raw: str) -> Any:
    written = " ".join(line.strip() for line in raw.strip().split("\n"))
    if written.lower() in _KEYWORDS:
        return _KEYWORDS[written.lower()]
    plain = written[:1].isalpha() and "#" not in written  # most values, and YAML is slow to load
    if (plain and raw.split("\n")[0].strip()) or len(raw) > _LONGEST_YAML:
        return written
    if key in _PROSE and not written.startswith(('"', "'", "|", ">")):
        return written

    import yaml

    try:
        value = yaml.load(f"value: {raw}", _loader())["value"]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError, LookupError):
        return written
    return written if key in _PROSE and not isinstance(value, str) else value


@cache
def _loader() -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Yields only what JSON could hold. Aliases can make a few lines into gigabytes."""

        def fetch_alias(self) -> None:
            raise yaml.YAMLError

        fetch_tag = fetch_alias

    Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
    Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))
    return Loader
