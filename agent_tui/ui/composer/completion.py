"""What the prompt offers for the word at the cursor."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from agent_tui.events.values import SlashCommand
from agent_tui.system.controls import one_line
from agent_tui.ui.choices import Item, matching

if TYPE_CHECKING:
    from agent_tui.ui.composer.paths import Paths

_COMMAND = re.compile(r"/([\w:.-]*)")
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]*)|([^\s"]*))\Z')


class Completion(NamedTuple):
    start: int  # it replaces the text from here to the cursor
    text: str
    runs: bool = False  # Enter takes it and sends at once


def command_items(commands: Iterable[SlashCommand]) -> list[Item[SlashCommand]]:
    return [
        Item(command, f"/{command.name}", one_line(command.description), one_line(command.hint))
        for command in commands
    ]


def needs_arguments(command: SlashCommand) -> bool:
    return command.hint.startswith("<") or command.hint[:1].isupper()


def mention(path: str) -> str:
    """A folder's is left open, to go on into it."""
    quote = '"' * bool(re.search(r"\s", path))
    return f"@{quote}{path}" if path.endswith("/") else f"@{quote}{path}{quote} "


class Completer:
    def __init__(self, root: Path, on_more: Callable[[], object]) -> None:
        self.commands: Sequence[SlashCommand] = ()
        self.root, self._on_more = root, on_more
        self._walked: Paths | None = None
        self._mentioning = False

    @property
    def _paths(self) -> "Paths":
        if self._walked is None or self._walked.root != self.root:
            from agent_tui.ui.composer.paths import Paths

            self._walked = Paths(self.root, self._on_more)
            self._walked.refresh()
        return self._walked

    def complete(self, before: str) -> list[Item[Completion]]:
        """For the text `before` the cursor."""
        mentioned = _MENTION.search(before, max(0, len(before) - 500))
        began, self._mentioning = not self._mentioning, bool(mentioned)
        if mentioned:
            if began:
                self._paths.refresh()
            return self._files(mentioned.start(), mentioned[1] or mentioned[2] or "")
        return self._commands(command[1]) if (command := _COMMAND.fullmatch(before)) else []

    def _commands(self, query: str) -> list[Item[Completion]]:
        named = (command for command in self.commands if query.lower() in command.name.lower())
        return [
            Item(Completion(0, f"/{c.name} ", c.name == query or not needs_arguments(c)), *texts)
            for c, *texts in matching(command_items(named), query)
        ]

    def _files(self, start: int, query: str) -> list[Item[Completion]]:
        paths = sorted(self._paths.matching(query), key=lambda path: path != query)
        return [
            Item(Completion(start, mention(self._marked(path)), path == query), path)
            for path in paths
        ]

    def _marked(self, path: str) -> str:
        return f"{path}/" if path[-1] != "/" and os.path.isdir(self.root / path) else path
