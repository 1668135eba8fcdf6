import asyncio
from contextlib import asynccontextmanager

import pytest

from agent_tui.events import durable as e
from agent_tui.events.live import CallOutput, Streamed
from agent_tui.ui.draw.palette import Palette
from agent_tui.ui.transcript.rows import Reply
from tests.support.transcript import PATCH, TranscriptApp, called, replied, trouble, work

CODE = "def f():\n\treturn 'a line that is too long for the screen'"


@asynccontextmanager
async def opened(events, size=(60, 12)):
    app = TranscriptApp(events)
    async with app.run_test(size=size) as pilot:
        yield app, pilot


def history(rounds):
    return [replied(n, f"Reply {n} 日本語 🙂 " + "word " * 14) for n in range(1, rounds + 1)]


async def until(pilot, condition):
    async with asyncio.timeout(30):
        while not condition():
            await pilot.pause()


async def test_output_is_followed_only_while_the_view_is_at_the_bottom():
    async with opened(history(20)) as (app, pilot):
        app.transcript.apply([Streamed(21, 0, "text", "first")])
        assert "first" in app.text
        await pilot.press("pageup")
        reading = app.lines
        app.transcript.apply([Streamed(21, 0, "text", "\n\nmore" * 3)])
        assert app.lines == reading
        await pilot.press("pagedown", "pagedown")
        app.transcript.apply([Streamed(21, 0, "text", "\n\nlast")])
        assert app.lines[-2] == " last"


async def test_streaming_repaints_only_the_row_that_changed(monkeypatch):
    async with opened([*history(20), Streamed(21, 0, "text", "one")]) as (app, pilot):
        await pilot.pause()
        rows, render = [], app.transcript.render_lines
        monkeypatch.setattr(
            app.transcript,
            "render_lines",
            lambda crop: rows.extend(crop.line_range) or render(crop),
        )
        app.transcript.apply([Streamed(21, 0, "text", " two")])
        app.transcript.apply([])
        await pilot.pause()
        assert rows == [10]


async def test_a_long_history_adds_no_widgets_and_is_laid_out_only_where_it_is_seen(monkeypatch):
    laid_out, draw = set(), Reply.draw
    monkeypatch.setattr(Reply, "draw", lambda row: laid_out.add(row) or draw(row))
    async with opened(history(5000)) as (app, pilot):
        assert "Reply 5000" in app.text
        await pilot.press("home")
        assert app.lines[0].startswith(" Reply 1 ")
        assert len(laid_out) < 12
        assert not app.transcript.children


async def test_resizing_keeps_the_reading_position():
    async with opened(history(50)) as (app, pilot):
        await pilot.press("home", *"j" * 6)
        reading = app.lines
        await pilot.resize_terminal(24, 12)
        assert app.lines[0] == " Reply 3 日本語 🙂 word"
        await pilot.resize_terminal(60, 12)
        assert app.lines == reading


async def test_keys_step_to_a_call_unfold_it_copy_it_and_open_its_request():
    async with opened(work(), (80, 24)) as (app, pilot):
        await pilot.press("home", *["down"] * 8)
        assert app.selected == (5, "call5")
        await pilot.press("enter")
        assert "41 + def list_users(page=1):" in app.text
        await pilot.press("c", "w", "left")
        assert app.posted == [f"--- api/users.py\n+++ api/users.py\n{PATCH}", 5]
        assert "page=1" not in app.text


async def test_unfolding_a_long_result_keeps_its_call_in_sight():
    async with opened([*history(9), *called(10, "Bash", "seq", content="n\n" * 99)]) as (
        app,
        pilot,
    ):
        await pilot.press("up", "enter")
        assert app.lines[0].startswith("▌✓ Bash  seq")
        await pilot.press("pagedown", "pagedown", "enter")
        assert app.lines[-2].startswith("▌✓ Bash  seq")


