from tests.support.config import hooks, printing, write
from tests.support.script import Reply, ToolCall, call


def transcript(user):
    region = user.main.transcript.region
    return [line[: region.right].rstrip() for line in user.text.split("\n")[: region.bottom]]


async def test_a_real_session_resumes_drawn_as_it_was_live(launch, project, home):
    write(project / "a.py", "x = 1\n")
    write(project / "CLAUDE.md", "Use tabs.")
    write(home / ".claude/settings.json", hooks(Stop=printing(systemMessage="Checked.")))
    user = await launch(size=(100, 90), mode="acceptEdits")
    looks = ToolCall("Read", {"file_path": "a.py"}), ToolCall("Grep", {"pattern": "x"})
    await user.submit(
        "change @a.py",
        Reply("I will **look**.", looks, thinking="First, read."),
        call("Edit", file_path="a.py", old_string="1", new_string="2"),
        call("Bash", command="cat missing"),
        call("Agent", description="Survey", prompt="Look around."),
        call("Glob", pattern="*.py"),
        Reply("One file."),
        call("Bash", command="make"),
        Reply("| a | b |\n|---|---|\n| 1 | 2 |\n\nDone."),
    )
    await user.answer("n")
    await user.idle()
    await user.say("!echo mine")
    await user.say("/cost")
    await user.say("/compact", Reply("A summary."))
    await user.say("last", Reply("The end."))
    await user.see("The end")
    live, folder = transcript(user), user.app.worker.log.folder

    first = user.app.worker
    await user.say("/clear")
    await first.ended()
    resumed = await launch(size=(100, 90), resume=folder)
    await resumed.see("The end")
    assert transcript(resumed) == live
