"""The steps that Write, Edit and NotebookEdit share: check, show, keep a copy, write."""

import os
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from agent_tui.events.values import Diff, Json, View
from agent_tui.permissions.access import Access
from agent_tui.system.diffs import MOST_LINES, Patch
from agent_tui.system.secrets import MASK, redact
from agent_tui.system.text import GUESSED, Decoded, decode, is_guess
from agent_tui.tools.base import Call, InputT, Result, Tool, ToolError
from agent_tui.tools.files.chunks import LARGEST
from agent_tui.tools.files.disk import MB, explained, require_file, require_small, sized
from agent_tui.tools.files.line_ends import with_line_feeds
from agent_tui.tools.files.seen import SeenFiles
from agent_tui.tools.lsp import LanguageServers
from agent_tui.tools.workspace import Workspace


@dataclass(frozen=True)
class Revision:
    text: str
    report: str  # for the model
    response: Json  # for hooks
    shown: tuple[str, str] | None = None  # what people should compare, if not the two files


@dataclass(frozen=True)
class _Plan:
    old_data: bytes | None
    old_text: str
    data: bytes
    revision: Revision
    patch: Patch


class EditingTool(Tool[InputT]):
    @abstractmethod
    def path(self, args: InputT) -> str:
        """The file, as the model named it."""

    @abstractmethod
    def revise(self, args: InputT, text: str | None) -> Revision:
        """What becomes of the file's `text`, which is None if there is no such file."""

    def target(self, args: InputT, workspace: Workspace) -> str:
        return workspace.shorten(workspace.resolve(self.path(args)))

    def access(self, args: InputT, workspace: Workspace) -> Access:
        return Access(writes=(workspace.resolve(self.path(args)),))

    async def preview(self, args: InputT, call: Call) -> tuple[View, ...]:
        plan = await self._plan(args, call.workspace)
        return (Diff(self.target(args, call.workspace), plan.patch.text),)

    async def run(self, args: InputT, call: Call) -> Result:
        workspace, host = call.workspace, call.workspace.host
        path, name = workspace.resolve(self.path(args)), self.target(args, workspace)
        plan = await self._plan(args, workspace)
        with explained(path, workspace):
            await sized(len(plan.data) + len(plan.old_text), lambda: _keep(plan, workspace))
            # No await from this last look to the write, so neither Esc nor a tool comes between.
            if _current(path, name) != plan.old_data:
                raise ToolError(f"{name} changed just now. Read it again.")
            host.checkpoints.writer.edit(Path(os.path.realpath(path)), plan.old_data, plan.data)
        workspace.service(SeenFiles).note(path, plan.data)

        report = f"{name}: {plan.revision.report}"
        if servers := host.running(LanguageServers):
            errors = await servers.new_errors(path, plan.old_text, plan.revision.text)
            report = f"{report}\n{errors}".rstrip()
        response = {"filePath": str(path), "structuredPatch": _structured(plan.patch)}
        views = (Diff(name, plan.patch.text),)
        return Result(report, plan.patch.summary, views, response=response | plan.revision.response)

    async def _plan(self, args: InputT, workspace: Workspace) -> _Plan:
        path, name = workspace.resolve(self.path(args)), self.target(args, workspace)
        with explained(path, workspace):
            old_data = _current(path, name)
            if old_data is not None:
                workspace.service(SeenFiles).require_current(path, old_data)
            return await sized(len(old_data or b""), lambda: self._revised(args, name, old_data))

    def _revised(self, args: InputT, name: str, old_data: bytes | None) -> _Plan:
        if (decoded := decode(old_data or b"")) is None:
            raise ToolError(f"{name} is not a text file.")
        old_text = with_line_feeds(decoded.text)
        _require_editable(name, old_data or b"", old_text)
        if MASK in repr(args) and redact(old_text) != old_text:
            raise ToolError(
                f"Where you see {MASK}, {name} holds the real key, which this would destroy. "
                "Edit the text around it, and leave those words out of your input."
            )
        try:
            revision = self.revise(args, None if old_data is None else old_text)
            text = revision.text.replace("\n", "\r") if old_text != decoded.text else revision.text
            data = _encode(text, old_data or b"", decoded)
        except ToolError as error:
            if is_guess(decoded.encoding):
                raise ToolError(f"{error}\n(This file is not UTF-8. {GUESSED})") from None
            raise
        _require_editable(name, data, revision.text)
        patch = Patch(*revision.shown or (old_text, revision.text))
        return _Plan(old_data, old_text, data, revision, patch)


def _keep(plan: _Plan, workspace: Workspace) -> None:
    try:
        for data in (plan.old_data or b"", plan.data):
            workspace.host.checkpoints.copies.keep(data)
    except OSError as error:
        raise ToolError(
            f"Nothing was written, since no copy could be kept for undo: {error.strerror}."
        ) from None


def _current(path: Path, name: str) -> bytes | None:
    try:
        require_file(name, status := path.stat())
    except FileNotFoundError:
        if os.path.lexists(os.path.realpath(path)):  # "missing/../file" must not pass for new
            raise
        return None
    if not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only.")
    require_small(name, status, LARGEST, "to edit")
    return path.read_bytes()


def _require_editable(name: str, data: bytes, text: str) -> None:
    """Past these sizes, the change could be neither shown nor undone."""
    if len(data) > LARGEST or text.count("\n") > MOST_LINES:
        raise ToolError(
            f"{name} is too large to edit, or would be: the limits are {MOST_LINES:,} lines "
            f"and {LARGEST // MB} MB. Use a shell command."
        )


def _encode(text: str, old_data: bytes, old: Decoded) -> bytes:
    """With the encoding, byte order and mark that give `old_data` back exactly."""
    orders = ("_le", "_be") if old.encoding in ("utf_16", "utf_32") else ("",)
    for codec in (old.encoding + order for order in orders):
        for mark in ("", "\ufeff"):
            if (mark + old.text).encode(codec, "replace") == old_data:
                try:
                    return (mark + (text.removeprefix(mark) if mark else text)).encode(codec)
                except UnicodeEncodeError as error:
                    raise ToolError(
                        f"The file's encoding, {old.encoding}, has no "
                        f"{error.object[error.start]!r}. Write that as an escape, "
                        "or convert the file first."
                    ) from None
    raise ToolError(f"Saving the file as {old.encoding} would alter other parts of it.")


def _structured(patch: Patch) -> list[Json]:
    return [
        {
            "oldStart": hunk.old.start + 1,
            "oldLines": len(hunk.old),
            "newStart": hunk.new.start + 1,
            "newLines": len(hunk.new),
            "lines": hunk.lines,
        }
        for hunk in patch.hunks
    ]
