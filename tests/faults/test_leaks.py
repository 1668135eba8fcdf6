"""What must stay hidden does, by every route at once."""

import json

from agent_tui.settings.folders import data_folder
from tests.conftest import API_KEY
from tests.support.config import hooks, write
from tests.support.script import Reply, call

DONE = Reply(text="Done.")
HIDDEN = "the words of a denied file"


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
    stored = [path for path in data_folder().rglob("*") if path.is_file()]
    assert [path for path in made + stored if API_KEY.encode() in path.read_bytes()] == []
    assert not any(API_KEY.encode() in request.raw for request in api.requests)
