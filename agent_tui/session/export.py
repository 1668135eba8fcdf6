"""A conversation as Markdown."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from agent_tui.events.durable import (
    BlockDropped,
    CallFinished,
    CallJudged,
    CallStarted,
    Compacted,
    CompactionRevised,
    ContextAdded,
    Durable,
    Noticed,
    Prompted,
    Renamed,
    Replied,
    SessionStarted,
    Shown,
    TurnEnded,
)
from agent_tui.events.plain import json_text, plain
from agent_tui.events.values import Diff, Json, Markdown, Table, Text, View
from agent_tui.session.blocks import content_text
from agent_tui.session.log import SessionError
from agent_tui.system.controls import clean
from agent_tui.system.secrets import redact

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)", re.MULTILINE)


def markdown(branch: Sequence[Durable]) -> str:
    """A subagent appears as its call and its report."""
    title = next((e.title for e in reversed(branch) if isinstance(e, Renamed)), "Session")
    uses = {
        block["id"]: block
        for event in branch
        if isinstance(event, Replied)
        for block in event.content
        if block.get("type") == "tool_use"
    }
    judged = {e.call: e for e in branch if isinstance(e, CallJudged)}
    finished = {e.call: e for e in branch if isinstance(e, CallFinished)}
    parts = [f"# {_escaped(title)}"]
    for event in branch:
        if event.agent:
            continue
        parts += _event(event)
        for block in event.content if isinstance(event, Replied) else ():
            if block.get("id") in uses:
                parts += _call(block, judged.get(block["id"]), finished.get(block["id"]))
    return redact(clean("\n\n".join(parts))) + "\n"


def save_new(path: Path, data: bytes) -> None:
    """Write a part of a session for its owner alone, and never over another file."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
    except FileExistsError:
        raise SessionError(f"{path} already exists. Choose another name.") from None
    except OSError as error:
        raise SessionError(f"{path} cannot be written: {error.strerror}.") from None
    except ValueError as error:
        raise SessionError(f"That is not a file name: {error}.") from None


def _event(event: Durable) -> Iterator[str]:
    match event:
        case SessionStarted():
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(event.at))
            yield f"Started {when} in {_escaped(event.cwd)}, as session `{event.id}`."
        case Prompted():
            yield "## You"
            yield _quoted(event.typed or event.text)
        case ContextAdded():
            yield _folded(f"Added: {event.origin}", _fenced(content_text(event.content)))
        case Replied():
            yield from _reply(event)
        case CallStarted() if event.input is not None:
            yield f"**{_escaped(event.tool)}**, run for you: {_escaped(event.target)}"
        case Compacted():
            yield f"## Compacted from {event.tokens_before:,} to {event.tokens_after:,} tokens"
            yield _quoted(event.summary)
        case CompactionRevised():
            yield f"*The compaction was {'taken back' if event.summary is None else 'edited'}.*"
            yield from [_quoted(event.summary)] if event.summary else []
        case BlockDropped():
            yield f"*Block {event.block} was dropped from the context.*"
        case Shown():
            yield f"## {_escaped(event.command)}"
            yield from map(_view, event.views)
        case Noticed():
            yield f"**{event.level.capitalize()}:** {_escaped(event.text)}"
        case TurnEnded() if event.cause != "done":
            yield f"**Stopped:** {_escaped(event.message or event.cause)}"


def _reply(event: Replied) -> Iterator[str]:
    for block in event.content:
        if block.get("thinking"):
            yield _folded("Thinking", _quoted(block["thinking"]))
        elif block.get("text", "").strip():
            yield _closed(clean(block["text"]))


def _call(use: Json, judged: CallJudged | None, finished: CallFinished | None) -> Iterator[str]:
    facts = (finished.state, finished.summary) if finished else ("interrupted",)
    outcome = ", ".join(filter(None, (*facts, judged.note if judged else "")))
    yield f"**{_escaped(use['name'])}** ({_escaped(outcome)})"
    yield _fenced(json_text(use["input"]), "json")
    if judged and judged.input is not None:
        yield "The input was changed to:"
        yield _fenced(json_text(judged.input), "json")
    if finished:
        yield from (_view(view) for view in finished.views if isinstance(view, Diff))
        yield _folded("Result", _fenced(content_text(finished.content)))


def _view(view: View) -> str:
    match view:
        case Text():
            return _fenced(view.text)
        case Markdown():
            return _closed(view.text)
        case Diff():
            return _fenced(plain(view), "diff")
        case Table():
            rows = [[_escaped(cell) for cell in row] for row in (view.columns, *view.rows)]
            rows.insert(1, ["---"] * len(view.columns))
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", " ".join(text.split()))


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in clean(text).split("\n"))


def _fenced(text: str, language: str = "") -> str:
    text = clean(text).rstrip("\n")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _folded(title: str, body: str) -> str:
    from html import escape

    return f"<details><summary>{escape(' '.join(title.split()))}</summary>\n\n{body}\n\n</details>"


def _closed(text: str) -> str:
    """A reply that was cut off inside a code block must not swallow the rest of the page."""
    fence = ""
    for marks, rest in _FENCE.findall(text):
        if not fence:
            fence = "" if marks[0] == "`" and "`" in rest else marks
        elif marks.startswith(fence) and not rest.strip():
            fence = ""
    return f"{text}\n{fence}".rstrip()
