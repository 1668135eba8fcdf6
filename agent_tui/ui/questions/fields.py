"""A call's input, as text that a person can edit one field at a time."""

import json

import msgspec

from agent_tui.events.values import Json
from agent_tui.system.controls import reveal

_LIKELIEST = ("command", "new_string", "content", "new_source", "url", "query", "prompt")
_WHOLE = ""  # stands for an input that has no fields


class InputFields:
    def __init__(self, input: Json) -> None:
        self._values = dict(input) or {_WHOLE: {}}
        self.names = list(self._values)
        self.name = next((name for name in _LIKELIEST if name in input), self.names[0])
        # A field that holds hidden characters is edited as JSON, whose escapes show them.
        self._plain = {k for k, v in input.items() if isinstance(v, str) and reveal(v) == v}
        self._has_fields = bool(input)

    @property
    def is_json(self) -> bool:
        return self.name not in self._plain

    @property
    def text(self) -> str:
        value = self._values[self.name]
        return json.dumps(value, indent=2) if self.is_json else str(value)

    def store(self, text: str) -> None:
        """Raises `ValueError`, and keeps the old value, if `text` should be JSON and is not."""
        kind = object if self._has_fields else Json
        try:
            self._values[self.name] = msgspec.json.decode(text, type=kind) if self.is_json else text
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(str(error)) from None

    def step(self) -> None:
        self.name = self.names[(self.names.index(self.name) + 1) % len(self.names)]

    def input(self) -> Json:
        edited: Json = self._values if self._has_fields else self._values[_WHOLE]
        return edited
