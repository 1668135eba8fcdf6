"""Puts the session's questions to the user, one at a time, and never in mid-sentence."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from textual.screen import Screen

from agent_tui.events.commands import Answer, Command
from agent_tui.events.durable import Event
from agent_tui.events.live import ApprovalAsked, ChoiceAsked, Question, Settled
from agent_tui.system.controls import one_line

if TYPE_CHECKING:
    from agent_tui.ui.main import MainScreen
    from agent_tui.ui.questions.sheet import QuestionScreen


def headline(question: Question) -> str:
    asker = f"{question.asker[:200]}: " if question.asker else ""
    if isinstance(question, ApprovalAsked):
        return one_line(f"{asker}{question.tool} needs approval: {question.target[:200]}")
    title = question.title if isinstance(question, ChoiceAsked) else "The model has a question"
    return one_line(asker + title)


class Asking:
    def __init__(self, main: "MainScreen", send: Callable[[Command], None]) -> None:
        self._main, self._send = main, send
        self._waiting: dict[int, Question] = {}
        self._shown: tuple[int, QuestionScreen] | None = None
        self._aside: dict[int, QuestionScreen] = {}
        self._held = False  # only a key opens it now: a draft that is cleared may be retyped

    def apply(self, events: Iterable[Event]) -> None:
        changed = False
        for event in events:
            if isinstance(event, Question):
                self._waiting[event.id], changed = event, True
            elif isinstance(event, Settled) and event.id in self._waiting:
                self._withdraw(event.id)
                changed = True
        if changed:
            self.resume()

    def withdraw_all(self) -> None:
        for id in list(self._waiting):
            self._withdraw(id)
        self.resume()

    def resume(self) -> None:
        """Open the next question if the user is not in the middle of something."""
        main = self._main
        question = next(iter(self._waiting.values()), None)
        main.activity.announce(headline(question) if question else "")
        typing = main.composer.drafting or main.focused not in (None, main.composer)
        self._held = question is not None and not self._shown and (self._held or typing)
        if not self._shown and (self._held or not question):
            main.keep_above(None)
        if question and not self._held and not self.open() and not self._shown:
            main.notify(f"{headline(question)}\nClose this view to answer.", severity="warning")

    def open(self) -> bool:
        if self._shown or not self._waiting or self._main.app.screen is not self._main:
            return False
        from agent_tui.ui.questions import screen_for

        question = next(iter(self._waiting.values()))
        screen = self._take_back(question.id) or screen_for(question)
        screen.beneath = self._main
        self._shown, self._held = (question.id, screen), False
        self._main.app.push_screen(screen, lambda answer: self._answered(screen, answer))
        return True

    def put_aside(self) -> None:
        """The open question waits, as it was left, until a key opens it again."""
        if self._shown:
            id, screen = self._shown
            self._main.app.install_screen(screen, f"question-{id}")  # so that it outlives a pop
            self._aside[id], self._held = screen, True
            self._close()

    def _take_back(self, id: int) -> "QuestionScreen | None":
        if screen := self._aside.pop(id, None):
            self._main.app.uninstall_screen(screen)
        return screen

    def _answered(self, screen: Screen[Answer], answer: Answer | None) -> None:
        if self._shown and self._shown[1] is screen:
            id, self._shown = self._shown[0], None
            del self._waiting[id]
            self._send(answer or Answer(id, ""))
            self.resume()

    def _withdraw(self, id: int) -> None:
        del self._waiting[id]
        if screen := self._take_back(id):
            screen.remove()
        if self._shown and self._shown[0] == id:
            self._close()

    def _close(self) -> None:
        shown, self._shown = self._shown, None
        while shown and shown[1] in self._main.app.screen_stack:
            self._main.app.pop_screen()
