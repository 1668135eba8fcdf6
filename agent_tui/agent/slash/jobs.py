"""/jobs [stop ID|all]: list the background jobs, or stop them."""

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_tui.agent.slash.registry import CommandError
from agent_tui.events.values import Table, Text, View
from agent_tui.tools.jobs import Jobs

if TYPE_CHECKING:
    from agent_tui.agent.agent import Agent


async def jobs(agent: "Agent", args: str) -> Sequence[View]:
    running = agent.host.service(Jobs)
    match args.split():
        case []:
            pass
        case ["stop", "all"]:
            await _stop(agent, [job.id for job in running.listed if job.state == "running"])
        case ["stop", id]:
            await _stop(agent, [id])
        case _:
            raise CommandError("Use /jobs, /jobs stop ID or /jobs stop all.")
    if not running.listed:
        return [Text("No background jobs. Ctrl+B moves a running command to the background.")]
    rows = tuple(
        (job.id, job.state, time.strftime("%H:%M:%S", time.localtime(job.started)), job.label)
        for job in running.listed
    )
    return [Table(("Job", "State", "Started", "What"), rows)]


async def _stop(agent: "Agent", ids: list[str]) -> None:
    for job, news in await asyncio.gather(*map(agent.host.service(Jobs).finish, ids)):
        agent.workspace.tell(f"job:{job.id}", f"The user ran /jobs stop. {news}")
