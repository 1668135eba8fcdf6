"""Runs a search in a child, which can be killed: ripgrep if it is installed, else our own."""

import asyncio
import os
import re
import shutil
import sys
from pathlib import Path

import msgspec

from agent_tui.system import process
from agent_tui.system.files import in_repository
from agent_tui.system.text import decode
from agent_tui.tools.base import ToolError
from agent_tui.tools.files.chunks import LARGEST
from agent_tui.tools.files.disk import MB, SEARCH_SECONDS, sized
from agent_tui.tools.files.query import LINE_FEEDS, WIDEST, Found, Query, by_file, tokens

_MOST_OUTPUT = 8 * MB
_CAN_MATCH_ACCENTS = re.compile(r"[^\0-\x7f]|(?<!\\)\.|\\[bBwWSDpPxu]|\[\^")


async def search(query: Query) -> tuple[Found, bool]:
    """The records by file, and whether the search ran to its end."""
    if not shutil.which("rg"):
        argv = [sys.executable, "-P", "-m", "agent_tui.tools.files.scanner"]
        return await _run(argv, query, msgspec.json.encode(query))
    argv = _ripgrep(process.system_program("rg"), query)
    if not _CAN_MATCH_ACCENTS.search(query.pattern):
        return await _run(argv, query)
    # To ripgrep an accented letter of a Windows-1252 file is no character, so not even "." fits.
    both = await asyncio.gather(
        _run(argv, query),
        _run([argv[0], "--encoding=windows-1252", *argv[1:]], query),
        return_exceptions=True,
    )
    for outcome in both:
        if isinstance(outcome, BaseException):
            raise outcome
    (found, complete), (legacy, _) = (o for o in both if not isinstance(o, BaseException))
    await asyncio.to_thread(_merge, found, legacy)
    return found, complete


def _ripgrep(program: str, query: Query) -> list[str]:
    argv = [program, "--no-config", "--no-messages", "--null", "-H", "--crlf"]
    argv += ["--hidden", "--glob=!.git", "--no-ignore-dot"]
    pattern = query.pattern
    if not in_repository(Path(query.root)):
        argv.append("--no-require-git")
    if query.mode == "content":
        argv += ["--line-number", "--no-heading", f"-B{query.before}", f"-A{query.after}"]
        argv += [f"--max-columns={4 * WIDEST}", "--max-columns-preview"]
        argv += ["--only-matching"] * query.only_matching
    else:
        argv.append("--count")
    if query.most:
        argv.append(f"--max-count={query.most}")
    if query.ignore_case:
        argv.append("--ignore-case")
    if query.multiline:
        argv += ["--multiline", "--multiline-dotall", f"--max-filesize={LARGEST}"]
        pattern = "".join(r"(?:\r?\n)" if part in LINE_FEEDS else part for part in tokens(pattern))
    if query.type:
        argv.append(f"--type={query.type}")
    elif query.names:  # as a type, because --glob would override .gitignore
        argv += [*(f"--type-add=wanted:{name}" for name in query.names), "--type=wanted"]
    return [*argv, f"--regexp={pattern}", "--", query.root]


async def _run(argv: list[str], query: Query, stdin: bytes = b"") -> tuple[Found, bool]:
    root = Path(query.root)
    folder = root if root.is_dir() else root.parent
    done = await process.run(
        argv, cwd=folder, stdin=stdin, timeout=SEARCH_SECONDS, limit=_MOST_OUTPUT
    )
    if done.timed_out and not done.stdout:
        raise ToolError(f"The search took over {SEARCH_SECONDS} s. Narrow the path or the pattern.")
    complaint = done.stderr.decode(errors="replace").strip()
    if done.code not in (0, 1) and not done.timed_out and (complaint or done.code < 0):
        raise ToolError(f"The search failed: {complaint[-2000:] or f'signal {-done.code}'}")
    found = await sized(len(done.stdout), lambda: by_file(done.stdout, os.fsencode(root)))
    return found, not done.timed_out and len(done.stdout) < _MOST_OUTPUT


def _merge(found: Found, legacy: Found) -> None:
    """Where the two readings differ, the file's own encoding decides."""
    for path in found.keys() | legacy.keys():
        if found.get(path) != legacy.get(path) and _is_legacy(path):
            found.pop(path, None)
            if path in legacy:
                found[path] = legacy[path]


def _is_legacy(path: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            decoded = decode(file.read(LARGEST) + file.readline(LARGEST))
    except OSError:
        return False
    return decoded is not None and decoded.encoding in ("cp1252", "latin_1")
