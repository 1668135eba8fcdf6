"""The inspector's tabs and keys, and what it follows."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.events import Key
from textual.widget import Widget

from agent_tui.events.commands import ReportContext
from agent_tui.events.durable import BlockPinned, Event, Prompted
from agent_tui.events.live import Idled, Metered, Replayed, Streamed
from agent_tui.session.exchange import RecordedExchange
from agent_tui.ui.context.pages import origins_page
from agent_tui.ui.draw.parts import hints
from agent_tui.ui.inspector.call import call_page, round_page
from agent_tui.ui.messages import OpenWire, Send
from agent_tui.ui.outline.captions import KeyLine
from agent_tui.ui.outline.pace import Paced
from agent_tui.ui.outline.pages import Page, Pages, notice, page_keys
from agent_tui.ui.record import Record, Step
from agent_tui.ui.wire import words
from agent_tui.ui.wire.pages import request_page, response_page

_KEYS = (
    ("1-4", "tab"),
    ("[ ]", "calls"),
    ("w", "wire"),
    ("/", "search"),
    ("c", "copy"),
    ("←→", "fold"),
    ("*", "unfold all"),
    ("Esc", "back"),
)
_READABLE = 8  # rounds and calls between two redraws
_MOST_SKIPPED = 4
_EMPTY = "Each call appears here, with its input, its result and why it was allowed."


class Inspector(Widget):
    """Follows the latest call until the user selects one, and again from the next prompt."""

    DEFAULT_CSS = "Inspector { padding-left: 1; & > Caption { padding-right: 1; } }"
    BINDINGS: ClassVar[list[BindingType]] = [
        *page_keys(),
        Binding("tab", "next_tab"),
        Binding("left_square_bracket", "step(-1)"),
        Binding("right_square_bracket", "step(1)"),
        Binding("f", "follow"),
        Binding("w", "wire"),
        Binding("question_mark", "more_keys"),
    ]

    def __init__(self, record: Record) -> None:
        super().__init__()
        self._record = record
        self._selected: Step | None = None
        self._reading = False  # what has the focus must not be replaced by the next call
        self._shown, self._version = (0, ""), object()
        self.pages = Pages(
            {
                "Call": self._call_page,
                "Request": partial(self._wire_page, request_page),
                "Response": partial(self._wire_page, response_page),
                "Context": lambda: origins_page(record.context, self.pages.outline.room),
            }
        )
        self.pages.when_turned = self._ask_for_context
        self._footer = KeyLine()
        self._redraw = Paced(self, 0.2, self._follow)
        self._steps_seen = self._skipped = 0
        self._recount = Paced(self, 0.5, self._ask_for_context)

    def compose(self) -> ComposeResult:
        yield from (self.pages, self._footer)

    def focus(self, scroll_visible: bool = True) -> "Inspector":
        self.pages.outline.focus(scroll_visible=False)
        return self

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Streamed):
                continue
            if isinstance(event, Replayed) or (isinstance(event, Prompted) and not event.agent):
                self._selected = None
                self._reading &= not isinstance(event, Replayed)
            if self.display:
                self._redraw.request()
                if self.pages.current == "Context" and isinstance(
                    event, Metered | Idled | BlockPinned
                ):
                    self._recount.request()

    def select(self, request: int, call: str = "") -> None:
        known = self._record.calls.get(call)
        self._selected = known.request if known else request, call
        self._catch_up()

    def on_show(self) -> None:
        self._catch_up()
        self._ask_for_context()

    def on_descendant_focus(self) -> None:
        self._catch_up()
        self._reading = any(self._shown)
        self._show_footer()

    def on_descendant_blur(self) -> None:
        if self.app.app_focus and not self.has_focus_within:
            self._reading = False
            self._catch_up()

    async def on_key(self, event: Key) -> None:
        await self.pages.route(event, self)

    def action_pages(self, word: str) -> None:
        self.pages.act(word)

    def action_next_tab(self) -> None:
        self.pages.turn(1)

    def action_step(self, by: int) -> None:
        steps = self._record.steps
        if self._shown in steps and 0 <= (index := steps.index(self._shown) + by) < len(steps):
            self.select(*steps[index])

    def action_follow(self) -> None:
        self._selected, self._reading = None, False
        self._catch_up()

    def action_wire(self) -> None:
        self.post_message(OpenWire(self._shown[0] or None))

    def action_more_keys(self) -> None:
        self._footer.toggle()

    def _follow(self) -> None:
        """Calls that pass too fast to read are not worth the time that drawing them takes."""
        before, self._steps_seen = self._steps_seen, len(self._record.steps)
        flying = self._steps_seen - before > _READABLE and self._skipped < _MOST_SKIPPED
        self._skipped = self._skipped + 1 if flying else 0
        if flying:
            self._redraw.request()
        else:
            self._catch_up()

    def _catch_up(self) -> None:
        record = self._record
        subject = self._selected or (self._shown if self._reading else record.current)
        exchange, call = record.requests.get(subject[0]), record.calls.get(subject[1])
        around = record.around.get(subject[0])
        version = (
            exchange and (exchange.started, exchange.ended, exchange.replied),
            call
            and (call.started, call.asked, call.judged, call.finished, call.output, call.hooks),
            around and len(around.hooks),
            record.context,
        )
        moved, self._shown = subject != self._shown, subject
        if moved and self.pages.current != "Context":
            self.pages.load()
        elif moved or version != self._version:
            self.pages.update()
        self._version = version
        self._show_footer()

    def _call_page(self) -> Page:
        if call := self._record.calls.get(self._shown[1]):
            return call_page(call)
        exchange = self._record.requests.get(self._shown[0])
        return round_page(self._record, exchange) if exchange else notice(_EMPTY)

    def _wire_page(self, make: Callable[[Path, RecordedExchange], Page]) -> Page:
        exchange = self._record.requests.get(self._shown[0])
        return (
            make(self._record.folder, exchange)
            if exchange
            else notice("Nothing has been sent yet.")
        )

    def _ask_for_context(self) -> None:
        if self.pages.current == "Context":
            self.post_message(Send(ReportContext()))

    def _show_footer(self) -> None:
        if self.has_focus_within:
            follow = [("f", "follow")] * bool(self._selected or self._reading)
            self._footer.offer([*_KEYS[:2], *follow, *_KEYS[2:]])
            return
        exchange = self._record.requests.get(self._shown[0])
        place = words.kind(self._record, exchange) if exchange else ""
        held = " · selected" * bool(self._selected)
        self._footer.show_row([(place + held, "muted")], hints(("Ctrl+O", "inspect"), edge=""))
