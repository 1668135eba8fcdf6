"""agent-tui check: the verdict on a call, part by part, without making the call."""

import argparse
import os
import sys
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from agent_tui.events.values import Json, Mode, Verdict
from agent_tui.permissions.access import Access
from agent_tui.permissions.policy import Policy
from agent_tui.settings.folders import project_data
from agent_tui.settings.load import load
from agent_tui.settings.rule_syntax import READERS, WRITERS, split_call
from agent_tui.settings.values import Flags, Settings, SettingsError
from agent_tui.system.controls import reveal


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "agent-tui check",
        description="Show whether a call would be allowed, asked about or denied here, and why. "
        "Nothing is run.",
    )
    add = parser.add_argument
    add("call", metavar="CALL", help="'Bash(git push)', 'Read(.env)', 'WebFetch(https://a.test)'")
    add("--permission-mode", dest="mode", choices=get_args(Mode))
    for name in ("allowed", "disallowed"):
        add(f"--{name}Tools", dest=f"{name}_tools", action="append", default=[], metavar="RULES")
    add("--add-dir", dest="add_dirs", action="append", default=[], metavar="DIR")
    add("--settings", help="a further settings file, or JSON")
    add("--trust", action="store_true", help="count the project's allow rules, trusted or not")
    options = vars(parser.parse_args(argv))
    call = options.pop("call")
    try:
        settings = load(Path.cwd(), Flags(**options))
        policy = Policy(settings, project_data(settings.project) / "output")
        tool, target = split_call(call)
        input, access = _call(tool, target, settings, policy)
    except (SettingsError, ValueError) as error:
        print(f"agent-tui: {reveal(str(error))}", file=sys.stderr)
        return 2
    verdict = policy.judge(tool, input, access, settings.mode, settings.cwd)
    print(reveal("\n".join(_report(verdict, settings))))
    for warning in settings.warnings:
        print(f"agent-tui: {reveal(warning)}", file=sys.stderr)
    return 0


def _call(tool: str, target: str, settings: Settings, policy: Policy) -> tuple[Json, Access]:
    if not target and tool in ("Bash", "WebFetch", "Agent", "Skill", *READERS, *WRITERS):
        raise ValueError(f"Name what the call would be for, as in {tool}(...).")
    if tool == "Bash":
        sandbox = settings.sandbox
        boxed = sandbox.enabled and not policy.command_matches(sandbox.excluded_commands, target)
        return {"command": target}, Access(command=target, sandboxed=boxed, hypothetical=True)
    if tool in (*READERS, *WRITERS):
        paths = (settings.cwd / os.path.expanduser(target),)
        return {}, Access(reads=paths) if tool in READERS else Access(writes=paths)
    if tool in ("WebFetch", "WebSearch"):
        url = target if "//" in target else "//" + target.removeprefix("domain:")
        return {}, Access(host=(urlsplit(url).hostname or "") if tool == "WebFetch" else "")
    if tool.startswith("mcp__"):
        return {}, Access()
    from agent_tui.tools.registry import TOOLS

    if tool not in ("Agent", "Skill", "ToolSearch", *(known.name for known in TOOLS)):
        raise ValueError(f"There is no tool {tool}. For a command, write 'Bash(git push)'.")
    return {}, Access(name=target or None, internal=True)


def _report(verdict: Verdict, settings: Settings) -> list[str]:
    refused = verdict.decision == "ask" and settings.mode == "dontAsk"
    facts = {
        f"{settings.mode} mode{' refuses what would ask' * refused}": True,
        "read-only": verdict.read_only,
        "destructive": verdict.destructive,
    }
    lines = [f"{'deny' if refused else verdict.decision} ({', '.join(filter(facts.get, facts))})"]
    for finding in verdict.findings:
        rule = f": {finding.rule} in {finding.source}" if finding.rule else ""
        lines.append(f"  {finding.decision:<6} " + finding.subject.replace("\n", "\n" + " " * 9))
        lines.append(f"{'':<9}{finding.reason}{rule}")
    if verdict.suggestions and not refused:
        lines.append(f'"Always" would allow, for the {verdict.scope}:')
        lines += [f"  {rule}" for rule in verdict.suggestions]
    if settings.withheld:
        lines.append("This project is not trusted, so any allow rules of its own are off.")
    if any(hook.event in ("PreToolUse", "PermissionRequest") for hook in settings.hooks):
        lines.append("Hooks were not run, and could change this.")
    return lines
