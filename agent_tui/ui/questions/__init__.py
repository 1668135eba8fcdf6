"""The screens that put a session's questions to the user."""

from agent_tui.events.live import ApprovalAsked, ChoiceAsked, FormAsked, Question
from agent_tui.ui.questions.approval import ApprovalScreen
from agent_tui.ui.questions.choice import ChoiceScreen
from agent_tui.ui.questions.form import FormScreen
from agent_tui.ui.questions.sheet import QuestionScreen


def screen_for(question: Question) -> QuestionScreen:
    match question:
        case ApprovalAsked():
            return ApprovalScreen(question)
        case ChoiceAsked():
            return ChoiceScreen(question)
        case FormAsked():
            return FormScreen(question)
    raise TypeError(f"no screen asks a {type(question).__name__}")
