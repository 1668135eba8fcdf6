"""Glob: find files by name."""

import os
import re
import stat
import threading
import time
from contextlib import suppress
from pathlib import Path

from agent_tui.permissions.access import Access
from agent_tui.system.imports import preload
from agent_tui.system.text import counted
from agent_tui.system.walk import ODD_NAMES, entries
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.files import globs
from agent_tui.tools.files.disk import SEARCH_SECONDS, Argument, explained, stoppable
from agent_tui.tools.files.paging import listing
from agent_tui.tools.workspace import Workspace

_SHOWN = 100


class GlobInput(Input, frozen=True):
    pattern: Argument
    path: Argument = ""


class Glob(Tool[GlobInput]):
    name = "Glob"
    description = (
        "Find files by a pattern such as **/*.{ts,tsx}, under path or the working folder. "
        "Gives the newest 100, and skips what git ignores."
    )
    input_type = GlobInput
    concurrent = True

    def target(self, args: GlobInput, workspace: Workspace) -> str:
        return workspace.shorten(workspace.resolve(args.path) / args.pattern)

    def access(self, args: GlobInput, workspace: Workspace) -> Access:
        return Access(reads=(_divide(args, workspace)[0],))

    async def run(self, args: GlobInput, call: Call) -> Result:
        workspace = call.workspace
        root, pattern = _divide(args, workspace)
        with explained(root, workspace):
            if not stat.S_ISDIR(root.stat().st_mode):
                raise ToolError(f"{workspace.shorten(root)} is not a folder.")
        await preload("rignore")
        await preload("wcmatch.glob")
        notes: set[str] = set()
        names, more = await stoppable(lambda stop: _find(root, pattern, workspace, stop, notes))
        text = "\n".join(names) or "No files match. Those that git ignores are skipped."
        if more:
            notes.add("More files match. Narrow the pattern or the path.")
        return Result(
            text + "".join(f"\n({note})" for note in sorted(notes)),
            "over " * more + counted(len(names), "file"),
            response={"filenames": names, "numFiles": len(names), "truncated": more},
        )


def _divide(args: GlobInput, workspace: Workspace) -> tuple[Path, str]:
    """The folder that the pattern cannot leave, which the rules judge, and the pattern below it."""
    fixed = re.split(r"[*?{\\]", args.pattern)[0]
    while True:
        fixed = fixed[: fixed.rfind("/") + 1]
        root = workspace.resolve(args.path) / os.path.expanduser(fixed)
        if "[" not in fixed or os.path.isdir(root):  # "app/[id]/" is as likely a name as a class
            return root, args.pattern[len(fixed) :] or "*"
        fixed = fixed[:-1]


def _find(
    root: Path, pattern: str, workspace: Workspace, abandoned: threading.Event, notes: set[str]
) -> tuple[list[str], bool]:
    matches = globs.matcher([pattern])
    depth = None if "**" in pattern else pattern.count("/") + 1
    deadline = time.monotonic() + SEARCH_SECONDS
    found = []
    for entry in entries(root, depth, lambda: notes.add(ODD_NAMES)):
        if abandoned.is_set() or time.monotonic() > deadline:
            raise ToolError(f"The search took over {SEARCH_SECONDS} s. Narrow the path.")
        if matches(entry):
            with suppress(OSError):
                status = os.stat(f"{root}/{entry}")
                if not stat.S_ISDIR(status.st_mode):
                    found.append((-status.st_mtime_ns, entry))
    paths = (root / entry for _, entry in sorted(found))
    names = map(workspace.shorten, filter(workspace.host.policy.may_read, paths))
    return listing(names, 0, _SHOWN, workspace.result_limit)
