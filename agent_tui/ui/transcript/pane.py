"""The transcript: its keys, its cursor and its search."""

import asyncio
import sys
from collections.abc import Iterable
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from agent_tui.events.durable import Event
from agent_tui.events.live import Replayed, Streamed
from agent_tui.system.controls import one_line
from agent_tui.ui.draw.lines import DECORATION, Run
from agent_tui.ui.draw.parts import Hint, hints
from agent_tui.ui.messages import Copy, OpenWire, Selected
from agent_tui.ui.transcript.canvas import Canvas
from agent_tui.ui.transcript.conversation import ConversationRows
from agent_tui.ui.transcript.rows import Reply, Row
from agent_tui.ui.transcript.search import Search
from agent_tui.ui.transcript.viewport import START, Place

_CONTEXT = 2  # rows that stay in sight around the cursor


class Transcript(Canvas, can_focus=True):
    """It draws its own gutter, and no border or padding."""

    FOCUS_ON_CLICK = False  # typing still reaches the prompt after a click or a selection
    DEFAULT_CSS = "Transcript { width: 1fr; height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", "Previous row"),
        Binding("down", "step(1)", "Next row"),
        Binding("k", "scroll(-1)", "Scroll up"),
        Binding("j", "scroll(1)", "Scroll down"),
        Binding("pageup", "page(-1)", "Page up"),
        Binding("pagedown", "page(1)", "Page down"),
        Binding("home,g", "start", "Start"),
        Binding("end,G", "end", "Follow the output"),
        Binding("enter,space", "fold", "Unfold or fold"),
        Binding("right", "fold(True)", "Unfold"),
        Binding("left", "fold(False)", "Fold"),
        Binding("c", "copy", "Copy the source"),
        Binding("w", "wire", "Raw request"),
        Binding("slash", "search", "Search"),
        Binding("n", "find(-1)", "Earlier match"),
        Binding("N", "find(1)", "Later match"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._search: Search | None = None
        self._finding: asyncio.Task[None] | None = None
        self._typing = False
        self._missed = False
        self._origin = START  # where the search began

    @property
    def rows(self) -> list[Row]:
        return self.viewport.conversation.rows

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Replayed):
                self.viewport.conversation = ConversationRows()
                self.viewport.conversation.replay(event.branch)
                self.viewport.top = self.cursor = self.selection = None
                self._end_search()
            else:
                self.viewport.conversation.apply(event)
                if isinstance(event, Streamed) and self._floods(event):
                    self.hurry()
        self.redraw()

    def _floods(self, event: Streamed) -> bool:
        view = self.viewport
        followed = view.top is None and event.kind == "text" and not event.agent
        return followed and len(event.text) > view.width * view.height > 0

    def last_reply(self) -> str:
        """The Markdown of the latest reply that had any."""
        replies = [row for row in self.rows if isinstance(row, Reply) and row.parent is None]
        return "\n\n".join(row.text for row in replies if row.request == replies[-1].request)

    def reveal(self, request: int) -> None:
        row = next((row for row in self.rows if row.request == request), None)
        if row is not None:
            self.cursor = row.parent if row.hidden else row
            self.viewport.put(Place(row.order, row.gap), _CONTEXT)
            self.redraw()

    def footer(self) -> list[Run]:
        if self._search is not None and self._typing:
            parts = [(" /", "accent"), (self._search.query, ""), (" ", "reverse"), (" ", "")]
            keys = hints(("↑↓", "next"), ("Enter", "keep"), ("Esc", "close"))
            parts += [(" no match", "warning")] if self._missed else keys
        else:
            parts = hints(*pairs) if (pairs := self._hints()) else []
        return [(text, f"on-surface {style}", DECORATION) for text, style in parts]

    def _hints(self) -> list[Hint]:
        held = self.viewport.top is not None
        if not self.has_focus:
            return [("↓", "more below"), ("PgDn", "scroll"), ("Ctrl+End", "follow")] if held else []
        keys = [("↑↓", "step"), ("Enter", "unfold"), ("c", "copy"), ("/", "search"), ("w", "wire")]
        keys.append(("Esc", "back"))
        if self._search is not None:
            keys = [("n", "earlier"), ("N", "later"), ("Esc", "end search"), ("c", "copy")]
        return [*keys, ("End", "follow")] if held else keys

    def on_focus(self) -> None:
        self.call_next(self.redraw)

    def on_blur(self) -> None:
        self._typing = False
        self.call_next(self.redraw)

    def clicked(self, row: Row, number: int) -> None:
        self._select(row)
        if number == row.gap:
            self.action_fold()
        self.redraw()

    def _select(self, row: Row) -> None:
        self.cursor, self.selection = row, None
        if row.request or row.call:
            self.post_message(Selected(row.request, row.call))

    def action_step(self, step: int) -> None:
        """Moves to the next row. From a cursor that is out of sight, it starts on the screen."""
        visible = [slot.row for slot in self._slots]
        if self.cursor is not None and self.cursor in visible:
            start = self.viewport.conversation.index(self.cursor.order) + step
            further = range(start, len(self.rows) if step > 0 else -1, step)
            row = next((self.rows[index] for index in further if self.rows[index].lines()), None)
            if row is None:
                self.action_scroll(step)
                return
            self.viewport.show(Place(row.order, row.gap), _CONTEXT)
        elif visible:
            row = visible[-1 if step < 0 else 0]
        else:
            return
        self._select(row)
        self.redraw()

    def action_page(self, step: int) -> None:
        self.action_scroll(step * max(self.viewport.height - 2, 1))

    def action_start(self) -> None:
        self.viewport.top = START
        self.redraw()

    def action_end(self) -> None:
        self.viewport.top = self.cursor = self.selection = None
        self.redraw()

    def action_fold(self, unfolded: bool | None = None) -> None:
        row = self.cursor
        if row is None or not row.foldable:
            return
        self.viewport.hold()
        row.fold(unfolded=not row.unfolded if unfolded is None else unfolded)
        if row.unfolded:
            self.viewport.show(Place(row.order, len(row.lines()) - 1), 1)
        self.viewport.show(Place(row.order, row.gap))
        self.selection = None
        self.redraw()

    def action_copy(self) -> None:
        text = self.selected_text() or (self.cursor.source() if self.cursor else self.last_reply())
        if text:
            self.post_message(Copy(text))

    def action_wire(self) -> None:
        self.post_message(OpenWire(self.cursor.request or None if self.cursor else None))

    def action_search(self) -> None:
        """Searches upwards from the bottom of the screen as the query is typed."""
        self._end_search()
        self._search, self._typing = Search(""), True
        self._origin = START
        if self._slots:
            row, number, *_ = self._slots[-1]
            folded = row.foldable and not row.unfolded
            self._origin = Place(row.order, sys.maxsize if folded else number, sys.maxsize)
        self.screen.set_focus(self)
        self.redraw()

    def action_find(self, step: int) -> None:
        if self._search is not None and self._search.query:
            self._stop_finding()
            origin = self.match or self._origin
            self._finding = asyncio.create_task(self._find(self._search, origin, step))

    async def _find(self, search: Search, origin: Place, step: int) -> None:
        found = await search.find(self.viewport.conversation, origin, step)
        search.open(found)
        self.match, self._missed = found and found.place, found is None
        if found is not None:
            self._select(found.row)
            self.viewport.show(found.place, self.viewport.height // 3)
        self.redraw()

    def _set_query(self, query: str) -> None:
        if self._search is not None:
            self._search.open(None)
        self._end_search()
        self._search, self._typing = Search(query), True
        self.pattern = self._search.pattern if query else None
        self.action_find(-1)

    def _end_search(self) -> None:
        self._stop_finding()
        self._search = self.pattern = self.match = None
        self._typing = self._missed = False

    def _stop_finding(self) -> None:
        if self._finding is not None:
            self._finding.cancel()

    def on_paste(self, event: events.Paste) -> None:
        if self._search is not None and self._typing:
            event.stop()
            self._set_query(self._search.query + one_line(event.text[:200]))
            self.redraw()

    def on_key(self, event: events.Key) -> None:
        """A binding would act only after the keys typed right behind its own had come here."""
        if event.key == "slash" and not self._typing:
            self.action_search()
        elif self._search is None:
            return
        elif event.key == "escape":
            self._end_search()
        elif not self._typing:
            return
        elif event.is_printable:
            self._set_query(f"{self._search.query}{event.character}")
        elif event.key in ("backspace", "ctrl+u"):
            self._set_query(self._search.query[:-1] if event.key == "backspace" else "")
        elif event.key in ("up", "down"):
            self.action_find(-1 if event.key == "up" else 1)
        elif event.key == "enter":
            self._typing = False
        else:
            return
        event.stop()
        event.prevent_default()
        self.redraw()
