"""Glob patterns, as Glob and Grep take them."""

import re
from collections.abc import Callable, Sequence

from agent_tui.tools.base import ToolError

_MOST_STARS = 4  # in one name, or as folders; each one more multiplies the worst case


def matcher(patterns: Sequence[str], *, any_depth: bool = False) -> Callable[[str], bool]:
    """Tests a relative path. With `any_depth`, a pattern without a slash tests the name alone."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NEGATE | glob.NEGATEALL
    patterns = [re.sub(r"^(!?)\.?/", r"\1", pattern) for pattern in patterns]
    for pattern in patterns:
        parts = re.split("[/,]", pattern)
        if max(parts.count("**"), *(len(re.findall(r"\*+", p)) for p in parts)) > _MOST_STARS:
            raise ToolError(f"{pattern} has too many wildcards. Simplify it.")
    name_only = re.compile(rf"(?:\*\*/){'?' * any_depth}([^/!]+)")
    names = [match[1] for match in map(name_only.fullmatch, patterns) if match]
    try:
        if len(names) == len(patterns):  # as most are, and `**` takes ten times as long to match
            matches = glob.compile(names, flags=flags).match
            return lambda path: matches(path.rpartition("/")[2])
        return glob.compile(patterns, flags=flags | glob.MATCHBASE * any_depth).match
    except Exception as error:  # wcmatch keeps the class for too many braces private
        raise ToolError(f"The glob cannot be used: {error}.") from None


def split(globs: str) -> list[str]:
    """At the commas and spaces outside braces. Spaces count only before a wildcard or "!"."""
    return [part for part in re.split(r"(?:,\s*|\s+(?=[*!]))(?![^{]*\})", globs.strip()) if part]
