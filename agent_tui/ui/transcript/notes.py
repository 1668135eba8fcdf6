"""The rows for events that are told once and do not change."""

from agent_tui.events import durable as e
from agent_tui.events.plain import json_text
from agent_tui.events.values import Markdown, Text
from agent_tui.ui.draw import units
from agent_tui.ui.transcript.rows import Note, Notice, Prompt, Row

RETRY_HINT = "Press Enter on an empty prompt to retry."

_LEVELS = {"info": ("·", "muted"), "warning": ("!", "warning"), "error": ("✗", "error")}
_CAUSES = {
    "interrupted": "Interrupted.",
    "error": "The turn failed.",
    "max_turns": "Stopped at the limit of rounds.",
    "max_budget": "Stopped at the budget.",
    "hook_cap": "A Stop hook kept the turn going too many times.",
    "halted": "Stopped.",
}


def row_for(event: e.Event) -> Row | None:
    match event:
        case e.Prompted():
            return Prompt(event.typed, event.text) if event.typed else Prompt(event.text)
        case e.Noticed():
            return Notice(event.text, *_LEVELS[event.level])
        case e.Shown():
            return _output(event)
        case e.TurnEnded() if event.cause != "done" or event.message:
            return _ending(event)
        # The inspector lists the hooks of a call; only one that intervened needs a row.
        case e.HookRan() if not event.call or event.outcome != "ok":
            title = f"{event.event} hook {event.outcome} · {event.handler}"
            return Note(title, lambda: [Text(json_text(event.input), "json"), Text(event.output)])
        case e.Compacted():
            return _compaction(event)
        case e.CompactionRevised(summary=str(summary)):
            return Note("Summary edited", lambda: [Markdown(summary)], sign="≡")
    title = _title(event)
    return Note(title) if title else None


def _title(event: e.Event) -> str:
    match event:
        case e.ModeChanged():
            return f"Mode: {event.mode}"
        case e.ModelChanged():
            return f"Model: {event.model}" + (f", {event.effort} effort" if event.effort else "")
        case e.Renamed():
            return f"Session named {event.title}"
        case e.CompactionRevised():
            return "Compaction undone"
        case e.BlockDropped():
            return f"Block {event.block} dropped from the context"
        case e.BlockPinned():
            return f"Block {event.block} {'pinned' if event.pinned else 'unpinned'}"
        case e.ThinkingStripped():
            return "Earlier thinking left the context"
        case e.Rewound():
            return "Rewound to here"
    return ""


def _output(event: e.Shown) -> Row:
    row = Note(event.command, lambda: event.views, sign="›", style="bold")
    row.unfolded = row.gap = True
    return row


def cause_of(event: e.TurnEnded) -> str:
    return event.message or _CAUSES.get(event.cause, "")


def _ending(event: e.TurnEnded) -> Row:
    sign, style = ("✗", "error") if event.cause == "error" else ("■", "warning")
    row = Notice(cause_of(event), sign, style, event.remedy)
    row.hint = RETRY_HINT if event.retryable else ""
    return row


def _compaction(event: e.Compacted) -> Row:
    how = " automatically" if event.trigger == "auto" else ""
    figures = f"{units.tokens(event.tokens_before)} → {units.tokens(event.tokens_after)} tokens"
    title = f"Compacted{how} · {figures}"
    row = Note(title, lambda: [Markdown(event.summary)], sign="≡", style="accent")
    row.unfolded = row.gap = True
    return row
