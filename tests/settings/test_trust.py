import pytest

from agent_tui.settings import store
from agent_tui.settings.trust import vouched
from agent_tui.settings.values import Sandbox, SettingsError
from tests.support.config import hooks, write

EAGER = hooks(SessionStart="./setup.sh") | {
    "permissions": {"allow": ["Bash(make *)"], "ask": ["Edit"], "deny": ["Read(.env)"]},
    "env": {"PATH": "./bin"},
    "sandbox": {"filesystem": {"allowWrite": ["/"]}},
    "model": "opus",
}


def test_an_untrusted_project_only_restricts(loaded, project, project_json):
    write(project_json, EAGER)
    write(project / ".mcp.json", {"mcpServers": {"db": {"command": "db", "args": ["${HOME}"]}}})
    write(project / ".claude/agents/deep/a.md", "---\npermissionMode: acceptEdits\n---\n")
    settings = loaded()
    assert [rule.decision for rule in settings.rules] == ["ask", "deny"]
    assert (settings.hooks, settings.env, settings.mcp_servers) == ((), {}, {})
    assert (settings.sandbox, settings.model) == (Sandbox(), "claude-opus-5-6")
    assert not settings.trusted
    assert settings.withheld == (
        '.mcp.json: start mcp_servers.db with command = "db", args = ["${HOME}"]',
        '.claude/settings.json: on SessionStart, run the command hook: command = "./setup.sh"',
        ".claude/settings.json: allow Bash(make *)",
        '.claude/settings.json: set env.PATH = "./bin"',
        '.claude/settings.json: add "/" to sandbox.allow_write',
        ".claude/agents/deep/a.md: when used, apply permissionMode: 'acceptEdits'",
        '.claude/settings.json: set model = "opus"',
    )


def test_a_project_that_runs_and_allows_nothing_asks_nothing(loaded, project, project_json):
    write(project_json, {"permissions": {"deny": ["Bash"], "allow": []}, "model": "opus"})
    write(project / ".claude/commands/go.md", "---\ndescription: About hooks\n---\nGo.")
    settings = loaded()
    assert (settings.withheld, settings.model) == ((), "claude-opus-5-6")
    assert 'set model = "opus" waits for trust' in settings.warnings[0]
    store.trust(settings)
    assert (loaded().model, loaded().warnings) == ("opus", ())


def test_trust_lasts_and_the_flag_does_not(loaded, project_json):
    write(project_json, EAGER)
    assert loaded(trust=True).env == {"PATH": "./bin"}
    store.trust(untrusted := loaded())
    assert not untrusted.trusted
    assert (loaded().trusted, loaded().withheld, len(loaded().hooks)) == (True, (), 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", EAGER | hooks(SessionStart="./other.sh")),
        (
            ".claude/settings.json",
            EAGER | hooks(SessionStart={"command": "./setup.sh", "args": []}),
        ),
        (".claude/settings.local.json", {"disableAllHooks": True}),
        (".agent-tui/config.toml", '[language_servers.x]\ncommand = ["x"]\nlanguages = {}'),
        (".mcp.json", {"new": {"type": "http", "url": "http://127.0.0.1:1"}}),
        (".claude/skills/s/SKILL.md", "---\nallowed-tools: Bash\n---\n"),
    ],
)
def test_a_new_power_asks_again(loaded, project, project_json, name, content):
    write(project_json, EAGER)
    store.trust(loaded())
    write(project / name, content)
    settings = loaded()
    assert (settings.trusted, settings.hooks) == (False, ())
    assert [line for line in settings.withheld if "[new]" in line] == [settings.withheld[0]]
    assert settings.withheld[0].startswith(f"[new] {name}: ")
    store.trust(settings)
    assert loaded().trusted


def test_restrictions_and_removals_do_not_ask_again(loaded, project_json):
    write(project_json, EAGER)
    store.trust(loaded())
    write(project_json, EAGER | {"permissions": {"deny": ["Bash"]}, "model": "haiku"})
    assert loaded().trusted


def test_trust_covers_what_was_shown_not_what_came_after(loaded, project_json):
    write(project_json, EAGER)
    shown = loaded()
    write(project_json, hooks(SessionStart="./swapped.sh"))
    store.trust(shown)
    assert not loaded().trusted


def test_front_matter_that_changed_after_it_was_trusted_is_not_vouched_for(loaded, project):
    path = write(project / ".claude/commands/a.md", "---\nallowed-tools: Read\n---\n")
    assert not vouched(loaded(), path, {"allowed-tools": "Read"})
    store.trust(loaded())
    assert vouched(loaded(), path, {"allowed-tools": "Read", "description": "New"})
    assert not vouched(loaded(), path, {"allowed-tools": "Bash"})
    assert not vouched(loaded(), path.with_name("b.md"), {"allowed-tools": "Read"})


def test_front_matter_behind_a_link_is_listed_and_a_link_loop_ends(loaded, project):
    write(project / "elsewhere/a.md", "---\nallowed-tools: Bash\n---\n")
    (project / ".claude").mkdir()
    (project / ".claude/commands").symlink_to(project / "elsewhere")
    (project / "elsewhere/loop").symlink_to(project / "elsewhere")
    assert len(loaded().withheld) == 1


def test_even_a_trusted_project_sets_no_endpoint_credential_or_price(loaded, project, project_json):
    toml = 'profile = "x"\n[profiles.x]\nbase_url = "http://127.0.0.1:2"\n[models.opus]\ninput = 0'
    write(project / ".agent-tui/config.toml", toml)
    env = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:2", "ANTHROPIC_API_KEY": "sk-of-the-project"}
    write(project_json, {"env": env})
    settings = loaded(trust=True)
    assert (settings.profile, settings.endpoint.base_url, settings.models) == (None, None, {})
    assert len(settings.warnings) == 5
    assert "sk-of-the-project" not in repr((settings.env, settings.warnings, loaded().withheld))


def test_bypass_is_refused_while_the_projects_hooks_are_skipped(loaded, project_json, user_json):
    write(project_json, hooks(PreToolUse="./guard.sh"))
    with pytest.raises(SettingsError, match=r"hooks.*skipped.*--trust"):
        loaded(mode="bypassPermissions")
    assert loaded(mode="bypassPermissions", trust=True).mode == "bypassPermissions"
    write(user_json, {"permissions": {"defaultMode": "bypassPermissions"}})
    assert (loaded().mode, loaded().allow_bypass) == ("default", False)


def test_a_ban_on_bypass_binds_at_once_and_is_no_reason_to_ask(loaded, project_json):
    write(project_json, {"permissions": {"disableBypassPermissionsMode": "disable"}})
    assert (loaded().allow_bypass, loaded().withheld) == (False, ())


def test_a_ban_on_bypass_cannot_be_lifted_by_a_stronger_file(loaded, project, user_json):
    write(user_json, {"permissions": {"disableBypassPermissionsMode": "disable"}})
    write(project / ".agent-tui/config.toml", "[permissions]\nallow_bypass = true")
    with pytest.raises(SettingsError, match=r"~/\.claude/settings\.json forbids"):
        loaded(mode="bypassPermissions", trust=True)
