"""A titled box over the main screen."""

from abc import abstractmethod

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen


class Dialog(ModalScreen[bool]):
    """Its result says whether the user went ahead."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        overflow: hidden;
        & > Vertical {
            width: 100;
            max-width: 100%;
            height: auto;
            max-height: 100%;
            background: $surface;
            border: round $accent;
            border-title-style: bold;
            border-title-color: $foreground;
        }
    }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title = title

    @abstractmethod
    def content(self) -> ComposeResult: ...

    def compose(self) -> ComposeResult:
        box = Vertical(*self.content())
        box.border_title = self._title
        yield box
