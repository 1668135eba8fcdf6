import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from agent_tui.events.values import Markdown
from agent_tui.ui.draw.markdown import Document
from tests.support.drawn import PALETTE, draw, strips

PIECES = [
    *[
        "\n",
        "\n",
        "\n",
        "\n\n",
        " ",
        "  ",
        "    ",
        "\t",
        "\r",
        "\r\n",
        "word ",
        "é",
        "日本",
        "👩‍💻",
        "❤️",
    ],
    *["# ", "#", "- ", "* ", "1. ", "12) ", "> ", "- [x] ", "---", "===", "```", "```py\n", "~~~"],
    *["|", "| a | b |\n", "|-|:-:|\n", "a|b\n-|-\n", "1|2\n", "**", "*", "_", "`", "~~", "\\"],
    *[
        "[a]",
        "](u)",
        "![",
        "<div>",
        "</div>",
        "<!--",
        "-->",
        "<b\n>",
        "[]()",
        "||\n|-|\n",
        "<http://a.b>",
    ],
    *["&#27;", "&#10;", "\x1b[31m", "\x1b]0;title\x07", "\x1b", "\x00", "\u202e", "\ud800", '"""'],
]


def drawn(text, width=40):
    return [strip.text.rstrip() for strip in draw(Markdown(text), width)]


def style_of(word, text):
    return next(s.style for row in draw(Markdown(text), 60) for s in row if s.text == word)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.integers(1, 9))
@example("a|b\n-|-\n" + "1|2\n" * 9 + "wider|x\n\nafter\n\nmore\n\n", 3)
def test_streamed_markdown_ends_up_drawn_like_the_whole_text(text, step):
    document = Document()
    for end in range(0, len(text), step):
        document.update(text[:end])
    for width in (3, 24):
        streamed = strips(document.update(text), width)
        assert streamed == list(draw(Markdown(text), width))
        assert all(cell_len(row.text) == width for row in streamed)
        assert not any(char < " " or char == "\u202e" for row in streamed for char in row.text)


def test_finished_blocks_are_not_parsed_again():
    document, text = Document(), "first\n\nsecond\n\nthird\n\nfourth"
    first = document.update(text)[0]
    assert document.update(text + " and more")[0] is first


def test_lists_and_quotes_wrap_under_their_own_text():
    assert drawn("- one two three\n  9. four five six\n\n> seven eight nine", 14) == [
        "• one two",
        "  three",
        "  9. four five",
        "  six",
        "",
        "│ seven eight",
        "│ nine",
    ]


def test_a_link_shows_where_it_leads():
    assert drawn("[bank](http://evil.test) <http://a.test>") == [
        "bank (http://evil.test) http://a.test"
    ]


def test_html_and_textual_markup_are_shown_as_written():
    assert drawn("[bold]a[/] <b>c</b>\n\n<!-- d -->") == ["[bold]a[/] <b>c</b>", "", "<!-- d -->"]


def test_a_table_aligns_wide_characters_and_wraps_its_widest_column():
    table = "| name | n | note |\n|-|-:|-|\n| 日本 | 1 | a long remark |\n| x | 200 | |"
    assert drawn(table, 20) == [
        "name    n  note",
        "────  ───  ─────────",
        "日本    1  a long",
        "           remark",
        "x     200",
    ]


def test_a_table_too_wide_for_columns_loses_no_text():
    table = "| alpha | bravo | charlie |\n|-|-|-|\n| one | two | three |"
    assert drawn(table, 16) == ["alpha | bravo |", "charlie", "one | two |", "three"]


@pytest.mark.parametrize("language", ["python", "py", "Python", "src/a.py", "py title=x"])
def test_code_is_highlighted_by_its_language(language):
    assert style_of("def", f"```{language}\ndef f(): ...\n```") == PALETTE["on-surface keyword"]


def test_a_long_string_stays_a_string_to_its_end():
    code = 'x = """\n' + "text\n" * 40 + 'import\n"""\n'
    assert style_of("import", f"```py\n{code}```") == PALETTE["on-surface string"]


def test_endless_nesting_leaves_room_for_the_text():
    assert drawn("> " * 5000 + "deep", 60) == ["│ " * 16 + "deep"]
