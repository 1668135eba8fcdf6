"""agent-tui doctor: tries everything that a session depends on, and says what to fix."""

import argparse
import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Literal, NamedTuple

from agent_tui.api.client import Client
from agent_tui.api.errors import ApiError
from agent_tui.lsp.catalog import USUAL
from agent_tui.mcp.connection import Connection
from agent_tui.sandbox.launch import problem
from agent_tui.settings import credentials
from agent_tui.settings.folders import abbreviate, data_folder
from agent_tui.settings.listing import server_of, withheld
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, Settings, SettingsError
from agent_tui.system.controls import reveal
from agent_tui.system.files import private_folder
from agent_tui.system.process import system_program
from agent_tui.system.secrets import redact

_PATIENCE = 60  # seconds for the endpoint


class Check(NamedTuple):
    state: Literal["ok", "note", "FAIL"]
    subject: str
    text: str


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "agent-tui doctor",
        description="Check the settings, credentials, endpoint, programs, sandbox and servers. "
        "Sends one request of a few tokens, and starts each MCP server that is in force.",
    )
    parser.add_argument("--profile", help="check this profile's endpoint")
    parser.add_argument("--model", help="check this model")
    parser.add_argument("--settings", help="a further settings file, or JSON")
    parser.add_argument("--trust", action="store_true", help="start the project's servers too")
    return asyncio.run(_report(Flags(**vars(parser.parse_args(argv)))))


async def _report(flags: Flags) -> int:
    failed = False
    async for state, subject, text in _checks(flags):
        shown = reveal(redact(text))
        print(f"{state:<5} {subject:<12} " + shown.replace("\n", "\n" + " " * 19), flush=True)
        failed |= state == "FAIL"
    return int(failed)


async def _checks(flags: Flags) -> AsyncIterator[Check]:
    try:
        settings = load(Path.cwd(), flags)
        found = credentials.find(settings)
    except SettingsError as error:
        yield Check("FAIL", "settings", f"{error}\nThe other checks need the settings.")
        return
    for check in (*_files(settings), _storage()):
        yield check
    if found.source:
        yield Check("ok", "credentials", found.source)
        yield await _endpoint(settings, server_of(found.base_url or credentials.ANTHROPIC))
    else:
        remedy = "Set ANTHROPIC_API_KEY, or start agent-tui to store a key or choose a server."
        yield Check("FAIL", "credentials", f"None found. {remedy}")
    for check in _programs(settings):
        yield check
    yield await _sandbox(settings)
    for check in await _mcp_servers(settings):
        yield check


def _files(settings: Settings) -> list[Check]:
    read = [path for path in settings.files if path.suffix != ".md" and os.path.isfile(path)]
    names = "\n".join(abbreviate(path, settings.project) for path in read)
    notes = list(settings.warnings)
    for title, listed in (
        ("Not used here:", settings.ignored),
        ("Off until trusted:", withheld(settings)),
    ):
        if listed:
            notes.append("\n  ".join([title, *listed]))
    first = Check("ok", "settings", names or "No files, so the defaults apply.")
    return [first, *(Check("note", "settings", note) for note in notes)]


def _storage() -> Check:
    name = abbreviate(data_folder())
    try:
        with tempfile.TemporaryFile(dir=private_folder(data_folder()), buffering=0) as file:
            file.write(b"test")
    except OSError as error:
        return Check("FAIL", "sessions", f"Nothing can be saved in {name}: {error.strerror}.")
    return Check("ok", "sessions", name)


async def _endpoint(settings: Settings, server: str) -> Check:
    client = Client(settings)
    try:
        await asyncio.wait_for(client.check(settings.model), _PATIENCE)
    except ApiError as error:
        return Check("FAIL", "endpoint", f"{server}: {error.message}\n{error.remedy}".strip())
    except TimeoutError:
        return Check("FAIL", "endpoint", f"{server} gave no answer in {_PATIENCE} seconds.")
    finally:
        await client.aclose()
    return Check("ok", "endpoint", f"{settings.model} answers at {server}")


def _programs(settings: Settings) -> list[Check]:
    def find(program: str) -> str | None:
        return shutil.which(program, path=settings.env.get("PATH"))

    bash = shutil.which(system_program("bash"))
    checks = [Check("ok" if bash else "FAIL", "bash", bash or "Not found. Commands need it.")]
    for program, without in (
        ("git", Check("note", "git", "Not on PATH, so there are no worktrees.")),
        ("rg", Check("note", "rg", "Not on PATH. Searches work, and ripgrep makes them faster.")),
    ):
        checks.append(Check("ok", program, path) if (path := find(program)) else without)
    for name, server in settings.language_servers.items():
        path = find(server.command[0])
        text = path or f"{server.command[0]} is not on PATH."
        checks.append(Check("ok" if path else "FAIL", "lsp", f"{name}: {text}"))
    if usual := [server.command[0] for server in USUAL if find(server.command[0])]:
        checks.append(Check("ok", "lsp", ", ".join(usual)))
    elif not settings.language_servers:
        checks.append(Check("note", "lsp", "None of the usual language servers is on PATH."))
    return checks


async def _sandbox(settings: Settings) -> Check:
    on = settings.sandbox.enabled
    if cause := await problem():
        state = "On, so commands are refused" if on else "Off, and it cannot be turned on"
        return Check("FAIL" if on else "note", "sandbox", f"{state}: {cause}")
    return Check("ok", "sandbox", "On." if on else "It works, and is off. /sandbox turns it on.")


async def _mcp_servers(settings: Settings) -> list[Check]:
    async def attempt(name: str, log: Path) -> Check:
        server = Connection(name, settings.mcp_servers[name], lambda: settings, log, lambda _: None)
        try:
            await server.settled.wait()
            if server.status != "connected":
                return Check("FAIL", "mcp", f"{name}: {server.error}")
            lines = [f"{name}: connected; tools: {len(server.tools)}"]
            lines += [f"left out {cause}" for cause in server.excluded]
            return Check("note" if server.excluded else "ok", "mcp", "\n".join(lines))
        finally:
            await server.close()

    with tempfile.TemporaryDirectory(prefix="agent-tui-") as logs:
        named = enumerate(settings.mcp_servers)
        return await asyncio.gather(*(attempt(name, Path(logs, f"{n}.log")) for n, name in named))
