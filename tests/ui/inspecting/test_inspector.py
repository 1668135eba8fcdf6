from agent_tui.events import durable as e
from agent_tui.events.live import ApprovalAsked, CallOutput
from agent_tui.events.values import Verdict
from tests.support.recorded import paginate, viewing
from tests.support.script import Reply, ToolCall, call


async def test_the_verdict_is_told_part_by_part_with_rule_and_file(session):
    paginate(session)
    async with viewing(session) as user:
        await user.see(
            r"allow pytest -q\n.*\n +Bash\(pytest \*\)\n +from .claude/settings.json\n +allow tail"
        )
        await user.see(r"(?s)3\.1 s.*command: .*4 passed")


async def test_a_hook_run_unfolds_to_its_input_and_output(session):
    paginate(session)
    async with viewing(session, size=(80, 40)) as user:
        user.app.view.focus()
        await user.press("[", "[")
        await user.see(
            r"(?s)allowed once.*page=1.*▸ input .*PostToolUse hook ok ruff format +12 ms"
        )
        await user.press("/", *"PostTool", "enter", "enter")
        await user.see(r"(?s)from +.claude/settings.json.*input .*1 file reformatted")


async def test_it_follows_the_latest_call_until_one_is_selected(session):
    read, _, _ = paginate(session)
    async with viewing(session) as user:
        session.log.listeners.append(user.app.apply)
        session.use("Glob", {"pattern": "*.md"}, "README.md")
        await user.see(r"Glob +\*\.md")
        user.app.view.select(1, read)
        session.use("Grep", {"pattern": "later"}, "none")
        user.app.view.focus()
        await user.see(r"Read +api/users.py")
        await user.press("f")
        await user.see(r"Grep +later")


async def test_of_two_calls_that_wait_it_shows_the_one_that_is_asked_about(session):
    session.emit(e.Prompted("go"))
    async with viewing(session) as user:
        session.log.listeners.append(user.app.apply)
        names = "first", "second"
        session.round("", *(ToolCall("Bash", {"command": name}, name) for name in names))
        for name in names:
            session.emit(e.CallStarted(name, "Bash", name))
            session.emit(ApprovalAsked(name, "Bash", name, {}, (), Verdict("ask")))
        await user.see(r"Bash +first\n.*waiting for you")
        session.emit(e.CallFinished("first", "denied", ""))
        await user.see(r"Bash +second\n.*waiting for you")


async def test_many_rounds_in_a_burst_are_drawn_once(session):
    paginate(session)
    async with viewing(session) as user:
        await user.see("4 passed")
        drawn = []
        user.app.view.pages.outline.when_moved = lambda: drawn.append(user.app.view._shown)
        session.log.listeners.append(user.app.apply)
        for number in range(50):
            session.use("Read", {"file_path": f"file{number}"}, "text")
        await user.see("file49")
        assert len(set(drawn)) == 1


async def test_live_output_is_literal_and_leaves_folds_as_they_were(session):
    session.emit(e.Prompted("go"))
    async with viewing(session) as user:
        session.log.listeners.append(user.app.apply)
        session.round("", ToolCall("Bash", {"command": "echo [/b]"}, "c"))
        session.emit(e.CallStarted("c", "Bash", "echo [/b]"))
        await user.see(r"(?s)echo \[/b\].*running.*command:")
        user.app.view.focus()
        await user.press("end", "left", "left")
        session.emit(CallOutput("c", "10%\r\x1b[2J\x1b[31m[red]100%"))
        await user.see(r"▸ input .*\n.*output so far\n +\[red\]100%\n")


async def test_a_call_that_a_crash_cut_short_is_interrupted(session):
    session.emit(e.Prompted("go"))
    session.round("", ToolCall("Bash", {"command": "make"}, "c"))
    session.emit(e.CallStarted("c", "Bash", "make"))
    async with viewing(session) as user:
        await user.see("interrupted")


async def test_a_command_that_the_user_ran_is_a_call_too(session):
    session.emit(e.CallStarted("c", "Bash", "ls", {"command": "ls"}))
    session.emit(e.CallFinished("c", "ok", "README.md"))
    async with viewing(session) as user:
        await user.see(r"(?s)Bash +ls.*done.*README.md")


async def test_in_a_small_terminal_it_opens_over_the_transcript(launch, project):
    (project / "notes.txt").write_text("the contents\n")
    user = await launch(size=(80, 24))
    await user.say("look", call("Read", file_path="notes.txt"), Reply("Seen."))
    await user.press("ctrl+o")
    await user.see(r"(?s)Read +notes.txt.*allow.*the contents")
    await user.press("tab")
    await user.see(r'role: "user"')
    await user.press("tab")
    await user.see(r'name: "Read"')
    await user.press("tab")
    await user.see(r"~\d+ .* System prompt")
    await user.press("w")
    await user.see("2 requests")
    await user.press("escape", "escape", "x")
    assert user.draft == "x"


async def test_dragging_copies_text_without_margins_or_wrapping(session):
    long = "word " * 20 + "end"
    session.emit(e.CallStarted("c", "Bash", "ls", {"command": "ls"}))
    session.emit(e.CallFinished("c", "ok", f"first 日本\n{long}\nlast line"))
    async with viewing(session) as user:
        await user.see("last line")
        rows = user.text.split("\n")
        start, end = (
            next((row.index(word), y) for y, row in enumerate(rows) if word in row)
            for word in ("日本", "t line")
        )
        await user.pilot.mouse_down(offset=start)
        await user.pilot.hover(offset=end)
        await user.pilot.mouse_up(offset=end)
        assert user.app.posted == [f"日本\n{long}\nlast"]


async def test_a_denial_is_told_once_with_its_reason(launch):
    user = await launch(mode="plan", size=(160, 40))
    await user.say("go", call("Write", file_path="a.txt", content="x"), Reply("Refused."))
    await user.see(r"⊘ Write +a\.txt +denied: plan mode")
    await user.see(r"state +⊘ denied\n")
