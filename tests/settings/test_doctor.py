import os

import pytest

from agent_tui.cli.doctor import main
from tests.support.config import write
from tests.support.script import Reply


@pytest.fixture
def doctor(project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    return lambda *argv: (main(list(argv)), " ".join(capsys.readouterr().out.split()))


def test_a_working_set_up_passes(doctor, api, user_json):
    write(user_json, {"permissions": {"allow": ["Edit:*"]}})
    api.add(Reply(text="ok"))
    code, report = doctor()
    assert (code, "FAIL" in report) == (0, False)
    assert f"ok endpoint claude-opus-5-6 answers at {api.url}" in report
    assert "'Edit:*' is not a rule" in report
    assert os.environ["ANTHROPIC_API_KEY"] not in report


def test_a_wrong_key_and_a_dead_server_are_named(doctor, api, user_toml):
    write(user_toml, '[mcp_servers.db]\ncommand = "no-such-server"')
    api.add(Reply(status=401))
    code, report = doctor()
    assert code == 1
    assert "key was not accepted" in report
    assert "FAIL mcp db: it cannot be started" in report


def test_an_untrusted_projects_server_is_listed_and_not_started(doctor, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    write(project / ".mcp.json", {"db\x1b[2J": {"command": "touch", "args": ["ran"]}})
    code, report = doctor()
    assert (code, (project / "ran").exists(), "\x1b" in report) == (1, False, False)
    assert "FAIL credentials None found" in report
    assert "Off until trusted: .mcp.json: start" in report


def test_a_broken_file_is_named_with_its_line(doctor, user_toml):
    write(user_toml, "\nmodel = opus")
    code, report = doctor()
    assert (code, "config.toml is not valid TOML" in report, "line 2" in report) == (1, True, True)
