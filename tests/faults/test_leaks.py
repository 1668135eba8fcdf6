"""What must stay hidden does, by every route at once."""

import hashlib
import json
import os
import re
import zlib
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui.api.exchange import Exchange
from agent_tui.events.live import ChoiceAsked
from agent_tui.settings.folders import data_folder
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags, SettingsError
from agent_tui.system import secrets
from agent_tui.system.files import DRAFT
from tests.conftest import API_KEY
from tests.support.config import hooks, write
from tests.support.script import Reply, call

DONE = Reply(text="Done.")
HIDDEN = "the words of a denied file"
LONG_KEY = f"sk-ant-api03-{hashlib.sha384().hexdigest()}"


def holding_the_key(paths):
    """As text in any width, in the file itself or in the zlib streams that it is made of."""
    spellings = [
        API_KEY.encode(codec).strip(b"\0") for codec in ("utf-8", "utf-16-le", "utf-32-le")
    ]
    found = []
    for path in paths:
        seen = rest = path.read_bytes()
        with suppress(zlib.error):
            while rest:
                seen += (stream := zlib.decompressobj()).decompress(rest)
                rest = stream.unused_data
        found += [path] * any(spelling in seen for spelling in spellings)
    return found


def stored_files():
    return [path for path in data_folder().rglob("*") if path.is_file()]


async def test_a_read_deny_binds_every_way_that_a_file_reaches_the_model(start, api, project):
    cell = {"cell_type": "markdown", "metadata": {}, "source": HIDDEN}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    write(project / "vault/n.ipynb", notebook)
    secret = write(project / "vault/a.md", f"---\nname: a\ndescription: {HIDDEN}\n---\n{HIDDEN}\n")
    write(project / "CLAUDE.md", "@vault/a.md")
    write(project / ".claude/commands/show.md", "@vault/a.md")
    write(project / ".claude/commands/cat.md", "!`cat vault/a.md`")
    links = "link CLAUDE.local.md src/CLAUDE.md .claude/rules/r.md .claude/agents/a.md"
    for name in [*links.split(), ".claude/commands/c.md", ".claude/skills/s/SKILL.md"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).symlink_to(secret)
    write(project / "src/open.txt", "words")
    rules = json.dumps({"permissions": {"deny": ["Read(./vault/**)"]}})
    session = await start(settings=rules, mode="bypassPermissions", trust=True)
    api.responder = lambda request: DONE

    assert (await session.use("Read", file_path="src/open.txt")).state == "ok"
    for path in ("vault/a.md", "link", "src/../vault/a.md", "vault/n.ipynb"):
        await session.use("Read", file_path=path)
        await session.use("Grep", pattern="words", path=path, output_mode="content")
        await session.use("Edit", file_path=path, old_string="the word of", new_string="")
        await session.use("Bash", command=f"head {path}")
        await session.say(f"see @{path}")
        await session.say(f"!cat {path}")
    for command in ("grep -r words .", "cat va*/*", "cat <link", "cd vault && cat a.md"):
        await session.use("Bash", command=command)
    await session.use("Grep", pattern="words", output_mode="content")
    await session.use("NotebookEdit", notebook_path="vault/n.ipynb", cell_id="0", new_source="")
    await session.use("WebFetch", url=secret.as_uri(), prompt="Quote it.")
    await session.use("Skill", skill="s")
    for typed in ("/show", "/cat", "/c", "/s", "/compact", "and so?"):
        await session.say(typed)
    delegate = call("Agent", description="Look", prompt="Read @vault/a.md")
    await session.say("go", delegate, call("Read", file_path="link"))

    assert not any(HIDDEN.encode() in request.raw for request in api.requests)


