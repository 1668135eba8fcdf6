"""Runs a search in a child, which can be killed: ripgrep if it is installed, else our own."""

import asyncio
import os
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agent_tui.system import process
from agent_tui.system.isolation import MEMORY
from agent_tui.system.text import decode, is_guess
from agent_tui.system.walk import in_repository
from agent_tui.tools.base import ToolError
from agent_tui.tools.files.chunks import LARGEST
from agent_tui.tools.files.disk import MB, SEARCH_SECONDS, sized
from agent_tui.tools.files.query import LINE_FEEDS, WIDEST, Found, Query, by_file, tokens

_MOST_OUTPUT = 8 * MB
_CAN_MATCH_ACCENTS = re.compile(r"[^\0-\x7f]|(?<!\\)\.|\\[bBwWSDpPxu]|\[\^")


async def search(query: Query) -> tuple[Found, str]:
    """The records by file, and a note if some may be missing."""
    if not shutil.which("rg"):
        return await _scan(query)
    program = process.system_program("rg")
    argv = _ripgrep(program, query)
    passes = {"plain": argv}
    if _CAN_MATCH_ACCENTS.search(query.pattern):
        # To ripgrep an accented letter of a Windows-1252 file is no character: not even "." fits.
        passes["legacy"] = [program, "--encoding=windows-1252", *argv[1:]]
    if {"^", "$"} & {*tokens(query.pattern)}:
        # Nor does a line begin or end at a lone carriage return, so look for files that have one.
        probe = replace(query, pattern=r"\r[^\n]", mode="count", most=1, multiline=True)
        passes["returns"] = _ripgrep(program, probe)
    runs = (_run(argv, query) for argv in passes.values())
    answers = {}
    for name, outcome in zip(
        passes, await asyncio.gather(*runs, return_exceptions=True), strict=True
    ):
        if isinstance(outcome, BaseException):
            raise outcome
        answers[name] = outcome
    found, note = answers["plain"]
    if "legacy" in answers:
        await asyncio.to_thread(_merge, found, answers["legacy"][0])
    suspects = answers["returns"][0] if "returns" in answers else found
    if "returns" in answers or query.mode != "files_with_matches":
        found = await _with_bare_returns(found, suspects, query)
    return found, note


async def _with_bare_returns(found: Found, suspects: Found, query: Query) -> Found:
    """To ripgrep, a file whose lines end in carriage returns alone is one line. Ours reads it."""
    if paths := await sized(10_000 * len(suspects), lambda: _without_line_feeds(suspects)):
        with suppress(ToolError):  # a pattern that only ripgrep understands
            again, _ = await _scan(replace(query, files=paths))
            return {path: found[path] for path in found.keys() - paths} | again
    return found


async def _scan(query: Query) -> tuple[Found, str]:
    argv = [sys.executable, "-P", "-m", "agent_tui.tools.files.scanner"]
    return await _run(argv, query, msgspec.json.encode(query))


def _without_line_feeds(found: Found) -> tuple[bytes, ...]:
    paths = []
    for path, lines in found.items():
        if lines.count(b"\0") == len(
            re.findall(rb"\x001\b", lines)
        ):  # all on line 1, or a count of 1
            with suppress(OSError), open(path, "rb") as file:
                if b"\r" in (line := file.readline(LARGEST)) and not line.endswith(b"\n"):
                    paths.append(path)
    return tuple(paths)


def _ripgrep(program: str, query: Query) -> list[str]:
    argv = [
        program,
        "--no-config",
        "--no-messages",
        "--no-ignore-messages",
        "--null",
        "-H",
        "--crlf",
    ]
    argv += ["--hidden", "--glob=!.git", "--no-ignore-dot", "--no-mmap"]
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
        pattern = "".join(
            r"(?:\r\n?|\n)" if part in LINE_FEEDS else part for part in tokens(pattern)
        )
    if query.type:
        argv.append(f"--type={query.type}")
    elif query.names:  # as a type, because --glob would override .gitignore
        argv += [*(f"--type-add=wanted:{name}" for name in query.names), "--type=wanted"]
    return [*argv, f"--regexp={pattern}", "--", query.root]


async def _run(argv: list[str], query: Query, stdin: bytes = b"") -> tuple[Found, str]:
    root = Path(query.root)
    folder = root if root.is_dir() else root.parent
    done = await process.run(
        argv, cwd=folder, stdin=stdin, timeout=SEARCH_SECONDS, limit=_MOST_OUTPUT, memory=MEMORY
    )
    if done.timed_out and not done.stdout:
        raise ToolError(f"The search took over {SEARCH_SECONDS} s. Narrow the path or the pattern.")
    complaint = done.stderr.decode(errors="replace").strip()
    if done.code and not done.timed_out and (complaint or done.code < 0):
        if re.search("MemoryError|memory allocation", complaint):
            complaint = f"a line or its matches take over {MEMORY // MB} MB of memory"
        raise ToolError(f"The search failed: {complaint[-2000:] or f'signal {-done.code}'}")
    found = await sized(len(done.stdout), lambda: by_file(done.stdout, os.fsencode(root)))
    if done.timed_out or len(done.stdout) == _MOST_OUTPUT:
        return found, "The search was cut short, so matches are missing. Narrow it."
    return found, complaint


def _merge(found: Found, legacy: Found) -> None:
    """Where the two readings differ, the file's own encoding decides."""
    for path in found.keys() | legacy.keys():
        if found.get(path) != legacy.get(path) and _is_legacy(path):
            found.pop(path, None)
            if path in legacy:
                found[path] = re.sub(rb"\0.*", _as_in_the_file, legacy[path])


def _as_in_the_file(record: re.Match[bytes]) -> bytes:
    return record[0].decode(errors="replace").encode("cp1252", "replace")


def _is_legacy(path: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            decoded = decode(file.read(LARGEST) + file.readline(LARGEST))
    except OSError:
        return False
    return decoded is not None and is_guess(decoded.encoding)
