import pytest

from agent_tui.ui.questions.sheet import QuestionScreen
from tests.support.recorded import Recorded


@pytest.fixture
def session(tmp_path):
    recorded = Recorded(tmp_path / "session")
    yield recorded
    recorded.close()


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr(QuestionScreen, "GRACE", 0)
