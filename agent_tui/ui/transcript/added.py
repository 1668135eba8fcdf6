"""What was sent to the model besides the user's words."""

from collections.abc import Sequence

from agent_tui.events.durable import ContextAdded
from agent_tui.events.plain import json_text
from agent_tui.events.values import Json
from agent_tui.session.blocks import content_text
from agent_tui.system.controls import clean, one_line
from agent_tui.ui.draw import units
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import NO_MARGIN, Line
from agent_tui.ui.transcript.rows import Row

_LONGEST_HEADING = 200


class Added(Row):
    """Additions that follow one another share a row, which names each with its size."""

    def __init__(self) -> None:
        self.events: list[ContextAdded] = []

    def draw(self) -> Sequence[Line]:
        lines = [Line(self._title(), "muted", NO_MARGIN.add("+ ", "muted"))]
        for event in self.events if self.unfolded else ():
            lines += [Line(_origin(event), "bold")] * (len(self.events) > 1)
            lines += code_lines(clean(content_text(event.content)), "")
        return lines

    def source(self) -> str:
        return "\n\n".join(content_text(event.content) for event in self.events)

    def searchable(self) -> str:
        return f"{self._title()}\n{self.source()}"

    def _title(self) -> str:
        sizes = ((_origin(event), sum(map(_size, event.content))) for event in self.events)
        return " · ".join(f"{origin} {units.size(size)}" for origin, size in sizes)


def _origin(event: ContextAdded) -> str:
    """An instruction file's name says what it is, and a job's first line how it ended."""
    if event.origin.startswith("job:"):
        return one_line(content_text(event.content).partition("\n")[0][:_LONGEST_HEADING])
    return one_line(event.origin.removeprefix("instructions:").replace(":", " ", 1))


def _size(block: Json) -> int:
    source = block.get("source", {})
    if source.get("type") == "base64":
        return len(source["data"]) * 3 // 4
    return len((block.get("text") or json_text(block)).encode(errors="replace"))
