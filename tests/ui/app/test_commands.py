import os
import shutil
import subprocess
import tempfile

import pytest

from agent_tui.settings.folders import data_folder
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags
from tests.support.script import Reply, call

OK = Reply(text="Done.")


async def test_clear_starts_a_new_session_and_resume_finds_the_old_one(launch, api):
    user = await launch()
    await user.say("about apples", Reply(text="Apples are red."))
    await user.press("shift+tab")
    await user.submit("/clear")
    await user.say("about pears", Reply(text="Pears are green."))
    assert b"apples" not in api.requests[-1].raw
    assert "Apples" not in user.text
    assert "accept edits" in user.text

    await user.submit("/resume")
    await user.see(r"(?s)▸ about apples +1 round.*Apples are red")
    await user.type("zz")
    await user.see("Nothing matches")
    await user.press("enter", "ctrl+u", "enter")
    await user.say("more", OK)
    assert b"Apples are red" in api.requests[-1].raw
    assert b"pears" not in api.requests[-1].raw


async def test_a_session_that_is_open_elsewhere_is_refused_and_this_one_goes_on(launch, start):
    other = await start()
    await other.say("held", OK)
    user = await launch(pick=True, ready=False)
    await user.see("▸ held")
    await user.press("enter")
    await user.see("is open in another")
    await user.say("hi", Reply(text="Still here."))
    assert "Still here." in user.text


async def test_the_model_picker_sets_model_and_effort(launch, api):
    user = await launch()
    await user.submit("/model")
    await user.type("sonnet-5-6")
    await user.press("tab", "tab", "enter")
    await user.see("sonnet-5-6 medium · default")
    await user.say("hi", OK)
    body = api.bodies[0]
    assert (body["model"], body["output_config"]["effort"]) == ("claude-sonnet-5-6", "medium")


async def test_themes_are_previewed_and_only_a_chosen_one_is_remembered(launch, project):
    user = await launch()
    await user.submit("/theme")
    await user.type("light")
    assert user.app.theme == "light"
    await user.press("escape")
    await user.until(lambda: user.app.theme == "dark")
    await user.submit("/theme")
    await user.type("light")
    await user.press("enter")
    assert (user.app.theme, load(project, Flags()).ui.theme) == ("light", "light")


async def test_the_palette_runs_a_command_and_keeps_the_draft(launch, project):
    user = await launch()
    await user.type("draft")
    await user.press("ctrl+p")
    await user.type("mouse")
    await user.press("enter")
    assert (user.draft, load(project, Flags()).ui.mouse) == ("draft", False)


async def test_the_palette_loses_no_draft_that_was_already_put_aside(launch):
    user = await launch()
    await user.type("first")
    await user.press("ctrl+s", *"next", "ctrl+p")
    await user.submit("rename")
    await user.say("a title")
    assert user.draft == "first\nnext"


async def test_escape_twice_rewinds_and_the_branch_that_was_left_stays_reachable(launch, project):
    user = await launch(mode="acceptEdits")
    await user.say("first", Reply(text="One."))
    write = call("Write", file_path=str(project / "a.txt"), content="x")
    await user.say("second", write, Reply(text="Two."))
    await user.press("escape", "escape")
    await user.see("▸ second")
    await user.press("enter")
    await user.answer("y")
    await user.until(lambda: user.draft == "second")
    await user.idle()
    assert not (project / "a.txt").exists()
    assert "Two." not in user.text

    await user.press("ctrl+u", "escape", "escape")
    await user.type("two")
    await user.see(r"▸ +└ Two\. +left branch · round 3")
    await user.press("enter")
    await user.answer("y")
    await user.idle()
    assert (project / "a.txt").read_text() == "x"
    assert "Two." in user.text


async def test_copy_claims_success_only_when_a_clipboard_confirms_it(launch, tmp_path, monkeypatch):
    program = tmp_path / "pbcopy"
    program.write_text(f"#!/bin/sh\ncat > '{tmp_path}/clipboard'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    user = await launch()
    await user.say("hi", Reply(text="Use `ls`."))
    await user.submit("/copy")
    await user.see("Copied 9 characters")
    assert (tmp_path / "clipboard").read_text() == "Use `ls`."

    monkeypatch.setenv("SSH_CONNECTION", "here")
    user.app.clear_notifications()
    await user.submit("/copy")
    await user.see("cannot confirm")
    assert "Copied" not in user.text
    assert user.app.clipboard == (data_folder() / "copied.txt").read_text() == "Use `ls`."


async def test_the_inspector_opens_over_a_narrow_screen_and_raw_opens_the_request(launch):
    user = await launch(size=(80, 24))
    await user.say("hi", OK)
    assert not user.main.side.display
    await user.press("ctrl+o")
    await user.until(lambda: user.main.side.has_focus_within and user.main.side.size.width == 80)
    await user.press("escape")
    await user.submit("/raw")
    await user.until(lambda: type(user.app.screen).__name__ == "WireScreen")
    await user.press("ctrl+c")
    await user.until(lambda: user.app.screen is user.main)


async def test_markup_in_a_title_a_notice_or_an_error_is_shown_literally(launch):
    markup = "[/bold] [@click=app.quit]x"
    user = await launch()
    await user.say(markup, Reply(status=400, error_message=f"No {markup}"))
    assert f"No {markup}" in user.text
    await user.say(f"/rename My {markup}")
    await user.submit(f"/raw {markup}")
    await user.until(lambda: f"There is no request {markup}" in user.text)
    await user.submit("/clear")
    await user.until(lambda: f"No {markup}" not in user.text)
    await user.idle()
    await user.submit("/resume")
    await user.until(lambda: f"▸ My {markup}" in user.text)


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
async def test_a_copy_under_tmux_fills_its_buffer_and_claims_no_more(launch, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # a socket's path must be short
        tmux = ["tmux", "-S", f"{folder}/s", "-f", os.devnull]
        subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
        try:
            monkeypatch.setenv("TMUX", f"{folder}/s,0,0")
            monkeypatch.setenv("SSH_CONNECTION", "here")
            user = await launch()
            await user.say("hi", Reply(text="Use `ls`."))
            await user.submit("/copy")
            await user.see("cannot confirm")
            assert subprocess.check_output([*tmux, "show-buffer"]) == b"Use `ls`."
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)
