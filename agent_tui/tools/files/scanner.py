"""A program that answers a `Query` as ripgrep would, for machines that lack it.

What it writes to stderr is the cause if it fails, and otherwise a note on the answer.
"""

import os
import re
import signal
import stat
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NoReturn

import msgspec

from agent_tui.system.text import Decoded, decode, is_guess
from agent_tui.system.walk import ODD_NAMES, entries
from agent_tui.tools.files.chunks import LARGEST, chunks, open_text
from agent_tui.tools.files.line_ends import flatten, with_line_feeds
from agent_tui.tools.files.query import LINE_FEEDS, WIDEST, Query, tokens

_PATIENCE = 0.5  # seconds of work on one piece of one file, and a second for each megabyte
_TYPES = {
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx h",
    "csharp": "cs",
    "css": "css scss",
    "html": "html htm",
    "js": "js jsx mjs cjs vue",
    "kotlin": "kt kts",
    "markdown": "md markdown mdx",
    "md": "md markdown mdx",
    "py": "py pyi",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "sh": "sh bash zsh",
    "ts": "ts tsx mts cts",
    "typescript": "ts tsx mts cts",
    "yaml": "yaml yml",
}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r\f\v",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}

Line = tuple[int, str, str]  # its number, ":" or "-", and its text


def main() -> None:
    query = msgspec.json.decode(sys.stdin.buffer.read(), type=Query)
    regex = _compile(query)
    signal.signal(signal.SIGVTALRM, lambda *_: _fail("the pattern backtracks too much"))
    for path in map(os.fsdecode, query.files or _files(query)):
        with suppress(OSError):
            for record in _records(path, regex, query):
                sys.stdout.buffer.write(b"%b\0%b\n" % (os.fsencode(path), record))


def _fail(cause: str) -> NoReturn:
    print(cause, file=sys.stderr)
    sys.exit(2)


def _compile(query: Query) -> re.Pattern[str]:
    if not query.multiline and LINE_FEEDS & {*tokens(query.pattern)}:
        _fail("a pattern that holds a line feed needs multiline")
    pattern = re.sub(r"\[:(\w+):\]", lambda m: _POSIX_CLASSES.get(m[1], m[0]), query.pattern)
    flags = re.MULTILINE | re.IGNORECASE * query.ignore_case | re.DOTALL * query.multiline
    warnings.simplefilter("ignore")
    try:
        return re.compile(pattern, flags)
    except (re.error, RecursionError, OverflowError) as error:
        _fail(f"regex parse error: {error}")


def _files(query: Query) -> Iterator[str]:
    if os.path.isfile(query.root):
        yield query.root
        return
    kinds = _TYPES.get(query.type, query.type).split() if query.type else []
    endings = tuple(f".{kind}" for kind in kinds) or ("",)
    plain = [name[1:] for name in query.names if re.fullmatch(r"\*[\w.]+", name)]
    if plain and len(plain) == len(query.names) and not kinds:
        endings = tuple(plain)
    tell_once = cache(partial(print, ODD_NAMES, file=sys.stderr))
    for entry in entries(Path(query.root), on_odd_name=tell_once):
        path = os.path.join(query.root, entry)
        with suppress(OSError):
            if entry.endswith(endings) and stat.S_ISREG(os.lstat(path).st_mode):
                yield path


def _pieces(path: str, multiline: bool) -> Iterator[Decoded]:
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size <= LARGEST:
            if decoded := decode(file.read(LARGEST)):
                yield decoded
        elif not multiline and (stream := open_text(file)):
            yield from (Decoded(chunk, stream.encoding) for chunk in chunks(stream))


def _records(path: str, regex: re.Pattern[str], query: Query) -> Iterator[bytes]:
    passed = count = 0
    for piece, encoding in _pieces(path, query.multiline):
        text = flatten(with_line_feeds(piece))
        signal.setitimer(signal.ITIMER_VIRTUAL, _PATIENCE + len(text) / 1e6)
        found = islice(_hits(text, regex, query), query.most)
        hits = list(found) if query.mode == "content" else []
        count += len(hits) + sum(1 for _ in found)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if hits:
            for index, sign, line in _with_context(hits, text, query):
                record = f"{passed + index + 1}{sign}{line[: WIDEST + 1]}"
                yield record.encode(encoding if is_guess(encoding) else "utf-8", "replace")
        if query.most and count >= query.most:
            break
        passed += text.count("\n")
    if count and query.mode != "content":
        yield b"%d" % count


def _hits(text: str, regex: re.Pattern[str], query: Query) -> Iterator[tuple[int, list[str]]]:
    """For each match, the index of its first line, and the lines or parts that it covers."""
    parts = query.only_matching and query.mode == "content"
    index = counted_to = position = 0
    while position < len(text) and (match := regex.search(text, position)):
        start = text.rfind("\n", 0, match.start()) + 1
        if start == len(text):
            return
        index += text.count("\n", counted_to, start)
        counted_to = start
        last = max(match.end() - 1, match.start()) if query.multiline else start
        end = found if (found := text.find("\n", last)) >= 0 else len(text)
        position = end + 1
        if query.multiline:
            if match[0] and (parts or "\n" in match[0]):  # another may start on its last line
                position = match.end()
            yield index, (match[0].removesuffix("\n") if parts else text[start:end]).split("\n")
        elif parts:
            yield from ((index, [part[0]]) for part in regex.finditer(text, start, end) if part[0])
        elif regex.search(text, start, end):  # the first match may have run over the line's end
            yield index, [text[start:end]]


def _with_context(hits: list[tuple[int, list[str]]], text: str, query: Query) -> list[Line]:
    shown = [(n, ":", line) for first, lines in hits for n, line in enumerate(lines, first)]
    if not query.only_matching:
        shown = list(dict.fromkeys(shown))
    if query.before or query.after:
        lines = text.removesuffix("\n").split("\n")
        matched = {index for index, _, _ in shown}
        reached = 0
        for index in sorted(matched):
            near = range(
                max(index - query.before, reached), min(index + query.after + 1, len(lines))
            )
            shown += [(n, "-", lines[n]) for n in near if n not in matched]
            reached = near.stop
    return sorted(shown, key=lambda line: line[0])


if __name__ == "__main__":
    main()
