"""The handlers that run the user's own code: a command, or a POST."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from agent_tui.hooks.reading import Result
from agent_tui.settings.values import Hook, Settings
from agent_tui.system import process
from agent_tui.system.imports import preload
from agent_tui.system.secrets import child_environment

if TYPE_CHECKING:
    import httpx2

LONGEST_OUTPUT = 1_000_000  # bytes
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


async def run_command(hook: Hook, payload: bytes, cwd: Path, env: Mapping[str, str]) -> Result:
    if hook.args is None:
        argv = [process.system_program("bash"), "-c", hook.command]
    else:
        folder = env["CLAUDE_PROJECT_DIR"]
        argv = [
            word.replace("${CLAUDE_PROJECT_DIR}", folder) for word in (hook.command, *hook.args)
        ]
    try:
        done = await process.run(
            argv, cwd=cwd, env=env, stdin=payload + b"\n", timeout=None, limit=LONGEST_OUTPUT
        )
    except (OSError, ValueError) as error:
        return Result(failure=f"could not be started: {error}")
    stdout, stderr = (out.decode("utf-8-sig", "replace") for out in (done.stdout, done.stderr))
    return Result(done.code, stdout, stderr)


class Poster:
    """Keeps its connections, so that a hook on every call pays for no handshake."""

    def __init__(self) -> None:
        self._client: httpx2.AsyncClient | None = None

    async def post(self, hook: Hook, payload: bytes, settings: Settings) -> Result:
        patterns = settings.allowed_hook_urls
        if patterns is not None and not any(_covers(each, hook.url) for each in patterns):
            return Result(failure="has a URL that allowed_hook_urls does not list")
        await preload("httpx2")
        import httpx2

        if self._client is None:
            # A proxy from the environment could not reach a server on this machine.
            direct = dict.fromkeys(("all://localhost", "all://127.0.0.1", "all://[::1]"))
            self._client = httpx2.AsyncClient(timeout=None, mounts=direct)
        headers = {"content-type": "application/json", **_headers(hook, settings)}
        body = bytearray()
        try:
            async with self._client.stream("POST", hook.url, content=payload, headers=headers) as r:
                async for chunk in r.aiter_bytes():
                    body += chunk
                    if len(body) > LONGEST_OUTPUT:
                        return Result(failure="answered with more than 1 MB")
        except (httpx2.LocalProtocolError, UnicodeError):  # their messages would show the value
            return Result(failure="has a header that HTTP cannot carry")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            return Result(failure=f"could not be reached: {str(error) or type(error).__name__}")
        text = body.decode("utf-8-sig", "replace")
        if not r.is_success:
            return Result(stderr=text, failure=f"answered with HTTP {r.status_code}")
        return Result(stdout=text)

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()


def _covers(pattern: str, url: str) -> bool:
    """A star in the host stays in the host, so that no path can pose as one."""
    try:
        hosts = urlsplit(url).netloc, urlsplit(pattern).netloc or "*"
    except ValueError:
        return False
    pairs = (url, pattern), hosts
    return "@" not in hosts[0] and all(fnmatchcase(a, b.replace("[", "[[]")) for a, b in pairs)


def _headers(hook: Hook, settings: Settings) -> dict[str, str]:
    allowed = set(hook.allowed_env_vars)
    if settings.allowed_hook_variables is not None:
        allowed &= set(settings.allowed_hook_variables)
    variables = child_environment(settings.env) if allowed else {}

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        return variables.get(name, "") if name in allowed else ""

    return {name: _VARIABLE.sub(value, text).strip() for name, text in hook.headers.items()}
