import subprocess

from agent_tui.events.durable import RequestStarted, TasksChanged
from agent_tui.events.live import JobsChanged, Metered, Streamed, TurnStarted
from agent_tui.events.values import Job, Task
from agent_tui.settings.folders import config_folder
from agent_tui.ui.status import activity
from agent_tui.ui.status.footer import git_branch
from agent_tui.ui.worker import merge_deltas
from tests.support.script import Reply, call


async def test_the_meter_shows_the_usage_that_the_api_reported(launch):
    user = await launch()
    usage = {"input_tokens": 1240, "cache_read_input_tokens": 29_760, "output_tokens": 100}
    await user.say("hi", Reply(text="Hello.", usage=usage))
    await user.see(r"opus-5-6 · default · main +━+─+┆─* 31k/250k  cache 96%  \$0\.01  1 round")
    await user.pilot.click("ContextMeter")
    await user.until(lambda: type(user.app.screen).__name__ == "ContextScreen")


async def test_a_retry_counts_down_and_escape_stops_it(launch):
    user = await launch()
    await user.submit("hi", Reply(status=529, headers={"retry-after": "50"}))
    await user.see(r"Retrying in \d\d s · attempt 1 failed: HTTP 529")
    await user.press("escape")
    await user.idle()
    await user.say("again", Reply(text="Here."))
    assert "Here." in user.text


async def test_a_silent_stream_says_for_how_long(launch, monkeypatch):
    monkeypatch.setattr(activity, "SILENT_AFTER", 0)
    user = await launch()
    await user.submit("hi", Reply(text="late", delay=60))
    await user.see(r"Waiting for the model · \d+ s · silent for \d+ s")


async def test_enter_at_an_empty_prompt_retries_a_failed_turn(launch, api):
    user = await launch()
    await user.say("hi", Reply(status=401))
    await user.see("The turn failed.*Enter retry")
    await user.say("", Reply(text="Hello."))
    assert "Hello." in user.text
    assert api.bodies[0]["messages"] == api.bodies[1]["messages"]


async def test_shift_tab_cycles_the_mode(launch):
    user = await launch()
    for mode in ("accept edits", "plan", "default"):
        await user.press("shift+tab")
        await user.see(f"· {mode} ·")


async def test_a_long_model_name_does_not_cut_the_mode_short(launch):
    model = "some-vendor/a-coder-model-480b-instruct"
    user = await launch(size=(80, 24), model=model, mode="acceptEdits")
    await user.say("hi", Reply(text="Hello."))
    await user.see(r"some-.*….*instruct · accept edits +━.*k/")


async def test_ctrl_b_moves_a_command_to_the_list_of_jobs(launch):
    user = await launch(allowed_tools=("Bash",))
    await user.submit("go", call("Bash", command="echo up$((1+1)); sleep 60"), Reply(text="Done."))
    await user.see("up2")
    await user.press("ctrl+b")
    await user.see(r"sleep 60 +1 running")


async def test_the_checklist_shows_the_current_task_and_opens_with_ctrl_t(launch):
    user = await launch()
    states = ["completed"] * 4 + ["in_progress", "pending", "pending"]
    tasks = tuple(Task(str(n), f"step {n}", status=state) for n, state in enumerate(states))
    user.main.apply([TasksChanged(tasks), JobsChanged((Job("b1", "old", 0, "done"),))])
    await user.see(r"✓ step 3 +4/7 done.*\n ▸ step 4\n ○ step 5\n─")
    await user.press("ctrl+t")
    await user.see(r"✓ step 0(.*\n){6} ○ step 6\n─")


async def test_status_changes_and_typing_cause_no_layout_and_idling_runs_no_timer(launch):
    user = await launch(size=(80, 24))
    await user.say("hi", Reply(text="Hello."))
    assert [t for node in user.main.walk_children() for t in node._timers if t._task] == []
    layouts = []
    user.main.screen_layout_refresh_signal.subscribe(user.main, layouts.append, immediate=True)
    user.main.apply([TurnStarted(), RequestStarted(9, "round", "m", "", ())])
    user.main.apply([Metered(99_000, 250_000, 237_500, True, 0.5, 12.5, 300)])
    await user.type("typing")
    await user.see(r"(?s)Waiting for the model.*typing.*~99k")
    assert layouts == []


def test_the_branch_is_found_in_a_worktree(project, tmp_path):
    for command in ("commit -q --allow-empty -m x", "worktree add -q -b topic/a ../tree"):
        subprocess.run(["git", *command.split()], cwd=project, check=True)
    assert (git_branch(tmp_path / "tree"), git_branch(tmp_path)) == ("topic/a", "")


def test_deltas_merge_only_within_one_block():
    def deltas(*pairs):
        return [Streamed(1, index, "text", text) for index, text in pairs]

    events = [*deltas((0, "a"), (0, "b"), (1, "c")), TurnStarted(), *deltas((1, "d"))]
    assert merge_deltas(events) == [*deltas((0, "ab"), (1, "c")), TurnStarted(), *deltas((1, "d"))]


async def test_escape_leaves_the_unfinished_reply_on_screen(launch):
    user = await launch()
    await user.submit("hi", Reply(text="Worth reading. " * 500, deltas_per_second=20))
    await user.see("Worth reading")
    await user.press("escape")
    await user.see(r"(?s)Worth reading.*will not see this unfinished reply.*■ Interrupted")
    assert user.text.count("Interrupted") == 1
    await user.submit("/raw")
    await user.see(r"round 1 +Interrupted\. +cut")
    assert "failed" not in user.text


async def test_in_a_worktree_the_branch_and_the_paths_are_its_own(launch, project):
    (project / "kept.txt").write_text("x")
    for command in ("add .", "commit -q -m x"):
        subprocess.run(["git", *command.split()], cwd=project, check=True)
    (project / "kept-out.txt").write_text("x")
    user = await launch(worktree="topic")
    await user.see("· worktree-topic")
    await user.type("@kept")
    await user.see("▸ kept.txt")
    assert "kept-out" not in user.text


async def test_saved_screen_settings_take_effect(launch):
    user = await launch()
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.toml").write_text('[ui]\ntheme = "light"\nmouse = false\n')
    await user.until(lambda: user.app.theme == "light")
    assert not user.app.uses_mouse


async def test_without_colour_a_rule_parts_the_lists_from_the_transcript(launch, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    user = await launch()
    user.main.apply([TasksChanged((Task("1", "a step"),))])
    await user.see(r"─{100}\n ○ a step")


async def test_ctrl_end_returns_from_far_up_the_transcript(launch):
    user = await launch(size=(80, 24))
    await user.say("hi", Reply(text="line\n" * 200 + "the end"))
    await user.press("pageup", "pageup", "pageup")
    await user.see("more below")
    await user.press("ctrl+end")
    await user.see("the end")


async def test_a_summary_that_streams_is_neither_silence_nor_drawn(launch):
    user = await launch()
    await user.say("hi", Reply(text="Hello."))
    await user.submit("/compact", Reply(text="unfinished " * 9000, deltas_per_second=50))
    await user.see("Compacting")
    user.main.activity._heard = 0  # long ago
    await user.until(lambda: user.main.activity._heard)
    await user.settle()
    assert "Compacting" in user.text
    assert "silent" not in user.text and "unfinished" not in user.text
