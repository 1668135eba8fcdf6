"""The checked settings of one file or flag, and how layers add up."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agent_tui.events.values import Json
from agent_tui.settings.entries import Origin, convert
from agent_tui.settings.keys import KEYS, SPELLINGS, VARIABLES, Key
from agent_tui.settings.values import SettingsError
from agent_tui.system import secrets

_SECTIONS = {name.rpartition(".")[0] for name in SPELLINGS} - {""}


class Layer:
    def __init__(
        self,
        source: str,
        folder: Path,
        *,
        anchor: Path | None = None,
        ours: bool = True,
        project: bool = False,
    ) -> None:
        self.source, self.project = source, project
        self.origin = Origin(source, anchor or folder, folder, self.warn, ours)
        self.values: Json = {}  # by our name for the key
        self.warnings: list[str] = []
        self.ignored: list[str] = []

    def warn(self, problem: str) -> None:
        self.warnings.append(f"{self.source}: {problem}")

    def read(self, document: Json) -> "Layer":
        self._read_section(document, "")
        env = self.values.get("env", {})
        self.read_variables(env)
        for name in (*secrets.VARIABLES, "ANTHROPIC_BASE_URL"):
            if name in env:
                self.warn(f"env.{name} does not set the endpoint; export it, or use a profile")
        for name in [name for name in env if name in secrets.VARIABLES or "=" in name or not name]:
            del env[name]
        return self

    def read_variables(self, variables: Mapping[str, str]) -> "Layer":
        for variable, (name, unit) in VARIABLES.items():
            if text := variables.get(variable):
                try:
                    value = text if unit is None else convert(text, int, strict=False) * unit
                    self.values[name] = KEYS[name].read(value, self.origin)
                except (ValueError, OverflowError) as error:
                    self.warn(f"{variable} is skipped: {error}")
        return self

    def _read_section(self, section: Json, prefix: str) -> None:
        for part, raw in section.items():
            name = prefix + part
            if raw is None or name == "$schema":
                continue
            if name in SPELLINGS:
                self._read_key(SPELLINGS[name], name, raw)
            elif name not in _SECTIONS:
                self._unknown(name)
            elif isinstance(raw, dict):
                self._read_section(raw, f"{name}.")
            elif name == "permissions":
                raise SettingsError(f"{self.source}: permissions must hold allow, ask and deny.")
            else:
                self.warn(f"{name} is skipped: expected a table")

    def _read_key(self, key: Key, name: str, raw: object) -> None:
        if self.project and key.reach == "never":
            return self.warn(f"{name} is skipped: a project cannot set it")
        value: Any
        if key.shape == "list":
            listed = raw if isinstance(raw, list) else [raw]
            value = tuple(found for item in listed for found in self._checked(key, name, item))
        elif key.shape == "one":
            value = next(iter(self._checked(key, name, raw)), None)
        elif isinstance(raw, dict):
            value = {
                entry: found
                for entry, item in raw.items()
                for found in self._checked(key, f"{name}.{entry}", item)
            }
        else:
            return self.warn(f"{name} is skipped: expected a table")
        if value is not None:
            self.values[key.name] = _combine(self.values.get(key.name), value)
        return None

    def _checked(self, key: Key, name: str, raw: object) -> list[Any]:
        try:
            return [key.read(raw, self.origin)]
        except ValueError as error:
            self.warn(f"{'an entry of ' * (key.shape == 'list')}{name} is skipped: {error}")
            return []

    def _unknown(self, name: str) -> None:
        meant = _resembling(name)
        if meant or self.origin.ours:
            self.warn(f"{name} is not a setting" + (f"; did you mean {meant}?" if meant else ""))
        else:
            self.ignored.append(f"{self.source}: {name}")


def _resembling(name: str) -> str | None:
    from difflib import get_close_matches

    section, _, last = name.rpartition(".")
    names = [known.rpartition(".") for known in (*SPELLINGS, *_SECTIONS)]
    siblings = [end for start, _, end in names if start == section]
    for close in get_close_matches(last[:100], siblings, 1, 0.75 if len(last) < 8 else 0.9):
        return name.removesuffix(last) + close
    # Or it sits in the wrong table.
    return next(("".join(known) for known in names if known[2] == last != "theme"), None)


def _combine(earlier: Any, later: Any) -> Any:
    """Lists add up, tables merge by key, and anything else is replaced."""
    if isinstance(earlier, tuple):
        return earlier + later
    return earlier | later if isinstance(earlier, dict) else later


def merge(layers: Iterable[Layer]) -> tuple[Json, dict[str, str]]:
    """The value of each key that is set, and its sources. Later layers win."""
    values: Json = {}
    sources: dict[str, str] = {}
    for layer in layers:
        for name, value in layer.values.items():
            values[name] = _combine(values.get(name), value)
            if isinstance(value, dict):
                sources |= {f"{name}.{entry}": layer.source for entry in value}
            elif isinstance(value, tuple) and name in sources:
                sources[name] += f", {layer.source}"
            else:
                sources[name] = layer.source
    return values, sources
