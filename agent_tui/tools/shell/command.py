"""Sees a command through, in the foreground or as a job, and words how it went."""

import re
import shlex
import signal
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from agent_tui.system.process import GRACE, MOMENT
from agent_tui.tools.base import Call, Result, ToolError
from agent_tui.tools.jobs import Jobs
from agent_tui.tools.shell.execution import MOST_OUTPUT, Execution
from agent_tui.tools.shell.output import Output
from agent_tui.tools.shell.script import script_input
from agent_tui.tools.shell.state import ShellState

if TYPE_CHECKING:
    from agent_tui.tools.shell.confinement import Confined

_ANSWER_WITH_1 = {"grep", "egrep", "fgrep", "rg", "find", "diff", "cmp", "test", "["}
_FLOODED = f"Stopped after it had printed {MOST_OUTPUT // 2**30} GiB."


class Command:
    """Starts at once. It owns `cleanup`, and closes it when its last process has gone."""

    def __init__(
        self, text: str, call: Call, cleanup: ExitStack, confined: "Confined | None"
    ) -> None:
        workspace = call.workspace
        self._text, self._workspace, self._confined = text, workspace, confined
        self._jobs = workspace.host.service(Jobs)
        self._state = state = workspace.service(ShellState)
        self._read_only = call.read_only
        folder = workspace.host.log.output_folder
        self._output = Output(folder, workspace.result_limit // 2, call.progress)
        wrapper, descriptors, env = confined.launch if confined else ((), (), {})
        self._execution = Execution(
            script_input(text, state.exports(sandboxed=bool(confined))),
            self._output,
            cleanup,
            cwd=state.cwd,
            env=state.environment() | env,
            wrapper=wrapper,
            pass_fds=descriptors,
        )
        self._cleanup = cleanup.pop_all()

    async def foreground(self, seconds: float, *, kill_late: bool) -> Result:
        execution = self._execution
        try:
            with self._jobs.foreground() as moved:
                await execution.wait(seconds, moved)
            if execution.child.exited.done():
                return await self._finish(keep_state=True)
            if execution.flooded.done():
                return await self._kill(_FLOODED, "too much output")
            if moved.done():
                return self.background("The user moved it to the background")
            if kill_late:
                return await self._kill(
                    f"Timed out after {seconds:g} s and was killed.", "timed out"
                )
            return self.background(f"Not done after {seconds:g} s, so it moved to the background")
        except BaseException:
            await self._end(MOMENT)
            raise

    def background(self, how: str) -> Result:
        job = self._start_job(wake=True)
        outlook = "You will be told when it ends."
        if self._workspace.agent or self._workspace.host.ask is None:
            outlook = "Your final answer stops it, so wait with TaskOutput if you need its result."
        news = f"{how} as job {job}. {outlook} {self._output.save()}"
        return self._result("", f"job {job}", [news])

    async def _finish(self, *, keep_state: bool) -> Result:
        execution, confined = self._execution, self._confined
        report = await execution.collect()
        code = execution.child.exited.result()
        if code and (failure := execution.start_failure()):
            raise confined.unavailable(failure) if confined else ToolError(failure)
        if self._read_only:  # nobody was asked, and `name=value` may have hit an exported name
            report = report._replace(changes={})
        notes = self._state.keep(report, sandboxed=bool(confined)) if keep_state else []
        if confined:
            await self._end(MOMENT)
            if report.forked:
                notes.append("In the sandbox, what `&` starts ends with its command.")
        elif survivors := execution.survivors(report):
            job, pids = self._start_job(wake=False), ", ".join(map(str, survivors[:20]))
            notes.append(f"Still running as job {job}: process {pids}. {self._output.save()}")
        else:
            execution.child.release()
            self._cleanup.close()
        if not code:
            return self._result("", "", notes)
        failed = code != 1 or _last_program(self._text) not in _ANSWER_WITH_1
        return self._result(_status(code), f"exit {code}", notes, failed=failed)

    async def _kill(self, why: str, summary: str) -> Result:
        await self._end(GRACE)
        return self._result(why, summary, [], failed=True, interrupted=True)

    async def _end(self, grace: float) -> None:
        with self._cleanup:
            await self._execution.end(grace)

    def _start_job(self, *, wake: bool) -> str:
        self._output.show = None
        self._output.save()
        work = self._as_job(shell_lives=wake)
        label = " ".join(self._text.split())
        peek = self._output.take
        return self._jobs.start(label, work, self._workspace, kind="bash", peek=peek, wake=wake)

    async def _as_job(self, *, shell_lives: bool) -> str:
        execution = self._execution
        try:
            async with self._workspace.host.checkpoints.command():
                await (execution.wait(None) if shell_lives else execution.outlast_survivors())
                if execution.flooded.done():
                    result = await self._kill(_FLOODED, "")
                elif shell_lives:
                    result = await self._finish(keep_state=False)
                else:
                    await self._end(MOMENT)
                    result = self._result("", "", [])
        except BaseException:
            await self._end(GRACE)
            raise
        if result.failed:
            raise ToolError(result.content)
        return str(result.content)

    def _result(
        self,
        status: str,
        summary: str,
        notes: list[str],
        *,
        failed: bool = False,
        interrupted: bool = False,
    ) -> Result:
        printed = self._output.take()
        if self._confined:
            notes += self._confined.explain(printed, failed)
        lines = printed.count("\n") + 1 if printed else 0
        content = "\n".join(filter(None, (status, printed, *(f"[{note}]" for note in notes))))
        return Result(
            content or "(no output)",
            summary or (f"{lines} lines" if lines > 1 else ""),
            failed=failed,
            response={
                "stdout": printed,
                "stderr": "",
                "interrupted": interrupted,
                "isImage": False,
            },
        )


def _status(code: int) -> str:
    if code < 0:
        return f"Exit code {128 - code} ({signal.strsignal(-code)})"
    return f"Exit code {code}"


def _last_program(command: str) -> str:
    """The program that gave the exit status, where that is certain."""
    words = shlex.shlex(
        command.strip()[:2000].replace("\n", ";"), posix=True, punctuation_chars=True
    )
    words.whitespace_split = True
    program, separator = "", ";"
    with suppress(ValueError):
        for word in words:
            if re.fullmatch(r"[;|()]+|&&|\|&|&", word):
                program, separator = "", word
            elif not program:
                program = word
        if len(command) <= 2000 and separator != "&&":
            return program
    return ""
