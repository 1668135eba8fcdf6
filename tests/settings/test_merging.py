import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from agent_tui.settings import store
from agent_tui.settings.entries import split_rules
from agent_tui.settings.keys import KEYS
from agent_tui.settings.load import change_kind
from agent_tui.settings.values import Hook, Rule, Sandbox, Settings, SettingsError
from tests.support.config import hooks, write

EXAMPLE = (Path(__file__).parents[2] / "config.example.toml").read_text()


def bare(settings):
    return replace(settings, files=(), documents={}, sources={})


def test_with_no_files_the_defaults_hold(loaded, project):
    assert bare(loaded()) == Settings(project, project)


def test_with_no_files_nothing_heavy_is_imported(project):
    code = (
        "import sys, pathlib; from agent_tui.settings import load, values, credentials;"
        "credentials.available(load.load(pathlib.Path.cwd(), values.Flags())); print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], cwd=project, text=True).split()
    heavy = {"yaml", "tomllib", "charset_normalizer", "filelock", "anthropic", "watchfiles"}
    assert heavy.isdisjoint(imported)


def test_the_example_shows_the_defaults(loaded, user_toml, project):
    write(user_toml, EXAMPLE)
    assert bare(loaded()) == Settings(project, project)


def test_the_example_names_every_setting_and_all_of_it_loads(loaded, user_toml):
    write(user_toml, re.sub("(?m)^#: ", "", EXAMPLE))
    settings = loaded()
    assert settings.warnings == ()
    named = {*settings.sources, *(name.partition(".")[0] for name in settings.sources)}
    assert KEYS.keys() - named == set()


def test_each_source_outranks_the_one_before(loaded, project, user_json, user_toml, monkeypatch):
    inner = project / "service"
    inner.mkdir()
    for path in (
        user_json,
        user_toml,
        project / ".claude/settings.json",
        project / ".agent-tui/config.toml",
        inner / ".claude/settings.json",
        project / ".claude/settings.local.json",
    ):
        write(path, f'model = "{path}"' if path.suffix == ".toml" else {"model": str(path)})
        assert loaded(inner, trust=True).model == str(path)
    assert loaded(inner, trust=True).sources["model"] == ".claude/settings.local.json"
    store.save_preference(project, "model", "remembered")
    assert loaded(trust=True).model == "remembered"
    given = '{"model": "given"}'
    assert loaded(settings=given).model == "given"
    monkeypatch.setenv("ANTHROPIC_MODEL", "variable")
    assert loaded(settings=given).model == "variable"
    settings = loaded(settings=given, model="flag")
    assert (settings.model, settings.sources["model"]) == ("flag", "--model")


def test_rules_add_up_and_keep_their_file_and_anchor(
    loaded, project, home, user_json, project_json
):
    inner = project / "service"
    inner.mkdir()
    write(user_json, {"permissions": {"deny": ["Read(/a)"]}})
    write(project_json, {"permissions": {"deny": ["Read(/b)"]}})
    write(project / ".claude/settings.local.json", {"permissions": {"deny": ["Read(/c)"]}})
    assert loaded(inner, disallowed_tools=("Bash(git push *),Edit",)).rules == (
        Rule("Read(/a)", "deny", "~/.claude/settings.json", home / ".claude"),
        Rule("Read(/b)", "deny", ".claude/settings.json", project),
        Rule("Read(/c)", "deny", ".claude/settings.local.json", inner),
        Rule("Bash(git push *)", "deny", "--disallowedTools", inner),
        Rule("Edit", "deny", "--disallowedTools", inner),
    )


def test_tables_merge_by_key(loaded, user_json, user_toml):
    write(user_json, {"env": {"A": "1", "B": 2}})
    write(user_toml, '[env]\nA = "one"\nC = true')
    assert loaded().env == {"A": "one", "B": "2", "C": "true"}


def test_claude_codes_names_fill_our_types(loaded, project, home, project_json):
    sandbox = {
        "enabled": True,
        "autoAllowBashIfSandboxed": False,
        "excludedCommands": ["docker"],
        "filesystem": {"allowWrite": ["build", "/var/tmp", "//opt/x"], "denyRead": ["~/.aws"]},
        "network": {"allowedDomains": ["a.test"]},
    }
    env = {"BASH_DEFAULT_TIMEOUT_MS": "900000", "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP": "0"}
    permissions = {"defaultMode": "acceptEdits", "additionalDirectories": ["../home"]}
    write(project_json, {"sandbox": sandbox, "env": env, "permissions": permissions})
    settings = loaded(trust=True)
    assert settings.sandbox == Sandbox(
        enabled=True,
        auto_allow=False,
        excluded_commands=("docker",),
        allow_write=(f"{project}/build", "/var/tmp", "/opt/x"),
        deny_read=(f"{home}/.aws",),
        allowed_domains=("a.test",),
    )
    assert (settings.mode, settings.extra_dirs) == ("acceptEdits", (home,))
    assert (settings.bash_timeout, settings.bash_max_timeout) == (900, 900)
    assert (settings.stop_hook_cap, settings.warnings) == (0, ())


def test_both_shapes_of_hook_mean_the_same(loaded, user_json, user_toml):
    write(user_json, hooks(PreToolUse={"matcher": "Bash", "command": "x", "if": "Bash(git *)"}))
    write(user_toml, '[[hooks.PreToolUse]]\nmatcher = "Bash"\ncommand = "x"\nif = "Bash(git *)"')
    expected = Hook("PreToolUse", "command", matcher="Bash", command="x", condition="Bash(git *)")
    assert [replace(hook, source="") for hook in loaded().hooks] == [expected, expected]


def test_a_bad_entry_costs_only_itself(loaded, user_json):
    document = hooks(
        Stop=["ok", {"command": ""}], Startup="x", PreToolUse={"matcher": "(", "command": "x"}
    )
    document["permissions"] = {"deny": ["Bash:*", 7, "Read(.env)"], "defaultMode": "auto"}
    write(user_json, document | {"permisions": {}, "deny": [], "statusLine": {}})
    settings = loaded()
    assert [rule.text for rule in settings.rules] == ["Read(.env)"]
    assert [hook.command for hook in settings.hooks] == ["ok"]
    causes = ["no `command`", "Startup", "matcher '('", "'Bash:*' is not a rule", "got `int`"]
    causes += ["'auto' is not one of default", "mean permissions?", "mean permissions.deny?"]
    for cause, warning in zip(causes, settings.warnings, strict=True):
        assert cause in warning
        assert warning.startswith("~/.claude/settings.json: ")
    assert settings.ignored == ("~/.claude/settings.json: statusLine",)


def test_a_repeated_key_loses_no_deny_rule(loaded, user_json):
    write(
        user_json, '{"permissions": {"deny": ["A"], "deny": ["B"]}, "permissions": {"deny": ["C"]}}'
    )
    assert [rule.text for rule in loaded().rules] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"disallowed_tools": ("Bash(rm *",)}, "--disallowedTools: 'Bash(rm *' is not a rule"),
        ({"add_dirs": ("/no/such",)}, "--add-dir: /no/such is not a folder"),
        ({"settings": "gone.json"}, "--settings: there is no file gone.json"),
        ({"mcp_configs": ("{oops",)}, "--mcp-config is not valid JSON"),
        ({"max_turns": 0}, "--max-turns: expected `int` >= 1"),
    ],
)
def test_a_bad_flag_stops_the_start(loaded, flags, message):
    with pytest.raises(SettingsError, match=re.escape(message)):
        loaded(**flags)


def test_launched_in_the_home_folder_the_users_files_are_not_a_projects(loaded, home, user_json):
    write(user_json, hooks(Stop="x"))
    write(home / ".claude/commands/go.md", "---\nallowed-tools: Bash\n---\n")
    settings = loaded(home)
    assert (len(settings.hooks), settings.withheld) == (1, ())


def test_rules_split_only_outside_parentheses():
    text = "Read, Bash(git add:*, x (y) z)  Edit,\nmcp__a"
    assert split_rules(text) == ["Read", "Bash(git add:*, x (y) z)", "Edit", "mcp__a"]


def test_each_watched_file_has_its_kind_of_change(loaded, project):
    write(project / ".claude/skills/x/SKILL.md", "Do it.")
    settings = loaded()
    assert [change_kind(settings, path) for path in settings.files] == [
        *["user_settings"] * 2,
        *["project_settings"] * 3,
        *["skills", "local_settings", None],
    ]
