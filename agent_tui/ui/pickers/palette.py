"""The command palette."""

from agent_tui.events.values import SlashCommand
from agent_tui.ui.app import AgentApp
from agent_tui.ui.composer.completion import command_items, needs_arguments
from agent_tui.ui.pickers.picker import Picker


def show(app: AgentApp) -> None:
    composer = app.main.composer

    def choose(command: SlashCommand, _: str) -> None:
        if needs_arguments(command):
            composer.stash_for(f"/{command.name} ")
            composer.focus()
        else:
            app.main.submit(f"/{command.name}")

    app.push_screen(Picker("Commands", command_items(composer.completer.commands), choose))
