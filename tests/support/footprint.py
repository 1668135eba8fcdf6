"""Weighs a session's files against its traffic."""

import json

from agent_tui.events.durable import RequestEnded
from agent_tui.session.log import read_events
from agent_tui.session.wire import read_response


def times_the_traffic(folder, api):
    """The files' size, over that of the distinct bytes sent and received."""
    ended = (event for event in read_events(folder)[0] if isinstance(event, RequestEnded))
    received = sum(len(data) for event in ended for _, data in read_response(folder, event.span))
    parts = set()
    for body in (request.body for request in api.of_kind("main")):  # one in memory at a time
        blocks = [block for message in body["messages"] for block in message["content"]]
        for part in (*body.get("tools", ()), *body.get("system", ()), *blocks):
            parts.add(json.dumps({k: v for k, v in part.items() if k != "cache_control"}))
    stored = sum(path.stat().st_size for path in folder.iterdir() if path.is_file())
    return stored / (sum(map(len, parts)) + received)
