"""The Linux sandbox."""

import asyncio
import fcntl
import os
import socket
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent_tui.sandbox.limits import Right, SandboxError, inherited, pinned
from agent_tui.sandbox.proxy import Proxy
from agent_tui.sandbox.seccomp import socket_filter
from agent_tui.system.pipes import Writer
from agent_tui.system.process import system_program

_ROOT = Path("/")
_PORT = 61080  # in the sandbox's own network, above the ports that Linux hands out

# Runs inside: opens the proxy's port there, passes the socket out to us, and becomes the command.
_OPEN_PORT = f"""
import _signal, _socket, os, sys
port, way_out = _socket.socket(), _socket.socket(fileno=int(sys.argv[1]))
port.bind(("127.0.0.1", {_PORT}))
port.listen(128)
handle = port.fileno().to_bytes(4, sys.byteorder)
way_out.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, handle)])
way_out.close()
for number in _signal.SIGPIPE, _signal.SIGXFSZ:
    _signal.signal(number, _signal.SIG_DFL)
os.execv(sys.argv[2], sys.argv[2:])
"""


def prepare(
    rights: dict[Path, Right], proxy: Proxy, cleanup: ExitStack
) -> tuple[list[str], tuple[int, ...], int]:
    """The words before the command, the descriptors that they name, and the proxy's port."""
    program = system_program("bwrap")
    if not os.path.isabs(program):
        raise SandboxError("bubblewrap is not installed (the package is called `bubblewrap`)")
    calls = cleanup.enter_context(Writer())
    seccomp = os.dup(calls.far)
    cleanup.callback(os.close, seccomp)
    calls.send(socket_filter())
    way_out = _await_port(proxy, cleanup)
    for path, right in rights.items():
        if right != "write" and inherited(path, rights) == "write":
            cleanup.enter_context(_occupied(path))
    words = [
        *(program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
        *("--seccomp", str(seccomp), "--bind" if rights.get(_ROOT) == "write" else "--ro-bind"),
        *("/", "/", "--dev", "/dev", "--proc", "/proc", *_mounts(rights), "--"),
        *(os.path.realpath(sys.executable), "-I", "-S", "-c", _OPEN_PORT, str(way_out)),
    ]
    return words, (seccomp, way_out), _PORT


def _mounts(rights: dict[Path, Right]) -> list[str]:
    words: list[str] = []
    last: list[str] = []
    pins: dict[Path, Right] = dict.fromkeys(pinned(rights), "write")
    for path, right in sorted((rights | pins).items()):
        name = str(path)
        unchanged = right != "write" and right == inherited(path, rights)
        if unchanged or path == _ROOT or not os.path.exists(path):
            continue
        if right != "hidden":
            words += ["--bind" if right == "write" else "--ro-bind", name, name]
        elif path.is_dir():
            passed = any(path in p.parents and r != "hidden" for p, r in rights.items())
            words += ["--perms", "0111" if passed else "0000", "--tmpfs", name]
            last += ["--remount-ro", name]
        else:
            words += ["--ro-bind", "/dev/null", name]
    return words + last


@contextmanager
def _occupied(path: Path) -> Iterator[None]:
    """Only what exists can be mounted. An empty folder, which git overlooks, holds the name."""
    with ExitStack() as held:
        for name in (*reversed(path.parents), path):
            with suppress(OSError):  # then the command cannot make it either
                if not os.path.lexists(name):
                    name.mkdir(0o755 | stat.S_ISVTX)  # the bit marks it as ours, for every session
                found = name.lstat()
                if found.st_mode & (stat.S_ISVTX | stat.S_IWGRP) == stat.S_ISVTX:
                    handle = os.open(name, os.O_RDONLY | os.O_DIRECTORY)
                    held.callback(_release, name, handle)
                    fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield


def _release(placeholder: Path, handle: int) -> None:
    """The last to need it removes it. Any sooner, it would vanish from the others' sandboxes."""
    with suppress(OSError):
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        placeholder.rmdir()
    os.close(handle)


def _await_port(proxy: Proxy, cleanup: ExitStack) -> int:
    loop = asyncio.get_running_loop()
    ours, theirs = map(cleanup.enter_context, socket.socketpair())

    def receive() -> None:
        loop.remove_reader(ours)
        for handle in socket.recv_fds(ours, 1, 1)[1]:
            proxy.serve(socket.socket(fileno=handle))

    loop.add_reader(ours, receive)
    cleanup.callback(loop.remove_reader, ours)
    return theirs.fileno()
