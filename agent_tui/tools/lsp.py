"""LSP: questions for a language server."""

import asyncio
import os
import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from agent_tui.events.values import Json, Markdown, Table, Text, View
from agent_tui.lsp import queries
from agent_tui.lsp.catalog import LspError, needs_approval, server_for
from agent_tui.lsp.changes import catch_up
from agent_tui.lsp.client import LanguageClient
from agent_tui.lsp.diagnostics import caused_by_edit
from agent_tui.lsp.documents import Source, read_source, source_if_any
from agent_tui.lsp.queries import Operation, Place
from agent_tui.permissions.access import Access
from agent_tui.settings.values import LanguageServer
from agent_tui.system.server_process import log_path
from agent_tui.system.text import counted
from agent_tui.tools.base import Call, Input, Result, Tool, ToolError
from agent_tui.tools.files.disk import Argument
from agent_tui.tools.workspace import Host, Workspace

_MAX_PLACES = 200
_MAX_ERRORS = 10
_MAX_LINE = 200
_ABOUT_SYMBOLS = ("documentSymbol", "workspaceSymbol")


class LanguageServers:
    """The running servers: one for each kind and working folder."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._clients: dict[tuple[tuple[str, ...], Path], LanguageClient] = {}
        self._retired: list[LanguageClient] = []

    def is_running(self, server: LanguageServer, root: Path) -> bool:
        client = self._clients.get((server.command, root))
        return client is not None and client.running

    async def client(self, server: LanguageServer, root: Path) -> LanguageClient:
        """Started if need be, also after a crash."""
        client = self._clients.get((server.command, root))
        if client is None or client.failed or client.server != server:
            self._retired += [client] if client else []
            name = f"lsp-{len(self._clients) + len(self._retired)}-{Path(server.command[0]).name}"
            log = log_path(self._host.log.folder, name)
            client = LanguageClient(server, root, self._host.settings.env, log)
            self._clients[server.command, root] = client
        await client.started()
        return client

    async def new_errors(self, path: Path, before: str, after: str) -> str:
        """A paragraph on the errors that this edit caused, or nothing. It starts no server."""
        path = path.resolve()
        fitting = [
            client
            for client in self._clients.values()
            if client.running and path.suffix in client.server.languages
            if path.is_relative_to(client.root)
        ]
        if not fitting:
            return ""
        client = max(fitting, key=lambda client: len(client.root.parts))
        errors = await caused_by_edit(client, path, Source(before), Source(after))
        lines = [f"{path.name}:{e.line}:{e.column} {e.message[:500]}" for e in errors[:_MAX_ERRORS]]
        if len(errors) > _MAX_ERRORS:
            lines.append(f"and {len(errors) - _MAX_ERRORS} more")
        return "\n".join([f"New errors, from {client.name}:", *lines]) if errors else ""

    async def aclose(self) -> None:
        await asyncio.gather(*(c.aclose() for c in (*self._clients.values(), *self._retired)))


class LspInput(Input, frozen=True, rename="camel"):
    operation: Operation
    file_path: Argument
    line: Annotated[int, Meta(ge=0)] = 0
    character: Annotated[int, Meta(ge=0)] = 0
    query: Annotated[str, Meta(description="A symbol's name; can replace character")] = ""


class Lsp(Tool[LspInput]):
    name = "LSP"
    description = "Ask filePath's language server about code. line and character count from 1."
    input_type = LspInput
    concurrent = True

    def target(self, args: LspInput, workspace: Workspace) -> str:
        where = [workspace.shorten(workspace.resolve(args.file_path))]
        if args.operation not in _ABOUT_SYMBOLS:
            where += [str(number) for number in (args.line, args.character) if number]
        return f"{args.operation} {':'.join(where)} {args.query}".rstrip()

    def access(self, args: LspInput, workspace: Workspace) -> Access:
        command = _risky_start(args, workspace)
        return Access(reads=(workspace.resolve(args.file_path),), command=command)

    async def preview(self, args: LspInput, call: Call) -> tuple[View, ...]:
        text = self.target(args, call.workspace)
        if command := _risky_start(args, call.workspace):
            text += f"\n\nThis starts {command}, which can run code from this project."
        return (Text(text),)

    async def run(self, args: LspInput, call: Call) -> Result:
        workspace, host = call.workspace, call.workspace.host
        try:
            path = _real_path(args, workspace)
            source = await asyncio.to_thread(read_source, path)
            server = server_for(path, host.settings)
            column = None if args.operation in _ABOUT_SYMBOLS else _column(args, source)
            client = await host.service(LanguageServers).client(server, workspace.cwd.resolve())
            await catch_up(client)
            client.show(path, source)
            params: Json = {"textDocument": {"uri": path.as_uri()}}
            if column is not None:
                offset = source.offset(args.line - 1, column, client.encoding)
                params["position"] = {"line": args.line - 1, "character": offset}
            if args.operation == "hover":
                return await _hover(client, params, workspace)
            if args.operation == "workspaceSymbol":
                params = {"query": args.query}
            found = await queries.places(client, args.operation, params)
        except LspError as error:
            raise ToolError(str(error)) from error
        return await _listing(found, client, workspace)


def _real_path(args: LspInput, workspace: Workspace) -> Path:
    return Path(os.path.realpath(workspace.resolve(args.file_path)))


def _risky_start(args: LspInput, workspace: Workspace) -> str | None:
    """The command of a server that this call would start, if that needs approval."""
    host = workspace.host
    with suppress(LspError):
        server = server_for(_real_path(args, workspace), host.settings)
        servers = host.running(LanguageServers)
        running = servers and servers.is_running(server, workspace.cwd.resolve())
        if needs_approval(server, host.settings) and not running:
            return shlex.join(server.command)
    return None


def _column(args: LspInput, source: Source) -> int:
    """From 0. A name is surer than a model's count of characters, so it wins."""
    if not 0 < args.line <= len(source.lines):
        raise ToolError(f"{args.operation} needs a `line` from 1 to {len(source.lines)}.")
    text = source.line(args.line - 1)
    names = re.finditer(rf"(?<!\w){re.escape(args.query)}(?!\w)", text) if args.query else ()
    if starts := [name.start() for name in names]:
        return min(starts, key=lambda start: abs(start + 1 - args.character))
    if not 0 < args.character <= len(text) + 1:
        raise ToolError(
            f"Give a `character` or a `query` that is on line {args.line}: {text[:_MAX_LINE]}"
        )
    return args.character - 1


