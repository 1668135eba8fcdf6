import json
import re
import shutil

import pytest

from agent_tui.permissions.access import Access
from agent_tui.permissions.policy import Policy
from agent_tui.settings.load import load
from agent_tui.settings.values import Flags


class Judge:
    """A policy with real settings, asked as the gauntlet asks it."""

    def __init__(self, cwd, own_files, mode="default", sandboxed=False, add_dirs=(), **rules):
        flags = Flags(settings=json.dumps({"permissions": rules}), add_dirs=add_dirs)
        self.policy = Policy(load(cwd, flags), own_files)
        self.cwd, self.mode, self.sandboxed = cwd, mode, sandboxed

    def call(self, tool, input=None, **access):
        return self.policy.judge(tool, input or {}, Access(**access), self.mode, self.cwd)

    def bash(self, command, **access):
        access |= {"command": command, "cwd": self.cwd, "sandboxed": self.sandboxed}
        return self.call("Bash", {"command": command}, **access)

    def read(self, path):
        return self.call("Read", reads=(self.cwd / path,))

    def edit(self, path):
        return self.call("Edit", writes=(self.cwd / path,))

    def decisions(self, commands):
        """Each command's decision. A string holds one command a line, with ⏎ for a newline."""
        if isinstance(commands, str):
            lines = map(str.strip, commands.strip().split("\n"))
            commands = [line.replace("⏎", "\n") for line in lines]
        usable = (c for c in commands if shutil.which("rg") or not re.search(r"\brg\b", c))
        return {command: self.bash(command).decision for command in usable}

    def expect(self, decision, commands):
        assert {c: got for c, got in self.decisions(commands).items() if got != decision} == {}


@pytest.fixture
def outside(project):
    """A folder beside the project, which is filled with a few files and links."""
    folder = project.parent / "outside"
    for name in (".env", "README.md", "src/a.py", "src/b.py", "docs/x.md", "../outside/notes.txt"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(f"text of {name}\n")
    (project / "docs/away").symlink_to(folder)
    return folder


@pytest.fixture
def judge(project, outside, tmp_path):
    return lambda cwd=project, **options: Judge(cwd, tmp_path / "output", **options)
