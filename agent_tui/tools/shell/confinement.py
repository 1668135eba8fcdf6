"""A session's sandbox: its temporary folder, its questions about hosts, and its explanations."""

import asyncio
import re
import tempfile
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agent_tui.events.durable import Noticed
from agent_tui.events.live import ChoiceAsked
from agent_tui.events.values import Choice, Text
from agent_tui.permissions.patterns import host_matches
from agent_tui.sandbox.defaults import limits_for
from agent_tui.sandbox.launch import LOOPBACK, Launch, enclose
from agent_tui.sandbox.limits import Bounds, SandboxError
from agent_tui.sandbox.proxy import Proxy, Refusal
from agent_tui.settings import store
from agent_tui.settings.values import SettingsError
from agent_tui.tools.base import ToolError
from agent_tui.tools.shell.state import working_folders
from agent_tui.tools.workspace import Host, Workspace

_REMEMBERED = "sandbox_domains"

_CHOICES = (
    Choice("y", "allow for this session"),
    Choice("a", "always allow in this project"),
    Choice("n", "deny"),
)
_SIGNS = {
    re.compile("Read-only file system|Device or resource busy"): (
        "it can write only in the working folders and $TMPDIR, and not to git's hooks and config "
        "or agent settings"
    ),
    re.compile("Permission denied|Operation not permitted"): (
        "it hides credentials and what the user's rules deny, and allows no Unix sockets"
    ),
    re.compile("is unreachable|Connection refused|Failed to connect|name resolution"): (
        "it reaches other hosts, and servers that other commands run, only through $HTTPS_PROXY"
    ),
}


class Confined(NamedTuple):
    """One command's sandbox."""

    launch: Launch
    proxy: Proxy
    workspace: Workspace

    @staticmethod
    def unavailable(cause: str) -> ToolError:
        return ToolError(
            f"Nothing was run: the sandbox is on but does not work here: {cause}. "
            "The user can fix that, or turn it off with /sandbox."
        )

    def explain(self, printed: str, failed: bool) -> list[str]:
        """Notes on what the sandbox stopped, or may have."""
        notes = [f"The sandbox blocked a connection: {why}." for why in self.proxy.refused.values()]
        if failed or "Read-only file system" in printed:
            notes += [
                f"The sandbox may be the cause: {limit}."
                for sign, limit in _SIGNS.items()
                if sign.search(printed)
            ]
        notes = notes[:10]
        if notes:
            self.workspace.emit(Noticed(" ".join(notes), "warning"))
        if notes and self.workspace.host.settings.sandbox.allow_unsandboxed:
            notes.append(
                "If the task needs that, ask the user by setting dangerouslyDisableSandbox."
            )
        return notes


class Confinement:
    """A host's service."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._temporary = tempfile.TemporaryDirectory(
            prefix="agent-tui-", ignore_cleanup_errors=True
        )
        self._approved = set(store.remembered(host.settings.project, _REMEMBERED))

    async def aclose(self) -> None:
        await asyncio.to_thread(self._temporary.cleanup)

    def domains(self) -> tuple[list[str], list[str]]:
        """The patterns that are allowed, and those that are denied."""
        own, policy = self._host.settings.sandbox, self._host.policy
        approved = () if own.strict_allowlist else sorted(self._approved)
        allowed = [*own.allowed_domains, *policy.domains("allow"), *approved]
        return allowed, [*own.denied_domains, *policy.domains("deny")]

    async def limits(self, workspace: Workspace) -> Bounds:
        host, folders = self._host, working_folders(workspace)

        def gather() -> Bounds:
            own = Bounds(
                writable=(Path(self._temporary.name),),
                read_only=tuple(host.policy.denied_paths(writes=True)),
                hidden=tuple(host.policy.denied_paths()),
                visible=(host.log.output_folder,),
            )
            return limits_for(host.settings, folders, own)

        return await asyncio.to_thread(gather)

    async def enter(self, command: str, workspace: Workspace, cleanup: ExitStack) -> Confined:
        proxy = Proxy(partial(self._admit, command, workspace))
        # Loopback is the sandbox's own, unless the user allowed the machine's by name.
        direct = [
            name for name in LOOPBACK if name not in self._host.settings.sandbox.allowed_domains
        ]

        def tell(text: str) -> None:
            workspace.emit(Noticed(text, "warning"))
            workspace.tell("notice:sandbox", text)

        try:
            launch = enclose(await self.limits(workspace), proxy, direct, cleanup, tell)
        except SandboxError as error:
            raise Confined.unavailable(str(error)) from None
        launch.env["TMPDIR"] = self._temporary.name
        return Confined(launch, proxy, workspace)

    async def _admit(self, command: str, workspace: Workspace, host: str) -> None:
        settings = self._host.settings
        allowed, denied = self.domains()
        if any(host_matches(pattern, host) for pattern in denied):
            raise Refusal(f"{host} is denied by the user's settings")
        if any(host_matches(pattern, host) for pattern in allowed):
            return
        if settings.sandbox.strict_allowlist:
            raise Refusal(f"{host} is not among the allowed domains")
        answer = None
        if workspace.mode != "dontAsk":
            title = f"Let sandboxed commands reach {host}?"
            with suppress(TimeoutError):
                async with asyncio.timeout(settings.approval_timeout):
                    answer = await workspace.ask(
                        ChoiceAsked(title, (Text(command, "bash"),), _CHOICES)
                    )
        if answer is None:
            raise Refusal(f"{host} is not among the allowed domains, and nobody approved it")
        if answer.choice not in ("y", "a"):
            raise Refusal(f"the user denied {host}")
        self._approved.add(host)
        if answer.choice == "a":
            try:
                await asyncio.to_thread(store.remember, settings.project, _REMEMBERED, host)
            except SettingsError as error:
                workspace.emit(Noticed(str(error), "warning"))
