import stat

from agent_tui.settings.folders import project_data
from tests.conftest import API_KEY
from tests.support.script import Reply

OK = Reply(text="Done.")


def sent(api):
    return api.bodies[-1]["messages"][-1]["content"][-1]["text"]


async def test_a_paste_and_each_newline_key_add_lines_without_sending(launch, api):
    user = await launch()
    await user.see("Ctrl\\+J newline")
    await user.paste("one\r\ntwo\r")
    await user.press("3", "ctrl+j", "4", "shift+enter", "5", "\\", "enter", "中", "文")
    assert user.draft == "one\ntwo\n3\n4\n5\n中文"
    await user.say("", OK)
    assert (len(api.bodies), sent(api)) == (1, "one\ntwo\n3\n4\n5\n中文")


async def test_pasted_controls_and_markup_are_drawn_as_text(launch):
    user = await launch()
    await user.paste("[/bold] \x1b[2J")
    await user.see(r"› \[/bold\] \ufffd\[2J")


async def test_history_is_private_to_the_owner_and_outlasts_the_session(launch, project):
    first = await launch()
    await first.say("fix the parser", OK)
    await first.say(f"use {API_KEY}", OK)
    path = project_data(project) / "history.jsonl"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert API_KEY not in path.read_text()

    user = await launch()
    await user.type("draft")
    await user.press("up", "up")
    assert user.draft == "fix the parser"
    await user.press("down", "down")
    assert user.draft == "draft"
    await user.press("ctrl+r", "P", "a", "escape")
    assert user.draft == "draft"
    await user.press("ctrl+r", "P", "a", "enter")
    assert user.draft == "fix the parser"


async def test_a_stashed_draft_returns_after_the_next_message(launch):
    user = await launch()
    await user.type("long thought")
    await user.press("ctrl+s")
    await user.say("quick question", OK)
    assert user.draft == "long thought"


async def test_a_cleared_draft_can_be_brought_back(launch):
    user = await launch()
    for keys in (["escape", "escape"], ["ctrl+c"]):
        await user.type("keep me")
        await user.press(*keys)
        assert user.draft == ""
        await user.press("up")
        assert user.draft == "keep me"
        await user.press("ctrl+u")


async def test_at_completes_paths_fuzzily_and_the_file_is_attached(launch, project, api):
    (project / "my docs").mkdir()
    (project / "my docs/user_notes.txt").write_text("remember the milk")
    (project / "user_notes.log").write_text("ignored")
    (project / ".gitignore").write_text("*.log\n")
    user = await launch()
    await user.type("read @usrnot")
    await user.see("▸ my docs/user_notes.txt")
    assert "user_notes.log" not in user.text
    await user.press("tab")
    assert user.draft == 'read @"my docs/user_notes.txt" '
    await user.say("", OK)
    assert b"remember the milk" in api.requests[-1].raw


async def test_a_dropped_image_becomes_a_mention(launch, tmp_path):
    (tmp_path / "a shot.png").write_bytes(b"")
    user = await launch()
    await user.paste(f"{tmp_path}/a\\ shot.png ")
    assert user.draft == f'@"{tmp_path}/a shot.png" '


async def test_slash_lists_commands_of_the_screen_and_the_session(launch):
    user = await launch()
    await user.type("/co")
    await user.see(r"/copy +Copy the last reply")
    assert "/compact" in user.text
    await user.press("m", "p", "tab")
    assert user.draft == "/compact "


async def test_a_message_sent_mid_turn_can_be_taken_back(launch):
    user = await launch()
    await user.submit("start", Reply(text="late", delay=60))
    await user.see("Waiting for the model")
    await user.submit("and also")
    await user.see(r"and also +1 queued")
    await user.press("up")
    await user.until(lambda: user.draft == "and also")
    assert "queued" not in user.text


async def test_ctrl_f_moves_through_a_draft_and_searches_from_its_end(launch):
    user = await launch()
    await user.type("ab")
    await user.press("home", "ctrl+f", "-", "ctrl+f", "ctrl+f", *"zz")
    await user.see("/zz +no match")
    assert user.draft == "a-b"
