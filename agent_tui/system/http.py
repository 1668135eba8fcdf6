"""Bounds what a server can make us hold."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx2


def limit_body(response: httpx2.Response, limit: int) -> None:
    """Reading over `limit` bytes, counted after decompression, raises `httpx2.StreamError`."""
    unlimited = response.aiter_bytes

    async def limited(chunk_size: int | None = None) -> AsyncGenerator[bytes, None]:
        announced, size = int(response.headers.get("content-length", 0)), 0
        async with aclosing(unlimited(chunk_size)) as chunks:
            while max(announced, size) <= limit:
                if (chunk := await anext(chunks, None)) is None:
                    return
                size += len(chunk)
                yield chunk
        raise httpx2.StreamError(f"it is larger than the limit of {limit >> 20} MB")

    response.aiter_bytes = limited  # type: ignore[method-assign]
