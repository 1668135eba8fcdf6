import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from agent_tui.system.controls import clean, one_line, reveal
from agent_tui.ui.draw import units
from agent_tui.ui.draw.text import elide, wrap


def rows(text, width):
    starts = wrap(text, width)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("\x1b[2J\x1b[1;31mred\x1b[0m", "red"),
        ("\x1b]52;c;aGk=\x07text\x1b]8;;http://a\x1b\\", "text"),
        ("10%\r100%\r\ndone\r\n", "100%\ndone\n"),
        ("a\x00\x07\x08\x9bb\u202ec\udc80", "abc"),
        ("\ttab 👩‍💻", "\ttab 👩‍💻"),
    ],
)
def test_cursor_codes_and_carriage_returns_never_reach_the_screen(raw, shown):
    assert clean(raw) == shown


def test_an_approval_spells_out_what_could_hide_part_of_a_command():
    assert reveal("rm x\recho\x1b[K\u202e\u200b\xa0\u3164\ufe01\U000e0041 é日\n") == (
        "rm x␍echo␛[K‹U+202E›‹U+200B›‹U+00A0›‹U+3164›‹U+FE01›‹U+E0041› é日\n"
    )


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.sampled_from(["a", "word", " ", "/", "日", "👩‍💻", "❤️", "e\u0301", "—"])).map(
        "".join
    ),
    st.integers(2, 20),
)
def test_wrapping_loses_nothing_and_fits_the_width(text, width):
    assert "".join(rows(text, width)) == text
    assert all(cell_len(row.removesuffix(" ")) <= width for row in rows(text, width))


def test_wrapping_prefers_spaces_and_keeps_an_emoji_whole():
    assert rows("one two three", 7) == ["one two ", "three"]
    assert rows("a👩‍💻❤️", 2) == ["a", "👩‍💻", "❤️"]


def test_a_long_path_moves_to_the_next_row_or_else_breaks_after_a_slash():
    path = "dir/" * 10
    assert rows(f"see {path} now", 40) == ["see ", f"{path} ", "now"]
    assert rows(f"at {path}name", 40) == ["at " + "dir/" * 9, "dir/name"]
    assert rows("see " + "日" * 40, 80)[0] == "see " + "日" * 38


def test_a_shortened_path_keeps_its_name():
    assert elide("src/pages/admin/Row.tsx", 15, middle=True) == "src/…in/Row.tsx"
    assert elide("日本語です", 6) == "日本…"
    assert one_line("cd x\n  make\n") == "cd x ↵ make"


@pytest.mark.parametrize(
    ("unit", "values", "shown"),
    [
        (units.tokens, [999, 1000, 3140, 31_400, 999_600], ["999", "1k", "3.1k", "31k", "1M"]),
        (
            units.money,
            [None, 0, 0.0002, 0.003, 0.14],
            ["$?", "$0.00", "<$0.001", "$0.003", "$0.14"],
        ),
        (units.duration, [0.004, 0.9999, 59.9, 3720], ["4 ms", "1.0 s", "1m 00s", "1h 02m"]),
        (
            units.age,
            [59, 300, 3600, 260_000],
            ["just now", "5 min ago", "1 hour ago", "3 days ago"],
        ),
        (units.size, [312, 3140, 92_000, 999_600], ["312 B", "3.1 KB", "92 KB", "1.0 MB"]),
    ],
)
def test_quantities_round_into_the_next_unit(unit, values, shown):
    assert [unit(value) for value in values] == shown
