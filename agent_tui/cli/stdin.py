"""Piped input for -p."""

import select
import sys

from agent_tui.settings.values import SettingsError
from agent_tui.system.text import decode

_LARGEST = 10 * 1024 * 1024
_PATIENCE_WITH_PROMPT, _PATIENCE_WITHOUT = 3, 60  # seconds until its first byte


def read_piped(*, is_optional: bool) -> str:
    """Callers often leave a pipe open and never write to it, so we do not wait for ever."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    patience = _PATIENCE_WITH_PROMPT if is_optional else _PATIENCE_WITHOUT
    if not select.select([sys.stdin], [], [], patience)[0]:
        print(
            f"agent-tui: nothing came on stdin in {patience} s, so it is ignored.", file=sys.stderr
        )
        return ""
    data = sys.stdin.buffer.read(_LARGEST + 1)
    if len(data) > _LARGEST:
        raise SettingsError("stdin holds more than 10 MB. Save it in a file, and name the file.")
    if not data:
        return ""
    if (decoded := decode(data)) is None:
        raise SettingsError("stdin is not text.")
    return decoded.text
