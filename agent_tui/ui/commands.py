"""The slash commands that need the screen. Every other one goes to the session."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from agent_tui.events.values import SlashCommand
from agent_tui.ui.messages import OpenWire
from agent_tui.ui.preferences import remember

if TYPE_CHECKING:
    from agent_tui.ui.app import AgentApp

Action = Callable[["AgentApp", str], object]


class ScreenCommand(NamedTuple):
    description: str
    action: Action
    hint: str = ""


def _opens(module: str) -> Action:
    """A screen is imported when it is first asked for."""
    return lambda app, args: import_module(f"agent_tui.ui.{module}").show(app, args)


def _context(app: "AgentApp", _: str) -> None:
    from agent_tui.ui.context import ContextScreen

    app.push_screen(ContextScreen(app.record))


def _copy(app: "AgentApp", _: str) -> None:
    if reply := app.main.transcript.last_reply():
        app.copy_to_clipboard(reply)
    else:
        app.notify("There is no reply to copy yet.")


def _inspector(app: "AgentApp", _: str) -> None:
    app.main.side.wanted = not app.main.side.wanted
    app.main.side.leave()


def _mouse(app: "AgentApp", _: str) -> None:
    app.capture_mouse_input(not app.uses_mouse)
    remember(app, "ui.mouse", app.uses_mouse)
    off = "The mouse is the terminal's: select as usual. /mouse takes it back."
    app.notify("The mouse scrolls, clicks and selects here." if app.uses_mouse else off)


def _raw(app: "AgentApp", number: str) -> None:
    if number and not (number.isdecimal() and int(number[:12]) in app.record.requests):
        app.notify(f"There is no request {number}.", severity="warning")
    else:
        app.post_message(OpenWire(int(number) if number else None))


COMMANDS = {
    "clear": ScreenCommand("Start a new session", lambda app, _: app.switch_session(None)),
    "context": ScreenCommand("See what fills the window; drop or pin a block", _context),
    "copy": ScreenCommand("Copy the last reply", _copy),
    "exit": ScreenCommand("Leave agent-tui", lambda app, _: app.exit()),
    "help": ScreenCommand("Show the keys and commands", _opens("help")),
    "inspector": ScreenCommand("Show or hide the inspector beside the transcript", _inspector),
    "login": ScreenCommand("Store an API key or a server", _opens("first_run")),
    "model": ScreenCommand(
        "Choose the model and effort", _opens("pickers.models"), "[NAME] [EFFORT]"
    ),
    "mouse": ScreenCommand("Leave the mouse to the terminal, or take it back", _mouse),
    "raw": ScreenCommand("See the exact requests and responses", _raw, "[NUMBER]"),
    "resume": ScreenCommand(
        "Go on with an earlier session", _opens("pickers.sessions"), "[SESSION]"
    ),
    "rewind": ScreenCommand("Go back to a prompt or round (Esc Esc)", _opens("pickers.rewind")),
    "theme": ScreenCommand("Preview and choose a theme", _opens("pickers.themes"), "[NAME]"),
}
_ALIASES = {"quit": "exit", "new": "clear", "reset": "clear", "continue": "resume"}


def listed(of_session: Iterable[SlashCommand]) -> list[SlashCommand]:
    own = (SlashCommand(name, c.description, c.hint) for name, c in COMMANDS.items())
    by_name = {command.name: command for command in (*of_session, *own)}
    return [by_name[name] for name in sorted(by_name)]


def run(app: "AgentApp", text: str) -> bool:
    """False if `text` is for the session."""
    if not text.startswith("/"):
        return False
    word, *rest = text.split(maxsplit=1)
    name = _ALIASES.get(word[1:], word[1:])
    if name not in COMMANDS or (name == "model" and rest):
        return False
    COMMANDS[name].action(app, "".join(rest))
    return True
