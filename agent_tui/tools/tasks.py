"""The task list. It lives in the log, so it survives compaction and resume."""

from typing import Generic, Literal

from msgspec.structs import replace

from agent_tui.events.durable import TasksChanged
from agent_tui.events.values import Json, Task
from agent_tui.permissions.access import Access
from agent_tui.tools.base import Call, Input, InputT, Result, Tool, ToolError
from agent_tui.tools.workspace import Workspace


def current_tasks(workspace: Workspace) -> dict[str, Task]:
    latest = workspace.host.log.latest(TasksChanged)
    return {task.id: task for task in latest.tasks} if latest else {}


def describe_tasks(workspace: Workspace) -> str:
    tasks = current_tasks(workspace)
    return "\n".join(_line(task, tasks) for task in tasks.values())


def _line(task: Task, tasks: dict[str, Task]) -> str:
    return f"{task.id}. [{task.status}] {headline(task, tasks)}"


def headline(task: Task, tasks: dict[str, Task]) -> str:
    waits = [id for id in task.blocked_by if id in tasks and tasks[id].status != "completed"]
    owner = f" (owner: {task.owner})" if task.owner else ""
    blocked = f" (blocked by {', '.join(waits)})" if waits else ""
    return f"{task.subject}{owner}{blocked}"


def _save(workspace: Workspace, tasks: dict[str, Task]) -> None:
    workspace.host.log.emit(TasksChanged(tuple(tasks.values())))  # subagents share the one list


def _find(tasks: dict[str, Task], id: str) -> Task:
    if id not in tasks:
        raise ToolError(f"There is no task {id}. Tasks: {', '.join(tasks) or 'none'}.")
    return tasks[id]


class _TaskTool(Tool[InputT], Generic[InputT]):
    def access(self, args: InputT, workspace: Workspace) -> Access:
        return Access(internal=True)

    def target(self, args: InputT, workspace: Workspace) -> str:
        task = current_tasks(workspace).get(getattr(args, "task_id", ""))
        return task.subject if task else getattr(args, "subject", None) or ""


class CreateInput(Input, frozen=True, rename="camel"):
    subject: str
    description: str
    active_form: str = ""
    metadata: Json | None = None


class TaskCreate(_TaskTool[CreateInput]):
    name = "TaskCreate"
    description = "Add a step to the checklist that the user watches. Worth it from three steps up."
    input_type = CreateInput

    async def run(self, args: CreateInput, call: Call) -> Result:
        tasks = current_tasks(call.workspace)
        id = str(max(map(int, tasks), default=0) + 1)
        tasks[id] = Task(
            id, args.subject, args.description, active_form=args.active_form, metadata=args.metadata
        )
        _save(call.workspace, tasks)
        return Result(f"Created task {id}.", f"task {id}")


class UpdateInput(Input, frozen=True, rename="camel"):
    task_id: str
    status: Literal["pending", "in_progress", "completed", "deleted"] | None = None
    subject: str | None = None
    description: str | None = None
    active_form: str | None = None
    owner: str | None = None
    add_blocks: tuple[str, ...] = ()
    add_blocked_by: tuple[str, ...] = ()
    metadata: Json | None = None


class TaskUpdate(_TaskTool[UpdateInput]):
    name = "TaskUpdate"
    description = "Change a task. Mark it in_progress as you start, and completed once it works."
    input_type = UpdateInput

    async def run(self, args: UpdateInput, call: Call) -> Result:
        workspace, id = call.workspace, args.task_id
        task = _find(current_tasks(workspace), id)
        if args.status == "completed" and task.status != "completed":
            about = {"task_id": id, "task_subject": task.subject}
            hooks = await workspace.fire(
                "TaskCompleted", about | {"task_description": task.description}
            )
            if hooks.blocked is not None:
                raise ToolError(f"A hook keeps the task open: {hooks.blocked}")
        tasks = current_tasks(workspace)  # a subagent may have changed it while the hook ran
        for other in (*args.add_blocks, *args.add_blocked_by):
            _find(tasks, other)
        tasks[id] = _updated(_find(tasks, id), args)
        for other in args.add_blocks:
            tasks[other] = replace(tasks[other], blocked_by=_union(tasks[other].blocked_by, (id,)))
        if args.status == "deleted":
            del tasks[id]
        _save(workspace, tasks)
        return Result(f"Updated task {id}.", (args.status or "updated").replace("_", " "))


def _updated(task: Task, args: UpdateInput) -> Task:
    fields = ("status", "subject", "description", "active_form", "owner")
    changes = {name: value for name in fields if (value := getattr(args, name)) is not None}
    merged = (task.metadata or {}) | (args.metadata or {})
    metadata = {key: value for key, value in merged.items() if value is not None} or None
    blocked_by = _union(task.blocked_by, args.add_blocked_by)
    return replace(task, **changes, metadata=metadata, blocked_by=blocked_by)


def _union(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*old, *new)))


class GetInput(Input, frozen=True, rename="camel"):
    task_id: str


class TaskGet(_TaskTool[GetInput]):
    name = "TaskGet"
    description = "Show one task in full."
    input_type = GetInput

    async def run(self, args: GetInput, call: Call) -> Result:
        tasks = current_tasks(call.workspace)
        task = _find(tasks, args.task_id)
        metadata = f"\nMetadata: {task.metadata}" if task.metadata else ""
        return Result(f"{_line(task, tasks)}\n{task.description}{metadata}", task.status)


class TaskList(_TaskTool[Input]):
    name = "TaskList"
    description = "List the tasks."
    input_type = Input

    async def run(self, args: Input, call: Call) -> Result:
        count = len(current_tasks(call.workspace))
        return Result(describe_tasks(call.workspace) or "There are no tasks.", f"{count} listed")
