"""One bounded download, from an address that was checked."""

import asyncio
import ipaddress
import socket
from contextlib import aclosing
from typing import NamedTuple

import httpx2

from agent_tui import __version__
from agent_tui.system.http import limit_body
from agent_tui.tools.base import ToolError

MAX_BYTES = 10 * 2**20  # after decompression
_MAX_REDIRECTS = 10
_CONNECT_SECONDS = 10
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa")  # never in public DNS
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_HEADERS = {
    "user-agent": f"agent-tui/{__version__}",
    "accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "accept-encoding": "gzip, deflate",
}

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


class Download(NamedTuple):
    url: str  # where it came from, after redirects
    response: httpx2.Response
    body: bytes


class Redirected(Exception):
    """The page has moved beyond what was approved. The message is its new URL."""


def parse_url(text: str) -> httpx2.URL:
    """The rules and the download share this one reading of a URL."""
    try:
        url = httpx2.URL(text.strip())
        host = url.host
    except (httpx2.InvalidURL, ValueError) as error:
        raise ToolError(f"The URL is not valid: {error}") from None
    if url.scheme not in ("http", "https") or not host:
        raise ToolError("Give a whole URL that starts with https:// or http://.")
    if url.userinfo:
        raise ToolError("A URL with a user name or password is not fetched.")
    if not 0 < (url.port or 1) < 2**16:
        raise ToolError("The URL's port is out of range.")
    return url


def host_of(url: httpx2.URL) -> str:
    return url.raw_host.decode().removesuffix(".")


def refusal(host: str, address: str) -> str | None:
    """Why `host` may not be reached at `address`. A host that is plainly local may be private."""
    target = _unwrapped(ipaddress.ip_address(address))
    if target.is_link_local or target.is_multicast or target.is_unspecified:
        return f"{address} is a link-local or special address"
    retired = target.is_reserved or getattr(target, "is_site_local", False)
    plainly_local = host == address or f".{host}".endswith(_LOCAL_DOMAINS)
    if (target.is_global and not retired) or plainly_local:
        return None
    return f"the public name {host} resolves to the private address {address}"


def _unwrapped(address: Address) -> Address:
    """The IPv4 address that an IPv6 one stands for, if any."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


async def download(url: httpx2.URL) -> Download:
    """Follows redirects within the site; raises `Redirected` for any other."""
    addresses = await _checked_addresses(host_of(url))
    # A bare transport takes no proxy from the environment, which would resolve the name anew.
    async with await asyncio.to_thread(httpx2.AsyncHTTPTransport) as transport:
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                async with aclosing(await _get(transport, url, addresses)) as response:
                    if not response.has_redirect_location:
                        limit_body(response, MAX_BYTES)
                        return Download(str(url), response, await response.aread())
                moved = url.join(response.headers["location"])
            except (httpx2.HTTPError, httpx2.StreamError, httpx2.InvalidURL, ValueError) as error:
                cause = str(error) or type(error).__name__
                raise ToolError(f"{url} could not be fetched: {cause}") from error
            if not _same_site(url, moved):
                raise Redirected(str(moved))
            url = moved
    raise ToolError(f"{url} redirects more than {_MAX_REDIRECTS} times.")


async def _checked_addresses(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ToolError(f"The host {host} was not found: {error}") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in addresses:
        if reason := refusal(host, address):
            raise ToolError(f"Refused: {reason}.")
    return addresses


async def _get(
    transport: httpx2.AsyncHTTPTransport, url: httpx2.URL, addresses: list[str]
) -> httpx2.Response:
    """Connect by address, so that the name cannot lead elsewhere now. TLS still checks the name."""
    request = httpx2.Request(
        "GET",
        url.copy_with(host=addresses[0]),
        headers=_HEADERS | {"host": url.netloc.decode()},
        extensions={"sni_hostname": host_of(url), "timeout": {"connect": _CONNECT_SECONDS}},
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return await _get(transport, url, addresses[1:])


def _same_site(old: httpx2.URL, new: httpx2.URL) -> bool:
    """The same host and port (None is a scheme's default), and no step down from HTTPS."""
    same_place = (host_of(old), old.port) == (host_of(new), new.port)
    return same_place and new.scheme in (old.scheme, "https") and not new.userinfo