async def test_thinking_and_added_context_unfold_to_their_whole_text():
    async with opened(work(), (80, 40)) as (app, pilot):
        await pilot.press("down", "down", "enter", "down", "enter")
        assert "Be brief. Be brief." in app.text
        assert "▌  Grep will find it." in app.lines


async def test_search_reaches_folded_results_and_text_split_by_markup():
    events = [*called(1, "Bash", "ls", content="a\nneedle one\n"), *history(300)]
    async with opened([*events, replied(400, "**Needle** one"), *history(20)]) as (app, pilot):
        await pilot.press("/", *"needle o", "enter")
        await until(pilot, lambda: "▌Needle one" in app.lines)
        await pilot.press("n")
        await until(pilot, lambda: "▌  needle one" in app.lines)
        await pilot.press("n")
        await until(pilot, lambda: "▌Needle one" in app.lines)
        await pilot.press("escape", "home")
        assert "needle" not in app.text
        await pilot.press("/", "q")
        await until(pilot, lambda: "no match" in app.lines[-1])


async def test_search_opens_a_subagents_conversation():
    async with opened(work()) as (app, pilot):
        await pilot.press("/", *"who c")
        await until(pilot, lambda: "› Who calls list_users?" in app.text)
        await pilot.resize_terminal(60, 40)
        assert app.text.count("One caller.") == 1


@pytest.mark.parametrize(
    ("text", "start", "end", "copied"),
    [
        (
            f"- item\n\n  ```py\n  {CODE.replace(chr(10), chr(10) + '  ')}\n  ```",
            (0, 2),
            (29, 6),
            CODE,
        ),
        ("日本語 and more", (9, 0), (4, 0), "本語 an"),
    ],
)
async def test_a_mouse_selection_copies_source_without_margins_or_wrapping(
    text, start, end, copied
):
    async with opened([replied(1, text)], (30, 12)) as (app, pilot):
        await pilot.mouse_down(offset=start)
        await pilot.hover(offset=end)
        await pilot.mouse_up(offset=end)
        assert app.posted == [copied]


async def test_a_click_selects_a_call_and_unfolds_it():
    async with opened(called(1, "Bash", "ls", content="a.py")) as (app, pilot):
        await pilot.click(offset=(5, 0))
        assert (app.selected, app.lines[1]) == ((1, "call1"), "▌  a.py")


async def test_a_request_can_be_revealed_and_the_last_reply_read():
    async with opened([*history(99), replied(100, "a", "*b*"), e.Prompted("next")]) as (app, _):
        app.transcript.reveal(40)
        assert app.lines[2].startswith("▌Reply 40")
        assert app.transcript.last_reply() == "a\n\n*b*"


async def test_endless_output_is_held_within_bounds():
    async with opened(called(1, "Bash", "yes")[:2]) as (app, pilot):
        app.transcript.apply([CallOutput("call1", "y" * 100_000)] * 50)
        await pilot.press("up", "c")
        assert len(app.posted[0]) == 64_000


@pytest.mark.parametrize(("theme", "size"), [("dark", (120, 40)), ("light", (80, 24))])
def test_a_piece_of_work_with_its_edit_unfolded(snap_compare, theme, size):
    keys = ["home", *["down"] * 8, "enter"]
    assert snap_compare(TranscriptApp(work(), theme), press=keys, terminal_size=size)


def test_compaction_notices_and_a_failed_turn(snap_compare):
    assert snap_compare(TranscriptApp(trouble()), terminal_size=(80, 24))


async def test_code_that_floods_in_is_coloured_once_it_rests():
    async with opened([]) as (app, pilot):
        app.transcript.apply([Streamed(1, 0, "text", "```py\n" + "import os\n" * 500)])
        assert app.lines[0] == "   import os"
        keyword = Palette.of(app.transcript)["on-surface keyword"]
        await until(pilot, lambda: app.screen.get_style_at(4, 0).color == keyword.color)
