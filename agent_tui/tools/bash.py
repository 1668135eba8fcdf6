"""Bash: run a shell command."""

from contextlib import ExitStack
from typing import Annotated

from msgspec import Meta, field

from agent_tui.events.values import Text, View
from agent_tui.permissions.access import Access
from agent_tui.system.imports import preload
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.shell.command import Command
from agent_tui.tools.shell.state import ShellState
from agent_tui.tools.workspace import Workspace

Milliseconds = Annotated[float, Meta(ge=0, description="Milliseconds until it is killed")]


class BashInput(Input, frozen=True):
    command: str
    description: str = ""
    timeout: Milliseconds | None = None
    run_in_background: bool = False
    unsandboxed: Annotated[
        bool, Meta(description="Only after the sandbox has blocked it; the user is asked")
    ] = field(default=False, name="dangerouslyDisableSandbox")


class Bash(Tool[BashInput]):
    name = "Bash"
    description = (
        "Run a bash command, with no stdin or terminal. The directory and exported variables carry "
        "over to later calls. Long output is cut in the middle and saved whole. Use "
        "run_in_background for servers and long work; a slow command with no timeout moves there "
        "by itself. You are told when a job ends, so don't poll."
    )
    input_type = BashInput

    def target(self, args: BashInput, workspace: Workspace) -> str:
        return args.command

    def access(self, args: BashInput, workspace: Workspace) -> Access:
        if not args.command.strip():
            raise ToolError("The command is empty.")
        if "\0" in args.command:
            raise ToolError(r"A command cannot hold a NUL character. Write it as printf '\0'.")
        state, sandboxed = workspace.service(ShellState), _sandboxed(args, workspace)
        redefined = state.redefined(args.command, sandboxed)
        if workspace.host.settings.sandbox.enabled and not sandboxed:
            # Sandboxed commands, which nobody approved, may have planted what it would run.
            redefined = frozenset("*")
        return Access(command=args.command, cwd=state.cwd, sandboxed=sandboxed, redefined=redefined)

    async def preview(self, args: BashInput, call: Call) -> tuple[View, ...]:
        workspace = call.workspace
        cwd = workspace.service(ShellState).cwd
        outside = workspace.host.settings.sandbox.enabled and not _sandboxed(args, workspace)
        facts = (
            f"The model says: {args.description}" if args.description else "",
            f"Runs in {workspace.shorten(cwd)}." if cwd != workspace.cwd else "",
            "Runs in the background." if args.run_in_background else "",
            "Runs outside the sandbox." if outside else "",
        )
        return (Text(args.command, "bash"), *map(Text, filter(None, facts)))

    async def run(self, args: BashInput, call: Call) -> Result:
        workspace, settings = call.workspace, call.workspace.host.settings
        sandboxed = self.access(args, workspace).sandboxed
        workspace.service(ShellState).require_cwd()
        with ExitStack() as cleanup:
            confined = None
            if sandboxed:
                await preload("agent_tui.tools.shell.confinement")
                from agent_tui.tools.shell.confinement import Confinement

                sandbox = workspace.host.service(Confinement)
                confined = await sandbox.enter(args.command, workspace, cleanup)
            try:
                command = Command(args.command, call, cleanup, confined)
            except OSError as error:
                raise ToolError(f"The shell could not be started: {error}") from None
        if args.run_in_background:
            return command.background("Started in the background")
        if args.timeout:
            seconds = min(
                args.timeout / 1000, max(settings.bash_max_timeout, settings.bash_timeout)
            )
            return await command.foreground(seconds, kill_late=True)
        return await command.foreground(settings.bash_timeout, kill_late=False)


def _sandboxed(args: BashInput, workspace: Workspace) -> bool:
    sandbox = workspace.host.settings.sandbox
    if not sandbox.enabled or (args.unsandboxed and sandbox.allow_unsandboxed):
        return False
    excluded = sandbox.excluded_commands
    return not (excluded and workspace.host.policy.command_matches(excluded, args.command))
