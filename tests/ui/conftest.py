from contextlib import AsyncExitStack

import pytest


@pytest.fixture
async def launch(project, api):
    """`await launch(size=(80, 24), mode="plan")` gives the `User` of the whole application.

    Other keywords are `resume`, `prompt`, `pick`, `demo` and the fields of `Flags`.
    A bug in any widget fails the test.
    """
    from tests.support.user import User, make_app

    apps = []
    async with AsyncExitStack() as stack:

        async def launch(*, size=(120, 40), cwd=project, ready=True, **options):
            apps.append(make_app(cwd, **options))
            pilot = await stack.enter_async_context(
                apps[-1].run_test(size=size, notifications=True)
            )
            user = User(pilot, api)
            await (user.idle() if ready else user.settle())
            return user

        yield launch
    for app in apps:
        assert not app.bugs.reports, "\n".join(app.bugs.reports.values())
