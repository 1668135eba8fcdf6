"""Read: a text file by pages, an image, a PDF, a notebook or a folder's listing."""

import asyncio
import os
import stat
import threading
from itertools import takewhile
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from agent_tui.events.durable import Replied
from agent_tui.permissions.access import Access
from agent_tui.system.isolation import isolated
from agent_tui.system.text import GUESSED, counted, decode, is_guess
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.files import media, notebooks
from agent_tui.tools.files.chunks import LARGEST, chunks, open_text
from agent_tui.tools.files.disk import (
    MB,
    Argument,
    explained,
    require_file,
    require_small,
    sized,
    stoppable,
)
from agent_tui.tools.files.line_ends import with_line_feeds
from agent_tui.tools.files.paging import Page, listing, page
from agent_tui.tools.files.seen import SeenFiles
from agent_tui.tools.workspace import Workspace

_LARGEST_MEDIA = 64 * MB
_BINARY = "It is a binary file, or UTF-16 without a byte-order mark. Use a shell command."


class ReadInput(Input, frozen=True):
    file_path: Argument
    offset: Annotated[int, Meta(ge=0, description="First line, from 1")] = 1
    limit: Annotated[int, Meta(ge=1, le=2**31)] = 2000
    pages: Annotated[str, Meta(description='Of a PDF: "3" or "1-5"')] | None = None

    @property
    def first(self) -> int:
        return max(self.offset, 1)


class Read(Tool[ReadInput]):
    name = "Read"
    description = (
        "Read a text file, image, PDF or notebook, or list a folder. Gives up to 2000 lines, "
        "each after its number and an arrow (12→), which are not part of the file."
    )
    input_type = ReadInput
    concurrent = True

    def target(self, args: ReadInput, workspace: Workspace) -> str:
        return workspace.shorten(workspace.resolve(args.file_path))

    def access(self, args: ReadInput, workspace: Workspace) -> Access:
        return Access(reads=(workspace.resolve(args.file_path),))

    async def run(self, args: ReadInput, call: Call) -> Result:
        workspace = call.workspace
        path = workspace.resolve(args.file_path)
        suffix, room = path.suffix.lower(), workspace.result_limit
        with explained(path, workspace):
            status = path.stat()
            if stat.S_ISDIR(status.st_mode):
                return await asyncio.to_thread(_folder, path, args, workspace)
            require_file(path.name, status)
            if suffix in media.IMAGE_SUFFIXES or suffix == ".pdf":
                require_small(path.name, status, _LARGEST_MEDIA, "to read")
                if suffix != ".pdf":
                    return await isolated(media.read_image, path)
                as_text = not _takes_documents(workspace)
                return await isolated(media.read_pdf, path, args.pages, as_text)
            large = status.st_size > LARGEST
            data = b"" if large else await sized(status.st_size, lambda: _start_of(path))
            result = None  # a damaged notebook is shown as text, so that Edit can mend it
            if suffix == ".ipynb" and status.st_size <= _LARGEST_MEDIA:
                result = await isolated(notebooks.read_notebook, path, args.first, args.limit, room)
            if large:
                return result or await stoppable(lambda stop: _large(path, args, room, stop))
            result = result or await sized(len(data), lambda: _text(path, data, args, room))
        workspace.service(SeenFiles).note(path, data)
        return result


def _start_of(path: Path) -> bytes:
    """Bounded, and never waiting: a file of the kernel's claims no size, and may have no end."""
    with open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as f:
        data = b""
        while len(data) <= LARGEST and (more := f.read(max(os.fstat(f.fileno()).st_size, 2**16))):
            data += more
    return data


def _takes_documents(workspace: Workspace) -> bool:
    """Other makers' servers reject a PDF, and would go on rejecting the history that holds it."""
    reply = workspace.host.log.latest(Replied, workspace.agent)
    return reply is not None and "claude" in reply.model


def _text(path: Path, data: bytes, args: ReadInput, room: int) -> Result:
    if (decoded := decode(data)) is None:
        raise ToolError(_BINARY)
    found = page([with_line_feeds(decoded.text)], args.first, args.limit, room)
    return _result(path, found, decoded.encoding)


def _large(path: Path, args: ReadInput, room: int, abandoned: threading.Event) -> Result:
    with open(path, "rb") as file:
        if (stream := open_text(file)) is None:
            raise ToolError(_BINARY)
        wanted = takewhile(lambda _: not abandoned.is_set(), chunks(stream))
        return _result(path, page(wanted, args.first, args.limit, room), stream.encoding)


def _result(path: Path, found: Page, encoding: str) -> Result:
    text = found.text
    if is_guess(encoding):
        text += f"\n(This file is not UTF-8. {GUESSED})"
    file = {"filePath": str(path), "content": "\n".join(found.lines), "numLines": len(found.lines)}
    return Result(text, counted(len(found.lines), "line"), response={"type": "text", "file": file})


def _folder(path: Path, args: ReadInput, workspace: Workspace) -> Result:
    with os.scandir(path) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    names = (
        entry.name + "/" * os.path.isdir(entry)
        for entry in entries
        if workspace.host.policy.may_read(entry.path)
    )
    shown, more = listing(names, args.first - 1, args.limit, workspace.result_limit)
    note = f"\n(More follows: use offset={args.first + len(shown)}.)" if more else ""
    return Result("\n".join(shown) + note or "(No entries.)", counted(len(shown), "name"))
