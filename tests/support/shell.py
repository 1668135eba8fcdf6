"""For tests that run commands."""

import asyncio
import json
import re

import psutil

from agent_tui.events.commands import Submit
from agent_tui.events.live import CallOutput

from .script import call


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def gone(*pids):
    """A killed process takes a moment to die, and only its parent is told."""
    async with asyncio.timeout(10):
        while any(map(alive, pids)):
            await asyncio.sleep(0.005)
    return True


def job_in(text):
    return re.search(r"bash-[0-9a-f]{6}\b", text)[0]


def saved_path(text):
    return re.search(r"/\S+/output/bash-\w+\.txt", text)[0]


async def begin(session, command, *then):
    """Have the model start `command`, and return the first thing that it prints."""
    since = len(session.events)
    session.api.add(call("Bash", command=command), *then)
    session.send(Submit("go on"))
    return (await session.wait_for(CallOutput, since=since)).text


def unasked(**settings):
    """Flags for a session in which every command may run."""
    return {"mode": "bypassPermissions", "settings": json.dumps(settings)}
