import json
import os
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui.settings import frontmatter
from agent_tui.settings.keys import SPELLINGS
from agent_tui.settings.layer import Layer
from agent_tui.settings.values import SettingsError
from agent_tui.settings.wording import wishes
from agent_tui.ui import themes
from tests.mcp.entries import odd
from tests.support.config import write
from tests.support.driver import texts
from tests.support.script import Reply, call

RULE = "Read(./données privées/été.txt)"
SAVED = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_gives_the_same_however_it_was_saved(loaded, project, user_json, user_toml, save):
    write(user_json, save(f'{{\n"permissions": {{\n"deny": ["{RULE}"]\n}}\n}}\n'))
    write(user_toml, save(f'[permissions]\n# privé\ndeny = ["{RULE}"]\n'))
    write(project / ".claude/commands/a b.md", save(f"---\nallowed-tools: {RULE}\n---\nVoilà.\n"))
    found = loaded()
    assert [rule.text for rule in found.rules] == [RULE, RULE]
    assert found.withheld == (f".claude/commands/a b.md: when used, apply allowed-tools: '{RULE}'",)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("settings.json", '{\n"model": "a"\n"x": 1}', "line 3"),
        ("settings.json", '{\n// why\n"model": "a"}', "no comments (at line 2"),
        ("settings.json", '{"a": [1,\n]}', "comma"),
        ("settings.json", "[]", "one JSON object"),
        ("settings.json", '{"permissions": ["Bash"]}', "must hold allow, ask and deny"),
        ("settings.json", '{"a":' * 200_000, "nested too deeply"),
        ("settings.json", '{"env": {"A": "\\u0000"}}', "\\u0000"),
        ("settings.json", '{"model": "\\ud800"}', "half a character"),
        ("settings.json", " " * 2_000_000, "larger than 1 MB"),
        ("config.toml", 'model = "a"\n\nmode = plan', "line 3"),
        ("config.toml", '\ndeny = ["a"', "line 2"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_stops_the_start_and_says_where(loaded, project, name, text, cause):
    folder = ".claude" if name.endswith("json") else ".agent-tui"
    write(project / folder / name, text)
    with pytest.raises(SettingsError, match=f"{folder}/{name}.*{re.escape(cause)}"):
        loaded()


def test_a_pipe_in_place_of_a_file_is_refused_without_waiting(loaded, project):
    os.mkfifo(project / ".mcp.json")
    with pytest.raises(SettingsError, match="not a regular file"):
        loaded()


def test_an_empty_file_or_folder_holds_no_settings(loaded, project, project_json):
    (project / ".mcp.json").mkdir()
    write(project_json, "")
    assert loaded().warnings == ()


def test_front_matter_that_breaks_yaml_keeps_every_key():
    text = (
        "---\nname: reviewer\ndescription: Use it when: tests fail #1\n  or not\n"
        "argument-hint: [file] [line]\npaths:\n- '**/*.ts'\ntools: Read, Bash(a:*)\n"
        "user-invocable: false\nglob: *.py\nmade: 2026-01-02\n"
        "hooks:\n  Stop:\n    - command: make\n---\nBody\n---\n"
    )
    fields = {
        "name": "reviewer",
        "description": "Use it when: tests fail #1 or not",
        "argument-hint": "[file] [line]",
        "paths": ["**/*.ts"],
        "tools": "Read, Bash(a:*)",
        "user-invocable": False,
        "glob": "*.py",
        "made": "2026-01-02",
        "hooks": {"Stop": [{"command": "make"}]},
    }
    assert frontmatter.parse(text) == (fields, "Body\n---\n")


@pytest.mark.parametrize("text", ["No header\n---\n", "---\nnever: closed\n"])
def test_text_without_front_matter_is_all_body(text):
    assert frontmatter.parse(text) == ({}, text)


@pytest.mark.parametrize("value", ["[&x [1], *x]", "!!binary aGk=", '"\\UFFFFFFFF"', "0x1F"])
def test_yaml_that_json_could_not_hold_stays_text(value):
    assert frontmatter.parse(f"---\na: {value}\n---\n")[0] == {"a": value}


FIELDS = "hooks Stop PreToolUse type command url http matcher if timeout env args window languages"
WORDS = st.sampled_from([*FIELDS.split(), "", "(", "~nobody"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=8,
)
quick = settings(deadline=None, database=None, derandomize=True, suppress_health_check=HealthCheck)


@quick
@given(st.dictionaries(st.sampled_from(sorted(SPELLINGS)), VALUES, max_size=5))
def test_any_value_is_taken_or_reported(tmp_path, document):
    with suppress(SettingsError):
        layer = Layer("file", tmp_path).read(document)
        for name, value in layer.values.items():
            assert all("\n" not in line for line in wishes(name, value))


@quick
@given(st.text("ab1:-[]{}&*!|>'\"#%@\\, \n\t", max_size=30))
def test_any_header_leaves_the_body_whole(value):
    fields, body = frontmatter.parse(f"---\nkey: {value.replace('---', '')}\n---\nBody")
    assert "key" in fields
    assert body == "Body"


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
async def test_servers_agents_commands_and_themes_work_however_saved(start, api, tmp_path, save):
    folder = tmp_path.resolve() / "mon projet d'été"
    servers = {"mcpServers": {"odd": odd() | {"env": {"NOTE": "déjà prêt"}}}}
    write(folder / ".mcp.json", save(json.dumps(servers, indent=1, ensure_ascii=False)))
    agent = "---\nname: critic\ndescription: Sévère\ntools: Read\n---\nRelis.\nÇa y est.\n"
    write(folder / ".claude/agents/le critique.md", save(agent))
    write(folder / ".claude/commands/say.md", save("---\ndescription: x\n---\nDéjà\n$1 été\n"))
    write(themes.user_folder() / "à moi.toml", save('# été\n[colors]\naccent = "#123456"\n'))
    session = await start(cwd=folder, trust=True, mode="bypassPermissions")
    await session.say("/mcp reconnect odd")
    assert (await session.use("mcp__odd__echo")).state == "ok"

    delegate = call("Agent", description="d", prompt="p", subagent_type="critic")
    await session.say("/say cet", delegate, Reply(text="Bien."), Reply(text="Done."))
    asked, delegated, _ = api.bodies[-3:]
    assert any("Déjà\ncet été" in text for text in texts(asked))
    assert delegated["system"][0]["text"].startswith("Relis.\nÇa y est.")
    assert [tool["name"] for tool in delegated["tools"]] == ["Read"]
    assert themes.load("à moi").accent == "#123456"
