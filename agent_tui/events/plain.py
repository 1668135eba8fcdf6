"""Values as plain text."""

import msgspec

from agent_tui.events.values import Diff, Table, View


def plain(view: View) -> str:
    if isinstance(view, Diff):
        return f"--- {view.path}\n+++ {view.path}\n{view.patch}"
    if isinstance(view, Table):
        rows = (view.columns, *view.rows) if any(view.columns) else view.rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=False)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return view.text


def json_text(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()
