from agent_tui.events import durable as e
from agent_tui.events.commands import PinBlock, ReviseCompaction
from agent_tui.ui.context import ContextScreen
from tests.support.recorded import paginate, viewing
from tests.support.script import Reply, call


async def test_origins_come_largest_first_with_estimates_marked(session):
    paginate(session)
    async with viewing(session, ContextScreen) as user:
        await user.see(
            r"(?s)2,871 of 250k.*round 1 to 4.*~958 +33% +Tool def.*Results.*MCP server tracker"
        )
        await user.press("down", "d", "y")
        assert "cannot be dropped" in user.text
        assert not user.app.posted


async def test_a_pin_shows_and_the_cursor_stays_on_its_item(session):
    paginate(session)
    async with viewing(session, ContextScreen) as user:
        await user.press("3", "end", "up", "p")
        (pin,) = user.app.posted
        user.app.session.log.listeners.append(user.app.apply)
        session.emit(e.Prompted("more"))
        session.emit(e.BlockPinned(pin.block, True))
        await user.see("pinned Bash pytest")
        await user.press("p")
        assert user.app.posted[1] == PinBlock(pin.block, False)


async def test_a_compaction_can_be_read_edited_and_taken_back(session):
    paginate(session)
    session.emit(e.Compacted("manual", "Paging is done", ("3.0",), "", 2900, 1700))
    async with viewing(session, ContextScreen) as user:
        await user.press("4")
        await user.see(r"(?s)Paging is done.*Kept word for word.*add pagination")
        await user.press("e", "!")
        await user.see(r"loses about [<$]")
        await user.press("enter", "u", "n", "u")
        await user.see(r"~2\.9k tokens, which cost about\s+\$0\.0")
        await user.press("y")
        assert user.app.posted == [ReviseCompaction("Paging is done!"), ReviseCompaction(None)]


async def test_every_added_block_is_listed_and_a_result_can_be_dropped(launch, api, project):
    (project / "CLAUDE.md").write_text("Prefer tabs.\n")
    (project / "big.txt").write_text("a wasteful line of text\n" * 800)
    user = await launch(size=(80, 50))
    await user.say("hello", call("Read", file_path="big.txt"), Reply("Read."))
    await user.submit("/context")
    await user.see("Origins")
    await user.press("2")
    await user.see(r"~\d+ .* instructions .*CLAUDE.md")
    listed = {item.text for item in user.app.record.context.items}
    assert {block["text"] for block in api.bodies[0]["messages"][0]["content"]} <= listed

    await user.press("d")
    await user.see(r"Drop “Read big.txt”\?(?s:.*)loses about [<$]")
    await user.press("y")
    await user.until(lambda: all("wasteful" not in i.text for i in user.app.record.context.items))
    await user.press("escape")
    await user.say("and now?", Reply("Gone."))
    assert b"wasteful" not in api.requests[-1].raw


async def test_a_pin_an_edited_summary_and_taking_it_back_reach_the_model(launch, api, project):
    for name in ("pinned", "loose"):
        (project / f"{name}.txt").write_text(f"the {name} file's text\n" * 2000)
    user = await launch(size=(100, 50))
    reads = (call("Read", file_path=f"{name}.txt") for name in ("pinned", "loose"))
    await user.say("read", *reads, Reply("Read."))
    await user.say("thanks", Reply("Welcome."))

    async def in_context(tab, seen, *keys):
        await user.submit("/context")
        await user.see("Tool definitions")
        await user.press(tab)
        await user.see(seen)
        await user.press(*keys)

    async def next_request():
        await user.press("escape")
        await user.say("go on", Reply("Going."))
        return api.requests[-1].raw.decode()

    await in_context("2", r"\n ▸.*Read pinned\.txt.*\n ▸.*Read loose", "p")
    await user.see("◆ pinned")
    await user.press("escape")
    await user.say("/compact", Reply("Both were read"))
    await in_context("4", "Both were read", "e", *", twice", "enter")
    await user.until(lambda: user.app.record.context.summary == "Both were read, twice")
    sent = await next_request()
    assert "Both were read, twice" in sent
    assert ("pinned file's text" in sent, "loose file's text" in sent) == (True, False)

    await in_context("4", "twice", "u", "y")
    await user.see("has not been compacted")
    sent = await next_request()
    assert ("Both were read" in sent, "loose file's text" in sent) == (False, True)
