import pytest

from agent_tui.settings.folders import config_folder
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags


@pytest.fixture
def project(tmp_path):
    """Loading looks only for the folder, so no git process is needed."""
    folder = tmp_path.resolve() / "project"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def loaded(project):
    return lambda cwd=project, **flags: load(cwd, Flags(**flags))


@pytest.fixture
def user_toml(home):
    return config_folder() / "config.toml"


@pytest.fixture
def user_json(home):
    return home / ".claude/settings.json"


@pytest.fixture
def project_json(project):
    return project / ".claude/settings.json"
