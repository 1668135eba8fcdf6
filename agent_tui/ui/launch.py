"""Runs the full-screen application, and leaves the terminal as it was."""

import asyncio
import gc
import os
import signal
import sys
import termios
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agent_tui.session.log import Log
from agent_tui.settings import credentials
from agent_tui.settings.values import Settings
from agent_tui.system.process import ENDING_SIGNALS, kill_all

if TYPE_CHECKING:
    from agent_tui.ui.app import AgentApp

WANTS_DEMO = "demo"  # the application's result when the first-run screen asks for it


def launch(
    settings: Settings, *, resume: Path | None, pick: bool, prompt: str | None, demo: bool
) -> int:
    """Raises `SessionError` or `SettingsError` if the session cannot be opened."""
    credentials.find(settings)  # a damaged file stops the start here, and is named
    with _keys_kept():
        gc.disable()  # start-up makes no garbage; the first frame turns it on again
        gc.set_threshold(10_000, 50)
        _tune_textual(settings)
        from agent_tui.ui.app import AgentApp

        app = AgentApp(settings, Log.open(settings, resume), prompt=prompt, pick=pick, demo=demo)
    asyncio.run(_run(app))
    if app.return_value == WANTS_DEMO:
        from agent_tui.demo import project

        with project.demo() as scripted:
            return launch(scripted, resume=None, pick=False, prompt=None, demo=True)
    for line in farewell(app):
        _say(line)
    return 1 if app.return_code is None else app.return_code


def farewell(app: "AgentApp") -> Iterator[str]:
    from agent_tui.session.ledger import Ledger
    from agent_tui.system.controls import one_line
    from agent_tui.ui.draw.units import money

    yield from map(one_line, app.bugs.reports.values())
    log = app.worker.log
    if app.demo:
        yield "That was a scripted demo, which cost nothing. Now run agent-tui in your project."
    elif (spent := Ledger(log.events).total).requests:
        cost = "Cost unknown." if spent.cost is None else f"Cost {money(spent.cost)}."
        yield f"{cost} Resume with: agent-tui -r {log.id}" if log.path.exists() else cost


class _Threads(ThreadPoolExecutor):
    """A session that is stuck must not keep the program from ending."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


async def _run(app: "AgentApp") -> None:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(_Threads())
    for number in ENDING_SIGNALS:
        loop.add_signal_handler(number, app.end_by_signal, number)
    try:
        await app.run_async(mouse=app.uses_mouse)
    finally:
        app.worker.quit("other")
        await app.worker.ended()

        kill_all()


def _tune_textual(settings: Settings) -> None:
    """Not through the environment, which children would inherit."""
    from textual import constants

    vars(constants).update(
        ESCAPE_DELAY=0.025,
        MAX_FPS=250,  # a key is drawn at once; the worker paces everything else
        DISABLE_KITTY_KEY=constants.DISABLE_KITTY_KEY or not settings.ui.kitty_keyboard,
    )
    sys.setswitchinterval(0.0005)  # a key waits this long, a few times, for the SDK's import


@contextmanager
def _keys_kept() -> Iterator[None]:
    """Keys typed while Textual loads wait for it, unechoed and untranslated."""
    before = termios.tcgetattr(0)
    quiet = termios.tcgetattr(0)
    quiet[0] &= ~termios.ICRNL
    quiet[3] &= ~(termios.ECHO | termios.ICANON)
    handlers = {n: signal.signal(n, lambda n, _: sys.exit(128 + n)) for n in ENDING_SIGNALS}
    try:
        termios.tcsetattr(0, termios.TCSANOW, quiet)
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(0, termios.TCSANOW, before)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _say(line: str) -> None:
    with suppress(OSError):  # the terminal has closed
        os.write(1, f"{line}\n".encode(errors="replace"))
