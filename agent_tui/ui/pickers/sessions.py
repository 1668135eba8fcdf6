"""/resume: the project's sessions, with how each one ended."""

import asyncio
import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from agent_tui.api.reply import text_of
from agent_tui.events.durable import Prompted, Replied
from agent_tui.events.values import Markdown, View
from agent_tui.session.catalog import SessionInfo, find_session, list_sessions
from agent_tui.session.log import LOG_NAME, SessionError
from agent_tui.system.controls import one_line
from agent_tui.system.text import counted
from agent_tui.ui.app import AgentApp
from agent_tui.ui.choices import Item
from agent_tui.ui.draw import units
from agent_tui.ui.draw.lines import Clipped, Line
from agent_tui.ui.pickers.picker import Picker

_TAIL = 500_000  # bytes of a log that its preview comes from
_EXCERPT = 1500  # characters


def show(app: AgentApp, name: str) -> None:
    app.run_worker(_show(app, name), group="resume", exclusive=True)


async def _show(app: AgentApp, name: str) -> None:
    project, current = app.worker.settings.project, app.worker.log.folder
    try:
        if name:
            folder = await asyncio.to_thread(find_session, project, name)
            if folder == current:
                raise SessionError("That is this session.")
            app.switch_session(folder)
            return
        sessions = await asyncio.to_thread(list_sessions, project)
        items = [_item(info) for info in sessions if info.folder != current]
        if not items:
            raise SessionError("This project has no other session.")
    except (SessionError, OSError) as error:
        app.notify(str(error), severity="warning")
        app.begin()
        return
    picker = Picker(
        "Resume a session", items, lambda folder, _: app.switch_session(folder), preview=_preview
    )
    app.push_screen(picker, lambda chosen: None if chosen else app.begin())


def _item(info: SessionInfo) -> Item[Path]:
    rounds, cost = counted(info.rounds, "round"), units.money(info.cost)
    aside = f"{rounds:>11} {cost:>7} {units.age(time.time() - info.updated):>12}"
    return Item(info.folder, info.title, aside=aside)


def _preview(folder: Path) -> list[View | Line]:
    """Its last prompt and reply."""
    prompt = reply = ""
    decode = msgspec.json.Decoder(Prompted | Replied).decode
    with suppress(OSError), open(folder / LOG_NAME, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        for line in reversed(file.readlines()):
            try:
                event = decode(line)
            except (ValueError, RecursionError):  # an event of another kind
                continue
            if isinstance(event, Replied) and not event.agent:
                reply = reply or text_of(event.content)
            elif isinstance(event, Prompted) and not event.agent:
                prompt = f"› {one_line((event.typed or event.text)[:300])}"
                break
    return [Clipped(prompt, "bold"), Line(), Markdown(reply[:_EXCERPT])]
