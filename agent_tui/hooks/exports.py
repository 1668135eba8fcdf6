"""The variables that SessionStart hooks leave in CLAUDE_ENV_FILE for later commands."""

import os
from collections.abc import Mapping
from pathlib import Path

from agent_tui.system import process

_MARK = "AGENT_TUI_EXPORTS_FOLLOW"
# Bash reads the lines, since they hold things like PATH="$PATH:bin".
_SCRIPT = f'/usr/bin/env -0; printf "{_MARK}\\0"; . "$1" >/dev/null; /usr/bin/env -0'


async def read_exports(file: Path, cwd: Path, env: Mapping[str, str]) -> dict[str, str]:
    argv = [process.system_program("bash"), "-c", _SCRIPT, "sh", str(file)]
    done = await process.run(argv, cwd=cwd, env=env, timeout=10)
    before, _, after = os.fsdecode(done.stdout).partition(f"{_MARK}\0")
    changed = set(after.split("\0")) - set(before.split("\0"))
    pairs = (line.partition("=") for line in sorted(changed))
    return {name: value for name, _, value in pairs if name not in ("_", "PWD", "OLDPWD")}
