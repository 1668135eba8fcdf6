from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent_tui.settings import store
from agent_tui.settings.values import SettingsError
from tests.support.config import hooks, write

FORMAT_1 = Path(__file__).parent / "fixtures/remembered-1.toml"


def rules(settings):
    return [(rule.decision, rule.text) for rule in settings.rules]


def test_a_file_of_the_first_format_still_means_the_same(loaded, project, project_json):
    write(store.location(project), FORMAT_1.read_bytes())
    write(project_json, hooks(Stop="make test") | {"permissions": {"allow": ["Bash(make *)"]}})
    write(project / ".mcp.json", {"db": {"command": "db", "args": ["--ro"]}})
    settings = loaded()
    assert settings.trusted
    assert rules(settings) == [
        ("allow", "Bash(make *)"),
        ("allow", "Bash(pytest *)"),
        ("deny", "Edit"),
    ]
    assert (settings.ui.theme, settings.sandbox.enabled) == ("light", True)
    assert store.remembered(project, "outside_imports") == ["/notes/style.md"]


def test_rules_are_saved_once_and_removed(loaded, project):
    odd = "Bash(echo \"é\\n\" '''\n*)"
    for text in (odd, "Edit", odd):
        store.save_rule(project, "allow", text)
    assert rules(loaded()) == [("allow", odd), ("allow", "Edit")]
    assert store.remove_rule(project, "allow", odd)
    assert not store.remove_rule(project, "deny", "Edit")
    assert rules(loaded()) == [("allow", "Edit")]


def test_it_is_private_and_outside_the_project(project):
    store.remember(project, "outside_imports", "/a")
    assert store.location(project).stat().st_mode & 0o777 == 0o600
    assert list(project.iterdir()) == [project / ".git"]


def test_writers_at_once_lose_nothing(loaded, project):
    texts = [f"Bash(job{number})" for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: store.save_rule(project, "deny", text), texts))
    assert sorted(rules(loaded())) == sorted(("deny", text) for text in texts)


@pytest.mark.parametrize(("text", "cause"), [("format = 2", "newer"), ("rules = 3", "damaged")])
def test_a_file_we_cannot_understand_is_refused_and_kept(loaded, project, text, cause):
    path = write(store.location(project), text)
    for attempt in (loaded, lambda: store.save_rule(project, "allow", "Edit")):
        with pytest.raises(SettingsError, match=cause):
            attempt()
    assert path.read_text() == text


def test_a_data_folder_that_cannot_be_made_is_named(project, home):
    for name in (".local", "Library"):
        write(home / name, "a file")
    with pytest.raises(SettingsError, match=r"remembered\.toml cannot be saved"):
        store.save_rule(project, "allow", "Edit")
