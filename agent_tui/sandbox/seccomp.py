"""A system call filter that keeps a command away from Unix sockets.

A read-only mount does not stop `connect`, and behind such sockets are Docker, systemd and tmux,
which would run anything outside the sandbox.
"""

import errno
import os
import socket
import struct

from agent_tui.sandbox.limits import SandboxError

# The audit architecture, and the numbers of `socket` and `socketpair`.
_MACHINES = {"x86_64": (0xC000003E, 41, 53), "aarch64": (0xC00000B7, 198, 199)}
_IO_URING_SETUP = 425  # it can open sockets too
_X32_CALLS = 0x40000000

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_CALL, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | errno.EPERM


def socket_filter() -> bytes:
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise SandboxError(f"it supports x86_64 and aarch64, not {machine}")
    architecture, socket_call, socketpair_call = _MACHINES[machine]
    # Each step: its label, operation, operand, and where to go if true and if false.
    steps = [
        ("", _LOAD, _ARCHITECTURE, "", ""),
        ("", _IF_EQUAL, architecture, "", "refuse"),
        ("", _LOAD, _CALL, "", ""),
        ("", _IF_AT_LEAST, _X32_CALLS, "refuse", ""),
        ("", _IF_EQUAL, _IO_URING_SETUP, "refuse", ""),
        ("", _IF_EQUAL, socketpair_call, "pair", ""),
        ("", _IF_EQUAL, socket_call, "", "allow"),
        ("", _LOAD, _FIRST_ARGUMENT, "", ""),
        ("", _IF_EQUAL, socket.AF_INET, "allow", ""),
        ("", _IF_EQUAL, socket.AF_INET6, "allow", ""),
        ("", _IF_EQUAL, 16, "allow", "refuse"),  # AF_NETLINK, which lists network interfaces
        ("pair", _LOAD, _SECOND_ARGUMENT, "", ""),  # a datagram pair can send to any address
        ("", _AND, 0xF, "", ""),
        ("", _IF_EQUAL, socket.SOCK_STREAM, "allow", ""),
        ("", _IF_EQUAL, socket.SOCK_SEQPACKET, "allow", "refuse"),
        ("allow", _RETURN, _ALLOW, "", ""),
        ("refuse", _RETURN, _REFUSE, "", ""),
    ]
    labels = [step[0] for step in steps]
    return b"".join(
        struct.pack("HBBI", code, *(labels.index(to) - at - 1 if to else 0 for to in jumps), value)
        for at, (_, code, value, *jumps) in enumerate(steps)
    )