async def test_the_key_reaches_no_child_export_or_log(start, api, project):
    write(project / ".env.txt", f"KEY={API_KEY}\nDEBUG=0\n")
    telling = "env > {}.env; cat .env.txt; cat .env.txt >&2".format
    servers = {"mcpServers": {"s": {"command": "sh", "args": ["-c", telling("mcp")]}}}
    language = {"command": ["sh", "-c", telling("lsp")], "languages": {".txt": "text"}}
    settings = hooks(UserPromptSubmit=telling("hook"), PostToolUse=f"{telling('hook')}; exit 1")
    session = await start(
        settings=json.dumps(settings | {"language_servers": {"text": language}}),
        mcp_configs=(json.dumps(servers),),
        mode="bypassPermissions",
    )
    await session.say("/mcp reconnect s")
    await session.use("Read", file_path=".env.txt")
    await session.use("Edit", file_path=".env.txt", old_string="DEBUG=0", new_string="DEBUG=1")
    await session.use("Bash", command=telling("bash") + "; seq 50000")
    await session.use("LSP", operation="documentSymbol", filePath=".env.txt")
    await session.say("!cat .env.txt")
    await session.say("/diff")
    await session.say(f"/rename {API_KEY}")
    await session.say(f"see @.env.txt {API_KEY}", Reply(status=400, error_message=API_KEY))
    await session.say("/export out.md")
    await session.close()

    made = [project / name for name in ("out.md", "mcp.env", "lsp.env", "hook.env", "bash.env")]
    assert holding_the_key(made + stored_files()) == []
    assert not any(API_KEY.encode() in request.raw for request in api.requests)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_undo_restores_a_file_with_the_key_and_stores_no_key(start, api, project, encoding):
    original = f"KEY={API_KEY}\nDEBUG=0\nAGAIN={API_KEY}".encode(encoding)
    for name in ("edited", "removed"):
        (project / name).write_bytes(original)
    session = await start(mode="bypassPermissions")
    edit = call("Edit", file_path="edited", old_string="DEBUG=0", new_string="DEBUG=1")
    command = call("Bash", command="cat removed; seq 50000; rm removed")
    await session.say("go", call("Read", file_path="edited"), edit, command, DONE)
    assert (project / "edited").read_text(encoding) == f"KEY={API_KEY}\nDEBUG=1\nAGAIN={API_KEY}"
    await session.close()

    session = await start(resume=session.log.folder)
    await session.say("/undo", answers="y")
    await session.close()
    assert [(project / name).read_bytes() for name in ("edited", "removed")] == [original] * 2
    assert holding_the_key(stored_files()) == []
    assert not any(API_KEY.encode() in r.raw.replace(rb"\u0000", b"") for r in api.requests)


