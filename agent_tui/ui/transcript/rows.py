"""The kinds of row. A row holds what happened, and makes its lines when they are first needed."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from agent_tui.events.plain import plain
from agent_tui.events.values import View
from agent_tui.system.controls import clean, one_line
from agent_tui.system.text import counted
from agent_tui.ui.draw.highlight import code_lines
from agent_tui.ui.draw.lines import NO_MARGIN, Clipped, Line
from agent_tui.ui.draw.markdown import Document
from agent_tui.ui.draw.views import view_lines

# A row's place: its number in the conversation, and its number under that row if it is nested.
Order = tuple[int, int]
INDENT = 2
_PREVIEW = 300  # characters, more than any row shows
_PROMPT_END = 5  # lines shown at each end of a long prompt: a question often follows a paste


class Row:
    order: Order = (0, 0)
    parent: "Row | None" = None
    request = 0
    call = ""
    gap = False  # a blank line parts it from the row above
    unfolded = False
    foldable = True
    ticking = False  # it shows a running time
    heading: int | None = 1  # how many lines stand left of the rest; None: all
    _lines: Sequence[Line] | None = None

    def lines(self) -> Sequence[Line]:
        if self.hidden:
            return ()
        if self._lines is None:
            self._lines = [Line(), *self.draw()] if self.gap else self.draw()
        return self._lines

    @abstractmethod
    def draw(self) -> Sequence[Line]: ...

    @abstractmethod
    def source(self) -> str:
        """What the copy key gives."""

    def searchable(self) -> str:
        """Holds every word that the row shows when it is unfolded."""
        return self.source()

    @property
    def hidden(self) -> bool:
        """Of a subagent's rows, only the calls show until its own row is unfolded."""
        return self.parent is not None and not self.parent.unfolded and not self.call

    def indent(self, number: int) -> int:
        below = self.heading is not None and number >= self.heading + self.gap
        return INDENT * ((self.parent is not None) + below)

    def changed(self) -> None:
        self._lines = None

    def fold(self, *, unfolded: bool) -> None:
        self.unfolded = unfolded and self.foldable
        self.changed()


class Prompt(Row):
    """What the user typed. Unfolded, it is whole, and followed by what a command expanded to."""

    heading = None

    def __init__(self, typed: str, expansion: str = "") -> None:
        self.typed, self.expansion = typed, expansion

    def draw(self) -> Sequence[Line]:
        margin = NO_MARGIN.add("› ", "on-panel accent bold")
        rest = margin.continued()
        texts = clean(self.typed).strip("\n").split("\n")
        hidden = len(texts) - 2 * _PROMPT_END
        if folds := hidden > 2 and not self.unfolded:
            texts[_PROMPT_END:-_PROMPT_END] = [f"… {counted(hidden, 'more line')}"]
        lines = [Line(text, "on-panel", rest if n else margin) for n, text in enumerate(texts)]
        if folds:
            lines[_PROMPT_END].style = "on-panel muted"
        if self.unfolded and self.expansion:
            lines += code_lines(clean(self.expansion), "", "muted", rest)
        return lines

    def source(self) -> str:
        return self.typed

    def searchable(self) -> str:
        return f"{self.typed}\n{self.expansion}"


class Reply(Row):
    foldable = False
    heading = None

    def __init__(self) -> None:
        self.text = ""
        self._document = Document()

    def finish(self, text: str) -> None:
        self.text = text
        if "]:" in text:  # a link's definition can change blocks that were parsed before it came
            self._document = Document()

    def draw(self) -> Sequence[Line]:
        return self._document.update(self.text)

    def source(self) -> str:
        return self.text


class Thinking(Row):
    """Folded, it shows the latest thought while it streams and the first one afterwards."""

    def __init__(self) -> None:
        self.text = ""
        self.streaming = True

    def draw(self) -> Sequence[Line]:
        margin = NO_MARGIN.add("∴ ", "muted")
        if self.unfolded:
            return [
                Line("Thinking", "muted", margin),
                *code_lines(clean(self.text), "", "muted italic"),
            ]
        thought = self.text.strip()
        if self.streaming:
            thought = thought.rpartition("\n")[2].rpartition(". ")[2]
        preview = " ".join(clean(thought[:_PREVIEW]).split())
        return [Clipped(f"Thinking  {preview}", "muted", margin, [(10, 10 + _PREVIEW, "italic")])]

    def source(self) -> str:
        return self.text


class Note(Row):
    """One line about something that happened, with the details folded under it."""

    def __init__(
        self,
        title: str,
        details: Callable[[], Sequence[View]] | None = None,
        *,
        sign: str = "·",
        style: str = "muted",
    ) -> None:
        self.title, self.sign, self.style = title, sign, style
        self.foldable = details is not None
        self.details = details or tuple

    def draw(self) -> Sequence[Line]:
        margin = NO_MARGIN.add(f"{self.sign} ", self.style)
        title = (Line if self.unfolded else Clipped)(one_line(self.title), self.style, margin)
        return [title, *view_lines(self.details() if self.unfolded else ())]

    def source(self) -> str:
        return "\n\n".join(map(plain, self.details())) or self.title

    def searchable(self) -> str:
        return f"{self.title}\n{self.source()}"


class Notice(Row):
    """A message that is always shown whole."""

    foldable = False
    heading = None

    def __init__(self, text: str, sign: str, style: str, advice: str = "") -> None:
        self.text, self.sign, self.style, self.advice = text, sign, style, advice
        self.hint = ""

    def draw(self) -> Sequence[Line]:
        margin = NO_MARGIN.add(f"{self.sign} ", self.style)
        lines = code_lines(clean(self.text), "", self.style, margin.continued())
        lines[0].margin = margin
        for text, style in ((self.advice, ""), (self.hint, "muted")):
            lines += code_lines(clean(text), "", style, margin.continued()) if text else ()
        return lines

    def source(self) -> str:
        return f"{self.text}\n{self.advice}".strip()
