import pytest

from agent_tui.events.commands import SetMode
from agent_tui.events.durable import Shown, TasksChanged
from agent_tui.events.live import ChoiceAsked, Configured, FormAsked
from tests.support import prefix
from tests.support.driver import config, texts
from tests.support.script import Reply

DONE = Reply(text="Done.")


async def test_tasks_are_kept_and_survive_a_resume(start):
    session = await start()
    for subject in ("Build", "Test", "Drop"):
        await session.use("TaskCreate", subject=subject, description=f"{subject} it")
    await session.use("TaskUpdate", taskId="1", status="in_progress", addBlocks=["2"])
    await session.use("TaskUpdate", taskId="3", status="deleted")
    assert (await session.use("TaskUpdate", taskId="9")).state == "failed"
    await session.close()

    resumed = await start(resume=session.log.folder)
    listing = "1. [in_progress] Build\n2. [pending] Test (blocked by 1)"
    assert (await resumed.use("TaskList")).content == listing
    assert (await resumed.use("TaskGet", taskId="2")).content.endswith("Test it")
    await resumed.say("/tasks")
    assert resumed.of(Shown)[0].views[0].rows == (
        ("1", "Build", "in progress"),
        ("2", "Test (blocked by 1)", "pending"),
    )


async def test_a_hook_can_keep_a_task_open(start):
    hook = {"type": "command", "command": "echo tests fail >&2; exit 2"}
    session = await start(settings=config(hooks={"TaskCompleted": [{"hooks": [hook]}]}))
    await session.use("TaskCreate", subject="Build", description="")
    assert "tests fail" in (await session.use("TaskUpdate", taskId="1", status="completed")).content
    assert session.of(TasksChanged)[-1].tasks[0].status == "pending"


async def test_changing_mode_appends_a_notice_and_keeps_the_prefix(start, api):
    session = await start()
    await session.say("one", Reply(text="Hi", thinking="Signed."))
    await session.say("/plan two", DONE)
    assert (await session.use("Write", file_path="a", content="")).state == "denied"
    session.send(SetMode("default"))
    await session.say("three", DONE)
    assert "Plan mode is on" in texts(api.bodies[1])[-2] and "is off" in texts(api.bodies[-1])[-2]
    assert prefix.breaks(api.bodies) == []


@pytest.mark.parametrize(
    ("answer", "mode", "told"),
    [
        ("y", "default", "approved"),
        ("a", "acceptEdits", "approved"),
        ({"choice": "r", "text": "add tests"}, "plan", "add tests"),
    ],
)
async def test_a_plan_is_approved_or_commented_on(start, answer, mode, told):
    session = await start()
    await session.use("EnterPlanMode")
    assert told in (await session.use("ExitPlanMode", plan="# Steps", answers=[answer])).content
    assert session.of(ChoiceAsked)[0].views[0].text == "# Steps"
    assert session.of(Configured)[-1].mode == mode


async def test_the_users_answers_reach_the_model(start):
    question = {
        "question": "Which?",
        "options": [{"label": "A"}, {"label": "B"}],
        "multiSelect": True,
    }
    session = await start()
    answers = [{"choice": "y", "fields": ("A, B",)}]
    assert (
        "A, B"
        in (await session.use("AskUserQuestion", questions=[question], answers=answers)).content
    )
    assert session.of(FormAsked)[0].fields[0].multiple


async def test_tools_that_need_a_user_are_not_offered_headless(start, api):
    session = await start(interactive=False)
    await session.say("go", DONE)
    assert "AskUserQuestion" not in [tool["name"] for tool in api.bodies[0]["tools"]]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("/cost", "$0.0044"),
        ("/status", "claude-opus-5-6"),
        ("/agents", "Explore"),
        ("/skills", "SKILL.md"),
        ("/model", "claude-haiku-5-5"),
        ("/add-dir ..", "working folder"),
    ],
)
async def test_commands_show_their_subject(start, command, shown):
    session = await start()
    await session.say("go", DONE)
    await session.say(command)
    assert shown in str(session.of(Shown)[0].views)
