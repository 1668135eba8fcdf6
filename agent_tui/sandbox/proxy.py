"""A sandbox's only way to the network: an HTTP proxy that lets through the admitted hosts."""

import asyncio
import ipaddress
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from urllib.parse import urlsplit

_HOST = re.compile(r"[a-z0-9_.:-]{1,253}")
_HOP_HEADERS = (b"host:", b"connection:", b"proxy-connection:", b"proxy-authorization:")
_CONNECT_SECONDS = 30


class Refusal(Exception):
    """The host may not be reached. The message says why."""


class Proxy:
    """Serves one command. `admit(host)` returns, or raises `Refusal`."""

    def __init__(self, admit: Callable[[str], Awaitable[None]]) -> None:
        self.refused: dict[str, str] = {}  # each host, and why
        self._admit = admit
        self._tasks: set[asyncio.Task[None]] = set()
        self._listener: socket.socket | None = None
        self._deciding: dict[str, asyncio.Lock] = {}

    def serve(self, listener: socket.socket) -> None:
        self._listener = listener
        listener.setblocking(False)
        listener.set_inheritable(False)
        asyncio.get_running_loop().add_reader(listener, self._accept, listener)

    def close(self) -> None:
        if self._listener:
            asyncio.get_running_loop().remove_reader(self._listener)
            self._listener.close()
        for task in self._tasks:
            task.cancel()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            task = asyncio.create_task(self._connection(listener.accept()[0]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _connection(self, client: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=client)
        with closing(writer):
            try:
                host, port, request = read_request(await reader.readuntil(b"\r\n\r\n"))
                far_reader, far_writer = await self._reach(host, port)
            except Refusal as refusal:
                writer.write(_failure("403 Forbidden", f"blocked: {refusal}"))
            except (ValueError, EOFError, asyncio.LimitOverrunError):
                writer.write(_failure("400 Bad Request", "this is not a proxy request"))
            except OSError as error:
                writer.write(_failure("502 Bad Gateway", str(error) or "timed out"))
            else:
                with closing(far_writer):
                    far_writer.write(request)
                    if not request:
                        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))

    async def _reach(
        self, host: str, port: int
    ) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        # Connections to one host take turns, so that the user is asked about it once.
        async with self._deciding.setdefault(host, asyncio.Lock()):
            if host in self.refused:
                raise Refusal(self.refused[host])
            try:
                await self._admit(host)
                addresses = await _resolve(host)
            except Refusal as refusal:
                self.refused[host] = str(refusal)
                raise
        async with asyncio.timeout(_CONNECT_SECONDS):
            for address in addresses[:-1]:
                with suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), 5)
            return await asyncio.open_connection(addresses[-1], port)


def read_request(head: bytes) -> tuple[str, int, bytes]:
    """The host, the port, and what to send there: nothing, for a tunnel. Raises `ValueError`."""
    first, *headers = head.removesuffix(b"\r\n\r\n").split(b"\r\n")
    method, target, version = first.decode("ascii").split(" ")
    tunnel = method == "CONNECT"
    url = urlsplit(f"//{target}" if tunnel else target)
    host = (url.hostname or "").removesuffix(".")
    if not _HOST.fullmatch(host) or not (tunnel or url.scheme == "http"):
        raise ValueError(target)
    if tunnel:
        return host, url.port or 443, b""
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    start = f"{method} {path} {version}\r\nHost: {url.netloc.rpartition('@')[2]}"
    kept = [header for header in headers if not header.lower().startswith(_HOP_HEADERS)]
    return host, url.port or 80, b"\r\n".join([start.encode(), *kept, b"Connection: close\r\n\r\n"])


async def _resolve(host: str) -> list[str]:
    """Approving a name does not approve this machine, whatever the name's owner points it at."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if host != "localhost" and addresses != [host]:
        for address in map(ipaddress.ip_address, addresses):
            plain = getattr(address, "ipv4_mapped", None) or address
            if plain.is_loopback or plain.is_link_local or plain.is_unspecified:
                raise Refusal(f"{host} leads to the local address {address}")
    return addresses


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()


def _failure(status: str, why: str) -> bytes:
    body = f"agent-tui's sandbox: {why}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    return head.encode() + body
