import math
import time
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace
from textual.events import Key

from agent_tui.events.commands import Answer
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, FormAsked
from agent_tui.events.values import Choice, Diff, FormField, Markdown, Option, Text, Verdict
from agent_tui.ui.questions import screen_for
from agent_tui.ui.questions.sheet import QuestionScreen
from tests.support.recorded import viewing
from tests.support.script import Reply, call

ALWAYS = Verdict("ask", suggestions=("Bash(make *)",))


def bash(command, verdict=ALWAYS, **more):
    input = {"command": command, "timeout": 5}
    return ApprovalAsked("c", "Bash", command, input, (Text(command),), verdict, id=7, **more)


@asynccontextmanager
async def asked(question, **options):
    async with viewing(view=lambda _: screen_for(question), **options) as user:
        await user.until(lambda: user.app.view._deaf_until < math.inf)
        yield user


@pytest.mark.parametrize(
    ("keys", "answer"),
    [
        (["y"], Answer(7, "y")),
        (["n"], Answer(7, "n")),
        (["escape"], Answer(7, "")),
        (["enter", "space", "s", "a"], Answer(7, "a", rules=("Bash(make *)",), scope="session")),
        (["r", "y", "escape", "n"], Answer(7, "n")),
        (
            ["e", "ctrl+j", "x", "tab", "0", "enter"],
            Answer(7, "e", input={"command": "make\nx", "timeout": 50}),
        ),
    ],
)
async def test_each_key_gives_its_answer(keys, answer):
    async with asked(bash("make")) as user:
        await user.press(*keys)
        assert user.app.posted == [answer]


async def test_a_reason_typed_in_one_burst_is_not_taken_for_choices():
    async with asked(bash("make")) as user:
        await user.submit("rany way")
        assert user.app.posted == [Answer(7, "r", "any way")]


async def test_a_subagents_long_title_hides_neither_the_tool_nor_the_warning():
    question = bash("make", Verdict("ask", destructive=True), asker="long " * 100)
    async with asked(replace(question, tool="mcp__tracker__delete_issue")) as user:
        await user.see(r"Allow mcp__tracker__delete_issue\? +from long .*destructive")


async def test_always_is_not_offered_without_a_rule():
    async with asked(bash("sudo make", Verdict("ask", destructive=True), asker="Explore")) as user:
        await user.press("a")
        assert not user.app.posted
        assert "always" not in user.text
        assert "from Explore" in user.text
        assert "destructive" in user.text


async def test_keys_typed_before_it_appeared_or_in_mid_word_decide_nothing(monkeypatch):
    async with asked(bash("make")) as user:
        monkeypatch.setattr(QuestionScreen, "GRACE", 100)

        async def typed(character, seconds_from_now):
            key = Key(character, character)
            key.time = time.monotonic() + seconds_from_now
            user.app.post_message(key)
            await user.settle()

        await typed("y", -60)
        await typed("m", 10)
        await typed("a", 11)
        assert not user.app.posted
        await typed("n", 200)
        assert user.app.posted == [Answer(7, "n")]


async def test_a_long_command_scrolls_between_pinned_choices():
    async with asked(bash("\n".join(f"step {n}" for n in range(1, 101)))) as user:
        await user.see(r"(?s)step 1\n.*↓ \d+ more lines.*y once")
        await user.press("end")
        await user.see(r"(?s)Allow Bash.*step 100\n.*↑ \d+ lines above\n.*y once")


async def test_a_huge_diff_and_rule_leave_room_for_each_other():
    diff = Diff("big.py", "@@ -0,0 +1,10000 @@\n" + "".join(f"+x = {n}\n" for n in range(10_000)))
    verdict = Verdict("ask", suggestions=(f"Bash({'echo ' * 2000})",))
    async with asked(replace(bash("big.py", verdict), views=(diff,))) as user:
        await user.see(r"(?s)x = 8\b.*↓ 9,9\d\d more lines.*for this project.*Esc deny and stop")
        assert "c change the rule  s switch it to the session" in user.text


async def test_markup_and_hidden_characters_are_shown_as_they_are():
    command = "echo [/bold] [@click=app.quit]\rrm -rf ~\x1b[2K \u202egnp.\u200bexe"
    async with asked(bash(command, asker="[red]\x1b[2J", problem="[/] \x07")) as user:
        assert "echo [/bold] [@click=app.quit]␍rm -rf ~␛[2K ‹U+202E›gnp.‹U+200B›exe" in user.text
        assert "from [red]␛[2J" in user.text
        assert "[/] ␇" in user.text
        await user.press("e")
        assert r"\rrm -rf ~\u001b[2K \u202egnp" in user.text
        await user.press("x", "enter")
        assert "JSON is malformed" in user.text
        await user.press("backspace", "enter")
        assert user.app.posted[0].input["command"] == command


async def test_a_choice_can_take_a_comment():
    choices = Choice("y", "approve"), Choice("r", "keep planning", wants_text=True)
    async with asked(ChoiceAsked("Plan [b]", (Markdown("# Steps"),), choices)) as user:
        await user.see(r"(?s)Plan \[b\].*Steps.*y approve  r keep planning")
        await user.press("a", "r", *"why", "enter")
        assert user.app.posted == [Answer(0, "r", "why")]


async def test_a_form_takes_options_several_options_and_own_words():
    options = Option("SQLite", "one file"), Option("Postgres")
    fields = [FormField(f"Which {n}?", f"Q{n}", options, multiple=n == 2) for n in range(1, 4)]
    async with asked(FormAsked(tuple(fields))) as user:
        await user.press("down", "enter")
        await user.press("space", "2", "2", "3", *"Dolt", "enter", "enter")
        assert "Which 3?" in user.text
        await user.press("up", "enter", *"no", "enter")
        assert user.app.posted == [Answer(0, "y", fields=("Postgres", "SQLite, Dolt", "no"))]


async def test_enter_on_other_asks_for_its_words_though_options_are_ticked():
    field = FormField("Which?", "", (Option("Docs"), Option("Tests")), multiple=True)
    async with asked(FormAsked((field,))) as user:
        await user.press("space", "up", "enter", *"News", "enter", "enter")
        assert user.app.posted == [Answer(0, "y", fields=("Docs, News",))]


async def test_a_long_form_keeps_the_cursor_in_view():
    options = tuple(Option(f"option {n}", "words") for n in range(30))
    async with asked(FormAsked((FormField("Which?", "", options),))) as user:
        await user.press("up")
        await user.see("› 31 .* Other")


async def test_the_rule_is_shown_and_can_be_edited_before_it_is_saved(launch, project):
    user = await launch(size=(80, 24))
    calls = call("Bash", command="touch a1"), call("Bash", command="touch a2")
    await user.submit("go", *calls, Reply("Done."))
    await user.see(r"always +for this project: Bash\(touch .*\)")
    await user.answer("c")
    await user.press("ctrl+u")
    await user.submit("Bash(touch a*)")
    await user.press("s")
    await user.see(r"always +for this session: Bash\(touch a\*\)")
    await user.press("a")
    await user.idle()
    assert (project / "a2").exists()


async def test_a_denial_with_a_reason_reaches_the_model_and_the_turn_goes_on(launch, api, project):
    user = await launch()
    await user.submit("go", call("Bash", command="touch made"), Reply("Understood."))
    await user.answer("r")
    await user.submit("use the helper")
    await user.see("Understood")
    assert "use the helper" in api.bodies[1]["messages"][-1]["content"][0]["content"]
    assert not (project / "made").exists()
