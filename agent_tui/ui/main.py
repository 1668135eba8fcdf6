"""The main screen: its panes, and the keys that act on the session."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from msgspec.structs import replace
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import Paste
from textual.screen import Screen

from agent_tui.events.commands import Background, Interrupt, Recall, Retry, SetMode, Submit
from agent_tui.events.durable import Event
from agent_tui.events.live import Configured, Returned
from agent_tui.settings.folders import project_data
from agent_tui.system.imports import preload
from agent_tui.ui import commands
from agent_tui.ui.asking import Asking
from agent_tui.ui.bars import RULE, Bars
from agent_tui.ui.composer.composer import Composer
from agent_tui.ui.composer.history import History
from agent_tui.ui.side import Side
from agent_tui.ui.status.activity import Activity
from agent_tui.ui.status.board import Board
from agent_tui.ui.status.footer import Footer
from agent_tui.ui.status.meter import ContextMeter
from agent_tui.ui.status.welcome import Welcome
from agent_tui.ui.transcript.pane import Transcript

if TYPE_CHECKING:
    from agent_tui.ui.app import AgentApp


async def _preload_views() -> None:
    """Behind the SDK, on the importing thread, so that the first turn need not wait for them."""
    for module in ("inspector", "questions"):
        await preload(f"agent_tui.ui.{module}")


class MainScreen(Screen[None]):
    AUTO_FOCUS = "Composer"
    DEFAULT_CSS = """
    MainScreen {
        overflow: hidden;
        /* The panes cover these, which would otherwise be drawn beneath them in every frame. */
        #panes, #status { visibility: hidden; & > * { visibility: visible; } }
        #panes { height: 1fr; layers: base over; }
        #status { height: 1; }
        #status > Footer { width: 2fr; }
        ContextMeter { width: 3fr; }
        Board, Choices { background: $surface; }
        Board:ansi { box-sizing: content-box; border-top: solid $border-blurred; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "answer", priority=True),
        Binding("escape,tab", "back"),
        Binding("shift+tab", "cycle_mode"),
        Binding("ctrl+c", "cancel"),
        Binding("ctrl+o", "inspect"),
        Binding("ctrl+b", "background"),
        Binding("ctrl+t", "lists"),
        Binding("ctrl+f", "search"),
        Binding("ctrl+p", "palette"),
        Binding("question_mark", "app.command('/help')"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("ctrl+end", "follow"),
    ]

    def __init__(self, app: "AgentApp") -> None:
        super().__init__()
        self._app, settings = app, app.worker.settings
        keeps_history = settings.flags.persist and not app.demo
        history = History(
            project_data(settings.project) / "history.jsonl" if keeps_history else None
        )
        self.configured: Configured | None = None
        self.welcome = Welcome(settings.cwd, demo=app.demo)
        self.transcript = Transcript()
        self.side = Side(app.record)
        self._panes = Horizontal(self.transcript, self.side, id="panes")
        self.board, self.activity = Board(), Activity()
        self.composer = Composer(settings.cwd, history, self.submit, self._prompt_key)
        self.composer.completer.commands = commands.listed(())
        self.footer, self.meter = Footer(settings, demo=app.demo), ContextMeter()
        self.asking = Asking(self, app.send)

    def compose(self) -> ComposeResult:
        yield self.welcome
        yield self._panes
        yield from (self.board, self.composer.menu, self.activity, self.composer)
        yield Bars(RULE)
        yield Horizontal(self.footer, self.meter, id="status")

    def apply(self, events: list[Event]) -> None:
        status = (self.welcome, self.board, self.activity, self.footer, self.meter)
        for pane in (self.transcript, self.side, *status):
            with self._app.bugs.contained():
                pane.apply(events)
        for event in events:
            if isinstance(event, Configured):
                if not self.configured:
                    self.run_worker(_preload_views())
                self.configured = event
                self.composer.completer.commands = commands.listed(event.commands)
                self.composer.completer.root = Path(event.cwd)
                self.composer.complete_again()
            elif isinstance(event, Returned):
                self.composer.put(event.text)
        self.asking.apply(events)

    def forget(self) -> None:
        """The session is about to be replaced."""
        self.asking.withdraw_all()
        self.board.forget()
        self.activity.rest()

    def submit(self, text: str) -> None:
        if commands.run(self._app, text):
            return
        if text:
            self._app.send(Submit(text))
            self.activity.begin()
            self.transcript.action_end()
        elif self.activity.retryable and not self.activity.busy:
            self._app.send(Retry())
            self.activity.begin()
        self.asking.open()

    def keep_above(self, row: int | None) -> None:
        """Keep the transcript's end, which says why a question is asked, above that question."""
        bottom = self.activity.region.y - self.board.region.height
        covered = 0 if row is None else max(0, bottom - max(row, self.transcript.region.y + 1))
        if covered != self._panes.styles.padding.bottom:
            self._panes.styles.padding = (0, 0, covered, 0)

    def on_paste(self, event: Paste) -> None:
        """The terminal is unfocused while a file is dropped on it, and so is the prompt."""
        self.composer.focus()
        self.composer.on_paste(event)

    def on_resize(self) -> None:
        self.side.arrange_for_screen()

    def on_screen_resume(self) -> None:
        self.asking.resume()

    def _prompt_key(self, key: str) -> bool:
        draft = self.composer.draft
        if key == "escape":
            self._escape()
        elif key == "ctrl+c":
            self.action_cancel()
        elif key == "tab":
            if not self.asking.open():
                self.set_focus(self.transcript)
        elif key == "ctrl+f" and draft.cursor == len(draft.text):  # elsewhere it is readline's
            self.action_search()
        elif self.composer.drafting:
            return False
        elif key == "ctrl+d":
            self._leave("Ctrl+D")
        elif key == "question_mark":
            commands.run(self._app, "/help")
        elif key == "up" and self.board.queued:
            self._app.send(Recall())
        else:
            return False
        return True

    def _escape(self) -> None:
        if self.composer.drafting and not self.activity.busy:
            if self._again("Esc again to clear"):
                self.composer.clear()
            return
        self._app.send(Interrupt())  # background subagents may be at work though the turn is over
        if not self.activity.busy and self._again("Esc again to rewind"):
            commands.run(self._app, "/rewind")

    def _leave(self, key: str) -> None:
        if self._again(f"{key} again to exit"):
            self._app.exit()

    def _again(self, hint: str) -> bool:
        """Whether this is the second press."""
        second = self.activity.is_hinting(hint)
        self.activity.hint("" if second else hint)
        return second

    def action_cancel(self) -> None:
        if self.composer.drafting and not self.activity.busy:
            self.composer.clear()
        else:
            self._app.send(Interrupt())
            self._leave("Ctrl+C")

    def action_answer(self) -> None:
        """A waiting question comes before whatever Tab means in another pane."""
        if self.composer.has_focus or not self.asking.open():
            raise SkipAction

    def action_back(self) -> None:
        self.side.leave()
        self.set_focus(self.composer)
        if not self.composer.drafting:
            self.asking.open()

    def action_inspect(self) -> None:
        if self.side.has_focus_within:
            self.action_back()
        else:
            self.side.call_later(self.side.enter)

    def action_cycle_mode(self) -> None:
        if self.configured:
            modes, mode = self.configured.modes, self.configured.mode
            mode = modes[(modes.index(mode) + 1) % len(modes) if mode in modes else 0]
            self.configured = replace(self.configured, mode=mode)
            self._app.send(SetMode(mode))

    def action_background(self) -> None:
        self._app.send(Background())

    def action_lists(self) -> None:
        if not self.board.toggle():
            self.activity.hint("No tasks or jobs")

    def action_palette(self) -> None:
        from agent_tui.ui.pickers import palette

        palette.show(self._app)

    def action_search(self) -> None:
        self.side.leave()
        self.transcript.action_search()

    def action_follow(self) -> None:
        self.transcript.action_end()

    def action_page(self, step: int) -> None:
        self.transcript.action_page(step)
