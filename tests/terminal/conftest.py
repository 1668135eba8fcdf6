import os
from contextlib import ExitStack

import pytest

from tests.support.terminal import Terminal


@pytest.fixture
def run(project, api):
    """`run("-c", NO_COLOR="1")` starts the installed program in a pseudo-terminal."""
    with ExitStack() as stack:

        def run(*arguments, **variables):
            environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
            return stack.enter_context(Terminal(["agent-tui", *arguments], environment, project))

        yield run
