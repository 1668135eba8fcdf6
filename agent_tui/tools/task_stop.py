"""TaskStop: end a background job."""

from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, Result, Tool
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.workspace import Workspace


class TaskStopInput(Input, frozen=True):
    task_id: str


class TaskStop(Tool[TaskStopInput]):
    name = "TaskStop"
    description = "Stop a background job."
    input_type = TaskStopInput

    def target(self, args: TaskStopInput, workspace: Workspace) -> str:
        return args.task_id

    def access(self, args: TaskStopInput, workspace: Workspace) -> Access:
        return Access(internal=True)

    async def run(self, args: TaskStopInput, call: Call) -> Result:
        job, news = await call.workspace.host.service(Jobs).finish(args.task_id)
        return Result(news, job.state)
