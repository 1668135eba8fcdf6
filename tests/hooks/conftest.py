import json

import pytest

from tests.support.config import hooks


@pytest.fixture
def hooked(start):
    """`await hooked(Stop="exit 2", mode="plan")`: events are capitalised, the rest are options."""

    async def hooked(settings=None, **given):
        events = {name: given.pop(name) for name in list(given) if name[0].isupper()}
        return await start(settings=json.dumps(hooks(**events) | (settings or {})), **given)

    return hooked
