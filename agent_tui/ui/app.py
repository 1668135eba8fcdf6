"""The application: it holds the worker and the main screen, and routes messages between them."""

from pathlib import Path
from typing import ClassVar

from msgspec import convert
from msgspec.structs import replace
from rich.text import Text
from textual.actions import SkipAction
from textual.binding import Binding, BindingType

from agent_tui.events.commands import Command
from agent_tui.events.durable import ModelChanged
from agent_tui.events.live import Configured, Idled, Question
from agent_tui.session.log import Log, SessionError
from agent_tui.settings import credentials
from agent_tui.settings.load import load
from agent_tui.settings.values import Interface, Settings, SettingsError
from agent_tui.system.controls import clean
from agent_tui.ui import commands, preferences
from agent_tui.ui.asking import headline
from agent_tui.ui.base import BaseApp
from agent_tui.ui.main import MainScreen
from agent_tui.ui.messages import Arrived, Copy, OpenWire, Reveal, Selected, Send, SessionFailed
from agent_tui.ui.record import Record
from agent_tui.ui.worker import SessionWorker


class AgentApp(BaseApp):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "close_view", priority=True),
    ]

    def __init__(
        self,
        settings: Settings,
        log: Log,
        *,
        prompt: str | None = None,
        pick: bool = False,
        demo: bool = False,
    ) -> None:
        super().__init__(settings.ui)
        self.demo = demo
        self.worker = SessionWorker(self, settings, log)
        self.record = Record(settings.endpoint.api_key_env or "ANTHROPIC_API_KEY")
        self._prompt, self._pick = prompt, pick

    def get_default_screen(self) -> MainScreen:
        self.main = MainScreen(self)
        return self.main

    def on_mount(self) -> None:
        self.main.set_focus(self.main.composer)  # before the keys that are already waiting
        self.on_arrived(Arrived([self.worker.opening]))
        if self.demo and not self._prompt:
            from agent_tui.demo.story import PROMPT

            self.main.composer.put(PROMPT)
        self.greet()

    def greet(self) -> None:
        if not credentials.available(self.worker.settings):
            self.action_command("/login")
        elif self._pick:
            self.action_command("/resume")
        else:
            self.main.call_after_refresh(self.begin)

    def begin(self) -> None:
        """Start the session, if it has not started."""
        self.worker.start()
        prompt, self._prompt = self._prompt, None
        if prompt:
            self.main.submit(prompt)

    async def on_unmount(self) -> None:
        self.worker.quit("other" if self.return_code else "prompt_input_exit")
        await self.worker.ended()

    def send(self, command: Command) -> None:
        self.worker.send(command)

    def switch_session(self, folder: Path | None) -> None:
        """End this session, and open the one in `folder` or a new one."""
        old = self.worker
        flags = old.settings.flags
        if not folder and (chosen := old.log.latest(ModelChanged)):
            flags = replace(flags, model=chosen.model, effort=chosen.effort)
        if not folder and self.main.configured:
            flags = replace(flags, mode=self.main.configured.mode)
        try:
            settings = load(old.settings.cwd, flags)
            log = Log.open(settings, folder)
        except (SessionError, SettingsError) as error:
            self.notify(str(error), severity="error")
            self.begin()
            return
        old.quit("resume" if folder else "clear")
        self.worker = SessionWorker(self, settings, log, after_clear=not folder)
        self.main.forget()
        self.on_arrived(Arrived([self.worker.opening]))
        self.run_worker(self._hand_over(old))

    async def _hand_over(self, old: SessionWorker) -> None:
        await old.ended()
        self.begin()

    def on_arrived(self, message: Arrived) -> None:
        events = message.events
        with self.bugs.contained():
            self.record.apply(events)
        for screen in self.screen_stack:
            if apply := getattr(screen, "apply", None):
                with self.bugs.contained():
                    apply(events)
        for event in events:
            if isinstance(event, Question):
                self.call_user(headline(event))
            elif isinstance(event, Idled):
                self.call_user("The turn has ended")
            elif isinstance(event, Configured) and event.ui:
                old, self._interface = self._interface, convert(event.ui, Interface)
                preferences.follow(self, old, self._interface)

    def on_session_failed(self, message: SessionFailed) -> None:
        error = message.error
        if isinstance(error, SessionError | SettingsError):
            code = 2 if isinstance(error, SettingsError) else 1
            self.exit(return_code=code, message=Text(clean(f"agent-tui: {error}")))
        else:
            self.bugs.report(error)
            self.exit(return_code=1)

    def on_send(self, message: Send) -> None:
        self.send(message.command)

    def on_copy(self, message: Copy) -> None:
        self.copy_to_clipboard(message.text)

    def on_selected(self, message: Selected) -> None:
        self.main.side.select(message.request, message.call)

    def on_open_wire(self, message: OpenWire) -> None:
        from agent_tui.ui.wire import WireScreen

        self.push_screen(WireScreen(self.record, message.request))

    def on_reveal(self, message: Reveal) -> None:
        self.main.side.leave()
        self.main.transcript.reveal(message.request)
        self.main.transcript.focus()

    def action_command(self, text: str) -> None:
        commands.run(self, text)

    def action_close_view(self) -> None:
        """Ctrl+C is Esc on every screen but the main one."""
        if self.screen is self.main:
            raise SkipAction
        self.simulate_key("escape")
