"""Keeps a session's settings in step with their files, and asks for trust."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from agent_tui.events.durable import Noticed
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Text
from agent_tui.settings import store
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.load import change_kind, load
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.system.watch import Watcher
from agent_tui.tools.mcp import McpTools
from agent_tui.tools.workspace import Workspace

_TRUST_CHOICES = (Choice("y", "trust it"), Choice("n", "go on without these"))


class Reloader:
    def __init__(self, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._workspace, self._host, self._on_change = workspace, workspace.host, on_change
        self._saves: asyncio.Queue[set[Path]] = asyncio.Queue()
        self._watcher: Watcher | None = None
        self._declined: tuple[str, ...] = ()

    async def begin(self) -> None:
        self._warn(())
        await self._settle_trust()
        self._connect_servers()

    async def follow_saves(self) -> None:
        self._watcher = Watcher(self._saves.put_nowait)
        try:
            self._watch()
            while True:
                await self._on_save(await self._saves.get())
        finally:
            await self._watcher.aclose()

    def reload(self) -> None:
        """Raises SettingsError, and changes nothing, if a file is broken."""
        self._adopt(load(self._host.settings.cwd, self._host.settings.flags))

    def add_folder(self, folder: Path) -> None:
        flags = self._host.settings.flags
        flags = replace(flags, add_dirs=(*flags.add_dirs, str(folder)))
        self._adopt(load(self._host.settings.cwd, flags))

    async def _on_save(self, paths: set[Path]) -> None:
        workspace, old = self._workspace, self._host.settings
        names = ", ".join(sorted(abbreviate(path, old.project) for path in paths))
        try:
            new = load(old.cwd, old.flags)
            kinds = {path: kind for path in sorted(paths) if (kind := change_kind(old, path))}
            for path, kind in kinds.items():
                fields = {"source": kind, "file_path": str(path)}
                hooks = await workspace.fire("ConfigChange", fields, match=kind)
                if hooks.blocked is not None:
                    raise SettingsError(f"A hook refused the change to {names}: {hooks.blocked}.")
            self._adopt(new)
            if kinds:
                workspace.emit(Noticed(f"Reloaded {names}."))
            await self._settle_trust()
        except SettingsError as error:
            workspace.emit(Noticed(f"{error} The last good settings stay in force.", "error"))

    def _adopt(self, settings: Settings) -> None:
        host, workspace = self._host, self._workspace
        old, host.settings = host.settings, settings
        host.hooks.settings = settings
        host.policy.update(settings)
        host.client.update(settings)
        if workspace.mode == "bypassPermissions" and not settings.allow_bypass:
            workspace.set_mode("default")
        elif settings.trusted and not old.trusted and workspace.mode == old.mode != settings.mode:
            workspace.set_mode(settings.mode)
        if settings.mcp_servers != old.mcp_servers:
            self._connect_servers()
        self._warn(old.warnings)
        self._watch()
        self._on_change()

    async def _settle_trust(self) -> None:
        settings = self._host.settings
        if not settings.withheld or settings.withheld == self._declined:
            return
        wishes = "\n".join(settings.withheld)
        title = f"Trust {abbreviate(settings.project)}? Its settings want to:"
        answer = await self._workspace.ask(ChoiceAsked(title, (Text(wishes),), _TRUST_CHOICES))
        if answer and answer.choice == "y":
            store.trust(settings)
            self.reload()
        else:
            self._declined = settings.withheld
            notice = f"Skipped, since this project is not trusted (--trust allows them):\n{wishes}"
            self._workspace.emit(Noticed(notice, "warning"))

    def _connect_servers(self) -> None:
        running = self._host.running(McpTools)
        if running or self._host.settings.mcp_servers:
            self._host.service(McpTools).connect()

    def _warn(self, already: tuple[str, ...]) -> None:
        for warning in self._host.settings.warnings:
            if warning not in already:
                self._workspace.emit(Noticed(warning, "warning"))

    def _watch(self) -> None:
        for path in self._host.settings.files if self._watcher else ():
            assert self._watcher
            self._watcher.add(path)
