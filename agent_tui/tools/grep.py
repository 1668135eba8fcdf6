"""Grep: search the contents of files."""

import os
import stat
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from agent_tui.permissions.access import Access
from agent_tui.system.imports import preload
from agent_tui.system.text import GUESSED, counted, decode, is_guess
from agent_tui.tools.base import Call, Input, Result, Tool
from agent_tui.tools.files import globs
from agent_tui.tools.files.disk import Argument, explained, require_file, sized
from agent_tui.tools.files.paging import listing
from agent_tui.tools.files.query import WIDEST, Found, Query, records, tokens
from agent_tui.tools.files.search import search
from agent_tui.tools.workspace import Workspace

Count = Annotated[int, Meta(ge=0, le=10**9)]


class GrepInput(Input, frozen=True):
    pattern: Argument
    path: Argument = ""
    glob: Argument = ""
    type: Annotated[Argument, Meta(description="py, js, rust, ...")] = ""
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    ignore_case: bool = field(name="-i", default=False)
    numbered: bool = field(name="-n", default=True)
    only_matching: bool = field(name="-o", default=False)
    after: Count | None = field(name="-A", default=None)
    before: Count | None = field(name="-B", default=None)
    around: Count = field(name="-C", default=0)
    context: Count = 0
    head_limit: Annotated[Count, Meta(description="Default 250; 0 for all")] = 250
    offset: Count = 0
    multiline: bool = False


class Grep(Tool[GrepInput]):
    name = "Grep"
    description = (
        "Search file contents with a ripgrep regex, in path or the working folder, skipping what "
        "git ignores. Lists the matching files; output_mode content gives the lines, and takes "
        "ripgrep's flags."
    )
    input_type = GrepInput
    concurrent = True

    def target(self, args: GrepInput, workspace: Workspace) -> str:
        place = workspace.shorten(workspace.resolve(args.path) / args.glob)
        return args.pattern if place == "." else f"{args.pattern}  in {place}"

    def access(self, args: GrepInput, workspace: Workspace) -> Access:
        return Access(reads=(workspace.resolve(args.path),))

    async def run(self, args: GrepInput, call: Call) -> Result:
        workspace = call.workspace
        root = workspace.resolve(args.path)
        patterns = globs.split(args.glob)
        with explained(root, workspace):
            if not stat.S_ISDIR((status := root.stat()).st_mode):
                require_file(workspace.shorten(root), status)
                patterns = []
            if patterns:
                await preload("wcmatch.glob")
            wanted = _selector(root, patterns, workspace)
            found, note = await search(_query(args, root, patterns))
        return await sized(1000 * len(found), lambda: _report(args, found, note, wanted, workspace))


def _query(args: GrepInput, root: Path, patterns: list[str]) -> Query:
    around = args.context or args.around
    lines = args.offset + args.head_limit + 1 if args.head_limit else None
    names = [pattern.rpartition("/")[2] for pattern in patterns if not pattern.startswith("!")]
    simple = all(name and ":" not in name and name.count("{") == name.count("}") for name in names)
    return Query(
        pattern="".join(map(_however_composed, tokens(args.pattern))),
        root=str(root),
        mode=args.output_mode,
        ignore_case=args.ignore_case,
        multiline=args.multiline,
        only_matching=args.only_matching,
        before=around if args.before is None else args.before,
        after=around if args.after is None else args.after,
        most={"files_with_matches": 1, "content": lines, "count": None}[args.output_mode],
        type=args.type or None,
        names=tuple(names)
        if simple and not any(p.count("/") and "{" in p for p in patterns)
        else (),
    )


def _however_composed(token: str) -> str:
    """Some programs save an accented letter as the letter and then its accent."""
    parts = unicodedata.normalize("NFD", token)
    return f"(?:{token}|{parts})" if len(token) == 1 < len(parts) else token


def _selector(root: Path, patterns: list[str], workspace: Workspace) -> Callable[[str], bool]:
    """A glob may start at the searched folder or at the working one."""
    may_read = workspace.host.policy.may_read
    if not patterns:
        return may_read
    included = [pattern for pattern in patterns if not pattern.startswith("!")]
    excluded = [pattern[1:].rstrip("/") for pattern in patterns if pattern.startswith("!")]
    excluded += [f"{'' if '/' in pattern else '**/'}{pattern}/**" for pattern in excluded]
    include = globs.matcher(included or ["**"], any_depth=True)
    exclude = globs.matcher(excluded, any_depth=True)
    starts = os.path.join(root, ""), os.path.join(workspace.cwd, "")

    def wanted(path: str) -> bool:
        names = {path.removeprefix(start).lstrip("/") for start in starts if path.startswith(start)}
        return any(map(include, names)) and not any(map(exclude, names)) and may_read(path)

    return wanted


def _report(
    args: GrepInput,
    found: Found,
    note: str,
    wanted: Callable[[str], bool],
    workspace: Workspace,
) -> Result:
    paths = filter(wanted, map(os.fsdecode, sorted(found)))
    files = ((workspace.shorten(Path(path)), found[os.fsencode(path)]) for path in paths)
    encodings: set[str] = set()
    if args.output_mode == "content":
        rows = _lines(files, args, encodings)
    elif args.output_mode == "count":
        rows = (f"{name}:{next(records(lines)).number}" for name, lines in files)
    else:
        rows = (name for name, _ in files)
    shown, more = listing(rows, args.offset, args.head_limit or -1, workspace.result_limit)
    notes = [note, f"More follows: use offset={args.offset + len(shown)}." * more]
    # No Windows-1252 text can match a letter of another script.
    foreign = args.pattern.encode("cp1252", "ignore").decode("cp1252") != args.pattern
    if any(map(is_guess, encodings)) or (foreign and not shown):
        notes.append(GUESSED)
    text = "\n".join(shown) or "No matches. Binary files and those git ignores are skipped."
    text += "".join(f"\n({each})" for each in notes if each)
    noun = "line" if args.output_mode == "content" else "file"
    response = {"mode": args.output_mode, "content": text}
    return Result(text, "over " * more + counted(len(shown), noun), response=response)


def _lines(
    files: Iterator[tuple[str, bytes]], args: GrepInput, encodings: set[str]
) -> Iterator[str]:
    with_context = args.before or args.after or args.around or args.context
    previous = None
    for name, lines in files:
        for number, sign, data in records(lines):
            if with_context and previous not in (None, (name, number - 1), (name, number)):
                yield "--"
            previous = name, number
            text, encoding = decode(data) or ("(binary)", "utf_8")
            encodings.add(encoding)
            if len(text) > WIDEST:
                text = f"{text[:WIDEST]} (cut)"
            yield f"{name}{sign}{number}{sign}{text}" if args.numbered else f"{name}{sign}{text}"
