"""/diff: all that the session has changed."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from agent_tui.agent.rewind import display
from agent_tui.checkpoints.journal import Record
from agent_tui.checkpoints.plan import gaps, histories
from agent_tui.checkpoints.versions import FOLDER
from agent_tui.checkpoints.views import Differences
from agent_tui.events.values import Table, Text, View
from agent_tui.tools.workspace import Workspace

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def diff(agent: "Agent", args: str) -> Sequence[View]:
    """With an argument, only what lies at or under that path."""
    records = await agent.host.checkpoints.records()
    return await asyncio.to_thread(_views, records, args.strip(), agent.workspace)


def _views(records: list[Record], under: str, workspace: Workspace) -> list[View]:
    content = workspace.host.checkpoints.copies.content
    top = os.path.realpath(workspace.resolve(under)) if under else "/"
    differences = Differences()
    rows = []
    for key, changes in histories(records).items():
        path, before, after = Path(os.fsdecode(key)), changes[0].before, changes[-1].after
        if path.is_relative_to(top) and not {before, after} <= {None, FOLDER}:
            name = display(path, workspace)
            words = differences.add(name, (before, content(before)), (after, content(after)))
            unsure = any(change.by == "unsure" for change in changes)
            rows.append((name, words + ", perhaps by you" * unsure))
    files = Table(("File", "Change"), tuple(rows)) if rows else Text("No files have changed.")
    return [files, *map(Text, gaps(records)), *differences.diffs]
