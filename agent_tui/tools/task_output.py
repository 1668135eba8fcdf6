"""TaskOutput: how a background job stands."""

from typing import Annotated

from msgspec import Meta

from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, Result, Tool
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.workspace import Workspace


class TaskOutputInput(Input, frozen=True):
    task_id: str
    block: bool = True
    timeout: Annotated[float, Meta(ge=0)] = 30_000


class TaskOutput(Tool[TaskOutputInput]):
    name = "TaskOutput"
    description = (
        "A background job's state and new output. Waits up to `timeout` ms (30000) for its end, "
        "unless `block` is false."
    )
    input_type = TaskOutputInput
    concurrent = True

    def target(self, args: TaskOutputInput, workspace: Workspace) -> str:
        return args.task_id

    def access(self, args: TaskOutputInput, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: TaskOutputInput, call: Call) -> Result:
        host = call.workspace.host
        seconds = min(args.timeout / 1000, host.settings.bash_max_timeout) if args.block else 0
        job, news = await host.service(Jobs).wait(args.task_id, seconds)
        return Result(news, job.state)
