"""The errors that an edit caused."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent_tui.lsp.changes import catch_up
from agent_tui.lsp.client import Document, LanguageClient
from agent_tui.lsp.documents import Source

WAIT = 3  # seconds for each version of a file
_SHORT_WAIT = 1  # after a silence: some servers say nothing while a file stays clean
_QUIET = 0.1  # some publish syntax errors first, and type errors just after
_CHECK_STARTS = 0.4  # at most this long after a save
_ERROR = 1


class Problem(NamedTuple):
    line: int  # from 1, like `column`
    column: int
    message: str
    code: str  # the line's text

    @property
    def kind(self) -> str:
        """What stays the same when lines move. Some messages quote a line number."""
        return re.sub(r"\b\d+\b", "", self.message)


async def caused_by_edit(
    client: LanguageClient, path: Path, before: Source, after: Source
) -> list[Problem]:
    """Empty also where the server does not tell in time."""
    await catch_up(client, but_for=path)  # or what a command just wrote would seem undefined
    old: list[Problem] | None = []
    patience: float = WAIT
    if before.text:
        document = client.show(path, before)
        if document.ignored:
            patience = _SHORT_WAIT
        elif not document.published.is_set():
            await _published(document, WAIT)
        old = _errors(document, client.encoding)
    document = client.show(path, after)
    client.notify("textDocument/didSave", {"textDocument": {"uri": path.as_uri()}})
    if old is None:
        document.ignored = True
        return []
    if client.checks_on_save:
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT):
                await asyncio.sleep(_CHECK_STARTS)
                await client.idle()
        patience = _QUIET
    if not await _published(document, patience):
        return []
    return added(old, _errors(document, client.encoding) or [])


def added(old: list[Problem], new: list[Problem]) -> list[Problem]:
    """Of several alike, those on lines that did not have it before are the new ones."""
    excess = Counter(each.kind for each in new) - Counter(each.kind for each in old)
    known = {(each.kind, each.code) for each in old}
    found = []
    for each in sorted(new, key=lambda each: (each.kind, each.code) in known):
        if excess[each.kind]:
            excess[each.kind] -= 1
            found.append(each)
    return sorted(found)


async def _published(document: Document, seconds: float) -> bool:
    try:
        await asyncio.wait_for(document.published.wait(), seconds)
    except TimeoutError:
        document.ignored = True
        return False
    await asyncio.sleep(_QUIET)
    return True


def _errors(document: Document, encoding: str) -> list[Problem] | None:
    if document.diagnostics is None:
        return None
    problems = []
    for each in document.diagnostics:
        match each:
            case {"range": {"start": {"line": int(line), "character": int(offset)}}} if (
                each.get("severity") or _ERROR
            ) == _ERROR:
                column = document.source.column(line, offset, encoding)
                code = document.source.line(line).strip()
                problems.append(Problem(line + 1, column + 1, str(each.get("message")), code))
    return problems
