"""Puts a command into this platform's sandbox."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from agent_tui.sandbox import bubblewrap, seatbelt
from agent_tui.sandbox.limits import Limits, SandboxError
from agent_tui.sandbox.proxy import Proxy, Refusal
from agent_tui.system.process import run, system_program

LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Launch(NamedTuple):
    """How to start a program inside."""

    words: Sequence[str]  # go before its own
    descriptors: Sequence[int]
    env: dict[str, str]


def enclose(limits: Limits, proxy: Proxy, direct: Sequence[str], cleanup: ExitStack) -> Launch:
    """Close `cleanup` when the program has ended. `direct` hosts are the sandbox's own."""
    cleanup.callback(proxy.close)
    platform = seatbelt if sys.platform == "darwin" else bubblewrap
    words, descriptors, port = platform.prepare(limits.rights(), proxy, cleanup)
    url = f"http://127.0.0.1:{port}"
    env = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": ",".join(direct)}
    env |= {name.upper(): value for name, value in env.items()} | {"NODE_USE_ENV_PROXY": "1"}
    return Launch(words, descriptors, env)


async def problem() -> str | None:
    """Why the sandbox does not work here, found by trying it."""

    async def admit_none(host: str) -> None:
        raise Refusal(host)

    try:
        with ExitStack() as cleanup:
            launch = enclose(Limits(()), Proxy(admit_none), LOOPBACK, cleanup)
            argv = [*launch.words, system_program("true")]
            tried = await run(argv, cwd=Path("/"), timeout=20, pass_fds=launch.descriptors)
    except (SandboxError, OSError) as error:
        return str(error)
    if tried.code:
        return tried.stderr.decode(errors="replace").strip() or f"it exited with {tried.code}"
    return None
