"""Named endpoints: gateways and local servers."""

import os

from agent_tui.events.values import Json
from agent_tui.settings.entries import Profile, expand
from agent_tui.settings.values import ModelSpec, SettingsError
from agent_tui.system import secrets


def apply_profile(values: Json, sources: dict[str, str], warnings: list[str]) -> None:
    """Fill in the endpoint and models of the chosen profile. Only --model outranks it."""
    profiles: dict[str, Profile] = values.get("profiles", {})
    for each in profiles.values():
        secrets.register(os.environ.get(each.api_key_env or "", "").strip())
    if (name := values.get("profile")) is None:
        return
    if name not in profiles:
        # Going on without it would send the conversation to a server that the user didn't pick.
        cause = next((line for line in warnings if f"profiles.{name} " in line), None)
        known = f"Known profiles: {', '.join(profiles) or 'none'}."
        raise SettingsError(cause or f"{sources['profile']}: there is no profile {name}. {known}")
    profile = profiles[name]

    def unset(variable: str) -> None:
        raise SettingsError(f"Profile {name} needs the variable {variable}, which is not set.")

    if profile.api_key_env and not os.environ.get(profile.api_key_env):
        unset(profile.api_key_env)
    chosen: Json = {
        "endpoint.base_url": profile.base_url,
        "endpoint.api_key_env": profile.api_key_env,
        "endpoint.headers": {k: expand(v, os.environ, unset) for k, v in profile.headers.items()},
        "model": None if sources.get("model") == "--model" else profile.model,
        # Another server is unlikely to have our small model.
        "small_model": profile.small_model or (profile.base_url and profile.model),
    }
    for key, value in chosen.items():
        if value:
            values[key], sources[key] = value, f"profile {name}"
    spec = {field: getattr(profile, field) for field in ModelSpec.__struct_fields__}
    if any(value is not None for value in spec.values()):
        if not (model := profile.model or values.get("model")):
            raise SettingsError(f"Profile {name} describes a model but names none. Add `model`.")
        values["models"] = values.get("models", {}) | {model: ModelSpec(**spec)}
        sources[f"models.{model}"] = f"profile {name}"
