"""Keeps a session's settings in step with their files, and asks for trust."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from agent_tui.agent.guard import Guard
from agent_tui.events.durable import Noticed
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Text
from agent_tui.settings import store
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.listing import withheld
from agent_tui.settings.load import change_kind, reload
from agent_tui.settings.values import Settings, SettingsError
from agent_tui.system.watch import Watcher
from agent_tui.tools.mcp import McpTools
from agent_tui.tools.workspace import Workspace

_TRUST_MEANS = "This project's files want the following. Commands among them would run as you."
_TRUST_CHOICES = (Choice("y", "trust it"), Choice("n", "go on without these"))


class Reloader:
    def __init__(self, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._workspace, self._host, self._on_change = workspace, workspace.host, on_change
        self._saves: asyncio.Queue[set[Path]] = asyncio.Queue()
        self._watcher: Watcher | None = None
        self._declined: tuple[str, ...] = ()
        self._refused: set[Path] = set()  # files whose change a hook refused

    async def begin(self) -> None:
        self._warn(())
        settings = self._host.settings
        if (trusted := await self._with_trust(settings)) is not settings:
            self._adopt(trusted)
        self._connect_servers()

    def watch(self) -> None:
        if self._watcher is None:
            self._watcher = Watcher(self._saves.put_nowait)
            self._host.closing.push_async_callback(self._watcher.aclose)
        for path in self._host.settings.files:
            self._watcher.add(path)

    async def follow_saves(self, guard: Guard) -> None:
        while True:
            await guard.run_apart(partial(self._on_save, await self._saves.get()))

    def reload(self) -> None:
        """Raises SettingsError, and changes nothing, if a file is broken."""
        self._adopt(reload(self._host.settings, keep=self._refused))

    def add_folder(self, folder: Path) -> None:
        settings = self._host.settings
        flags = replace(settings.flags, add_dirs=(*settings.flags.add_dirs, str(folder)))
        self._adopt(reload(replace(settings, flags=flags), keep=self._refused))

    async def _on_save(self, paths: set[Path]) -> None:
        workspace, old = self._workspace, self._host.settings
        kinds = {path: kind for path in sorted(paths) if (kind := change_kind(old, path))}
        try:
            for path, kind in kinds.items():
                await self._submit_change(path, kind)
            # The old settings, and so their guards, stay in force while the user is asked.
            self._adopt(await self._with_trust(reload(old, keep=self._refused)))
        except SettingsError as error:
            cause = str(error).removesuffix(".")
            workspace.emit(Noticed(f"{cause}. The last good settings stay in force.", "error"))
        else:
            if names := [abbreviate(p, old.project) for p in kinds if p not in self._refused]:
                workspace.emit(Noticed(f"Reloaded {', '.join(names)}."))

    async def _submit_change(self, path: Path, kind: str) -> None:
        self._refused.add(path)
        fields = {"source": kind, "file_path": str(path)}
        hooks = await self._workspace.fire("ConfigChange", fields, match=kind)
        if hooks.blocked is None:
            self._refused.discard(path)
        else:
            name = abbreviate(path, self._host.settings.project)
            notice = f"A hook refused the change to {name}: {hooks.blocked}"
            self._workspace.emit(Noticed(notice, "warning"))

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
        if self._watcher:
            self.watch()
        self._on_change()

    async def _with_trust(self, settings: Settings) -> Settings:
        """`settings`, with what the project wants if the user agrees to it."""
        if not settings.withheld or settings.withheld == self._declined:
            return settings
        wishes = "\n".join((_TRUST_MEANS, "", *settings.withheld))
        title = f"Trust {abbreviate(settings.project)}?"
        answer = await self._workspace.ask(ChoiceAsked(title, (Text(wishes),), _TRUST_CHOICES))
        if answer and answer.choice == "y":
            store.trust(settings)
            return reload(settings, keep=self._refused)
        self._declined = settings.withheld
        heading = "Skipped, since this project is not trusted (--trust allows them):"
        self._workspace.emit(Noticed("\n".join([heading, *withheld(settings)]), "warning"))
        return settings

    def _connect_servers(self) -> None:
        running = self._host.running(McpTools)
        if running or self._host.settings.mcp_servers:
            self._host.service(McpTools).connect()

    def _warn(self, already: tuple[str, ...]) -> None:
        for warning in self._host.settings.warnings:
            if warning not in already:
                self._workspace.emit(Noticed(warning, "warning"))
