"""Reads every source of settings into one `Settings`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from agent_tui.events.values import Json
from agent_tui.settings import credentials, servers, store, trust
from agent_tui.settings.folders import claude_folder, config_folder, project_root
from agent_tui.settings.keys import KEYS
from agent_tui.settings.layer import merge
from agent_tui.settings.profiles import apply_profile
from agent_tui.settings.sources import Sources
from agent_tui.settings.values import Endpoint, Flags, Interface, Sandbox, Settings, SettingsError
from agent_tui.system.secrets import redact

_SECTIONS = {"endpoint": Endpoint, "sandbox": Sandbox, "ui": Interface}
_BYPASS = "permissions.allow_bypass"


def reload(settings: Settings, keep: Iterable[Path] = ()) -> Settings:
    """Read everything again, except the files in `keep`, whose changes were refused."""
    kept = {path: settings.documents.get(path, {}) for path in keep}
    return load(settings.cwd, settings.flags, kept)


def load(cwd: Path, flags: Flags, kept: Mapping[Path, Json] = {}) -> Settings:
    """Raises SettingsError where going on would lose a rule or reach the wrong server."""
    project = project_root(cwd)
    found = Sources(cwd, project, flags, kept)
    warnings = found.warnings
    warnings += [line for layer in (*found.layers, *found.front_matter) for line in layer.warnings]
    trusted, withheld, hooks_skipped = _settle_trust(found, flags, warnings)

    values, sources = merge(found.layers)
    apply_profile(values, sources, warnings)
    values["mcp_servers"] = {
        name: servers.with_variables(name, server, values.get("env", {}), warnings.append)
        for name, server in values.get("mcp_servers", {}).items()
    }
    forbidding = [layer.source for layer in found.layers if layer.values.get(_BYPASS) is False]
    if forbidding or hooks_skipped:
        _refuse_bypass(values, sources, warnings, forbidding)
    settings = Settings(
        cwd,
        project,
        flags,
        trusted=trusted,
        withheld=withheld,
        ignored=tuple(name for layer in found.layers for name in layer.ignored),
        files=tuple(found.files),
        documents=found.documents,
        sources=sources,
        **_fields(values),
    )
    if settings.bash_timeout > settings.bash_max_timeout and "bash_max_timeout" not in sources:
        settings = replace(settings, bash_max_timeout=settings.bash_timeout)
    settings = _with_stored_model(settings)  # which also makes a stored key known
    return replace(settings, warnings=tuple(dict.fromkeys(map(redact, warnings))))


def _with_stored_model(settings: Settings) -> Settings:
    """A server from the first screen brings its model to every project that names none."""
    stored = credentials.find(settings)
    names = [
        name for name in ("model", "small_model") if stored.model and name not in settings.sources
    ]
    if stored.model.startswith("claude-"):  # then it has a small model of its own
        names = [name for name in names if name == "model"]
    sources = settings.sources | dict.fromkeys(names, stored.source)
    return replace(settings, sources=sources, **dict.fromkeys(names, stored.model))


def _settle_trust(
    found: Sources, flags: Flags, warnings: list[str]
) -> tuple[bool, tuple[str, ...], bool]:
    """Strips an untrusted project's layers. Gives trust, what is withheld, and if hooks are."""
    layers = [layer for layer in found.layers if layer.project]
    selection, _ = merge(found.layers)
    for layer in layers:
        servers.drop_disabled(layer, selection)
    if flags.trust:
        return True, (), False
    everything, accepted = [*layers, *found.front_matter], set(found.stored.accepted)
    asked = dict.fromkeys(trust.wanted(everything, "asks"))
    new = {line: None for line in asked if store.digest(line) not in accepted}
    if found.stored.trusted and not new:
        return True, (), False

    minor = list(trust.wanted(everything, "trusted"))
    hooks_skipped = any(layer.values.get("hooks") for layer in layers)
    for layer in layers:
        trust.withhold(layer)
    if not asked:
        warnings += [f"{line} waits for trust: run /config trust" for line in minor]
        return False, (), False
    marked = [store.NEW + line if accepted else line for line in new]
    return False, (*marked, *(line for line in asked if line not in new), *minor), hooks_skipped


def _refuse_bypass(
    values: Json, sources: dict[str, str], warnings: list[str], forbidding: list[str]
) -> None:
    """Once a file forbids bypass mode, no stronger file allows it again."""
    values[_BYPASS] = False
    sources[_BYPASS] = forbidding[0] if forbidding else "the project's untrusted hooks"
    if values.get("permissions.mode") != "bypassPermissions":
        return
    refusal = "Bypass mode is refused: " + (
        f"{forbidding[0]} forbids it."
        if forbidding
        else "this project's hooks, which may guard it, are skipped until it is trusted. "
        "Start once in another mode to review them, or pass --trust."
    )
    if sources.pop("permissions.mode") == "--permission-mode":
        raise SettingsError(refusal)
    del values["permissions.mode"]
    warnings.append(refusal)


def _fields(values: Json) -> Json:
    """The merged keys, as arguments of `Settings`."""
    fields: Json = {"rules": ()}
    sections: dict[str, Json] = {name: {} for name in _SECTIONS}
    for name, value in values.items():
        section, _, field = (KEYS[name].field if name in KEYS else name).rpartition(".")
        if section:
            sections[section][field] = value
        elif field == "rules":
            fields[field] += value
        elif field in Settings.__struct_fields__:
            fields[field] = value
    return fields | {name: kind(**sections[name]) for name, kind in _SECTIONS.items()}


def change_kind(settings: Settings, path: Path) -> str | None:
    """The ConfigChange event's `source` for one of `settings.files`. None: we wrote it."""
    if path == store.location(settings.project):
        return None
    if path.suffix == ".md":
        return "skills"
    if path.name == "settings.local.json":
        return "local_settings"
    if path.parent in (claude_folder(), config_folder()):
        return "user_settings"
    return "project_settings" if path.is_relative_to(settings.project) else "user_settings"
