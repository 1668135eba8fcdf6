from pathlib import Path

import pytest

from agent_tui.api.models import resolve
from agent_tui.events.values import Usage
from agent_tui.settings.values import ModelSpec, Settings

M = 1_000_000


def model(name, **settings):
    return resolve(name, Settings(Path(), Path(), **settings), {})


@pytest.mark.parametrize(
    ("name", "usage", "usd"),
    [
        ("opus", Usage(input=M, output=M), 24),
        ("opus", Usage(cache_read=M), 0.2),
        ("opus", Usage(cache_write_5m=M), 5),
        ("opus", Usage(cache_write_1h=M), 8),
        ("opus", Usage(web_searches=3), 0.03),
        ("haiku", Usage(input=100_000), 0.01),
        ("haiku", Usage(input=200_000), 0.10),
        ("claude-haiku-4-5-20251001", Usage(output=M), 5),
        ("mystery", Usage(input=M), None),
    ],
)
def test_each_usage_class_has_its_price(name, usage, usd):
    assert model(name).cost(usage) == pytest.approx(usd)


def test_the_working_window_is_capped_unless_lifted():
    assert (model("opus").window, model("opus").compact_at) == (250_000, 237_500)
    assert model("opus[1m]").window == model("opus", max_window=M).window == M


def test_a_small_window_leaves_room_for_the_reply():
    assert model("claude-haiku-4-5").compact_at == 200_000 - 32_000


def test_config_extends_and_corrects_the_table():
    models = {"claude-opus-5-6": ModelSpec(input=1), "own": ModelSpec(8192, input=2, output=2)}
    assert model("opus", models=models).cost(Usage(input=M, output=M)) == 21
    assert (model("own", models=models).window, model("own", models=models).priced) == (8192, True)
