"""A session of 500 and of 5,000 rounds; 200 and 2,000 sessions."""

import shutil
import subprocess
import time

from benchmarks.program import END
from tests.support import server
from tests.support.driver import config, write
from tests.support.script import Reply, ToolCall

PAGE_UP, ESCAPE, CTRL_F = "\x1b[5~", "\x1b", "\x06"


def worker(project):
    """Reads, edits, runs and explains, and ends a turn every 50 rounds."""
    rounds = 0

    def respond(request):
        nonlocal rounds
        usage = {"input_tokens": len(request.raw) // 3}
        if b"replaced by your summary" in request.raw[-2000:]:
            return Reply(text=f"{rounds} rounds are done.", usage=usage)
        rounds += 1
        name = f"module_{rounds // 3}.py"
        if rounds % 50 == 0:
            return Reply(text=f"## Part {rounds}\n\n- one `thing`\n- another\n\n{END}", usage=usage)
        if rounds % 3 == 0 or not (project / name).exists():
            write(project / name, "".join(f"value_{i} = {rounds}\n" for i in range(100)))
            call = ToolCall("Read", {"file_path": name})
        elif rounds % 3 == 1:
            edit = {"file_path": name, "old_string": "value_7 =", "new_string": "seventh ="}
            call = ToolCall("Edit", edit)
        else:
            call = ToolCall("Bash", {"command": f"grep -c value {name}"})
        return Reply(
            f"Step {rounds}: on to **{name}**.", (call,), "Hm.", usage=usage, delta_chars=99
        )

    return respond


async def test_a_long_session(start, api, program, project, scale, record, monkeypatch):
    monkeypatch.setattr(server, "first_problem", lambda *args, **options: None)
    monkeypatch.setattr(server.signature, "mismatches", lambda body: iter(()))
    api.responder = worker(project)
    session = await start(mode="acceptEdits", settings=config(max_window=50_000))
    for turn in range(10 * scale):
        await session.say(f"task number {turn}.")
        api.requests.clear()
    await session.close()

    with program.screen("--continue") as screen:
        record("Long session: resume", screen.shown(END) - screen.started)
        screen.settle()
        record("Long session: memory", screen.memory, "MiB")
        record("Long session: page up", screen.answer_time(PAGE_UP))
        record("Long session: resize", resize_time(screen))
        screen.send(CTRL_F)
        screen.watch(0.3)
        pressed = screen.send("task number 0.")
        record("Long session: search to its start", screen.shown("› task number 0") - pressed)
        for _ in range(2):
            screen.send(ESCAPE)
            screen.watch(0.3)
        record("Long session: open the wire view", screen.open_time("/raw", "Headers"))
        record("Long session: step in the wire view", screen.answer_time("["))
        screen.send(ESCAPE)
        screen.watch(0.3)
        record("Long session: open the context view", screen.open_time("/context", "Origins"))
        screen.send(ESCAPE)
        screen.watch(0.3)
        record(
            "Long session: open the rewind picker", screen.open_time("/rewind", "Go back to just")
        )
        screen.send("\t")
        screen.watch(0.3)
        pressed = screen.send("\r")
        record("Long session: rewind", screen.shown(r"\n › task number \d+\.\s*\n─") - pressed)

    api.play([Reply(text=END)])
    began = time.monotonic()
    argv = ["agent-tui", "-c", "-p", "go on"]
    subprocess.run(argv, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    record("Long session: headless resume to its request", api.requests[0].arrived - began)


def resize_time(screen):
    waits = []
    for columns in (110, 120) * 3:
        before = screen.watch(0.3)
        began = screen.resize(columns)
        waits.append(screen.poll(lambda text, before=before: text != before, 5) - began)
    return sorted(waits)[len(waits) // 2]


async def test_many_sessions(start, program, scale, record):
    session = await start()
    await session.say("an earlier task", Reply(text="Done."))
    await session.close()
    for number in range(200 * scale):
        shutil.copytree(session.log.folder, session.log.folder.with_name(f"copy-{number}"))

    with program.screen() as screen:
        screen.shown("default")
        screen.settle()
        record("Sessions: open the picker", screen.open_time("/resume", "an earlier task"))
        record("Sessions: filter", screen.answer_time("e", presses=3))
