import os
import shutil
import time

import pytest

from agent_tui.checkpoints.blame import file_time


class Tree:
    """The project's files, as the user sees and changes them."""

    def __init__(self, root):
        self.root = root

    def write(self, files):
        """`None` deletes. The files' clock ticks before and after, as it would for a person."""
        self._tick()
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self._tick()

    def state(self):
        found = {}
        for folder, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (os.path.join(folder, name) for name in folders + files):
                found[os.path.relpath(path, self.root)] = self._describe(path)
        return found

    @staticmethod
    def _describe(path):
        if os.path.islink(path):
            return f"-> {os.readlink(path)}"
        if os.path.isdir(path):
            return "/"
        with open(path) as file:
            return file.read() + "*" * os.access(path, os.X_OK)

    @staticmethod
    def _tick():
        now = time.time_ns()
        while file_time() <= now:
            pass


@pytest.fixture
def tree(project):
    return Tree(project)


@pytest.fixture
def no_git(project):
    shutil.rmtree(project / ".git")


@pytest.fixture
async def session(start):
    return await start(mode="bypassPermissions")
