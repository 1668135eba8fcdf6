from agent_tui.settings.folders import data_folder
from agent_tui.ui.status.board import Board
from agent_tui.ui.status.footer import Footer
from tests.conftest import API_KEY
from tests.support.script import Reply


async def test_bugs_in_widgets_are_logged_without_secrets_and_the_session_goes_on(
    launch, monkeypatch
):
    def broken(*_):
        private = "a local " + "variable"
        raise ValueError(f"[/bold] {API_KEY} {len(private)}")

    user = await launch()
    with monkeypatch.context() as patch:
        patch.setattr(Board, "toggle", broken)
        patch.setattr(Footer, "render_line", lambda *_: 1 / 0)
        user.main.footer.refresh()
        await user.press("ctrl+t", "ctrl+t")
    assert len(user.app.bugs.reports) == 2
    user.app.bugs.reports.clear()
    await user.see(r"A bug in agent-tui: ValueError\('\[/bold\]")
    logged = (data_folder() / "errors.log").read_text()
    assert "ZeroDivisionError" in logged
    assert API_KEY not in logged + user.text
    assert "a local variable" not in logged

    await user.say("hi", Reply(text="Hello."))
    await user.press("shift+tab")
    await user.see("accept edits")
