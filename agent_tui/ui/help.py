"""The sheet of keys and commands."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from agent_tui.events.values import SlashCommand
from agent_tui.system.controls import one_line
from agent_tui.ui.app import AgentApp
from agent_tui.ui.bars import RULE, Bar, Bars
from agent_tui.ui.dialog import Dialog
from agent_tui.ui.draw.parts import Part, hints

Keys = dict[str, dict[str, str]]

LEFT: Keys = {
    "Prompt": {
        "Enter": "send, or queue mid-turn",
        "Ctrl+J": "new line (also \\ Enter)",
        "/  @  !": "command, file, shell",
        "↑ ↓ Ctrl+R": "history, and search it",
        "Ctrl+G": "edit in $EDITOR",
        "Ctrl+S": "stash the draft",
        "Ctrl+A E K": "and readline's other keys",
    },
    "Session": {
        "Esc": "stop the turn",
        "Esc Esc": "clear the draft; rewind",
        "Shift+Tab": "next permission mode",
        "Ctrl+B": "command to the background",
        "Ctrl+T": "tasks and jobs",
        "Ctrl+P": "command palette",
        "Ctrl+Z": "suspend",
        "Ctrl+C ×2": "exit (also Ctrl+D ×2)",
    },
}
RIGHT: Keys = {
    "Reading": {
        "PgUp PgDn": "scroll the transcript",
        "Tab": "go to it, and back",
        "↑ ↓ Enter": "step and unfold there",
        "c  w": "copy a row; its request",
        "Ctrl+F": "search",
        "Ctrl+O": "inspector",
        "/mouse": "select with the terminal",
    },
    "Approval": {
        "y  a": "allow once; always",
        "c  s": "change that rule; scope",
        "n  r": "deny; with a reason",
        "e": "edit the input",
        "Esc": "deny and stop",
        "↑ ↓ PgUp": "scroll it, and beyond",
        "Ctrl+O": "put it aside to inspect",
        "Tab": "open it from a draft",
    },
}


def _column(keys: Keys, width: int) -> list[list[Part]]:
    rows: list[list[Part]] = []
    for title, section in keys.items():
        rows.append([(f" {title}".ljust(width), "accent bold")])
        rows += [
            [(f" {key:<11}", "bold"), (does.ljust(width - 12), "muted")]
            for key, does in section.items()
        ]
        rows.append([(" " * width, "")])
    return rows


class Help(Dialog):
    DEFAULT_CSS = """
    Help > Vertical { width: 84; height: 100%; max-height: 44; }
    Help VerticalScroll { scrollbar-size-vertical: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,question_mark,q,enter", "dismiss")]

    def __init__(self, commands: Sequence[SlashCommand]) -> None:
        super().__init__("Keys and commands")
        self._commands = commands

    def content(self) -> ComposeResult:
        columns = zip(_column(LEFT, 39), _column(RIGHT, 37), strict=True)
        yield VerticalScroll(
            Bars(
                *(Bar([*left, *right]) for left, right in columns),
                Bar([(" Commands", "accent bold")]),
                *(
                    Bar([(f" /{c.name:<14} ", "bold"), (one_line(c.description), "muted")])
                    for c in self._commands
                ),
            )
        )
        yield Bars(RULE, Bar(right=hints(("↑↓", "scroll"), ("Esc", "close"))))


def show(app: AgentApp, _: str) -> None:
    app.push_screen(Help(app.main.composer.completer.commands))
