import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from agent_tui.ui.composer.draft import Draft, displayed


def after(before, keys):
    """In both texts, "|" is the cursor."""
    draft = Draft()
    draft.set(before.replace("|", ""))
    draft.cursor = before.index("|")
    for key in keys.split():
        assert draft.edit(key)
    return f"{draft.text[: draft.cursor]}|{draft.text[draft.cursor :]}"


@pytest.mark.parametrize(
    ("before", "keys", "expected"),
    [
        ("one\ntwo th|ree", "ctrl+a", "one\n|two three"),
        ("o|ne\ntwo", "ctrl+e", "one|\ntwo"),
        ("one tw|o\nthree", "ctrl+k", "one tw|\nthree"),
        ("one|\ntwo", "ctrl+k", "one|two"),
        ("one\ntwo th|ree", "ctrl+u", "one\n|ree"),
        ("see src/a.py |now", "ctrl+w", "see |now"),
        ("see src/a.py|", "alt+backspace", "see src/a.|"),
        ("one two|", "ctrl+w ctrl+a ctrl+y", "two|one "),
        ("one two three|", "alt+b alt+b", "one |two three"),
        ("|one two three", "alt+f alt+d", "one| three"),
        ("one two|", "ctrl+u ctrl+underscore", "one two|"),
        ("|", "backspace delete left right ctrl+w ctrl+k", "|"),
        ("a👨‍👩‍👧|", "backspace", "a|"),
        ("|e\u0301x", "right", "e\u0301|x"),
    ],
)
def test_readline_keys(before, keys, expected):
    assert after(before, keys) == expected


def test_a_large_paste_folds_is_sent_whole_and_is_deleted_as_one():
    draft = Draft()
    draft.insert("see ")
    draft.paste("line\r\n" * 40)
    assert draft.text == "see [Pasted #1: 40 lines]"
    assert draft.expanded == "see " + "line\n" * 40
    draft.edit("backspace")
    assert draft.expanded == "see "


def test_undo_takes_back_a_word_at_a_time():
    draft = Draft()
    for character in "one two":
        draft.insert(character)
    draft.edit("ctrl+underscore")
    assert draft.text == "one "


KEYS = ["left", "right", "alt+b", "alt+f", "ctrl+w", "ctrl+k", "ctrl+y", "backspace", "delete"]


@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.sampled_from(KEYS) | st.text("ab \n\t中😀\x1b\u0301", max_size=30)))
def test_rows_show_all_of_any_draft_and_its_cursor(steps):
    draft = Draft()
    for step in steps:
        if not draft.edit(step):
            draft.paste(step)
        rows = draft.rows(10)
        shown = [draft.text[row.start : row.end] for row in rows]
        assert "".join(shown) == draft.text.replace("\n", "")
        assert all(cell_len(displayed(row)) <= 11 for row in shown)
        _, y = draft.locate(rows)
        assert rows[y].start <= draft.cursor <= rows[y].end
