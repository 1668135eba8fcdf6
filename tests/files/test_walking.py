import os

import pytest

from tests.support.driver import write


@pytest.mark.parametrize("name", [".gitignore", "a/b/.gitignore", "ignored/.gitignore"])
@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("/dev/zero")])
async def test_ignore_rules_without_an_end_are_refused(start, project, name, make):
    write(project / ".git/info/exclude", "ignored")
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    make(project / name)
    found = await (await start()).use("Glob", pattern="**/*")
    assert found.state == "failed" and f"{name} is not a regular file" in found.content
