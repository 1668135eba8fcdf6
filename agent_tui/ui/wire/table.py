"""The table of requests."""

from collections.abc import Sequence

from agent_tui.session.exchange import RecordedExchange
from agent_tui.ui.draw import units
from agent_tui.ui.draw.lines import Run
from agent_tui.ui.draw.parts import Part, row
from agent_tui.ui.outline.rows import Rows
from agent_tui.ui.record import Record
from agent_tui.ui.wire import words
from agent_tui.ui.wire.search import Search

_FIGURES = {"status": 6, "first": 7, "total": 7, "in": 5, "out": 5, "cache": 6, "cost": 8}
_WIDE = 120  # from this width on there is room for the model and the timing bar
_BAR = 16
_LONGEST_KIND = 22


class RequestTable(Rows):
    HEADINGS = 1
    RESTING_CURSOR = "on-panel"

    def __init__(self, record: Record) -> None:
        super().__init__()
        self._record = record
        self.search: Search | None = None
        self.exchanges: list[RecordedExchange] = []

    @property
    def selected(self) -> RecordedExchange | None:
        return self.exchanges[self.cursor] if self.exchanges else None

    @property
    def _in_view(self) -> list[RecordedExchange]:
        return self.exchanges[self.scroll_offset.y : self.scroll_offset.y + self.room]

    def reload(self, number: int | None = None) -> None:
        """Select request `number`, or else stay on the selected one."""
        number = number or (self.selected.number if self.selected else None)
        self.exchanges = [
            *(self.search.matches() if self.search else self._record.requests.values())
        ]
        self.resize_to(len(self.exchanges))
        numbers = [exchange.number for exchange in self.exchanges]
        self.go_to(numbers.index(number) if number in numbers else self.count - 1)

    def on_resize(self) -> None:
        self.go_to(self.cursor, below=self.room // 2)

    def runs(self, y: int, width: int) -> Sequence[Run]:
        digits = len(str(len(self._record.requests)))
        kinds = [len(words.kind(self._record, exchange)) for exchange in self._in_view]
        kind = min(max([len("request"), *kinds]), _LONGEST_KIND) + 1
        if y < 0:
            left = [(f"{'#':>{digits}} {'request':<{kind}} reply", "muted")]
            figures = [(name, "muted") for name in _FIGURES]
            model, bar = "model", [("waiting", "muted"), (" streaming".ljust(_BAR - 6), "accent")]
        else:
            exchange = self.exchanges[y]
            style = "" if exchange.number in self._record.on_branch else "muted strike"
            left = [
                (f"{exchange.number:>{digits}} ", "muted"),
                (words.kind(self._record, exchange).ljust(kind), style),
                (" ", ""),
                words.outcome(self._record, exchange),
            ]
            figures = self._figures(exchange)
            model, bar = exchange.started.model.removeprefix("claude-"), self._bar(exchange)
        cells = zip(figures, _FIGURES.values(), strict=False)
        right = [(text.rjust(size), style) for (text, style), size in cells]
        if width >= _WIDE:
            right = [(f"{model[:16]:<16} ", "muted"), *right, ("  ", ""), *bar]
        return row(left, right, width)

    def _figures(self, exchange: RecordedExchange) -> list[Part]:
        figures = [words.status(self._record, exchange)]
        if ended := exchange.ended:
            first = "" if ended.first_token is None else units.duration(ended.first_token)
            figures += [(first, ""), (units.duration(ended.seconds), "")]
            if (usage := ended.usage).prompt:
                figures += [
                    (units.tokens(usage.prompt), ""),
                    (units.tokens(usage.output), ""),
                    (f"{usage.cache_share:.0%}", "warning" * exchange.missed_cache),
                    (units.money(ended.cost), ""),
                ]
        return figures + [("", "")] * (len(_FIGURES) - len(figures))

    def _bar(self, exchange: RecordedExchange) -> list[Part]:
        """To the scale of the slowest request in view."""
        slowest = max((e.ended.seconds for e in self._in_view if e.ended), default=0)
        waiting = total = 0
        if (ended := exchange.ended) and slowest:
            total = min(max(round(ended.seconds / slowest * _BAR), 1), _BAR)
            first = ended.first_token
            waiting = total if first is None else min(round(first / slowest * _BAR), total)
        return [
            ("─" * waiting, "muted"),
            (("━" * (total - waiting)).ljust(_BAR + 1 - waiting), "accent"),
        ]
