"""Named styles in the colours of the current theme."""

from collections.abc import Mapping

from rich.style import Style
from textual.cache import LRUCache
from textual.color import Color
from textual.theme import Theme
from textual.widget import Widget

from agent_tui.ui import themes

_ATTRIBUTES = {"bold", "italic", "underline", "strike", "reverse"}
# What stands in where a theme leaves a colour to the terminal.
_UNCOLOURED = {
    "muted": "dim",
    "faint": "dim",
    "comment": "dim",
    "on-panel": "bold",
    "on-selection": "reverse",
    "on-match": "reverse underline",
    "on-added-word": "reverse",
    "on-removed-word": "reverse",
}


class Palette(dict[str, Style]):
    """`palette["muted italic"]` is a whole style, background included.

    A name is an attribute, a colour of the theme, or "on-" and a colour for the background.
    Later names win, and `palette[""]` is plain text.
    """

    def __init__(self, colors: Mapping[str, str], background: Color | None = None) -> None:
        self._colors = colors
        ground = background or Color.parse(colors["background"])
        self[""] = self._named("foreground") + Style(bgcolor=ground.rich_color)

    @staticmethod
    def of(widget: Widget) -> "Palette":
        """The palette for a widget's background: the same object until the theme changes."""
        theme, background = widget.app.current_theme, widget.background_colors[1]
        key = id(theme), background
        if key not in _shared:
            _shared[key] = Palette(themes.colors(theme), background), theme
        return _shared[key][0]

    def __missing__(self, names: str) -> Style:
        style = self[names] = Style.chain(self[""], *map(self._named, names.split()))
        return style

    def _named(self, name: str) -> Style:
        if name in _ATTRIBUTES:
            return Style.parse(name)
        value = self._colors[name.removeprefix("on-")]
        if value == "ansi_default" and name != "foreground":
            return Style.parse(_UNCOLOURED.get(name, "none"))
        color = Color.parse(value).rich_color
        return Style(bgcolor=color) if name.startswith("on-") else Style(color=color)


# A theme has no hash. It is kept here so that its id is not given to another.
_shared: LRUCache[tuple[int, Color], tuple[Palette, Theme]] = LRUCache(32)
