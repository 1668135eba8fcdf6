"""Models, their limits and their prices."""

import re

from msgspec import Struct
from msgspec.structs import asdict, replace

from agent_tui.events.values import Usage
from agent_tui.settings.values import ModelSpec, Settings


def _current(input: float, output: float, cache_read: float) -> ModelSpec:
    prices = ModelSpec(1_000_000, 128_000, input, output, cache_read)
    return replace(prices, thinking=True, caching=True, deferred_tools=True)


_TABLE = {
    "claude-opus-5-6": _current(4, 20, 0.20),
    "claude-sonnet-5-6": _current(2, 10, 0.10),
    "claude-haiku-5-5": _current(0.10, 0.50, 0.01),
    "claude-fable-5-2": _current(8, 40, 0.20),
    "claude-fable-5-1": _current(10, 50, 0.25),
    "claude-opus-5-5": _current(4, 20, 0.20),
    "claude-sonnet-5-5": _current(2, 10, 0.10),
    "claude-opus-5": _current(5, 25, 0.50),
    "claude-sonnet-5": _current(2, 10, 0.20),
    "claude-opus-4-8": _current(5, 25, 0.50),
    "claude-opus-4-7": _current(5, 25, 0.50),
    "claude-opus-4-6": _current(5, 25, 0.50),
    "claude-sonnet-4-6": _current(3, 15, 0.30),
    "claude-haiku-4-5": ModelSpec(200_000, 64_000, 1, 5, 0.10, caching=True),
}
_ALIASES = {
    "default": "claude-opus-5-6",
    "opus": "claude-opus-5-6",
    "opusplan": "claude-opus-5-6",
    "sonnet": "claude-sonnet-5-6",
    "haiku": "claude-haiku-5-5",
    "fable": "claude-fable-5-2",
}
_LONG_PROMPT_SURCHARGE = {"claude-haiku-5-5": (100_000, 5)}  # past this many tokens, this factor
_WRITE_5M, _WRITE_1H, _SEARCH_USD = 1.25, 2, 0.01
_ASSUMED = ModelSpec(window=128_000, max_output=8_192)  # until the server says otherwise
_USUAL_REPLY = 32_000
COMPACT_SHARE = 0.95


class Model(Struct, frozen=True):
    id: str
    spec: ModelSpec
    limit: int  # the most tokens that the server takes
    window: int  # the most that we fill
    max_output: int

    @property
    def reply_tokens(self) -> int:
        """The usual `max_tokens`. A reply that is cut off raises it to `max_output`."""
        return min(self.max_output, _USUAL_REPLY, self.limit // 4)

    @property
    def compact_at(self) -> int:
        return min(int(self.window * COMPACT_SHARE), self.limit - self.reply_tokens)

    @property
    def priced(self) -> bool:
        return self.cost(Usage()) is not None

    def cost(self, usage: Usage) -> float | None:
        spec = self.spec
        if spec.input is None or spec.output is None:
            return None
        fresh = usage.input + usage.cache_write_5m * _WRITE_5M + usage.cache_write_1h * _WRITE_1H
        read_price = spec.input if spec.cache_read is None else spec.cache_read
        usd = fresh * spec.input + usage.cache_read * read_price + usage.output * spec.output
        threshold, factor = _LONG_PROMPT_SURCHARGE.get(_undated(self.id), (0, 1))
        if usage.prompt > threshold:
            usd *= factor
        return usd / 1e6 + usage.web_searches * _SEARCH_USD


def overlay(base: ModelSpec, top: ModelSpec) -> ModelSpec:
    return replace(base, **{key: value for key, value in asdict(top).items() if value is not None})


def known_models(settings: Settings) -> dict[str, ModelSpec]:
    """Our table, extended and corrected by the user's config."""
    configured = {
        name: overlay(_TABLE.get(name, ModelSpec()), spec) for name, spec in settings.models.items()
    }
    return _TABLE | configured


def resolve(name: str, settings: Settings, reported: dict[str, ModelSpec]) -> Model:
    """`name` is an id or an alias. `reported` holds the limits that the server has stated."""
    bare = name.removesuffix("[1m]")
    table = known_models(settings)
    id = bare if bare in table else _ALIASES.get(bare, bare)
    spec = table.get(id) or table.get(_undated(id)) or ModelSpec()
    spec = overlay(spec, reported.get(id, ModelSpec()))
    limits = overlay(_ASSUMED, spec)
    assert limits.window and limits.max_output
    window = min(limits.window, settings.max_window) if bare == name else limits.window
    return Model(id, spec, limits.window, window, limits.max_output)


def _undated(id: str) -> str:
    return re.sub(r"-\d{8}$", "", id)
