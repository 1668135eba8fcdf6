"""The stdio transport. The `mcp` package's own starts a child that our registry would not know."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp.shared.message import SessionMessage
from mcp.types import PARSE_ERROR, ErrorData, JSONRPCError, jsonrpc_message_adapter

from agent_tui.mcp.session import Disconnected
from agent_tui.system.server_process import MAX_MESSAGE, ServerProcess
from agent_tui.system.text import well_formed


@asynccontextmanager
async def transport(server: ServerProcess) -> AsyncIterator[tuple[Any, Any]]:
    """Raises `Disconnected`, in a group, as soon as the server's output ends."""
    received, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage](max_buffer_size=100)

    async def read() -> None:
        try:
            while line := await server.reader.readline():
                if message := _parse(line):
                    with suppress(anyio.BrokenResourceError):
                        await received.send(message)
                await asyncio.sleep(0)  # a flood of junk must not hold the loop
        except ValueError:
            raise Disconnected(f"it sent a message over {MAX_MESSAGE // 2**20} MB") from None
        raise Disconnected("its process ended")

    async def write() -> None:
        async for item in to_send:
            line = item.message.model_dump_json(by_alias=True, exclude_unset=True)
            server.writer.write(line.encode() + b"\n")
            with suppress(ConnectionError):  # `read` reports it
                await server.writer.drain()

    with received, incoming, outgoing, to_send:
        async with anyio.create_task_group() as pumps:
            pumps.start_soon(read)
            pumps.start_soon(write)
            yield incoming, outgoing
            pumps.cancel_scope.cancel()


def _parse(line: bytes) -> SessionMessage | None:
    """Stray prints are skipped. A malformed response fails its request, which else would hang."""
    with suppress(ValueError):
        return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
    try:  # text that a server cut in the middle of a character can be mended
        raw = json.loads(line.decode(errors="replace"))
        text = well_formed(json.dumps(raw, ensure_ascii=False))
    except (ValueError, RecursionError):
        return None
    try:
        return SessionMessage(jsonrpc_message_adapter.validate_json(text, by_name=False))
    except ValueError:
        if not isinstance(raw, dict) or "method" in raw or type(raw.get("id")) not in (int, str):
            return None
        error = ErrorData(code=PARSE_ERROR, message="the server's response is not valid JSON-RPC")
        return SessionMessage(JSONRPCError(jsonrpc="2.0", id=raw["id"], error=error))
