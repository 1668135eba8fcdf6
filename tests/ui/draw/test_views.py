from textual.app import App

from agent_tui.events.values import Diff, Table, Text
from agent_tui.ui.draw.pane import ViewPane
from agent_tui.ui.draw.views import view_lines
from tests.support.drawn import PALETTE, draw


def drawn(view, width=40, **options):
    return [strip.text.rstrip() for strip in draw(view, width, **options)]


def marked(patch, side):
    style = PALETTE[f"on-{side}-word"].bgcolor
    strips = draw(Diff("a.py", patch), 60)
    return "".join(s.text for strip in strips for s in strip if s.style.bgcolor == style)


class PaneApp(App):
    def __init__(self, pane):
        super().__init__()
        self.pane = pane

    def compose(self):
        yield self.pane

    def row(self, y):
        return self.pane.render_line(y).text.rstrip()


def test_a_diff_numbers_both_sides_and_signs_every_row_of_a_wrapped_line():
    patch = "@@ -8,2 +8,2 @@\n same\n-old\n+a longer line\n@@ -20 +21 @@\n-x\n\\ No newline\n+y\n"
    assert drawn(Diff("a.txt", patch), 16) == [
        " 8   same",
        " 9 - old",
        " 9 + a longer",
        "   + line",
        "     ⋮",
        "20 - x",
        "     \\ No",
        "     newline",
        "21 + y",
    ]


def test_only_the_changed_words_of_an_edited_line_are_marked():
    patch = "@@ -1,2 +1,2 @@\n-total = add(old, 1)\n-nothing alike\n+total = add(new, 1)\n+x = 2\n"
    assert (marked(patch, "removed"), marked(patch, "added")) == ("old", "new")


def test_a_diff_to_approve_shows_its_hidden_characters():
    assert drawn(Diff("a", "@@ -0,0 +1 @@\n+safe\rrm\u202e\n"), reveal=True) == [
        "1 + safe␍rm‹U+202E›"
    ]


def test_tabs_keep_columns_in_line():
    assert drawn(Text("a\tb\nabc\td\n\te")) == ["a   b", "abc d", "    e"]


def test_a_table_takes_ragged_rows_and_needs_no_head():
    assert drawn(Table((), (("a", "b"), ("long",)))) == ["a     b", "long"]


async def test_a_long_diff_scrolls_to_its_last_line():
    patch = "@@ -0,0 +1,10000 @@\n" + "".join(f"+x = {n}\n" for n in range(10_000))
    app = PaneApp(ViewPane([Diff("a.py", patch)]))
    async with app.run_test(size=(40, 10)) as pilot:
        await pilot.press("end")
        await pilot.wait_for_scheduled_animations()
        assert app.row(9) == "10000 + x = 9999"


async def test_a_pane_keeps_its_place_when_it_is_resized():
    app = PaneApp(ViewPane([Text("".join(f"line {n} of the text\n" for n in range(100)))]))
    async with app.run_test(size=(40, 10)) as pilot:
        await pilot.press("pagedown")
        await pilot.wait_for_scheduled_animations()
        await pilot.resize_terminal(12, 10)
        await pilot.pause()
        assert app.row(0) == "line 10 of"


def test_diffs_of_several_files_are_each_named():
    lines = view_lines([Diff(name, "@@ -0,0 +1 @@\n+x\n") for name in ("a.py", "b.py")])
    assert [line.text for line in lines] == ["a.py", "x", "", "b.py", "x"]


def test_a_carriage_return_hides_no_part_of_a_diff():
    assert drawn(Diff("a", "@@ -0,0 +1 @@\n+one\rtwo\r\n")) == ["1 + one␍two"]


def test_a_hunk_that_starts_inside_a_docstring_still_colours_its_code():
    patch = '@@ -40,3 +40,3 @@\n     the end of it\n     """\n-    return 1\n+    return 2\n'
    keyword = PALETTE["keyword"].color
    *_, added = draw(Diff("a.py", patch), 60)
    assert [s.text for s in added if s.style.color == keyword] == ["return"]


def test_a_tight_table_wraps_its_head_before_its_cells():
    table = Table(("Model", "Cache written"), (("claude-opus-5-6", "12"),))
    assert drawn(table, 25) == [
        "Model            Cache",
        "                 written",
        "───────────────  ───────",
        "claude-opus-5-6  12",
    ]
