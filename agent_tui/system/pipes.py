"""Pipes to and from a child, served by the event loop."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Self

_CHUNK = 2**16


class _Pipe:
    """The child gets the `far` end. Once it has started, `hand_over` closes our copy of that."""

    def __init__(self, near: int, far: int) -> None:
        self._near, self.far = near, far
        self._loop = asyncio.get_running_loop()
        os.set_blocking(near, False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def hand_over(self) -> None:
        if self.far >= 0:
            os.close(self.far)
            self.far = -1

    def close(self) -> None:
        self.hand_over()
        if self._near >= 0:
            os.close(self._near)
            self._near = -1


class Reader(_Pipe):
    """Passes what the child writes to `receive`, as it comes."""

    def __init__(self, receive: Callable[[bytes], object]) -> None:
        super().__init__(*os.pipe())
        self.receive = receive
        self.closed = asyncio.Event()
        self._loop.add_reader(self._near, self._read)

    async def drain(self, seconds: float) -> None:
        """Take what a child that has exited wrote. Its own children may never close the pipe."""
        for _ in range(17):  # the largest pipe holds 16 chunks
            if self.closed.is_set() or not self._read():
                break
        if not self.closed.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self.closed.wait()

    def close(self) -> None:
        if not self.closed.is_set():
            self.closed.set()
            self._loop.remove_reader(self._near)
        super().close()

    def _read(self) -> bool:
        try:
            data = os.read(self._near, _CHUNK)
        except BlockingIOError:
            return False
        if data:
            self.receive(data)
        else:
            self.close()
        return bool(data)


class Writer(_Pipe):
    """Gives the child one message, and then the end of its input."""

    def __init__(self) -> None:
        far, near = os.pipe()
        super().__init__(near, far)
        self._waiting = False

    def send(self, data: bytes | memoryview) -> None:
        try:
            data = memoryview(data)[os.write(self._near, data) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            data = b""
        if data:
            self._waiting = True
            self._loop.add_writer(self._near, self.send, data)
        else:
            self.close()

    def close(self) -> None:
        if self._waiting:
            self._waiting = False
            self._loop.remove_writer(self._near)
        super().close()
