"""The context meter."""

from collections.abc import Iterable

from agent_tui.events.durable import Event
from agent_tui.events.live import ContextReported, Metered
from agent_tui.system.text import counted
from agent_tui.ui.bars import Bar, Bars
from agent_tui.ui.draw import units
from agent_tui.ui.draw.parts import Part, cells

_NARROWEST, _WIDEST = 5, 20
_BESIDES = 2  # cells: the mark in the gauge, and a space before it
_NEARLY = 0.8  # of the way to compaction


class ContextMeter(Bars):
    """Tokens against the window, where compaction starts, cache share, cost and rounds."""

    def __init__(self) -> None:
        super().__init__(Bar())
        self.reading: Metered | None = None

    def apply(self, events: Iterable[Event]) -> None:
        told = (e.meter if isinstance(e, ContextReported) else e for e in events)
        if readings := [e for e in told if isinstance(e, Metered) and not e.agent]:
            self.reading = readings[-1]
            self.on_resize()

    def on_resize(self) -> None:
        if self.reading:
            self.show(Bar(right=_parts(self.reading, self.size.width)))

    async def on_click(self) -> None:
        await self.run_action("app.command('/context')")


def _parts(meter: Metered, width: int) -> list[Part]:
    share = meter.tokens / max(meter.compact_at, 1)
    colour = "error" if share >= 1 else "warning" if share >= _NEARLY else ""
    figures: list[Part] = [
        (f" {'~' * meter.estimated}{units.tokens(meter.tokens)}", colour),
        (f"/{units.tokens(meter.window)}", "muted"),
    ]
    cache = "" if meter.cache_share is None else f"  cache {meter.cache_share:.0%}"
    rounds = f"  {counted(meter.rounds, 'round')}" if meter.rounds else ""
    figures += [
        (cache, "muted"),
        (f"  {units.money(meter.cost)}", ""),
        (rounds, "muted"),
        (" ", ""),
    ]
    for spare in (4, 2):  # rounds give way first, then the cache
        if cells(figures) + _NARROWEST + _BESIDES > width:
            figures[spare] = ("", "")
    # Its length follows the width alone where it can, so that it does not jump as figures grow.
    length = min(max(width - 46, _NARROWEST), _WIDEST, max(width - cells(figures) - _BESIDES, 0))
    return [*_gauge(meter, length, colour or "accent"), *figures]


def _gauge(meter: Metered, length: int, colour: str) -> list[Part]:
    window = max(meter.window, 1)
    filled = min(length, -(-meter.tokens * length // window))
    mark = min(length, meter.compact_at * length // window)
    track = [("━", colour)] * filled + [("─", "faint")] * (length - filled)
    return [*track[:mark], ("┆", "muted"), *track[mark:]]
