import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from textual.screen import Screen

from agent_tui.ui.outline.json import document
from agent_tui.ui.outline.pane import Outline
from agent_tui.ui.outline.search import matches
from tests.support.recorded import viewing

VALUES = st.recursive(
    st.none() | st.integers() | st.text('ab"\\\né\x1b', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("xy", max_size=2), inner),
)


def encoded(value):
    return json.dumps(value, ensure_ascii=False).encode()


def showing(data):
    class Alone(Screen):
        AUTO_FOCUS = "*"

        def compose(self):
            yield Outline()

        def on_mount(self):
            self.query_one(Outline).show(document(data))

    return viewing(view=lambda _: Alone())


async def test_arrows_fold_and_a_node_is_copied_as_its_value():
    async with showing(encoded({"a": {"text": "one\ntwo", "n": [1]}, "b": 2})) as user:
        assert user.text.split("\n")[:2] == ['▸ a: {"text": "one\\ntwo", "n": [1]}', "  b: 2"]
        await user.press("right", "right", "right")
        await user.see(r"▾ text:\n +│ one\n +│ two\n")
        await user.press("c", "left", "left", "c", "left")
        assert user.text.startswith("▸ a")
        assert user.app.posted[0] == "one\ntwo"
        assert json.loads(user.app.posted[1]) == {"text": "one\ntwo", "n": [1]}


async def test_search_reaches_into_a_huge_folded_string():
    text = "filler line\n" * 200_000 + "the Needle\n" + "filler\n" * 99 + "needle again"
    async with showing(encoded({"a": [{"text": text}]})) as user:
        outline = user.app.focused
        for backwards, seen in ((False, "the Needle"), (False, "needle again"), (True, "the Ne")):
            assert outline.find("needle", backwards=backwards)
            await user.settle()
            assert seen in user.text.split("\n")[outline.cursor - outline.scroll_offset.y]
        assert outline.count < 20_000
        assert not outline.find("absent")


async def test_resizing_keeps_the_place_in_a_long_text():
    text = "".join(f"line {n} {'word ' * 12}\n" for n in range(100))
    async with showing(encoded({"text": text})) as user:
        user.app.focused.find("line 70 ")
        for size in ((30, 24), (160, 50), (80, 24)):
            await user.pilot.resize_terminal(*size)
            await user.see("line (69|70) ")


@pytest.mark.parametrize(
    "data",
    [
        b"[" * 300 + b'"needle"' + b"]" * 300,
        b"[" * 100_000 + b'"needle"' + b"]" * 100_000,
        b"<html>\x1b[2J [/b] \xff needle</html>",
        b'{"cut": "off needle',
        b'{"a": "\\ud800 needle \xff"}',
    ],
    ids=["deep", "too deep to decode", "html", "cut off", "bad text"],
)
async def test_odd_bodies_can_be_read_and_searched(data):
    async with showing(data) as user:
        await user.press("asterisk", "end", "left", "c")
        assert user.app.focused.find("needle")
        await user.settle()
        assert "needle" in "".join(user.text.replace("│", "").split())
        assert "\x1b" not in user.text


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.lists(VALUES, min_size=1, max_size=4), st.text('ab"\\é', min_size=1, max_size=2))
def test_search_visits_exactly_the_strings_that_match_in_either_direction(value, needle):
    def strings(value):
        inner = value.values() if isinstance(value, dict) else value
        if isinstance(value, str):
            return [value]
        return (
            [s for each in inner for s in strings(each)] if isinstance(value, list | dict) else []
        )

    root = document(encoded(value))
    expected = [text for text in strings(value) if needle in text]
    assert [node.text for node in matches(root, needle, backwards=False)] == expected
    assert [node.text for node in matches(root, needle, backwards=True)] == expected[::-1]
