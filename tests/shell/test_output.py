import os
import subprocess
import tracemalloc
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from agent_tui.events.live import CallOutput
from agent_tui.system.secrets import redact
from agent_tui.tools.shell import execution, output
from agent_tui.tools.shell.output import Output
from agent_tui.tools.shell.script import SCRIPT, read_report, script_input
from tests.support.shell import saved_path, unasked

KEY = os.environ["ANTHROPIC_API_KEY"]


def collected(folder, chunks, room=100):
    kept = Output(folder, room, None)
    for chunk in chunks:
        kept.add(chunk)
    kept.close()
    return kept.take()


async def test_huge_lines_keep_their_start_end_and_status(start):
    session = await start(**unasked())
    command = "printf START; head -c 3000000 /dev/zero | tr '\\0' x; echo BUILD FAILED; exit 2"
    done = await session.use("Bash", command=command)
    assert done.content.startswith("Exit code 2\nSTARTxxx")
    assert done.content.endswith("xxxBUILD FAILED")
    assert "2,970,018 of 3,000,018 bytes cut" in done.content
    saved = Path(saved_path(done.content))
    assert saved.read_text() == f"START{'x' * 3_000_000}BUILD FAILED\n"
    assert saved.stat().st_mode & 0o077 == 0


async def test_a_command_that_never_stops_printing_costs_bounded_memory_and_disk(
    start, monkeypatch
):
    monkeypatch.setattr(output, "SAVED_BYTES", 2**20)
    monkeypatch.setattr(execution, "MOST_OUTPUT", 2**26)
    session = await start(**unasked())
    await session.use("Bash", command="true")
    tracemalloc.start()
    try:
        done = await session.use("Bash", command="yes")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (done.state, done.summary) == ("failed", "too much output")
    assert peak < 2**24
    assert Path(saved_path(done.content)).stat().st_size < 2**20 + 31_000
    assert all(len(event.text) < 9000 for event in session.of(CallOutput))


def test_the_key_is_hidden_wherever_a_read_splits_it(tmp_path):
    text = f"{'a' * 200} {KEY} sk-{KEY} {KEY[:9]}"
    for cut in range(len(text)):
        excerpt = collected(tmp_path / "output", [text[:cut].encode(), text[cut:].encode()])
        assert Path(saved_path(excerpt)).read_text() == redact(text)


def test_output_that_cannot_be_saved_still_gives_its_start_and_end(tmp_path):
    (tmp_path / "output").touch()
    excerpt = collected(tmp_path / "output", [b"a" * 80, b"z" * 80])
    assert excerpt.startswith("a" * 50) and excerpt.endswith("z" * 50)
    assert "could not be saved: File exists" in excerpt


@settings(max_examples=60, deadline=None, database=None)
@given(
    st.binary() | st.text("\n\"'\\$`\x1b\x01\x7f aé=").map(str.encode),
    st.sampled_from(["C", "C.UTF-8"]),
)
def test_any_exported_value_survives_the_report(raw, locale):
    value = os.fsdecode(raw.replace(b"\0", b"") + b'\ndeclare -x FAKE="1"')
    shell = subprocess.run(
        ["bash", "--norc", "-c", SCRIPT],
        input=script_input('export B="$A"; unset A', {"A": value}),
        env={"LC_ALL": locale},
        capture_output=True,
    )
    assert read_report(shell.stderr).changes == {"A": None, "B": value}
