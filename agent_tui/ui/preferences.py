"""The settings of the screen: keeps what the user picks, and follows what they save."""

from typing import TYPE_CHECKING

from agent_tui.settings.values import Interface, SettingsError
from agent_tui.ui import themes

if TYPE_CHECKING:
    from agent_tui.ui.app import AgentApp


def remember(app: "AgentApp", key: str, value: object) -> None:
    from agent_tui.settings.store import save_preference

    try:
        save_preference(app.worker.settings.project, key, value)
    except SettingsError as error:
        app.notify(str(error), severity="error")


def follow(app: "AgentApp", old: Interface, new: Interface) -> None:
    if new.mouse not in (old.mouse, app.uses_mouse):
        app.capture_mouse_input(new.mouse)
    if new.theme not in (old.theme, app.theme):
        themes.attempt(app, new.theme)
