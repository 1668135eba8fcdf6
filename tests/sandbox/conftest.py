import json

import pytest

from agent_tui.sandbox.launch import problem


@pytest.fixture
async def boxed(start):
    """`await boxed(allowWrite=...)` opens a session with the real sandbox on."""
    if cause := await problem():
        pytest.skip(f"no sandbox here: {cause}")

    async def boxed(*, permissions=None, flags=None, **sandbox):
        settings = {"sandbox": {"enabled": True, **sandbox}, "permissions": permissions or {}}
        return await start(settings=json.dumps(settings), **flags or {})

    return boxed
