"""The syntax of a permission rule."""

import re
from functools import lru_cache

from agent_tui.events.values import Decision

_RULE = re.compile(r"([\w*.-]+)(?:\((.*)\))?", re.DOTALL)
# Names that people's rules, hooks, agent files and scripts still use.
RENAMED = {
    "Task": "Agent",
    "BashOutput": "TaskOutput",
    "KillShell": "TaskStop",
    "KillBash": "TaskStop",
}
ALIASES = RENAMED | {"MultiEdit": "Edit"}  # its input differs, so its hooks would misread Edit's
READERS = ("Read", "Grep", "Glob", "LSP")
WRITERS = ("Edit", "Write", "NotebookEdit")
_SCOPED = ("Bash", "Read", "Edit", "WebFetch", "Agent", "Skill")  # an allow rule can narrow these
_BY_LOWER_CASE = {name.lower(): name for name in (*_SCOPED, *READERS, *WRITERS, "WebSearch")}
_DOMAIN = re.compile(r"domain: *([^\s/:]+|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*)")
_PARAMETER = re.compile(r"(?!domain:|url:)\w+ *:(?!//)")


def split_call(text: str) -> tuple[str, str]:
    """The two parts of `Tool(specifier)`."""
    match = _RULE.fullmatch(text.strip())
    if not match or "\0" in text:
        raise ValueError(f"{text!r} is not a rule; write Tool or Tool(pattern)")
    return ALIASES.get(match[1], match[1]), (match[2] or "").strip()


@lru_cache(4096)  # each rule is checked when loaded, and read again whenever rules are indexed
def parse_rule(text: str, decision: Decision) -> tuple[str, str]:
    """A rule's tool, and its specifier or "". Raises `ValueError` if the rule could never apply."""
    tool, specifier = split_call(text)
    specifier = "" if specifier == "*" else specifier
    if tool in ("Bash", "Read", "Edit"):
        return tool, specifier
    if (meant := _BY_LOWER_CASE.get(tool.lower(), tool)) != tool:
        raise ValueError(f"{text!r} matches nothing: the tool is spelled {meant}")
    if tool.startswith("mcp__") and "__" not in tool[5:] and not tool.endswith("*"):
        tool += "__*"
    if decision == "allow":
        if "*" in tool and not re.match(r"mcp__[^*]+__", tool):
            raise ValueError(f"{text!r} is too broad: an allow rule names a tool or an MCP server")
        if specifier and tool not in _SCOPED:
            stand_in = "Read" if tool in READERS else "Edit" if tool in WRITERS else ""
            remedy = f"{stand_in}({specifier})" if stand_in else f"{tool} alone, if it is a tool"
            raise ValueError(f"{text!r} allows nothing: write {remedy}")
    if not specifier or (decision != "allow" and _PARAMETER.match(specifier)):
        return tool, specifier
    if tool == "WebFetch" and not _DOMAIN.fullmatch(specifier):
        raise ValueError(f"{text!r} matches nothing: write WebFetch(domain:example.com)")
    if tool not in (*_SCOPED, *READERS, *WRITERS):
        raise ValueError(f"{text!r} matches nothing: write {tool} or {tool}(parameter:value)")
    return tool, specifier
