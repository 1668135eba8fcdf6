"""A recorded request as a shell command."""

import re
import shlex
from collections.abc import Mapping

_NOT_STORED = "[not stored]"
_SET_BY_CURL = {"host", "content-length", "connection", "accept-encoding"}


def curl_command(url: str, headers: Mapping[str, str], body: bytes, key_variable: str) -> str:
    """Sends the same bytes. Each header value that we don't store comes from a variable."""
    # The shell's own printf takes a body of any size, which an argument of curl would not.
    lines = [
        f"printf %s {shlex.quote(body.decode(errors='replace'))} |",
        f"curl -sS --no-buffer {shlex.quote(url)} \\",
    ]
    for name, value in headers.items():
        if name.lower() not in _SET_BY_CURL:
            lines.append(f"  -H {_header(name, value, key_variable)} \\")
    return "\n".join((*lines, "  --data-binary @-"))


def _header(name: str, value: str, key_variable: str) -> str:
    if value != _NOT_STORED:
        return shlex.quote(f"{name}: {value}")
    scheme = "Bearer " if name.lower() == "authorization" else ""
    variable = key_variable if scheme or name.lower() == "x-api-key" else name.upper()
    variable = re.sub(r"\W", "_", variable, flags=re.ASCII)
    return f'{shlex.quote(f"{name}: {scheme}")}"${variable}"'
