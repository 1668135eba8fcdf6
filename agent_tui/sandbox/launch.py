"""Puts a command into this platform's sandbox."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from agent_tui.sandbox import bubblewrap, seatbelt
from agent_tui.sandbox.limits import Bounds, Right, SandboxError, inherited
from agent_tui.sandbox.proxy import Proxy, Refusal
from agent_tui.system.process import run, system_program

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Launch(NamedTuple):
    """How to start a program inside."""

    words: Sequence[str]  # go before its own
    descriptors: Sequence[int]
    env: dict[str, str]


def enclose(
    limits: Bounds,
    proxy: Proxy,
    direct: Sequence[str],
    cleanup: ExitStack,
    tell: Callable[[str], object] = str,
) -> Launch:
    """Close `cleanup` when the program has ended. `direct` hosts are the sandbox's own."""
    cleanup.callback(proxy.close)
    platform = seatbelt if sys.platform == "darwin" else bubblewrap
    rights = limits.rights()
    # Neither a link nor a missing file can be mounted over, so those are put right afterwards.
    links = {p for path in limits.read_only for p in (path, *path.parents) if os.path.islink(p)}
    for path in {*links, *limits.absent}:
        if _is_writable(path, rights):
            target = os.readlink(path) if os.path.islink(path) else None
            cleanup.callback(_restore, path, target, tell)
    words, descriptors, port = platform.prepare(rights, proxy, cleanup)
    url = f"http://127.0.0.1:{port}"
    env = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": ",".join(direct)}
    env |= {name.upper(): value for name, value in env.items()} | {"NODE_USE_ENV_PROXY": "1"}
    return Launch(words, descriptors, env)


def _is_writable(path: Path, rights: dict[Path, Right]) -> bool:
    return inherited(Path(os.path.realpath(path.parent), path.name), rights) == "write"


def _restore(path: Path, target: str | None, tell: Callable[[str], object]) -> None:
    """What took its place is set aside, since it may be the user who put it there."""
    with suppress(OSError):
        if os.path.islink(path) and os.readlink(path) == target:
            return
        aside = os.path.lexists(path) and path.rename(f"{path}.blocked-{os.urandom(3).hex()}")
        if target:
            path.symlink_to(target)
        if aside:
            tell(f"The sandbox protects {path}, so what a command put there is now {aside.name}.")


async def problem() -> str | None:
    """Why the sandbox does not work here, found by trying it."""

    async def admit_none(host: str) -> None:
        raise Refusal(host)

    try:
        with ExitStack() as cleanup:
            launch = enclose(Bounds(()), Proxy(admit_none), LOOPBACK, cleanup)
            argv = [*launch.words, system_program("true")]
            tried = await run(argv, cwd=Path("/"), timeout=20, pass_fds=launch.descriptors)
    except (SandboxError, OSError) as error:
        return str(error)
    if tried.code:
        return tried.stderr.decode(errors="replace").strip() or f"it exited with {tried.code}"
    return None
