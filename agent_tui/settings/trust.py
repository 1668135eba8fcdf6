"""What a project wants to run or allow, and whether the user has agreed to it."""

import os
from collections.abc import Iterator
from pathlib import Path

from agent_tui.events.values import Json
from agent_tui.settings import frontmatter
from agent_tui.settings.documents import read_text
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.keys import KEYS, Reach
from agent_tui.settings.layer import Layer
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.settings.wording import wishes

_POWERS = ("allowed-tools", "hooks", "permissionMode", "mcpServers")


def extension_files(folder: Path, kind: str) -> list[Path]:
    """The "agents", "commands" or "skills" of a `.claude` folder."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder / kind, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        if kind != "skills":
            found += [Path(parent, name) for name in sorted(names) if name.endswith(".md")]
        elif "SKILL.md" in names:
            found.append(Path(parent, "SKILL.md"))
            folders.clear()
    return found


def front_matter_layer(path: Path, project: Path) -> Layer:
    """Holds the file's powers as written. They are listed for trust, and never merged."""
    layer = Layer(abbreviate(path, project), path.parent, project=True)
    try:
        text = read_text(path) or ""
    except SettingsError as error:
        layer.warnings.append(str(error))
        return layer
    if any(power in frontmatter.split(text)[0] for power in _POWERS):
        layer.values = _powers(frontmatter.parse(text)[0])
    return layer


def _powers(front: Json) -> Json:
    return {name: repr(front[name]) for name in _POWERS if name in front}


def vouched(settings: Settings, path: Path, front: Json) -> bool:
    """Whether a project file's front matter, as just read, is what the user trusted."""
    unchanged = _powers(front).items() <= settings.documents.get(path, {}).items()
    return settings.flags.trust or (settings.trusted and unchanged)


def wanted(layers: list[Layer], reach: Reach) -> Iterator[str]:
    for layer in layers:
        for name, value in layer.values.items():
            if name in _POWERS and isinstance(value, str):
                if reach == "asks":
                    yield f"{layer.source}: when used, apply {name}: {value}"
            elif KEYS[name].reach == reach:
                yield from (f"{layer.source}: {wish}" for wish in wishes(name, value))


def withhold(layer: Layer) -> None:
    layer.values = {k: v for k, v in layer.values.items() if KEYS[k].reach == "always"}
