"""JSON-RPC with a language server, on pygls."""

import asyncio
import logging
import threading
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from lsprotocol.converters import get_converter
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async
from pygls.protocol import JsonRPCProtocol

from agent_tui.system.server_process import MAX_MESSAGE, ServerProcess

logging.getLogger("pygls").addHandler(logging.NullHandler())  # or it writes to the terminal


class Refusal(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Protocol(JsonRPCProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls would drop a message with no `params` or `result`, or with a null `error`."""
        if "jsonrpc" in data:
            data = {"params": None, "result": None} | data
            if data.get("error") is None:
                data.pop("error", None)
        return super().structure_message(data)


class Channel:
    """Messages stay plain JSON: pygls drops a typed response with one odd field, unanswered.

    It is given a process, since its own `start_io` never drains stderr and would stall a server.
    """

    def __init__(self, server: ServerProcess, handlers: Mapping[str, Callable[[Any], Any]]) -> None:
        client = JsonRPCClient(_Protocol, get_converter)
        for method, handler in handlers.items():
            client.feature(method)(_plain(handler))
        self._protocol = client.protocol
        self._protocol.set_writer(server.writer)
        self._ids = count(1)
        self._reader = server.reader
        self._waiting: set[asyncio.Future[Any]] = set()
        self._closed = False
        self.ending = "exited"  # why the server is gone, once it is

    async def listen(self) -> None:
        """Until the server's output ends."""
        try:
            await run_async(threading.Event(), self, self._protocol)
        except (asyncio.IncompleteReadError, ValueError):
            pass  # cut off, or not the protocol
        finally:
            self._closed = True
            for answer in self._waiting:
                if not answer.done():
                    answer.set_exception(ConnectionError())

    async def readline(self) -> bytes:
        return await self._reader.readline()

    async def readexactly(self, n: int) -> bytes:
        """pygls would take a message of any length."""
        if n > MAX_MESSAGE:
            self.ending = f"sent a message over {MAX_MESSAGE >> 20} MB"
            raise ValueError(self.ending)
        return await self._reader.readexactly(n)

    def notify(self, method: str, params: Any) -> None:
        if not self._closed:
            self._protocol.notify(method, params)

    async def request(self, method: str, params: Any) -> Any:
        """Raises `Refusal`, or `ConnectionError` once the server has gone."""
        if self._closed:
            raise ConnectionError
        # pygls keeps both sides' ids in one table, so a number could collide with the server's.
        name = f"agent-tui-{next(self._ids)}"
        answer = asyncio.wrap_future(self._protocol.send_request(method, params, msg_id=name))
        self._waiting.add(answer)
        try:
            return await answer
        except JsonRpcException as error:
            raise Refusal(error.code, error.message) from None
        except asyncio.CancelledError:
            self.notify("$/cancelRequest", {"id": name})
            raise
        finally:
            self._waiting.discard(answer)


def _plain(handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """pygls sets attributes on a handler, which a bound method does not take."""
    return lambda params: handler(params)
