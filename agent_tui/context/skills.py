"""Skills and slash commands from Markdown files, which share one format."""

import re
import shlex
from pathlib import Path
from typing import Any

from msgspec import Struct

from agent_tui.context.markdown_files import as_flag, as_list, definitions
from agent_tui.permissions.policy import Policy
from agent_tui.settings.documents import Warn, unheard
from agent_tui.settings.hook_entries import hooks_from
from agent_tui.settings.values import Hook, Settings

_LONGEST_DESCRIPTION = 1536
_NEED_TRUST = ("allowed-tools", "hooks", "model", "context", "agent")
_PLACEHOLDER = re.compile(r"(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)|\{(\w+)\}|(\w+))")
# After these, quotes follow other rules: a here-document, backticks, `$(` within double quotes.
_NESTING = re.compile(r'<<(?!<)(?<!<<<)|`|"[^"]*\$[({](?![^()"\'{}]*[)}])')


class Skill(Struct, frozen=True):
    name: str
    description: str
    body: str
    path: Path
    hint: str = ""
    arguments: tuple[str, ...] = ()
    allowed_tools: tuple[str, ...] = ()
    disallowed_tools: tuple[str, ...] = ()
    hooks: tuple[Hook, ...] = ()
    model: str = ""
    fork: str = ""  # the kind of subagent that runs it
    model_may_call: bool = True
    user_may_call: bool = True


def find_skills(settings: Settings, policy: Policy, warn: Warn = unheard) -> dict[str, Skill]:
    """A skill outranks a command, and the user's outrank the project's."""
    skills = {}
    for kind in ("commands", "skills"):
        for file in sorted(definitions(kind, settings, policy, warn), key=lambda f: f.is_users):
            front = {k: v for k, v in file.front.items() if file.trusted or k not in _NEED_TRUST}
            parts = file.path.relative_to(file.root).with_suffix("").parts
            name = file.path.parent.name if kind == "skills" else ":".join(parts)
            skills[name] = _skill(name, front, file.body, file.path, warn)
    return skills


def _skill(name: str, front: dict[str, Any], body: str, path: Path, warn: Warn) -> Skill:
    summary = front.get("description") or body.strip().partition("\n\n")[0].lstrip("# ")
    description = " ".join(f"{summary} {front.get('when_to_use') or ''}".split())
    hint = front.get("argument-hint") or ""
    return Skill(
        name,
        description[:_LONGEST_DESCRIPTION],
        body.strip(),
        path,
        hint=f"[{', '.join(map(str, hint))}]" if isinstance(hint, list) else str(hint),
        arguments=as_list(front.get("arguments")) or (),
        allowed_tools=as_list(front.get("allowed-tools")) or (),
        disallowed_tools=as_list(front.get("disallowed-tools")) or (),
        hooks=hooks_from(front.get("hooks"), str(path), warn),
        model=str(front.get("model") or "").removeprefix("inherit"),
        fork=str(front.get("agent") or "general-purpose") if front.get("context") == "fork" else "",
        model_may_call=not as_flag(front.get("disable-model-invocation")),
        user_may_call=as_flag(front.get("user-invocable"), default=True),
    )


class Substitution:
    """Fills a skill's placeholders, in one pass, so that an argument is never expanded itself."""

    def __init__(self, skill: Skill, args: str, variables: dict[str, str]) -> None:
        try:
            self._words = shlex.split(args)
        except ValueError:  # prose with an apostrophe
            self._words = args.split()
        self._args, self._variables = args, variables
        self._named = dict(zip(skill.arguments, self._words, strict=False))
        # Most published files count from $1; the newer format counts from $0.
        self._first = 0 if re.search(r"(?<!\\)\$0(?![\d.])", skill.body) else 1
        self.used_arguments = False

    def in_text(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: self._value(match) or self._literal(match), text)

    def in_command(self, command: str) -> str:
        """As `in_text`, but a value stays data for the shell, inside quotes or outside them.

        Raises `ValueError` where that cannot be made sure of.
        """

        def fill(match: re.Match[str]) -> str:
            if (value := self._value(match)) is None:
                return self._literal(match)
            before = command[: match.start()]
            if shlex.quote(value) != value and _NESTING.search(before):
                raise ValueError(f"{value[:80]!r} cannot be quoted safely after `{before[-80:]}`.")
            if quote := _open_quote(before):
                return quote + shlex.quote(value) + quote
            return shlex.join(self._words) if match[5] == "ARGUMENTS" else shlex.quote(value)

        return _PLACEHOLDER.sub(fill, command)

    def _literal(self, match: re.Match[str]) -> str:
        if match[1]:
            return match[0][1:] if match[2] or match[3] or match[5] == "ARGUMENTS" else match[0]
        return "" if match[5] == "ARGUMENTS" else match[0]

    def _value(self, match: re.Match[str]) -> str | None:
        escaped, indexed, numbered, variable, name = match.groups()
        if escaped or variable:
            return None if escaped else self._variables.get(variable)
        if name:
            value = self._args if name == "ARGUMENTS" else self._named.get(name)
        else:
            index = int(indexed) if indexed else int(numbered) - self._first
            value = self._words[index] if 0 <= index < len(self._words) else None
        self.used_arguments |= value is not None
        return value


def _open_quote(shell: str) -> str:
    """The quote that is still open at the end of this shell text."""
    rest = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*""", r"\1", shell, flags=re.S)
    return rest[-1] if rest.endswith(("'", '"')) else ""
