import json
from itertools import count

import pytest

from agent_tui.events.durable import RequestEnded, RequestStarted
from agent_tui.events.values import Usage
from agent_tui.session.diagnosis import cache_miss, named_place
from agent_tui.session.exchange import Exchanges

MARK = {"cache_control": {"type": "ephemeral"}}


def body(*texts, **other):
    """A conversation whose last block has the cache mark. A tuple is a message of several."""
    messages = []
    for number, each in enumerate(texts):
        content = [{"type": "text", "text": t} for t in ([each] if isinstance(each, str) else each)]
        messages.append({"role": ("user", "assistant")[number % 2], "content": content})
    messages[-1]["content"][-1] |= MARK
    whole = {"tools": [{"name": "Read"}], "system": "Be brief.", "messages": messages} | other
    return json.dumps(whole, separators=(",", ":")).encode()


@pytest.mark.parametrize(
    ("later", "details", "cause"),
    [
        (body(*"abcde"), {"read": 5000}, None),
        (body(*"abcde"), {"at": 1260}, "21 minutes passed since request 1, and the cache lasts 5"),
        (body("a", "b", ("c", "d")), {"at": 600}, "10 minutes passed"),
        (body(*"abcde"), {}, "nothing changed or expired"),
        (body(*"aXcde"), {"read": 900, "at": 999}, "messages.1.content.0 changed since request 1"),
        (body(("a", "new"), *"bcde"), {}, "messages.0.content.1 was added"),
        (body("a"), {}, "messages.1 was removed"),
        (body(*"aXc", system="Other"), {}, "system changed"),
        (body(*"abc", tools=[{"name": "Read"}, {"name": "New"}]), {}, "tools.1 was added"),
        (body(*"abc", tools=[{"name": "Read"}, {"defer_loading": True}]), {}, "nothing changed"),
        (body(*"abc", output_config={"effort": "max"}), {}, "output_config was added"),
        (body(*"abc"), {"model": "other"}, "the model changed from m"),
        (b'{"messages":[]}', {}, "does not ask for caching"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_of_a_cache_miss(session, later, details, cause):
    exchanges, numbers = Exchanges(), count(1)

    def send(data, read=0, at=0, model="m", purpose="round", agent="", error=""):
        number, spans = next(numbers), session.wire.sent([data])
        exchanges.note(RequestStarted(number, purpose, model, "", spans, at=at, agent=agent))
        exchanges.note(
            RequestEnded(number, 200, 1, usage=Usage(9, 9, read, 5100 - read), error=error)
        )
        return exchanges[number]

    send(body(*"abc"))
    send(body("a hook's"), purpose="hook")
    send(body("a subagent's"), agent="a1")
    send(later, error="Overloaded")
    found = cache_miss(session.log.folder, send(later, **details))
    assert cause in found if cause else found is None


@pytest.mark.parametrize(
    ("error", "place"),
    [
        ("HTTP 400: messages.1.content.0: Invalid `signature`", ("messages", 1, "content", 0)),
        ("messages.2.content.0.image.source: too large", ("messages", 2, "content", 0)),
        ("tools[0].custom.input_schema is wrong", ("tools", 0)),
        ("messages.99: no such", ("messages",)),
        ("prompt is too long", ()),
    ],
)
def test_an_error_leads_to_the_part_that_it_names(error, place):
    assert named_place(error, body(*"abc")) == place
