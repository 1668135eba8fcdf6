"""Theme files: ours, and the user's own, which reload on save."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import aclosing
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from textual.app import App
from textual.color import Color, ColorParseError
from textual.theme import Theme

from agent_tui.settings.documents import read_document
from agent_tui.settings.folders import abbreviate, config_folder
from agent_tui.settings.values import SettingsError
from agent_tui.system.controls import one_line
from agent_tui.system.watch import Watcher

_PACKAGE = Path(__file__).parent.parent
_SHIPPED = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"


class ThemeError(Exception):
    pass


class _File(msgspec.Struct, forbid_unknown_fields=True):
    base: str = "dark"  # the shipped theme that gives whatever this one leaves out
    dark: bool | None = None
    colors: dict[str, str] = {}


def user_folder() -> Path:
    return config_folder() / "themes"


def names() -> list[str]:
    """The shipped themes, then the user's."""
    files = (path for folder in (_SHIPPED, user_folder()) for path in sorted(folder.glob("*.toml")))
    return list(dict.fromkeys(path.stem for path in files))


def no_color() -> bool:
    """When true, make the App with `ansi_color=True`: Textual then sends no colours at all."""
    return bool(os.environ.get("NO_COLOR"))


def load(name: str) -> Theme:
    path = user_folder() / f"{name}.toml"
    try:
        document = read_document(path)
    except SettingsError as error:
        raise ThemeError(str(error)) from error
    if document is None:
        return _theme(name, _shipped(name))
    try:
        own = msgspec.convert(document, _File)
        base = _shipped(own.base)
        for key, value in own.colors.items():
            if key not in base.colors:
                raise ThemeError(f"there is no colour named {key!r}")
            Color.parse(value)
    except (ColorParseError, msgspec.ValidationError, ThemeError) as error:
        raise ThemeError(f"{abbreviate(path)}: {error}") from error
    dark = base.dark if own.dark is None else own.dark
    return _theme(name, _File(dark=dark, colors=base.colors | own.colors))


def use(app: App[Any], name: str) -> None:
    """Switch to a theme, or read it again. After a `ThemeError` the app keeps the one it had."""
    theme = load("terminal" if no_color() else name)
    again = app.theme == theme.name
    app.register_theme(theme)
    app.theme = theme.name
    if again:
        app.mutate_reactive(App.theme)


def attempt(app: App[Any], name: str) -> bool:
    """`use` it, or tell the user why not."""
    try:
        use(app, name)
    except ThemeError as error:
        app.notify(one_line(str(error)), severity="error", markup=False)
        return False
    return True


async def reload_on_save(app: App[Any]) -> None:
    """Runs until it is cancelled. Nothing is watched for a user who has no themes."""
    picked = asyncio.Event()
    app.theme_changed_signal.subscribe(app, lambda _: picked.set())
    while not user_folder().is_dir():
        await picked.wait()
        picked.clear()

    def changed(paths: set[Path]) -> None:
        for path in (user_folder(), *user_folder().glob("*.toml")):
            watcher.add(path)
        if paths & {user_folder(), user_folder() / f"{app.theme}.toml"}:
            attempt(app, app.theme)

    watcher = Watcher(changed)
    changed(set())
    async with aclosing(watcher):
        await asyncio.Future()


def colors(theme: Theme) -> Mapping[str, str]:
    """Every colour that a theme file names, also for a theme that is not one of ours."""
    return theme.variables if "faint" in theme.variables else _shipped("dark").colors


@cache
def _shipped(name: str) -> _File:
    path = _SHIPPED / f"{name}.toml"
    if not path.is_file():
        raise ThemeError(f"there is no theme named {name!r}; choose from {', '.join(names())}")
    return msgspec.toml.decode(path.read_bytes(), type=_File)


def _theme(name: str, file: _File) -> Theme:
    color = file.colors
    ansi = color["background"] == "ansi_default"
    # Textual's own widgets take these.
    variables = {
        "text-muted": color["muted"],
        "border": color["accent"],
        "border-blurred": color["faint"],
        "scrollbar": color["faint"],
        "scrollbar-hover": color["muted"],
        "scrollbar-active": color["accent"],
        "scrollbar-background": color["background"],
        "scrollbar-background-hover": color["background"],
        "scrollbar-background-active": color["background"],
        "ansi-background": "ansi_black",
        "ansi-foreground": "ansi_white",
    }
    for part in ("block-cursor", "block-cursor-blurred", "input-selection", "screen-selection"):
        variables[f"{part}-background"] = color["selection"]
        variables[f"{part}-foreground"] = color["foreground"]
    if ansi:
        for part in ("block-cursor", "block-cursor-blurred", "input-cursor"):
            variables[f"{part}-text-style"] = "reverse"
        variables["input-cursor-background"] = variables["input-cursor-foreground"] = "ansi_default"
        variables["input-selection-background"] = "ansi_bright_black"
        variables["screen-selection-background"] = "ansi_bright_black"
    return Theme(
        name,
        primary=color["accent"],
        secondary=color["type"],
        accent=color["accent"],
        warning=color["warning"],
        error=color["error"],
        success=color["success"],
        foreground=color["foreground"],
        background=color["background"],
        surface=color["surface"],
        panel=color["panel"],
        dark=bool(file.dark),
        ansi=ansi,
        variables=variables | color,
    )
