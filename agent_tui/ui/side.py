"""Where the inspector goes: beside the transcript, or over it on a narrow screen."""

from typing import TYPE_CHECKING

from textual.widget import Widget

from agent_tui.events.durable import Event
from agent_tui.ui.record import Record

if TYPE_CHECKING:
    from agent_tui.ui.inspector import Inspector

WIDE = 100  # columns


class Side(Widget):
    """The inspector is loaded only once it is seen, and then after the transcript's frame."""

    DEFAULT_CSS = """
    Side {
        display: none;
        width: 42%;
        max-width: 90;
        height: 1fr;
        border-left: solid $border-blurred;
        &:focus-within { border-left: solid $accent; }
        &.-over { layer: over; width: 100%; max-width: 100%; border-left: none; }
        & > * { width: 1fr; height: 1fr; }
    }
    """

    def __init__(self, record: Record) -> None:
        super().__init__()
        self.wanted = True  # beside the transcript, where there is room
        self._record = record
        self._inspector: Inspector | None = None
        self._selection: tuple[int, str] | None = None
        self._entered = False

    def apply(self, events: list[Event]) -> None:
        if self._inspector:
            self._inspector.apply(events)
        self.arrange_for_screen()

    def select(self, request: int, call: str) -> None:
        self._selection = request, call
        if self._inspector:
            self._inspector.select(request, call)

    async def enter(self) -> None:
        self._entered = True
        self.arrange_for_screen()
        (await self._load()).focus()

    def leave(self) -> None:
        self._entered = False
        self.arrange_for_screen()

    def arrange_for_screen(self) -> None:
        wide = self.app.size.width >= WIDE
        shown = self._entered or (wide and self.wanted and bool(self._record.requests))
        if wide == self.has_class("-over"):
            self.set_class(not wide, "-over")
        if shown != self.display:
            self.display = shown
            if shown:
                self.call_after_refresh(self._load)

    async def _load(self) -> "Inspector":
        if not self._inspector:
            from agent_tui.ui.inspector import Inspector

            await self.mount(inspector := Inspector(self._record))
            self._inspector = inspector
            if self._selection:
                inspector.select(*self._selection)
        return self._inspector
