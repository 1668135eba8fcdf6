"""Lines as the strips that a pane would draw."""

from agent_tui.ui import themes
from agent_tui.ui.draw.lines import paint
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.draw.views import view_lines

PALETTE = Palette(themes.colors(themes.load("dark")))


def strips(lines, width):
    rows = ((line, y) for line in lines for y in range(len(line.starts(width))))
    return [paint(line.runs(width, y), width, PALETTE, line.fill) for line, y in rows]


def draw(view, width, **options):
    return strips(view_lines([view], **options), width)
