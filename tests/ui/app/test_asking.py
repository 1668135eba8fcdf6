from agent_tui.events.commands import Interrupt
from tests.support.script import Reply, ToolCall, call


def write(project, name="a.txt"):
    return ToolCall("Write", {"file_path": str(project / name), "content": "x"})


async def test_questions_come_one_at_a_time_and_one_key_answers_each(launch, project):
    user = await launch()
    calls = Reply(tools=(write(project, "a.txt"), write(project, "b.txt")))
    await user.submit("go", calls, Reply(text="Done."))
    await user.answer("y")
    await user.until((project / "a.txt").exists)
    await user.answer("n")
    await user.idle()
    assert not (project / "b.txt").exists()


async def test_a_question_never_takes_the_keys_from_an_unsent_draft(launch, project):
    user = await launch()
    user.api.add(Reply(tools=(write(project),)), Reply(text="Done."))
    user.main.submit("go")
    user.main.composer.put("I was sa")
    await user.see(r"Write needs approval: a\.txt")
    await user.press("y", "ctrl+u", "y", "a")
    assert (user.draft, user.app.screen) == ("ya", user.main)
    assert not (project / "a.txt").exists()
    await user.press("tab")
    await user.answer("y")
    await user.idle()
    assert (user.draft, (project / "a.txt").read_text()) == ("ya", "x")


async def test_a_question_waits_for_an_open_view_to_close(launch, project):
    user = await launch()
    await user.press("?")
    user.api.add(Reply(tools=(write(project),)), Reply(text="Done."))
    user.main.submit("go")
    await user.see("Close this view to answer")
    await user.press("escape")
    await user.answer("y")
    await user.see("Done.")


async def test_a_withdrawn_question_leaves_the_screen(launch):
    user = await launch()
    await user.submit("go", call("Bash", command="touch a.txt"))
    await user.until(lambda: user.app.screen is not user.main)
    user.app.send(Interrupt())
    await user.idle()
    assert user.app.screen is user.main
    assert "needs approval" not in user.text


async def test_the_reason_for_a_call_stays_in_sight_above_its_question(launch, project):
    user = await launch(size=(80, 24))
    reason = "\n\n".join(["Filler."] * 30) + "\n\nThis is why."
    await user.submit("go", Reply(text=reason, tools=(write(project),)), Reply(text="Done."))
    await user.see(r"(?s)This is why.*Allow Write")
    await user.answer("y")
    await user.see(r"Done\.\n─")


async def test_a_key_meant_for_the_inspector_answers_nothing(launch, project):
    user = await launch()
    await user.press("ctrl+o")
    await user.until(lambda: user.main.side.has_focus_within)
    user.api.add(Reply(tools=(write(project),)), Reply(text="Done."))
    user.main.submit("go")
    await user.see("Write needs approval.*Tab answer")
    await user.press("n", "tab")
    await user.answer("y")
    await user.until((project / "a.txt").exists)


async def test_a_form_takes_its_first_key_and_its_call_waits_without_a_clock(launch, api):
    options = [{"label": name, "description": ""} for name in ("Unix", "macOS")]
    field = {"question": "Which?", "header": "Systems", "options": options, "multiSelect": True}
    user = await launch()
    await user.submit("go", call("AskUserQuestion", questions=[field]), Reply(text="Done."))
    await user.answer("space")
    await user.see(r"(?s)\? AskUserQuestion +Which\? +waits for you.*\[x\] Unix")
    await user.press("enter")
    await user.idle()
    assert "Unix" in str(api.bodies[-1]["messages"][-1])


async def test_an_approvals_answers_take_one_row_at_80_columns(launch, project):
    user = await launch(size=(80, 24))
    await user.submit("go", Reply(tools=(write(project),)))
    await user.see(r"\n  y once .* Esc deny and stop\n  c change the rule  s .* project .*$")


async def test_the_transcript_and_the_inspector_can_be_read_before_answering(launch, project):
    user = await launch(size=(80, 24))
    reasons = "\n\n".join(f"reason {number}." for number in range(12))
    await user.submit("go", Reply(reasons, (write(project),)), Reply(text="Done."))
    await user.answer("pageup")
    await user.see(r"(?s)reason 2\..*Allow Write")
    await user.press("ctrl+o")
    await user.see(r"(?s)waiting for you.*Tab answer")
    await user.press("escape")
    await user.answer("y")
    await user.idle()
    assert (project / "a.txt").exists()


async def test_a_form_that_is_put_aside_keeps_its_answers(launch, api):
    options = [{"label": name, "description": ""} for name in ("Unix", "macOS")]
    field = {"question": "Which?", "header": "Systems", "options": options, "multiSelect": True}
    user = await launch()
    await user.submit("go", call("AskUserQuestion", questions=[field]), Reply(text="Done."))
    await user.answer("2")
    await user.press("ctrl+o")
    await user.see("Tab answer")
    await user.press("escape")
    await user.see(r"(?s)AskUserQuestion.*\[x\] macOS")
    await user.answer("enter")
    await user.idle()
    assert "macOS" in str(api.bodies[-1]["messages"][-1])


async def test_a_question_that_is_put_aside_can_be_withdrawn(launch, project):
    user = await launch()
    await user.submit("go", Reply(tools=(write(project),)))
    await user.see("Allow Write")
    screen = user.app.screen
    await user.press("ctrl+o")
    user.app.send(Interrupt())
    await user.idle()
    await user.until(lambda: not screen.is_running)
    assert "needs approval" not in user.text
