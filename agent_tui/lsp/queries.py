"""The questions that can be put to a language server, and the places that it answers with."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agent_tui.events.values import Json
from agent_tui.lsp.catalog import LspError
from agent_tui.lsp.client import LanguageClient
from agent_tui.lsp.documents import path_of

Operation = Literal[
    "goToDefinition",
    "findReferences",
    "hover",
    "documentSymbol",
    "workspaceSymbol",
    "goToImplementation",
    "prepareCallHierarchy",
    "incomingCalls",
    "outgoingCalls",
]

_CALL_HIERARCHY = ("textDocument/prepareCallHierarchy", "callHierarchyProvider")
_METHODS: dict[Operation, tuple[str, str]] = {  # with the capability that announces each
    "goToDefinition": ("textDocument/definition", "definitionProvider"),
    "findReferences": ("textDocument/references", "referencesProvider"),
    "hover": ("textDocument/hover", "hoverProvider"),
    "documentSymbol": ("textDocument/documentSymbol", "documentSymbolProvider"),
    "workspaceSymbol": ("workspace/symbol", "workspaceSymbolProvider"),
    "goToImplementation": ("textDocument/implementation", "implementationProvider"),
    "prepareCallHierarchy": _CALL_HIERARCHY,
    "incomingCalls": _CALL_HIERARCHY,
    "outgoingCalls": _CALL_HIERARCHY,
}
_KIND_NAMES = (
    *("file", "module", "namespace", "package", "class", "method", "property", "field"),
    *("constructor", "enum", "interface", "function", "variable", "constant", "string", "number"),
    *("boolean", "array", "object", "key", "null", "enum member", "struct", "event", "operator"),
    "type parameter",
)
_KINDS = dict(enumerate(_KIND_NAMES, 1))


class Place(NamedTuple):
    path: Path
    line: int  # from 0
    offset: int  # in the server's code units
    label: str = ""


def supports(client: LanguageClient, operation: Operation) -> bool:
    return client.capabilities.get(_METHODS[operation][1]) not in (None, False)


async def _ask(client: LanguageClient, operation: Operation, params: Json) -> list[Any]:
    if not supports(client, operation):
        offered = ", ".join(each for each in _METHODS if supports(client, each))
        raise LspError(f"{client.name} has no {operation}. It has: {offered}.")
    answer = await client.request(_METHODS[operation][0], params)
    return answer if isinstance(answer, list) else [answer] if answer else []


async def hover(client: LanguageClient, at: Json) -> str:
    """As Markdown."""
    parts = []
    for answer in await _ask(client, "hover", at):
        contents = answer.get("contents") if isinstance(answer, dict) else None
        for part in contents if isinstance(contents, list) else [contents]:
            match part:
                case {"language": language, "value": code}:
                    parts.append(f"```{language}\n{code}\n```")
                case {"value": str(text)} | str(text):
                    parts.append(text)
    return "\n\n".join(parts).strip()


async def places(client: LanguageClient, operation: Operation, params: Json) -> list[Place]:
    if operation == "findReferences":
        params = params | {"context": {"includeDeclaration": True}}
    entries = await _ask(client, operation, params)
    asked_about = params.get("textDocument", {}).get("uri", "")
    try:
        if operation in ("incomingCalls", "outgoingCalls"):
            entries = [
                entry
                for item in entries
                for call in await client.request(f"callHierarchy/{operation}", {"item": item}) or ()
                for entry in _ends_of(call)
            ]
        found = dict.fromkeys(each for entry in entries for each in _places_in(entry, asked_about))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise LspError(f"{client.name} gave a malformed answer: {error!r}") from error
    return list(found) if operation == "workspaceSymbol" else sorted(found)  # that one is ranked


def _ends_of(call: Json) -> list[Json]:
    """A callee is shown where it is defined, and a caller at each of its calls."""
    if "to" in call:
        return [call["to"]]
    caller = call["from"]
    return [caller | {"selectionRange": each} for each in call.get("fromRanges") or ()] or [caller]


def _places_in(entry: Json, default_uri: str, parent: str = "") -> Iterator[Place]:
    """Takes a location, a link, a call-hierarchy item and all three forms of symbol."""
    where = entry.get("location") or entry
    path = path_of(where.get("uri") or where.get("targetUri") or default_uri)
    span = where.get("selectionRange") or where.get("targetSelectionRange") or where.get("range")
    start = span["start"] if span else {"line": 0, "character": 0}
    name = ".".join(filter(None, (parent, entry.get("name"))))
    kind = _KINDS.get(entry.get("kind", 0), "")
    if path:
        yield Place(path, int(start["line"]), int(start["character"]), f"{kind} {name}".strip())
    for child in entry.get("children") or ():
        yield from _places_in(child, default_uri, name)
