"""What all questions share: a body that scrolls between a title and choices that stay put."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.events import Key, MouseEvent, MouseScrollUp
from textual.geometry import Size
from textual.screen import ModalScreen

from agent_tui.events.commands import Answer
from agent_tui.events.live import Question
from agent_tui.system.text import counted
from agent_tui.ui.draw.pane import ViewPane
from agent_tui.ui.draw.parts import Hint, Part, joined
from agent_tui.ui.outline.captions import Caption
from agent_tui.ui.outline.editor import Editor
from agent_tui.ui.outline.nodes import Content

if TYPE_CHECKING:
    from agent_tui.ui.main import MainScreen

_ROOMY = 24  # rows; a lower screen cannot spare blank ones
_KEY_REPEAT = 0.08  # seconds; keys this close together come from one that is held down


class QuestionScreen(ModalScreen[Answer]):
    # Seconds. Nobody reads a question and answers it faster, so such a key was meant for
    # something else.
    GRACE: ClassVar[float] = 0.25

    DEFAULT_CSS = """
    QuestionScreen {
        align-vertical: bottom;
        overflow: hidden;
        background: transparent;
        & > Caption, & > ViewPane { background: $surface; padding: 0 2; }
        & > ViewPane { height: 1fr; padding: 0 1 0 2; scrollbar-background: $surface; }
        & > Editor, & > Editor:focus { padding: 0 2; }
        #title { border-top: heavy $accent; padding: 0 2 1 2; }
        &.annotated #keys { padding: 1 2 0 2; }
        &.short #title, &.short #keys { padding: 0 2; }
        &.destructive #title { border-top: heavy $error; }
    }
    """

    def __init__(self, question: Question, content: Content) -> None:
        super().__init__()
        self._question = question
        self._deaf_until = math.inf
        self.heading, self.keys = Caption(id="title"), Caption(id="keys")
        self.body = ViewPane(content, reveal=True)
        self.notes, self._hidden_lines = Caption(), Caption()
        self.editor = Editor(self.show_choices)
        self.beneath: MainScreen | None = None  # it makes way, and can be read meanwhile

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.body, self._hidden_lines, self.notes, self.editor, self.keys)

    def show_choices(self) -> None:
        """Fill `notes` and `keys`."""

    def press(self, key: str) -> bool:
        """Act on a key, if it means something here."""
        return False

    def answer(self, choice: str, **details: Any) -> None:
        if self.is_active:
            self.dismiss(Answer(self._question.id, choice, **details))

    def entitle(self, title: Sequence[Part], mark: Sequence[Part] = ()) -> None:
        asker = self._question.asker  # last, so that a narrow screen cuts it and not the tool
        self.heading.show_row([*title, *[(f"  from {asker}", "warning")] * bool(asker)], mark)

    def ask_text(
        self,
        accept: Callable[[str], object],
        verb: str,
        text: str = "",
        hint: str = "",
        *more: Hint,
    ) -> None:
        self.editor.open(accept, text, hint)
        self.keys.show_keys(("Enter", verb), *more, ("Ctrl+J", "new line"), ("Esc", "back"))

    def on_mount(self) -> None:
        self.show_choices()
        self.fit_body()
        self.set_focus(self.body)
        self.watch(self.body, "scroll_y", self._count_hidden_lines)
        self.screen_layout_refresh_signal.subscribe(self, lambda _: self._laid_out())

    def on_screen_resume(self) -> None:
        self.call_after_refresh(self._listen)

    def on_screen_suspend(self) -> None:
        self._deaf_until = math.inf

    def on_resize(self) -> None:
        self.fit_body()

    def fit_body(self) -> None:
        self.set_class(self.app.size.height < _ROOMY, "short")
        width = self.app.size.width - self.body.styles.gutter.width
        rows = self.body.get_content_height(Size(), Size(), width)
        self.body.styles.max_height, self.body.display = rows, rows > 0

    def on_key(self, event: Key) -> None:
        if self.editor.display:
            self.editor.take_over(event)
            return
        if event.key == "escape":
            self.answer("")
        elif self.beneath and self._look_beneath(self.beneath, event.key):
            pass
        elif event.time < self._deaf_until and (event.is_printable or event.key == "enter"):
            self._deaf_until = max(self._deaf_until, event.time + _KEY_REPEAT)
        elif not self.press(
            event.character if event.is_printable and event.character else event.key
        ):
            if event.is_printable and (event.character or "").isalpha():
                self._deaf_until = max(self._deaf_until, event.time + self.GRACE)  # still typing
            return
        event.stop()
        event.prevent_default()

    def on_mouse_scroll_up(self, event: MouseEvent) -> None:
        if self.beneath and event.screen_y < self.heading.region.y:
            self.beneath.transcript.wheel(-1 if isinstance(event, MouseScrollUp) else 1)

    on_mouse_scroll_down = on_mouse_scroll_up

    def _look_beneath(self, main: "MainScreen", key: str) -> bool:
        """A page key reaches the transcript once the body has no more that way."""
        if key == "ctrl+o":
            main.asking.put_aside()
            main.action_inspect()
        elif key == "pageup" and not self.body.scroll_y:
            main.action_page(-1)
        elif key == "pagedown" and self.body.scroll_y >= self.body.max_scroll_y:
            main.action_page(1)
        else:
            return False
        return True

    def _listen(self) -> None:
        self._deaf_until = time.monotonic() + self.GRACE
        self._laid_out()

    def _laid_out(self) -> None:
        self._count_hidden_lines()
        if self.beneath and self.is_active:
            self.beneath.keep_above(self.heading.region.y)

    def _count_hidden_lines(self) -> None:
        above = self.body.scroll_offset.y
        below = self.body.max_scroll_y - above
        words = (
            above and f"↑ {counted(above, 'line')} above",
            below > 0 and f"↓ {counted(below, 'more line')}",
        )
        self._hidden_lines.show_row((), [(joined(words), "warning bold" if below else "muted")])
