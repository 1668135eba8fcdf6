import re
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_tui.system.diffs import Patch, split_lines
from agent_tui.system.text import decode
from agent_tui.tools.files import line_ends
from agent_tui.tools.files.paging import page

quickly = settings(max_examples=100, deadline=None, derandomize=True, database=None)
lines = st.lists(st.sampled_from(["a", "b", "c", "d", "\n", "\n", "\r\n"]), max_size=30).map(
    "".join
)


@quickly
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf_8_is_always_utf_8(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize("text", ["é", "Müller", "© 2020 Acme®", "coração", "“5 €” – œuvre"])
def test_short_western_text_is_windows_1252(text):
    assert decode(text.encode("cp1252")) == (text, "cp1252")


@quickly
@given(lines, lines.filter(bool), lines)
def test_a_replacement_differs_from_the_plain_one_only_in_line_ends(text, old, new):
    old, new = line_ends.flatten(old), line_ends.flatten(new)
    replaced = line_ends.replace(text, old, new)
    assert line_ends.flatten(replaced) == line_ends.flatten(text).replace(old, new)
    assert line_ends.replace(text, old, old) == text


@quickly
@given(lines, lines)
def test_a_patch_leads_from_one_text_to_the_other(before, after):
    before, after = line_ends.flatten(before), line_ends.flatten(after)
    result = [line.rstrip("\n") for line in split_lines(before)]
    for hunk in reversed(Patch(before, after).hunks):
        result[hunk.old.start : hunk.old.stop] = [s[1:] for s in hunk.lines if s[0] in " +"]
    assert result == after.splitlines()


def test_scattered_changes_in_a_long_repetitive_file_give_a_small_patch():
    before = "x\ny\n" * 50_000
    assert Patch(f"a\n{before}b\n{before}c\n", f"A\n{before}b\nB\n{before}C\n").summary == "+3 −2"


@quickly
@given(lines, st.integers(1, 5), st.integers(1, 5))
def test_pages_add_up_to_the_file_wherever_its_chunks_end(text, size, limit):
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    read, first = [], 1
    while first:
        found = page(chunks, first, limit, 1000)
        read += found.lines
        first = (more := re.search(r"offset=(\d+)", found.text)) and int(more[1])
    assert read == text.splitlines()


def test_a_writer_that_is_killed_leaves_the_old_file_and_no_draft(project):
    (file := project / "a.txt").write_text("old")
    program = (
        "import resource, signal, sys, pathlib\n"
        "from agent_tui.system.files import write_atomically\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "write_atomically(pathlib.Path(sys.argv[1]), b'new' * 1000)"
    )
    assert subprocess.run([sys.executable, "-c", program, file]).returncode == -signal.SIGXFSZ
    assert file.read_text() == "old"
    if sys.platform == "linux":
        assert sorted(path.name for path in project.iterdir()) == [".git", "a.txt"]


def test_a_file_with_hard_links_stays_whole_when_it_cannot_grow(project):
    (file := project / "a.txt").write_text("old")
    (project / "b.txt").hardlink_to(file)
    program = (
        "import resource, sys, pathlib\n"
        "from agent_tui.system.files import write_atomically\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        "write_atomically(pathlib.Path(sys.argv[1]), b'new' * 1000)"
    )
    done = subprocess.run([sys.executable, "-c", program, file], capture_output=True)
    assert b"File too large" in done.stderr
    assert file.read_text() == "old"
