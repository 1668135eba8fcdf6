"""/theme: the screen takes on each theme as it is highlighted."""

from agent_tui.ui import themes
from agent_tui.ui.app import AgentApp
from agent_tui.ui.choices import Item
from agent_tui.ui.pickers.picker import Picker
from agent_tui.ui.preferences import remember


class ThemePicker(Picker[str]):
    DEFAULT_CSS = "ThemePicker { background: transparent; & > Vertical { width: 44; } }"

    def highlighted(self, value: str) -> None:
        if value != self.app.theme:
            themes.attempt(self.app, value)


def show(app: AgentApp, name: str) -> None:
    before, names = app.theme, themes.names()

    def keep(name: str, _: str = "") -> None:
        if themes.attempt(app, name):
            remember(app, "ui.theme", name)

    if themes.no_color():
        app.notify("NO_COLOR is set, so themes have no effect.")
    elif name:
        keep(name)
    else:
        items = [Item(name, name + " ✓" * (name == before)) for name in names]
        picker = ThemePicker(
            "Theme", items, keep, index=names.index(before) if before in names else 0
        )
        app.push_screen(picker, lambda chosen: None if chosen else setattr(app, "theme", before))
