"""The prompt. It takes all its keys itself and in order, however fast they come."""

import os
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from textual.events import Key, Paste

from agent_tui.system.controls import one_line
from agent_tui.ui.choices import Choices, Item
from agent_tui.ui.composer.completion import Completer, Completion, mention
from agent_tui.ui.composer.field import Field
from agent_tui.ui.composer.history import History

NEWLINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter", "ctrl+enter")
PLACEHOLDER = "Ask for a change, or type / for commands, @ for files, ! for the shell"

_DROPPED_FILE = re.compile(r"['\"]?/.{1,1000}\.(png|jpe?g|gif|webp|pdf)['\"]? ?", re.I)


class Composer(Field, can_focus=True):
    """`menu` is for the screen to place.

    `submit` gets the text, which is empty for Enter at an empty prompt. `offer_key` gets the keys
    whose meaning depends on the session. Both are called at once: a message could be overtaken.
    """

    def __init__(
        self,
        root: Path,
        history: History,
        submit: Callable[[str], None],
        offer_key: Callable[[str], bool],
    ) -> None:
        super().__init__(PLACEHOLDER)
        self._send, self._offer_key = submit, offer_key
        self.menu: Choices[Completion] = Choices(8)
        self.completer = Completer(root, lambda: self.call_later(self.complete_again))
        self.history = history
        self._stash = ""
        self._set_aside: str | None = None  # the draft, while the history is searched or browsed
        self._searching = False
        self._browsed = -1
        self._completing = False

    @property
    def drafting(self) -> bool:
        return bool(self.draft.text) or self._searching

    def put(self, text: str) -> None:
        """Put `text` before whatever has been typed."""
        self._end_search()
        self.draft.set(f"{text}\n{self.draft.text}" if self.draft.text else text)
        self._changed(completing=False)

    def clear(self) -> None:
        """Up brings the draft back."""
        if self.draft.text.strip():
            self.history.add(self.draft.expanded)
        self._replace("")

    def stash_for(self, text: str) -> None:
        """The draft comes back once `text` has been sent."""
        self._stash = "\n".join(filter(None, (self._stash, self.draft.text)))
        self._replace(text)

    def complete_again(self) -> None:
        if self._completing and not self._searching:
            self._changed()

    def on_focus(self) -> None:
        self.call_later(self.redraw)

    def on_blur(self) -> None:
        self.call_later(self.redraw)

    def on_paste(self, event: Paste) -> None:
        event.stop()
        self.draft.paste(_as_mention(event.text) or event.text)
        self._changed(completing=False)

    def on_key(self, event: Key) -> None:
        key, draft = event.key, self.draft
        if self._menu_key(key) or self._offer_key(key) or self._own_key(key):
            pass
        elif event.is_printable and event.character and "alt+" not in key:
            draft.insert(event.character)
            self._changed()
        elif draft.edit(key):
            self._changed()
        else:
            return
        event.stop()
        event.prevent_default()

    def _menu_key(self, key: str) -> bool:
        chosen = self.menu.current
        if not chosen and not self._searching:
            return False
        if key in ("escape", "ctrl+g") or (key == "ctrl+c" and self._searching):
            self._end_search()
            self._changed(completing=False)
        elif key in ("tab", "enter") and self._searching:
            self._end_search()
            self._replace(chosen.value.text if chosen else self.draft.text)
        elif key in ("tab", "enter") and chosen:
            start, text, runs = chosen.value
            self.draft.splice(start, self.draft.cursor, text)
            self._changed()
            if runs and key == "enter":
                self._submit()
        else:
            return self.menu.navigate("down" if key == "ctrl+r" and self._searching else key)
        return True

    def _own_key(self, key: str) -> bool:
        draft = self.draft
        if self._searching:
            return False
        if key == "enter" and draft.text[: draft.cursor].endswith("\\"):
            draft.splice(draft.cursor - 1, draft.cursor, "\n")
            self._changed()
        elif key == "enter":
            self._submit()
        elif key in NEWLINE_KEYS:
            draft.insert("\n")
            self._changed()
        elif key in ("up", "down"):
            self._vertical(-1 if key == "up" else 1)
        elif key == "ctrl+r":
            self._set_aside, self._searching = draft.text, True
            self._replace("")
        elif key == "ctrl+s":
            self._stash, stashed = draft.text, self._stash
            self._replace(stashed)
        elif key == "ctrl+g":
            from agent_tui.ui.composer.editor import edited

            self._replace(edited(self.app, draft.expanded))
        else:
            return False
        return True

    def _submit(self) -> None:
        text = self.draft.expanded.strip()
        self.clear()
        if text and self._stash:
            self._stash, stashed = "", self._stash
            self._replace(stashed)
        self._send(text)

    def _vertical(self, step: int) -> None:
        rows = self.rows
        x, y = self.draft.locate(rows)
        if 0 <= y + step < len(rows):
            self.draft.move_to(rows[y + step], x)
            self._changed(completing=False)
        elif -1 <= (position := self._browsed - step) < len(self.history.entries):
            if self._browsed < 0:
                self._set_aside = self.draft.text
            text = self.history.entries[position] if position >= 0 else self._set_aside
            self._replace(text or "", browsed=position)

    def _end_search(self) -> None:
        if self._searching:
            self._searching = False
            self.draft.set(self._set_aside or "")

    def _replace(self, text: str, browsed: int = -1) -> None:
        self.draft.set(text)
        self._browsed = browsed
        self._changed(completing=False)

    def _changed(self, *, completing: bool = True) -> None:
        text = self.draft.text
        self._completing = completing
        if self._searching:
            found = (entry for entry in self.history.entries if text.lower() in entry.lower())
            self.menu.offer([Item(Completion(0, e), one_line(e[:200])) for e in islice(found, 100)])
            self.sign, self.placeholder = ("?", "warning bold"), "Search earlier prompts"
        else:
            self.menu.offer(self.completer.complete(text[: self.draft.cursor] * completing))
            self.sign = ("$", "warning bold") if text.startswith("!") else ("›", "accent bold")
            self.placeholder = "Ctrl+S brings back the draft" if self._stash else PLACEHOLDER
        self.redraw()


def _as_mention(text: str) -> str | None:
    """Terminals paste the path of a file that is dropped on them."""
    if _DROPPED_FILE.fullmatch(text):
        with suppress(ValueError):
            (path,) = [text] if os.path.isfile(text) else shlex.split(text)
            return mention(path) if os.path.isfile(path) else None
    return None
