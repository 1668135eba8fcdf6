"""Runs one prompt and prints its result."""

import asyncio
import json
import signal
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec

from agent_tui.agent.agent import Agent
from agent_tui.agent.slash.registry import names_skill
from agent_tui.api.reply import text_of
from agent_tui.events import durable as ev
from agent_tui.events.commands import Quit, Submit
from agent_tui.events.live import Idled, Retrying
from agent_tui.events.values import Json
from agent_tui.headless import stream_json
from agent_tui.headless.outcome import Outcome
from agent_tui.session.log import Log
from agent_tui.settings.values import Settings
from agent_tui.system.controls import clean
from agent_tui.system.process import ENDING_SIGNALS, kill_all
from agent_tui.system.text import well_formed


def run_headless(
    settings: Settings, prompt: str, piped: str, *, resume: Path | None, format: str, verbose: bool
) -> int:
    log = Log.open(settings, resume)
    try:
        return asyncio.run(_Run(settings, log, format, verbose).run(Submit(prompt, piped)))
    finally:
        kill_all()


class _Run:
    def __init__(self, settings: Settings, log: Log, format: str, verbose: bool) -> None:
        self._id, self._format, self._verbose = log.id, format, verbose
        self._translator = stream_json.Translator()
        self._opened = False
        self._forced_exit = 0
        self._targets: dict[str, str] = {}
        self._agent = Agent(settings, log, self._receive, interactive=False)
        self._outcome = Outcome(self._agent.conversation)

    async def run(self, message: Submit) -> int:
        for number in ENDING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self._stop, 128 + number)
        if not message.text and names_skill(self._agent, message.data):
            message = Submit(message.data)  # as in `echo /review | agent-tui -p`
        self._agent.send(message)
        await self._agent.serve()
        outcome, ending = self._outcome, self._outcome.ending
        if self._format != "text":
            self._print(outcome.result())
        elif text := outcome.text.strip():
            self._write(clean(text) if sys.stdout.isatty() else text)
        if ending.cause != "done":
            _warn(f"{ending.message or 'Interrupted.'} {ending.remedy}")
        return self._forced_exit or outcome.exit_code

    def _stop(self, exit_code: int) -> None:
        self._forced_exit = self._forced_exit or exit_code
        self._agent.send(Quit("other"))

    def _receive(self, event: ev.Event) -> None:
        self._outcome.apply(event)
        if self._format == "stream-json" and (item := self._translator.translate(event)):
            self._print(item)
        match event:
            case Idled():
                self._agent.send(Quit("other"))
            case ev.Noticed() if event.level != "info" or self._verbose:
                _warn(event.text)
            case Retrying():
                _warn(f"{event.cause} Retrying in {max(0, event.until - time.time()):.0f} s.")
            case ev.CallStarted():
                self._targets[event.call] = f"{event.tool}({event.target})"
            case ev.CallFinished():
                call = self._targets.pop(event.call, "")
                if event.state == "denied":
                    _warn(f"Denied {call}: {text_of(event.content)}")
                elif self._verbose and self._format == "text":
                    _warn(f"{call}: {event.summary or event.state}")

    def _print(self, item: Json) -> None:
        if self._format == "stream-json" and not self._opened:
            self._opened = True
            self._print(stream_json.opening(self._agent))
        line = item | {"session_id": self._id, "uuid": str(uuid.uuid4())}
        self._write(json.dumps(msgspec.to_builtins(line), separators=(",", ":")))

    def _write(self, text: str) -> None:
        try:
            sys.stdout.buffer.write(well_formed(text).encode() + b"\n")
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            self._stop(128 + signal.SIGPIPE)
        except OSError as error:
            if not self._forced_exit:
                _warn(f"The output cannot be written: {error.strerror}.")
            self._stop(1)


def _warn(text: str) -> None:
    with suppress(OSError):
        print(f"agent-tui: {clean(text).strip()}", file=sys.stderr)
