"""A question with a few keyed answers: trust, a plan, an undo."""

from agent_tui.events.live import ChoiceAsked
from agent_tui.ui.questions.sheet import QuestionScreen


class ChoiceScreen(QuestionScreen):
    def __init__(self, question: ChoiceAsked) -> None:
        super().__init__(question, question.views)
        self._choices = {choice.key: choice for choice in question.choices}
        self.entitle([(question.title, "bold")])

    def show_choices(self) -> None:
        hints = [(choice.key, choice.label) for choice in self._choices.values()]
        self.keys.show_keys(*hints, ("Esc", "cancel"), most=12)

    def press(self, key: str) -> bool:
        if (choice := self._choices.get(key)) is None:
            return False
        if choice.wants_text:
            self.ask_text(
                lambda text: self.answer(key, text=text.strip()), "send", "", choice.label
            )
        else:
            self.answer(key)
        return True
