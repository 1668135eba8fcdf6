"""Weighs a session's files against its traffic."""

import json

import msgspec

from agent_tui.events.durable import RequestEnded
from agent_tui.session.log import read_events
from agent_tui.session.wire import read_response


class _Message(msgspec.Struct):
    content: list[msgspec.Raw]


class _Body(msgspec.Struct):
    messages: list[_Message]
    tools: tuple[msgspec.Raw, ...] = ()
    system: tuple[msgspec.Raw, ...] = ()


def times_the_traffic(folder, api):
    """The files' size, over that of the distinct bytes sent and received."""
    ended = (event for event in read_events(folder)[0] if isinstance(event, RequestEnded))
    received = sum(len(data) for event in ended for _, data in read_response(folder, event.span))
    encoded = set()
    for request in api.of_kind("main"):
        body = msgspec.json.decode(request.raw, type=_Body)
        blocks = (block for message in body.messages for block in message.content)
        encoded.update(map(bytes, (*body.tools, *body.system, *blocks)))
    parts = {
        json.dumps({k: v for k, v in json.loads(part).items() if k != "cache_control"})
        for part in encoded
    }
    stored = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return stored / (sum(map(len, parts)) + received)