async def test_a_file_whose_key_has_been_replaced_is_restored_without_it(
    start, project, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", old := "a-token-that-will-be-replaced")
    monkeypatch.setattr(secrets, "_registered", set())
    for name in ("first", "second"):
        write(project / name, f"KEY={old}\nNAME={name}\n")
    session = await start(mode="bypassPermissions")
    await session.use("Bash", command="rm first")
    await session.close()

    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN")
    secrets._registered.clear()  # as in a new process
    session = await start(resume=session.log.folder, mode="bypassPermissions")
    await session.use("Bash", command="rm second")
    await session.say("/undo", answers="y")
    assert (project / "second").read_text() == f"KEY={old}\nNAME=second\n"
    await session.say("/undo", answers="a")
    assert session.of(ChoiceAsked)[-1].views[0].rows == (
        ("! first", "created, +2 −0; its copy lacks an API key that is not set now"),
    )
    assert re.fullmatch(r"KEY=\[API key hidden.*\nNAME=first\n", (project / "first").read_text())


async def test_the_model_cannot_write_the_mask_over_the_key(start, project):
    file = write(project / "env", original := f"KEY={API_KEY}\nDEBUG=0\n")
    session = await start(mode="acceptEdits")
    seen = (await session.use("Read", file_path="env")).content.split("\n")[0].removeprefix("1→")
    for finished in (
        await session.use("Write", file_path="env", content=f"{seen}\nDEBUG=1\n"),
        await session.use("Edit", file_path="env", old_string=seen, new_string=f"{seen}\nA=1"),
    ):
        assert finished.state == "failed" and "holds the real key" in finished.content
    assert file.read_text() == original


async def test_a_key_that_a_limit_cuts_is_still_hidden(start, api, project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", LONG_KEY)
    for width in (200, 400, 59_600):
        write(project / str(width), "x" * width + LONG_KEY + "y" * 200)
    session = await start(mode="acceptEdits")
    miss = {"old_string": "x" * 200 + "z", "new_string": ""}
    await session.use("Read", file_path="200")
    for finished in (
        await session.use("Read", file_path="59600"),
        await session.use("Edit", file_path="200", **miss),
        await session.use("Grep", pattern="x", path="400", output_mode="content"),
        await session.use("Grep", pattern="[0-9a-f]{32,}", output_mode="content", **{"-o": True}),
    ):
        assert secrets.MASK in finished.content
    await session.say("go", Reply(status=400, error_message="e" * 1900 + LONG_KEY))
    await session.close()
    sent = [request.raw for request in api.requests]
    assert not any(LONG_KEY[20:50].encode() in data for data in sent)
    assert [path for path in stored_files() if LONG_KEY[20:50].encode() in path.read_bytes()] == []


def test_a_key_that_the_network_splits_is_not_recorded():
    answer = f"wrong key {API_KEY}, not {API_KEY[:5]}".encode()
    for cut in range(len(answer)):
        exchange = Exchange()
        exchange.receive(answer[:cut])
        exchange.receive(answer[cut:])
        recorded = b"".join(data for _, data in exchange.finish()).decode()
        assert recorded == f"wrong key {secrets.MASK}, not {API_KEY[:5]}"


@given(st.integers(0, len(LONG_KEY) - 20), st.integers(20, len(LONG_KEY)), st.text('\n\x1b"\\é'))
def test_any_long_piece_of_a_key_is_masked_and_its_json_stays_valid(start, length, around):
    text = around + LONG_KEY[start : start + length] + around
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANTHROPIC_API_KEY", LONG_KEY)
        redacted = json.loads(secrets.redact_json(json.dumps({"a": [text + " " + text]}).encode()))
    assert redacted == {"a": [" ".join([around + secrets.MASK + around] * 2)]}


@pytest.mark.parametrize(
    ("name", "secret", "text"),
    [
        ("ANTHROPIC_API_KEY", LONG_KEY, "Keys begin with sk-ant-api03-."),
        ("ANTHROPIC_API_KEY", "sk-" + "1" * 48, "1" * 60),
        (
            "ANTHROPIC_CUSTOM_HEADERS",
            'A: "b"\nTeam: the-payments-service-2',
            "the-payments-service-2",
        ),
    ],
    ids=["prefix", "stand-in", "headers"],
)
def test_ordinary_text_is_not_taken_for_a_piece_of_a_key(monkeypatch, name, secret, text):
    monkeypatch.setenv(name, secret)
    assert json.loads(secrets.redact_json(json.dumps([text, secret]).encode())) == [
        text,
        secrets.MASK,
    ]


def test_complaints_about_settings_do_not_quote_the_key(project):
    rules = json.dumps({"permissions": {"allow": [f"Bash(curl {API_KEY}"]}})
    [warning] = load(project, Flags(settings=rules)).warnings
    with pytest.raises(SettingsError) as raised:
        load(project, Flags(profile=API_KEY))
    assert secrets.MASK in warning and secrets.MASK in str(raised.value)


async def test_a_draft_that_a_kill_left_is_deleted_by_the_next_session(start):
    killed = await start()
    old, in_use = (write(killed.log.folder / f".{name}{DRAFT}", API_KEY) for name in "ab")
    os.utime(old, (0, 0))
    await (await start(mode="bypassPermissions")).use("Bash", command="touch a")
    assert (old.exists(), in_use.exists()) == (False, True)
