"""A tree of 10,000 and of 100,000 real files, copied from this machine's system folders."""

import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import pytest

from benchmarks.program import END, gaps
from tests.support.script import Reply, call

SOURCES = (sys.prefix, sys.base_prefix, "/usr/include", "/usr/lib", "/usr/share")
LARGEST_FILE = 50_000


def real_files():
    for number, source in enumerate(dict.fromkeys(SOURCES)):
        for parent, _, names in os.walk(source):
            for path in (Path(parent, name) for name in names if not name.startswith(".")):
                if not path.is_symlink() and path.stat().st_size < LARGEST_FILE:
                    yield path, Path(str(number)) / path.relative_to(source)


@pytest.fixture
def tree(project, scale):
    files = list(islice(real_files(), 10_000 * scale))
    assert len(files) == 10_000 * scale, "this machine has too few files"
    for source, name in files:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, project / name)
    (project / "needle_in_the_tree.txt").write_text("x")
    os.sync()
    yield project
    shutil.rmtree(project)


def rg_seconds(tree, *args):
    began = time.monotonic()
    subprocess.run(
        ["rg", "--hidden", *args], cwd=tree, stdin=subprocess.DEVNULL, capture_output=True
    )
    return time.monotonic() - began


def test_a_large_tree(program, api, tree, record):
    searches = {
        "Grep, a word": (call("Grep", pattern="deprecated"), ("-l", "deprecated")),
        "Grep, a regex": (call("Grep", pattern=r"def \w+_error"), ("-l", r"def \w+_error")),
        "Glob": (call("Glob", pattern="**/*.h"), ("--files", "-g", "*.h")),
    }
    for name, (_, args) in searches.items():
        record(f"Tree: {name}, plain rg", min(rg_seconds(tree, *args) for _ in range(2)))
    for interface in ("python", "headless", "screen"):
        requests = program.run(interface, *(reply for reply, _ in searches.values()))
        for name, seconds in zip(searches, gaps(requests), strict=True):
            record(f"Tree: {name}, {interface}", seconds)

    program.configure(permissions={"allow": ["Bash"]})
    with program.screen() as screen:
        screen.shown("default")
        screen.settle()
        pressed = screen.send("@needleinthe")
        record("Tree: first @ completion", screen.shown("needle_in_the_tree") - pressed)
        screen.settle()
        record("Tree: a key in @ completion", screen.answer_time("\x7f", presses=9))
        screen.send("\x15")
        for turn in ("first", "later"):
            api.play([call("Bash", command=f"touch {turn}"), Reply(text=f"{END}{turn}")])
            screen.enter("go")
            screen.shown(f"{END}{turn}")
            record(f"Tree: a command's wait for the {turn} snapshot", gaps(api.requests)[0])
            screen.settle()
        record("Tree: memory", screen.memory, "MiB")
