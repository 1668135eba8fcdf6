"""One command, from its start until nothing of it is left."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from agent_tui.system import process
from agent_tui.system.pipes import Reader, Writer
from agent_tui.tools.shell.output import Output
from agent_tui.tools.shell.script import REPORT_BYTES, SCRIPT, Report, read_report

MOST_OUTPUT = 2 * 2**30  # a command that prints more would never stop


class Execution:
    """`cleanup` gets its pipes. `wrapper` is a program that starts the shell, such as a sandbox."""

    def __init__(
        self,
        script_input: bytes,
        output: Output,
        cleanup: ExitStack,
        *,
        cwd: Path,
        env: Mapping[str, str],
        wrapper: Sequence[str] = (),
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.output = output
        self.flooded = asyncio.get_running_loop().create_future()
        self._raw_report = bytearray()
        cleanup.callback(output.close)
        source = cleanup.enter_context(Writer())
        self._printed = cleanup.enter_context(Reader(self._print))
        self._reported = cleanup.enter_context(Reader(self._report))
        self.child = process.Child(
            [*wrapper, process.system_program("bash"), "--norc", "-c", SCRIPT, "bash"],
            cwd=cwd,
            env=env,
            stdio=(source, self._printed, self._reported),
            pass_fds=pass_fds,
        )
        source.send(script_input)

    async def wait(self, seconds: float | None, *also: asyncio.Future[None]) -> None:
        """Until the shell exits, prints too much, or the time is up."""
        ends = (self.child.exited, self.flooded, *also)
        await asyncio.wait(ends, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    async def collect(self) -> Report:
        """What the shell, which has exited, left in the pipes."""
        await self._printed.drain(process.MOMENT)
        await self._reported.drain(0)
        return read_report(bytes(self._raw_report))

    def start_failure(self) -> str:
        """What was said if the shell never got to its first report."""
        return "" if 0 in self._raw_report else self._raw_report.decode(errors="replace").strip()

    def survivors(self, report: Report) -> list[int]:
        suspected = report.forked or not self._printed.closed.is_set() or self.child.has_company()
        return process.members(self.child.pid) if suspected else []

    async def outlast_survivors(self) -> None:
        vacating = asyncio.create_task(process.vacated(self.child.pid))
        try:
            await asyncio.wait((vacating, self.flooded), return_when=asyncio.FIRST_COMPLETED)
        finally:
            vacating.cancel()

    async def end(self, grace: float) -> None:
        await self.child.end(grace)
        await self._printed.drain(0)

    def _print(self, data: bytes) -> None:
        self.output.add(data)
        if self.output.size > MOST_OUTPUT and not self.flooded.done():
            self.flooded.set_result(None)

    def _report(self, data: bytes) -> None:
        self._raw_report += data[: REPORT_BYTES - len(self._raw_report)]
