"""Finds the files and flags that hold settings, and puts them in order."""

import os
from collections.abc import Mapping
from pathlib import Path

from agent_tui.events.values import Json
from agent_tui.settings import servers, store
from agent_tui.settings.documents import is_toml, parse, read_document
from agent_tui.settings.entries import split_rules
from agent_tui.settings.folders import abbreviate, claude_folder, config_folder, project_folders
from agent_tui.settings.keys import VARIABLES
from agent_tui.settings.layer import Layer
from agent_tui.settings.trust import extension_files, front_matter_layer
from agent_tui.settings.values import Flags, SettingsError


class Sources:
    """Everything that was read. `layers` go from the weakest to the strongest."""

    def __init__(self, cwd: Path, project: Path, flags: Flags, kept: Mapping[Path, Json]) -> None:
        self._cwd, self._project, self._kept = cwd, project, kept
        self.documents: dict[Path, Json] = {}
        self.files: list[Path] = []
        self.warnings: list[str] = []
        self.layers: list[Layer] = []
        self.front_matter: list[Layer] = []

        folders = project_folders(project, cwd)
        claude, config = claude_folder(), config_folder()
        general_servers, local_servers = servers.claude_layers(folders)
        self.layers.append(general_servers)
        self._add_file(claude / "settings.json", claude)
        self._add_file(config / "config.toml", config)
        for folder in folders:
            for name in (".mcp.json", ".claude/settings.json", ".agent-tui/config.toml"):
                self._add_file(folder / name, folder, project=True)
            if folder / ".claude" != claude:
                self._add_front_matter(folder / ".claude")
        for folder in folders:
            self._add_file(folder / ".claude/settings.local.json", folder, anchor=cwd, project=True)
        self.layers.append(local_servers)
        self.stored = self._add_remembered()
        if flags.settings:
            self._add_argument("--settings", flags.settings)
        for argument in flags.mcp_configs:
            self._add_argument("--mcp-config", argument)
        for name in filter(os.environ.get, VARIABLES):
            self.layers.append(Layer(f"${name}", cwd).read_variables({name: os.environ[name]}))
        self._add_flags(flags)

    def _read(self, path: Path) -> Json | None:
        self.files.append(path)
        document = (
            self._kept[path] if path in self._kept else read_document(path, self.warnings.append)
        )
        if document is not None:
            self.documents[path] = document
        return document

    def _add_file(
        self, path: Path, folder: Path, *, anchor: Path | None = None, project: bool = False
    ) -> None:
        if path in self.files:  # launched in the home folder, the user's files come up twice
            return
        if document := self._read(path):
            source, ours = abbreviate(path, self._project), is_toml(path)
            layer = Layer(source, folder, anchor=anchor, ours=ours, project=project)
            is_list = path.name == ".mcp.json"
            self.layers.append(layer.read(servers.as_settings(document) if is_list else document))

    def _add_front_matter(self, folder: Path) -> None:
        if os.path.isdir(folder):
            for kind in ("agents", "commands", "skills"):
                for path in extension_files(folder, kind):
                    self.files.append(path)
                    self.front_matter.append(layer := front_matter_layer(path, self._project))
                    layer.values = self.documents[path] = self._kept.get(path, layer.values)

    def _add_remembered(self) -> store.Stored:
        self.files.append(path := store.location(self._project))
        stored = store.read(path)
        layer = Layer(abbreviate(path), self._project)
        self.layers.append(layer.read({**stored.preferences, "permissions": stored.rules}))
        return stored

    def _add_argument(self, flag: str, argument: str) -> None:
        """`argument` is JSON, or names a file."""
        if argument.lstrip().startswith("{"):
            document, layer = parse(argument, flag), Layer(flag, self._cwd, ours=False)
        else:
            path = self._cwd / os.path.expanduser(argument)
            if (found := self._read(path)) is None:
                raise SettingsError(f"{flag}: there is no file {argument}.")
            source = abbreviate(path, self._project)
            document, layer = found, Layer(source, path.parent, ours=is_toml(path))
        is_list = flag == "--mcp-config"
        self.layers.append(layer.read(servers.as_settings(document) if is_list else document))

    def _add_flags(self, flags: Flags) -> None:
        def rules(lists: tuple[str, ...]) -> list[str]:
            return [rule for text in lists for rule in split_rules(text)]

        given: dict[str, Json] = {
            "--model": {"model": flags.model},
            "--effort": {"effort": flags.effort},
            "--profile": {"profile": flags.profile},
            "--max-turns": {"max_turns": flags.max_turns},
            "--max-budget-usd": {"max_budget_usd": flags.max_budget_usd},
            "--permission-mode": {"permissions.mode": flags.mode},
            "--allowedTools": {"permissions.allow": rules(flags.allowed_tools) or None},
            "--disallowedTools": {"permissions.deny": rules(flags.disallowed_tools) or None},
            "--add-dir": {"permissions.extra_dirs": list(flags.add_dirs) or None},
        }
        for flag, document in given.items():
            self.layers.append(layer := Layer(flag, self._cwd).read(document))
            if layer.warnings and flag != "--allowedTools":  # a lost allow rule only asks more
                raise SettingsError(f"{flag}: {layer.warnings[0].partition(' is skipped: ')[2]}.")
