"""What the application owes the terminal: themes, signals, the clipboard, the bell, no crashes."""

import asyncio
import gc
import os
import signal
import time
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.events import Event, Key
from textual.notifications import SeverityLevel
from textual.widget import Widget

from agent_tui.settings.folders import data_folder
from agent_tui.settings.values import Interface
from agent_tui.system.controls import clean, one_line
from agent_tui.ui import themes
from agent_tui.ui.bugs import Bugs
from agent_tui.ui.terminal import Terminal

AWAY_AFTER = 60  # seconds without a key; many terminals never report their focus


class BaseApp(App[str]):
    ENABLE_COMMAND_PALETTE = False  # ours is a picker
    TITLE = "agent-tui"
    CSS = """
    ToastRack { dock: top; align: right top; margin: 0; }
    Toast { padding: 0 1; width: auto; max-width: 80%; background: $panel; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+z", "suspend_process", priority=True),
        Binding("ctrl+l", "redraw", priority=True),
    ]

    def __init__(self, interface: Interface) -> None:
        super().__init__(Terminal, ansi_color=themes.no_color() or None)
        self.animation_level = "none"
        self.uses_mouse = interface.mouse
        self.bugs = Bugs(lambda text: self.notify(text, severity="error"))
        self.bugs.guard(self)
        self._interface = interface
        self._last_key = time.monotonic()

    def on_load(self) -> None:
        try:
            themes.use(self, self._interface.theme)
        except themes.ThemeError as error:
            themes.use(self, "dark")
            self.notify(str(error), severity="error")

    def on_ready(self) -> None:
        gc.freeze()  # what start-up made lasts, so the collector need not look at it again
        gc.enable()
        self.app_resume_signal.subscribe(self, lambda _: self.action_redraw())
        self.run_worker(themes.reload_on_save(self))

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key):
            self._last_key = time.monotonic()
        await super().on_event(event)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        """Always literal: a notice may quote outside text."""
        timeout = timeout or (12 if severity == "error" else 4)
        super().notify(
            clean(message), title=title, severity=severity, timeout=timeout, markup=False
        )

    def call_user(self, reason: str) -> None:
        """Ring and notify, unless they are watching."""
        away = not self.app_focus or time.monotonic() - self._last_key > AWAY_AFTER
        if away and self._interface.notifications and self._driver:
            self._driver.write(f"\x1b]9;agent-tui: {one_line(reason)[:120]}\x07\x07")

    def copy_to_clipboard(self, text: str) -> None:
        from agent_tui.ui import clipboard

        async def copy_natively() -> None:
            self.notify(await asyncio.to_thread(clipboard.copy, text, data_folder() / "copied.txt"))

        if len(text) <= clipboard.TERMINAL_LIMIT:
            super().copy_to_clipboard(text)
        self.run_worker(copy_natively())

    def capture_mouse_input(self, capture: bool) -> None:
        self.uses_mouse = capture
        if isinstance(self._driver, Terminal):
            self._driver.capture_mouse(capture)

    def end_by_signal(self, number: int) -> None:
        self.exit(return_code=128 + number)

    def action_suspend_process(self) -> None:
        """The whole group stops, as it would from the terminal: a launcher may be waiting on us."""
        if isinstance(self._driver, Terminal):
            os.killpg(0, signal.SIGTSTP)

    def action_redraw(self) -> None:
        self.screen.refresh(layout=True)

    def _register_child(
        self, parent: DOMNode, child: Widget, before: int | None, after: int | None
    ) -> None:
        if child not in self._registry:
            self.bugs.guard(child)
        super()._register_child(parent, child, before, after)

    def _handle_exception(self, error: Exception) -> None:
        self.bugs.report(error)
