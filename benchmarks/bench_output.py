"""Large replies, diffs and command output."""

import inspect
import json
import pydoc_data.topics
import time
import typing

import pytest

from benchmarks.program import END, PATIENCE, gaps
from tests.support import procs
from tests.support.driver import write
from tests.support.script import Reply, call

PAGE_DOWN = "\x1b[6~"


def code_block(scale):
    source = inspect.getsource(typing) + inspect.getsource(inspect)
    return f"````python\n{source[: 20_000 * scale]}\n````"


def table(scale):
    rows = (
        f"| `item_{n}` | {n * n:,} | {'**odd**' if n % 2 else 'even'} |" for n in range(200 * scale)
    )
    return "\n".join(["| Name | Square | Kind |", "|---|--:|---|", *rows])


def paragraph(scale):
    words = " ".join(pydoc_data.topics.topics.values()).split()
    return " ".join(word for word in words if word.isalpha())[: 10_000 * scale]


@pytest.mark.parametrize("make", [code_block, table, paragraph])
def test_a_streamed_reply(program, api, scale, record, make):
    text = f"{make(scale)}\n\n{END}"
    api.add(Reply(text=text, delta_chars=len(text) // 300, deltas_per_second=100))
    name = f"Streamed {make.__name__.replace('_', ' ')}"
    with program.screen() as screen:
        screen.shown("default")
        screen.settle()
        before = procs.cpu_seconds(screen.process.pid)
        screen.enter("go")
        api.wait(1, PATIENCE, until="reply_started")
        shown, echo = screen.type_until(END)
        record(f"{name}: key echo p95", echo)
        sent = api.wait(1, PATIENCE)[0].reply_ended - 0.03  # three paced events follow the text
        record(f"{name}: last text to screen", shown - sent)
        record(f"{name}: CPU", procs.cpu_seconds(screen.process.pid) - before)


@pytest.mark.parametrize("interface", ["headless", "python"])
def test_an_unpaced_reply(program, scale, record, interface):
    reply = Reply(text=code_block(scale), tools=call("TaskList").tools)
    record(f"Code block at once, {interface}", gaps(program.run(interface, reply))[0])


def test_a_diff_in_the_approval(program, api, project, scale, record):
    lines = [f"setting_{n} = {json.dumps(str(n))}\n" for n in range(500 * scale)]
    write(project / "big.py", "".join(lines))
    edit = call(
        "Edit", file_path="big.py", old_string="setting_", new_string="option_", replace_all=True
    )
    api.add(call("Read", file_path="big.py", limit=1), edit)
    with program.screen() as screen:
        screen.shown("default")
        screen.settle()
        screen.enter("go")
        record("Diff: open the approval", screen.shown("Allow Edit") - api.requests[1].reply_ended)
        time.sleep(0.4)
        record("Diff: page down", screen.answer_time(PAGE_DOWN))


def test_a_noisy_command(program, scale, record, interface):
    program.configure(permissions={"allow": ["Bash"]})
    command = f"yes 'a line of the build log' | head -c {10 * scale}000000"
    record(
        f"Noisy command, {interface}",
        gaps(program.run(interface, call("Bash", command=command)))[0],
    )
