"""The model's own questions, one at a time, each with room for an answer that it did not offer."""

from agent_tui.events.live import FormAsked
from agent_tui.ui.draw.lines import NO_MARGIN, Line
from agent_tui.ui.draw.parts import phrase, tabs
from agent_tui.ui.questions.sheet import QuestionScreen


class FormScreen(QuestionScreen):
    """The option after a field's last is "other", whose answer is typed."""

    def __init__(self, question: FormAsked) -> None:
        super().__init__(question, ())
        self.body.can_focus = False  # the arrows move among the options
        self._fields = question.fields
        self._picked: list[set[int]] = [set() for _ in self._fields]
        self._typed = [""] * len(self._fields)
        self._page = self._cursor = 0

    def show_choices(self) -> None:
        field = self._fields[self._page]
        headers = (
            "✓ " * bool(p) + f.header for f, p in zip(self._fields, self._picked, strict=True)
        )
        count = f"{self._page + 1} of {len(self._fields)}"
        self.entitle(tabs(headers, self._page), [(count, "muted")] * (len(self._fields) > 1))

        lines = [*(phrase((text, "bold")) for text in field.question.split("\n")), Line()]
        options = [self._option(number) for number in range(len(field.options) + 1)]
        self.body.show(
            [*lines, *(line for option in options for line in option)], keep_position=True
        )
        self.fit_body()
        lines += [line for option in options[: self._cursor + 1] for line in option]
        self.call_after_refresh(self._scroll_to_end_of, lines)

        last = all(picked for page, picked in enumerate(self._picked) if page != self._page)
        hints = [("↑↓", "move"), *[("Space", "tick")] * field.multiple]
        writes = self._cursor == len(field.options) and not self._is_complete()
        hints += [
            ("Enter", "type" if writes else "send" if last else "next"),
            *[("←→", "question")] * (len(self._fields) > 1),
        ]
        self.keys.show_keys(*hints, ("Esc", "cancel"))

    def press(self, key: str) -> bool:
        field = self._fields[self._page]
        count = len(field.options) + 1
        if key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % count
        elif key in ("left", "right", "tab"):
            self._turn_to((self._page + (-1 if key == "left" else 1)) % len(self._fields))
        elif key in ("pageup", "pagedown"):
            (self.body.scroll_page_up if key == "pageup" else self.body.scroll_page_down)(
                animate=False
            )
            return True
        elif key == "enter" and self._is_complete():
            self._advance()
        elif key in ("enter", " "):
            self._pick(finish=key == "enter")
        elif key.isdecimal() and 1 <= int(key) <= count:
            self._cursor = int(key) - 1
            self._pick(finish=False)
        else:
            return False
        if not self.editor.display:
            self.show_choices()
        return True

    def _is_complete(self) -> bool:
        """Options are ticked, and the cursor is not on an "other" that is yet to be typed."""
        field, picked = self._fields[self._page], self._picked[self._page]
        wants_other = self._cursor == len(field.options) and self._cursor not in picked
        return field.multiple and bool(picked) and not wants_other

    def _option(self, number: int) -> list[Line]:
        field = self._fields[self._page]
        label, description = "Other…", self._typed[self._page]
        if number < len(field.options):
            label, description = field.options[number].label, field.options[number].description
        box = ("[ ]", "[x]") if field.multiple else ("( )", "(•)")
        here = number == self._cursor
        margin = NO_MARGIN.add("› " if here else "  ", "accent bold").add(f"{number + 1} ", "muted")
        margin = margin.add(f"{box[number in self._picked[self._page]]} ", "accent" * here)
        lines = [phrase((label, "accent bold" * here), margin=margin)]
        return lines + [phrase((description, "muted"), margin=margin.continued())] * bool(
            description
        )

    def _pick(self, *, finish: bool) -> None:
        field, picked = self._fields[self._page], self._picked[self._page]
        number = self._cursor

        def take() -> None:
            if not field.multiple:
                picked.clear()
            picked.add(number)
            if finish or not field.multiple:
                self._advance()

        def take_typed(text: str) -> None:
            self._typed[self._page] = text.strip()
            if text.strip():
                take()
            self.show_choices()

        if field.multiple and number in picked:
            picked.remove(number)
        elif number < len(field.options):
            take()
        else:
            self.show_choices()
            self.ask_text(take_typed, "accept", self._typed[self._page], "Your own answer")

    def _advance(self) -> None:
        pages = [*range(self._page, len(self._fields)), *range(self._page)]
        if (page := next((page for page in pages if not self._picked[page]), None)) is None:
            self.answer("y", fields=tuple(map(self._answer_to, range(len(self._fields)))))
        else:
            self._turn_to(page)

    def _turn_to(self, page: int) -> None:
        self._page, self._cursor = page, min(self._picked[page], default=0)

    def _answer_to(self, page: int) -> str:
        labels = [*(option.label for option in self._fields[page].options), self._typed[page]]
        return ", ".join(labels[number] for number in sorted(self._picked[page]))

    def _scroll_to_end_of(self, lines: list[Line]) -> None:
        width = max(self.body.scrollable_content_region.width, 1)
        end = sum(len(line.starts(width)) for line in lines)
        self.body.scroll_to(y=end - self.body.size.height, animate=False)
