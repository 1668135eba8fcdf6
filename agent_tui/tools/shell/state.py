"""What one command leaves for the next: its directory and its exports. Never stored."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agent_tui.tools.base import ToolError
from agent_tui.tools.shell.script import Report
from agent_tui.tools.workspace import Workspace

_UNATTENDED = {"PAGER": "cat", "GIT_PAGER": "cat", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0"}
_LARGEST_EXPORT = 100_000  # a longer one would keep every later shell from starting

_OWN = re.compile(r"_|PWD|OLDPWD|SHLVL|__command|__status")
# These change how bash reads a command, so what ran would not be what was judged.
_NEVER_KEPT = re.compile(
    r"BASH.*|ENV|SHELLOPTS|PS4|CDPATH|GLOBIGNORE|EXECIGNORE|IFS|POSIXLY_CORRECT"
)
# Variables that can make a read-only program ("*": any) run or read something else.
_STEERING = {
    "*": re.compile(r"(LD|DYLD)_.*|GCONV_PATH|LOCPATH|HOME|XDG_CONFIG_HOME|.*PAGER|LESS.*"),
    "git": re.compile(r"GIT_(?!AUTHOR_|COMMITTER_).*|GNUPGHOME"),
    "rg": re.compile(r"RIPGREP_.*"),
    "grep": re.compile(r"GREP_OPTIONS"),
    "python": re.compile(r"PYTHON(HOME|PATH|STARTUP)"),
    "node": re.compile(r"NODE_OPTIONS"),
}


class ShellState:
    """A workspace's service. Exports made in the sandbox stay in the sandbox."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._moved_to: Path | None = None
        self._exports: dict[str, str | None] = {}
        self._sandbox_exports: dict[str, str | None] = {}

    @property
    def cwd(self) -> Path:
        return self._moved_to or self._workspace.cwd

    def require_cwd(self) -> None:
        """A command that was meant for a folder that is gone must not run in another."""
        if not os.path.isdir(gone := self.cwd):
            self._moved_to = None
            now = "" if self.cwd == gone else f" The shell is now in {self.cwd}."
            raise ToolError(f"Nothing was run: the shell's directory {gone} is gone.{now}")

    def environment(self) -> dict[str, str]:
        """What the settings and hooks add to ours."""
        host = self._workspace.host
        return _UNATTENDED | host.settings.env | host.hooks.exports

    def exports(self, sandboxed: bool) -> dict[str, str | None]:
        """What earlier commands changed in that. None: unset."""
        return self._exports | self._sandbox_exports if sandboxed else self._exports

    def redefined(self, command: str, sandboxed: bool) -> frozenset[str]:
        """The programs that kept exports have changed, which are no longer known to only read."""
        kept = self.exports(sandboxed)
        found = {
            program
            for name, value in kept.items()
            for program, steering in _STEERING.items()
            if value is not None and steering.fullmatch(name)
        }
        if "PATH" in kept:
            found |= self._shadowed(command, kept["PATH"] or "")
        return frozenset(found)

    def keep(self, report: Report, sandboxed: bool) -> list[str]:
        """Returns notes for the model on what could not be kept."""
        exports = self._sandbox_exports if sandboxed else self._exports
        refused = []
        for name, value in report.changes.items():
            if _NEVER_KEPT.fullmatch(name) or len(os.fsencode(value or "")) > _LARGEST_EXPORT:
                refused.append(name)
            elif not _OWN.fullmatch(name):
                self._sandbox_exports.pop(name, None)
                exports[name] = value
        notes = [f"Not kept for later commands: {', '.join(refused)}."] if refused else []
        if report.cwd and report.cwd != self.cwd:
            folders = working_folders(self._workspace)
            if any(report.cwd.is_relative_to(folder.resolve()) for folder in folders):
                self._moved_to = report.cwd
            else:
                self._moved_to = None
                notes.append(f"The shell left the working folders, so it is back in {self.cwd}.")
        return notes

    def _shadowed(self, command: str, path: str) -> set[str]:
        usual = self.environment().get("PATH") or os.environ.get("PATH", os.defpath)
        added = set(path.split(":")) - set(usual.split(":"))
        if not all(map(os.path.isabs, added)):
            return {"*"}  # what it finds depends on where the command goes
        words = set(re.findall(r"[\w.+-]+", re.sub(r"""["'\\]""", "", command)))
        names: set[str] = set()
        for folder in added:
            with suppress(OSError):
                names.update(os.listdir(folder))
        return words & names


def working_folders(workspace: Workspace) -> tuple[Path, ...]:
    settings = workspace.host.settings
    return (workspace.cwd, settings.project, *settings.extra_dirs)
