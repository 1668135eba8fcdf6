"""The screen that takes a key or a server, or starts the demo."""

import os
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import ClassVar

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Button, Input, Static

from agent_tui.api.client import Client
from agent_tui.api.errors import ApiError
from agent_tui.settings import credentials
from agent_tui.settings.folders import abbreviate
from agent_tui.settings.load import reload
from agent_tui.settings.values import Endpoint, Settings, SettingsError
from agent_tui.system.controls import one_line
from agent_tui.ui.app import AgentApp
from agent_tui.ui.dialog import Dialog
from agent_tui.ui.launch import WANTS_DEMO
from agent_tui.ui.preferences import remember

_CANDIDATE = "AGENT_TUI_CANDIDATE_KEY"
_ADVICE = {
    "key": "The key was not accepted. Paste it again, whole.",
    "model": "The server does not offer this model to you. Enter another.",
    "server": "No Messages API answered. Check the address, which does not end in /v1.",
}


@contextmanager
def _trying(settings: Settings, key: str, server: str) -> Iterator[Settings]:
    """Settings with credentials that have not been stored."""
    os.environ[_CANDIDATE] = key
    try:
        url = server or credentials.ANTHROPIC
        yield replace(settings, endpoint=Endpoint(url, _CANDIDATE, idle_timeout=60))
    finally:
        os.environ.pop(_CANDIDATE, None)


def _field_at_fault(error: ApiError) -> str:
    if error.message.startswith("HTTP 401"):
        return "key"
    if error.message.startswith(("HTTP 400", "HTTP 403", "HTTP 404")) and "model" in error.message:
        return "model"
    return "server" if "ANTHROPIC_BASE_URL" in error.remedy else ""


class FirstRun(Dialog):
    AUTO_FOCUS = "#key"
    DEFAULT_CSS = """
    FirstRun {
        background: $background;
        & > Vertical { width: 76; padding: 1 2; }
        Horizontal { height: 1; margin-top: 1; }
        .label { width: 9; }
        .note { color: $text-muted; margin-left: 9; }
        Input { width: 1fr; background: $panel; }
        #buttons { margin: 1 0 0 9; }
        #buttons Button { margin-right: 2; background: $panel; text-style: none; }
        #buttons Button:focus { color: $accent; text-style: bold reverse; }
        #outcome { height: 4; margin-top: 1; color: $text-muted; }
        #outcome.-failed { color: $error; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss(False)"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(self, agent_app: AgentApp) -> None:
        super().__init__("agent-tui")
        self._app, self._settings = agent_app, agent_app.worker.settings

    def content(self) -> ComposeResult:
        yield Static("A coding agent with nothing hidden. It needs a model to talk to.")
        stored = "Checked, then stored in a file that only you can read."
        for label, note, field in (
            ("API key", stored, Input(placeholder="sk-ant-…", password=True, id="key")),
            (
                "Server",
                "Only for a gateway or a local server, which may need no key.",
                Input(os.environ.get("ANTHROPIC_BASE_URL"), credentials.ANTHROPIC, id="server"),
            ),
            ("Model", "", Input(self._settings.model, id="model")),
        ):
            field.compact, field.cursor_blink = True, False
            yield Horizontal(Static(label, classes="label"), field)
            if note:
                yield Static(note, classes="note", markup=False)
        connect = Button("Connect", id="connect", compact=True)
        yield Horizontal(connect, Button("Try the demo", id="demo", compact=True), id="buttons")
        keys = "Enter connects, Tab moves on, Esc leaves.\nThe demo is scripted, and needs no key."
        yield Static(keys, id="outcome", markup=False)

    def on_input_submitted(self) -> None:
        self.run_worker(self._connect(), exclusive=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "demo":
            self._app.exit(WANTS_DEMO)
        else:
            self.on_input_submitted()

    async def _connect(self) -> None:
        key, server, model = (field.value.strip() for field in self.query(Input))
        model = model or self._settings.model
        if not key and not server:
            return self._fail("key", "Enter a key or a server, or try the demo.")
        try:
            key = credentials.accepted(key)
        except SettingsError as error:
            return self._fail("key", str(error))
        self.query_one("#outcome", Static).remove_class("-failed").update("Asking the model…")
        try:
            with _trying(self._settings, key, server) as settings:
                async with aclosing(Client(settings)) as client:
                    await client.check(model)
            credentials.save(key, server or None, model)
        except SettingsError as error:
            return self._fail("", str(error))
        except ApiError as error:
            field = _field_at_fault(error)
            advice = _ADVICE.get(field, error.remedy)
            return self._fail(field, f"{advice}\n{one_line(error.message)}")
        if model != self._settings.model and (not server or "model" in self._settings.sources):
            remember(self._app, "model", model)  # else the server's would not apply
        with suppress(SettingsError):  # a file that broke meanwhile is reported by the session
            self._app.worker.settings = reload(self._settings)
        self.dismiss(True)
        return None

    def _fail(self, field: str, message: str) -> None:
        self.query_one("#outcome", Static).add_class("-failed").update(f"✗ {message}")
        if field:
            self.query_one(f"#{field}").focus()


def show(app: AgentApp, _: str) -> None:
    def closed(connected: bool | None) -> None:
        if connected and not app.worker.started:
            app.greet()
        elif connected:
            source = credentials.find(app.worker.settings).source
            if source == abbreviate(credentials.location()):
                app.notify("Stored. It applies after /clear, or a restart with -c.")
            else:
                app.notify(f"Stored, but outranked by: {source}.", severity="warning")
        elif not app.worker.started:
            app.exit()

    app.push_screen(FirstRun(app), closed)
