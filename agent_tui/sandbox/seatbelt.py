"""The macOS sandbox."""

import socket
from contextlib import ExitStack
from pathlib import Path

from agent_tui.sandbox.limits import Right, pinned
from agent_tui.sandbox.proxy import Proxy

_BASE = """
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper"))
(allow file-read*)
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
"""
_RULES: dict[Right, tuple[str, ...]] = {
    "write": ("allow file-read* file-write*",),
    "read": ("allow file-read*", "deny file-write*"),
    "hidden": ("deny file-read* file-write*",),
}


def prepare(
    rights: dict[Path, Right], proxy: Proxy, cleanup: ExitStack
) -> tuple[list[str], tuple[int, ...], int]:
    """As `bubblewrap.prepare`. The network is shared, so the proxy takes a port on loopback."""
    listener = socket.create_server(("127.0.0.1", 0))
    proxy.serve(listener)
    port = listener.getsockname()[1]
    return ["/usr/bin/sandbox-exec", *profile(rights, port), "--"], (), port


def profile(rights: dict[Path, Right], port: int) -> list[str]:
    """Later rules win. Paths are parameters, so that no name can be read as a rule."""
    rules = [(rule, "subpath", path) for path, right in rights.items() for rule in _RULES[right]]
    roots = {path for path, right in rights.items() if right == "write"}
    rules += [("deny file-write-unlink", "literal", p) for p in sorted(pinned(rights) | roots)]
    gits = sorted(root for root in roots if root.name == ".git")
    rules += [("deny file-write*", "literal", git / "commondir") for git in gits]
    lines = [f'({rule} ({kind} (param "P{n}")))' for n, (rule, kind, _) in enumerate(rules)]
    lines.append(f'(allow network-outbound (remote ip "localhost:{port}"))')
    parameters = [word for n, (*_, path) in enumerate(rules) for word in ("-D", f"P{n}={path}")]
    return ["-p", _BASE + "\n".join(lines), *parameters]
