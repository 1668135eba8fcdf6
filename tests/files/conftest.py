import json

import pytest


@pytest.fixture
async def session(start):
    return await start(mode="acceptEdits")


@pytest.fixture
def edit(session):
    """Reads a file, then edits it."""

    async def edit(path, old, new, **more):
        await session.use("Read", file_path=str(path))
        return await session.use(
            "Edit", file_path=str(path), old_string=old, new_string=new, **more
        )

    return edit


@pytest.fixture
def write_tree(project):
    def write_tree(files):
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write_tree


@pytest.fixture
async def guarded(start):
    """A session that may not read `secret.txt` or `vault/`."""
    rules = {"permissions": {"deny": ["Read(secret.txt)", "Read(./vault/**)"]}}
    return await start(settings=json.dumps(rules))
