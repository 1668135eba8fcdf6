"""The checklist, the running jobs and the queued messages."""

from collections.abc import Iterable, Sequence

from agent_tui.events.durable import Event, TasksChanged
from agent_tui.events.live import Idled, JobsChanged, Queued, Replayed
from agent_tui.events.values import Job, Task
from agent_tui.system.controls import one_line
from agent_tui.ui.bars import Bar, Bars
from agent_tui.ui.draw.parts import hints

_FEW = 3  # rows of each kind, until the lists are opened
_SIGNS = {"completed": ("✓", "success"), "in_progress": ("▸", "accent"), "pending": ("○", "muted")}


class Board(Bars):
    """It takes no room while there is nothing to show."""

    def __init__(self) -> None:
        super().__init__()
        self.queued: tuple[str, ...] = ()
        self._tasks: tuple[Task, ...] = ()
        self._jobs: list[Job] = []
        self._open = False
        self._settled = False  # the tasks are all done, and their turn is over

    def apply(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case TasksChanged():
                    self._tasks, self._settled = event.tasks, False
                case JobsChanged():
                    self._jobs = [job for job in event.jobs if job.state == "running"]
                case Queued():
                    self.queued = event.texts
                case Replayed():
                    lists = (e.tasks for e in event.branch[::-1] if isinstance(e, TasksChanged))
                    self._tasks = next(lists, ())
            if isinstance(event, Idled | Replayed):
                self._settled = all(task.status == "completed" for task in self._tasks)
        self._redraw()

    def forget(self) -> None:
        self.apply([JobsChanged(()), Queued(())])

    def toggle(self) -> bool:
        """Open or close the lists. False if there is nothing in them."""
        self._open = not self._open and bool(self._tasks or self._jobs)
        self._redraw()
        return bool(self._tasks or self._jobs)

    def _redraw(self) -> None:
        most = max(_FEW, self.app.size.height // 3) if self._open else _FEW
        jobs = [
            Bar([(" ● ", "accent"), (f"{job.id}  ", "muted"), (one_line(job.label[:300]), "")])
            for job in self._jobs
        ]
        queued = [Bar([(" › ", "muted"), (one_line(t[:300]), "italic")]) for t in self.queued]
        self.show(
            *self._checklist(most),
            *_section(jobs, most, "running", ("/jobs", "list")),
            *_section(queued, _FEW, "queued", ("↑", "take back")),
        )

    def _checklist(self, most: int) -> list[Bar]:
        tasks = self._tasks
        if not tasks or (self._settled and not self._open):
            return []
        done = sum(task.status == "completed" for task in tasks)
        current = min(range(len(tasks)), key=lambda n: _URGENCY[tasks[n].status])
        start = max(0, min(current - most // 3, len(tasks) - most))
        bars = [_task(task) for task in tasks[start : start + most]]
        count = (f"  {done}/{len(tasks)} done ", "muted")
        key = hints(("Ctrl+T", "less" if self._open else "more")) if len(tasks) > _FEW else []
        return [bars[0]._replace(right=[count, *key]), *bars[1:]]


_URGENCY = {"in_progress": 0, "pending": 1, "completed": 2}


def _task(task: Task) -> Bar:
    sign, colour = _SIGNS[task.status]
    active = task.status == "in_progress"
    text = one_line((active and task.active_form) or task.subject)
    return Bar([(f" {sign} ", colour), (text, "bold" if active else "muted")])


def _section(bars: Sequence[Bar], most: int, state: str, key: tuple[str, str]) -> list[Bar]:
    if not bars:
        return []
    count = (f"  {len(bars)} {state} ", "muted")
    return [bars[0]._replace(right=[count, *hints(key)]), *bars[1:most]]
