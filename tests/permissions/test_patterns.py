import re
from pathlib import Path

import agent_tui


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.2, which Debian 12 ships, matches those wrongly. Use `(?>(?:...)*)`."""
    sources = Path(agent_tui.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if re.search(r"\)[*+?]\+", path.read_text())] == []
