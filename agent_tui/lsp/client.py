"""One running language server, and what it has been told about the files."""

import asyncio
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent_tui.events.values import Json
from agent_tui.lsp.catalog import LspError
from agent_tui.lsp.documents import Source, path_of
from agent_tui.settings.values import LanguageServer
from agent_tui.system.imports import preload
from agent_tui.system.server_process import serving, with_last_words

if TYPE_CHECKING:
    from agent_tui.lsp.channel import Channel

REQUEST_TIMEOUT = 60  # seconds, for starting too
INDEXING_WAIT = 30  # seconds
_MAX_OPEN = 50
_MAX_COMPLAINT = 400
_OUR_WORK = "agent-tui"  # marks progress with our question, which is not indexing
_ASK_AGAIN = (-32801, -32802)  # the content changed meanwhile; the server cancelled it

_CAPABILITIES = {
    # Some servers count characters whatever they agreed to, so that comes first.
    "general": {"positionEncodings": ["utf-32", "utf-16"]},
    "window": {"workDoneProgress": True},
    "workspace": {
        "configuration": True,
        "symbol": {},
        "didChangeWatchedFiles": {"dynamicRegistration": True},
    },
    "textDocument": {
        "synchronization": {"didSave": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "publishDiagnostics": {"versionSupport": True},
        **{name: {} for name in ("definition", "references", "implementation", "callHierarchy")},
    },
    "experimental": {"serverStatusNotification": True},  # rust-analyzer's word on being ready
}


@dataclass
class Document:
    source: Source
    version: int
    diagnostics: list[Json] | None = None  # the latest that were published
    published: asyncio.Event = field(default_factory=asyncio.Event)  # since the last change
    ignored: bool = False  # we waited for that in vain


class LanguageClient:
    def __init__(self, server: LanguageServer, root: Path, env: dict[str, str], log: Path) -> None:
        self.server, self.root = server, root
        self.name = Path(server.command[0]).name
        self.capabilities: Json = {}
        self.documents: dict[Path, Document] = {}  # the open ones, least recently used first
        self.stamps: dict[str, int] | None = None  # when each file changed, as last told
        self.still_indexing = False
        self._product = ""  # what it calls itself, whatever its command is
        self._complaints: dict[object, str] = {}  # about the project, by progress token
        self._log = log
        self._version = 0
        self._work: set[object] = set()  # what it says that it is busy with
        self._work_reports = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self._asking = asyncio.Lock()  # pyright drops a search for references when another comes
        self._ready = asyncio.Event()
        self._problem = ""
        self._channel: Channel
        self._life = asyncio.create_task(self._live(env))

    @property
    def failed(self) -> bool:
        return bool(self._problem)

    @property
    def running(self) -> bool:
        return self._ready.is_set() and not self.failed

    @property
    def encoding(self) -> str:
        agreed = self.capabilities.get("positionEncoding")
        if agreed in ("utf-8", "utf-16", "utf-32"):
            return str(agreed)
        return "utf-32" if self._product == "pylsp" else "utf-16"  # it counts characters unasked

    @property
    def checks_on_save(self) -> bool:
        """Whether most errors come later than the rest, from a compiler that a save starts."""
        return self._product == "rust-analyzer"

    @property
    def caveats(self) -> list[str]:
        """Why an answer may be incomplete."""
        said = [f"{self.name} says: {each[:_MAX_COMPLAINT]}" for each in self._complaints.values()]
        if self.still_indexing:
            said.append(f"{self.name} is still indexing, so this may be incomplete.")
        return said

    async def started(self) -> None:
        await self._ready.wait()
        if self._problem:
            raise LspError(self._problem)

    async def aclose(self) -> None:
        if self.running:
            with suppress(Exception):
                await asyncio.wait_for(self._channel.request("shutdown", None), 0.25)
                self._channel.notify("exit", None)
        self._life.cancel()
        await asyncio.wait([self._life])

    def show(self, path: Path, source: Source) -> Document:
        """Make `source` the server's view of the file."""
        self._version += 1
        named: Json = {"uri": path.as_uri(), "version": self._version}
        document = self.documents.pop(path, None)
        if document is None:
            document = Document(source, self._version)
            opened = named | {"languageId": self.server.languages[path.suffix], "text": source.text}
            self._channel.notify("textDocument/didOpen", {"textDocument": opened})
        elif document.source != source:
            document.source, document.version = source, self._version
            document.published.clear()
            document.ignored = False
            change = {"textDocument": named, "contentChanges": [{"text": source.text}]}
            self._channel.notify("textDocument/didChange", change)
        self.documents[path] = document
        if len(self.documents) > _MAX_OPEN:
            self.hide(next(iter(self.documents)))
        return document

    def hide(self, path: Path) -> None:
        del self.documents[path]
        self._channel.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    def notify(self, method: str, params: Json) -> None:
        self._channel.notify(method, params)

    async def request(self, method: str, params: Json) -> Any:
        """An answer given while the server was indexing may be partial, so then it asks again."""
        params = params | {"workDoneToken": _OUR_WORK}
        await self._await_indexing()
        reports = self._work_reports
        answer = await self._ask(method, params)
        if self._work_reports != reports and not self.still_indexing:
            await self._await_indexing()
            answer = await self._ask(method, params)
        return answer

    async def idle(self) -> None:
        await self._idle.wait()

    async def _await_indexing(self) -> None:
        """Work that has outlasted one wait is not waited for again."""
        if self._work and not self.still_indexing:
            try:
                await asyncio.wait_for(self.idle(), INDEXING_WAIT)
            except TimeoutError:
                self.still_indexing = True

    async def _ask(self, method: str, params: Json) -> Any:
        from agent_tui.lsp.channel import Refusal

        try:
            async with self._asking, asyncio.timeout(REQUEST_TIMEOUT):
                while True:
                    try:
                        return await self._channel.request(method, params)
                    except Refusal as refusal:
                        if refusal.code not in _ASK_AGAIN:
                            problem = f"{self.name} could not answer: {refusal}"
                            raise LspError("\n".join([problem, *self.caveats])) from None
                    await asyncio.sleep(0.2)
        except TimeoutError:
            raise LspError(f"{self.name} gave no answer in {REQUEST_TIMEOUT} seconds.") from None
        except ConnectionError:
            problem = f"{self.name} {self._channel.ending}"
            raise LspError(with_last_words(problem, self._log)) from None

    async def _live(self, env: dict[str, str]) -> None:
        problem = "exited"
        try:
            async with serving(self.server.command, cwd=self.root, env=env, log=self._log) as child:
                await preload("agent_tui.lsp.channel")  # while the server starts
                from agent_tui.lsp.channel import Channel

                self._channel = Channel(child, self._handlers())
                listening = asyncio.create_task(self._channel.listen())
                try:
                    await asyncio.wait_for(self._initialize(), REQUEST_TIMEOUT)
                    await listening
                    self._problem = f"{self.name} exited"  # before the slower cleaning up
                finally:
                    listening.cancel()
        except ConnectionError:
            pass
        except TimeoutError:
            problem = f"did not start in {REQUEST_TIMEOUT} seconds"
        except Exception as error:
            problem = f"could not start: {error}"
        finally:
            self._problem = with_last_words(f"{self.name} {problem}", self._log)
            self._ready.set()
            self._idle.set()

    async def _initialize(self) -> None:
        root = self.root.as_uri()
        hello = {
            "processId": os.getpid(),
            "clientInfo": {"name": "agent-tui"},
            "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": self.root.name}],
            "capabilities": _CAPABILITIES,
        }
        answer = await self._channel.request("initialize", hello)
        self.capabilities = dict(answer["capabilities"])
        self._product = (answer.get("serverInfo") or {}).get("name", "")
        if "pyright" in " ".join(self.server.command):
            # It reports no progress while it lists the files, but checks none until it is done.
            self._working("listing", True)
        elif self._product == "rust-analyzer":
            self._working("status", True)
        self._channel.notify("initialized", {})
        self._channel.notify("workspace/didChangeConfiguration", {"settings": {}})
        self._ready.set()

    def _handlers(self) -> dict[str, Any]:
        return {
            "textDocument/publishDiagnostics": self._published,
            "$/progress": self._progressed,
            "experimental/serverStatus": self._status_changed,
            "workspace/configuration": lambda p: [{} for _ in p["items"]],
            "window/workDoneProgress/create": lambda p: None,
            "window/showMessageRequest": lambda p: None,
            "client/registerCapability": lambda p: None,
            "client/unregisterCapability": lambda p: None,
        }

    def _progressed(self, params: Json) -> None:
        token, value = params["token"], params["value"]
        if value.get("kind") == "end":
            self._complaints.pop(token, None)
            self._working(token, False)
        elif value.get("title") == "Error loading workspace" or token in self._complaints:
            # gopls keeps this on show as progress, until the project is mended.
            self._complaints[token] = value.get("message", "")
        elif token != _OUR_WORK:
            self._working(token, True)

    def _status_changed(self, params: Json) -> None:
        self._complaints.pop("status", None)
        if params.get("health") != "ok" and params.get("message"):
            self._complaints["status"] = params["message"].strip()
        self._working("status", not params["quiescent"])

    def _working(self, token: object, going_on: bool) -> None:
        if going_on:
            self._work.add(token)
            self._work_reports += 1
            self._idle.clear()
        else:
            self._work.discard(token)
        if not self._work:
            self.still_indexing = False
            self._idle.set()

    def _published(self, params: Json) -> None:
        self._working("listing", False)
        document = self.documents.get(path_of(params["uri"]) or Path())
        if document and params.get("version") in (None, document.version):
            document.diagnostics, document.ignored = list(params["diagnostics"]), False
            document.published.set()
