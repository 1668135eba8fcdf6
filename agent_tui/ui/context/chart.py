"""The window's growth and the cost, round by round."""

import math
from collections.abc import Callable, Sequence

from agent_tui.events.durable import RequestEnded
from agent_tui.ui.draw import units
from agent_tui.ui.draw.lines import Run
from agent_tui.ui.draw.parts import row
from agent_tui.ui.record import Record

_LEVELS = " ▁▂▃▄▅▆▇█"
_WIDEST_BAR = 3
_LABEL = 7
_NOTE = 17


def rounds_of(record: Record) -> list[RequestEnded]:
    """The main conversation's answered requests."""
    exchanges = (e for e in record.requests.values() if e.number in record.on_branch)
    return [e.ended for e in exchanges if e.ended and e.replied and not e.started.agent]


def charts(rounds: Sequence[RequestEnded], height: int, width: int) -> list[list[Run]]:
    if not rounds:
        return []
    sizes = [end.usage.prompt + end.usage.output for end in rounds]
    rows: list[list[Run]] = [[]] * (height > 1)
    rows += _chart("tokens", sizes, lambda peak: units.tokens(int(peak)), "accent", height, width)
    if any(end.cost for end in rounds) and all(end.cost is not None for end in rounds):
        rows += [[]] * (height > 1)
        rows += _chart(
            "cost", [end.cost or 0 for end in rounds], units.money, "type", height, width
        )
    axis = f"{'':{_LABEL}}round 1" + f" to {len(rounds):,}" * (len(rounds) > 1)
    return [*rows, row([(axis, "muted")], (), width)]


def _chart(
    name: str,
    values: Sequence[float],
    spell: Callable[[float], str],
    style: str,
    height: int,
    width: int,
) -> list[list[Run]]:
    """Where a column stands for several rounds it shows their highest, so no spike is lost."""
    room = max(width - _LABEL - _NOTE, 1)
    each = math.ceil(len(values) / room)
    columns = [max(values[start : start + each]) for start in range(0, len(values), each)]
    cells = min(room // len(columns), _WIDEST_BAR)
    peak = max(columns)
    eighths = [math.ceil(value / peak * height * 8) if peak else 0 for value in columns]
    rows = []
    for level in reversed(range(height)):
        signs = (_LEVELS[max(min(filled - level * 8, 8), 0)] for filled in eighths)
        bars = "".join((sign * max(cells - 1, 1)).ljust(cells) for sign in signs)
        label, note = ("", "") if level else (name, f" at most {spell(peak)}")
        rows.append(
            row([(label.ljust(_LABEL), "muted"), (bars, style), (note, "muted")], (), width)
        )
    return rows