async def _hover(client: LanguageClient, at: Json, workspace: Workspace) -> Result:
    if queries.supports(client, "goToDefinition"):  # a hover quotes the defining file
        origins = await queries.places(client, "goToDefinition", at)
        if not all(workspace.host.policy.may_read(origin.path) for origin in origins):
            raise ToolError("This symbol is defined in a file that a Read rule denies.")
    text = await queries.hover(client, at)
    if not text:
        return Result("\n".join(["Nothing is known at this position.", *client.caveats]), "nothing")
    return Result(text, client.name, (Markdown(text),))


async def _listing(found: list[Place], client: LanguageClient, workspace: Workspace) -> Result:
    policy = workspace.host.policy
    permitted = {path for path in {place.path for place in found} if policy.may_read(path)}
    places = [place for place in found if place.path in permitted]
    shown = places[:_MAX_PLACES]
    paths = {place.path for place in shown}
    sources = await asyncio.to_thread(lambda: {path: source_if_any(path) for path in paths})
    quotable = {path for path in paths if _reads_freely(path, workspace)}
    rows = []
    for path, line, offset, label in shown:
        source = sources[path] or Source("")
        where = f"{workspace.shorten(path)}:{line + 1}:"
        where += str(source.column(line, offset, client.encoding) + 1)
        rows.append((where, label, source.line(line).strip()[:_MAX_LINE] * (path in quotable)))
    notes = []
    if len(places) > len(shown):
        notes.append(f"{len(places) - len(shown)} more are left out.")
    if len(found) > len(places):
        notes.append("Some results are in files that a Read rule denies, and are left out.")
    notes += client.caveats
    lines = ["  ".join(filter(None, row)) for row in rows] or ["Nothing found."]
    views: tuple[View, ...] = (_table(rows), *map(Text, notes)) if rows else ()
    summary = counted(len(places), "result")
    return Result("\n".join(lines + notes), summary, views)


def _reads_freely(path: Path, workspace: Workspace) -> bool:
    """A file that Read would ask about is named, but not quoted."""
    verdict = workspace.host.policy.judge(
        "Read", {}, Access(reads=(path,)), workspace.mode, workspace.cwd
    )
    return verdict.decision == "allow"


def _table(rows: list[tuple[str, str, str]]) -> Table:
    if any(label for _, label, _ in rows):
        return Table(("Place", "Symbol", "Code"), tuple(rows))
    return Table(("Place", "Code"), tuple((where, code) for where, _, code in rows))
