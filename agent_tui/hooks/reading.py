"""What a hook's exit code and output mean, event by event."""

from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from agent_tui.events.values import Json
from agent_tui.hooks.outcome import Outcome
from agent_tui.settings.rule_syntax import parse_rule

BLOCK = 2  # the exit code
STOPS = ("Stop", "SubagentStop")
_BLOCKABLE = (
    *STOPS,
    *("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "TeammateIdle"),
    *("TaskCompleted", "ConfigChange", "WorktreeCreate", "PreCompact"),
)
_TEXT_IS_CONTEXT = ("SessionStart", "UserPromptSubmit")
_NO_REASON = "A hook blocked this and gave no reason."


class Result(NamedTuple):
    """Every kind of handler answers as a command would."""

    code: int = 0
    stdout: str = ""
    stderr: str = ""
    failure: str = ""  # it gave no answer at all: "timed out after 5 s"


class Reading(NamedTuple):
    outcome: Outcome
    label: str  # for the inspector
    problem: str = ""  # for the user, as a warning about this hook
    message: str = ""  # for the user, in the hook's own words


class _Permission(Struct, rename="camel"):
    behavior: Literal["allow", "deny"]
    updated_input: Json | None = None
    updated_permissions: list[Json] = field(default_factory=list)
    message: str = ""
    interrupt: bool = False


class _Specific(Struct, rename="camel"):
    additional_context: str = ""
    permission_decision: Literal["allow", "ask", "deny", "defer"] | None = None
    permission_decision_reason: str = ""
    updated_input: Json | None = None
    decision: _Permission | None = None
    updated_tool_output: Any = None
    updated_mcp_output: Any = field(name="updatedMCPToolOutput", default=None)
    session_title: str = ""
    initial_user_message: str = ""
    worktree_path: str = ""


class _Output(Struct, rename="camel"):
    go_on: bool = field(name="continue", default=True)
    stop_reason: str = ""
    system_message: str = ""
    decision: Literal["approve", "allow", "block", "deny", "ask"] | None = None
    reason: str = ""
    hook_specific_output: _Specific = field(default_factory=_Specific)


def read(event: str, result: Result, tool: str = "") -> Reading:
    if result.failure:
        return _unanswered(event, result.failure)
    text = result.stdout.strip()
    try:
        # A decision behind stray output must not pass for silence.
        output = _decode(text) if text.startswith("{") or '"permissionDecision"' in text else None
    except (msgspec.DecodeError, RecursionError) as error:
        if result.code != BLOCK and event not in _TEXT_IS_CONTEXT:
            return _unanswered(event, f"gave output that cannot be read ({error})")
        output = None
    if result.code not in (0, BLOCK) and (output is None or event == "WorktreeCreate"):
        problem = f"exited with {result.code}: {result.stderr.strip()}".removesuffix(": ")
        # The shell's own codes for a missing or crashed program: it never judged the call.
        if not 0 < result.code < 126 or event == "WorktreeCreate":
            return _unanswered(event, problem)
        return Reading(Outcome(), f"exit {result.code}", problem)

    outcome = _plain(event, text, result.code) if output is None else _decided(event, output, tool)
    output, problem = output or _Output(), ""
    if result.code == BLOCK or output.decision in ("block", "deny"):
        reason = output.reason or (outcome.reason if outcome.decision == "deny" else "")
        reason = reason or result.stderr.strip() or _NO_REASON
        if event in _BLOCKABLE:
            outcome = replace(outcome, blocked=reason)
        else:
            problem = f"cannot block this event, but said: {reason}"
    outcome = _settle(event, outcome)
    label = "halted" if outcome.halt else "blocked" if outcome.blocked else outcome.decision
    return Reading(outcome, label or "ok", problem, output.system_message)


def _decode(text: str) -> _Output:
    def without_nulls(value: Any, depth: int) -> Any:
        if not isinstance(value, dict) or not depth:
            return value
        return {
            key: item if key.startswith("updated") else without_nulls(item, depth - 1)
            for key, item in value.items()
            if item is not None
        }

    return msgspec.convert(without_nulls(msgspec.json.decode(text), 3), _Output)


def _unanswered(event: str, problem: str) -> Reading:
    """A guard that said nothing must not count as one that agreed."""
    outcome = Outcome()
    if event == "PreToolUse":
        outcome = Outcome(decision="ask", reason=f"A hook {problem}")
    elif event == "WorktreeCreate":
        outcome = Outcome(blocked=f"The WorktreeCreate hook {problem}")
    return Reading(outcome, "timed out" if problem.startswith("timed out") else "failed", problem)


def _plain(event: str, text: str, code: int) -> Outcome:
    if code or not text:
        return Outcome()
    if event == "WorktreeCreate":
        return Outcome(path=text.splitlines()[-1].strip())
    return Outcome(context=(text,) if event in _TEXT_IS_CONTEXT else ())


def _decided(event: str, output: _Output, tool: str) -> Outcome:
    specific = output.hook_specific_output
    outcome = Outcome(
        halt=None if output.go_on else output.stop_reason or "A hook ended the turn.",
        context=(specific.additional_context,) if specific.additional_context.strip() else (),
    )
    match event:
        case "PreToolUse":
            said = specific.permission_decision or output.decision or ""
            decision = {"approve": "allow", "block": "deny", "defer": "ask"}.get(said, said) or None
            reason = specific.permission_decision_reason or output.reason
            return replace(outcome, decision=decision, reason=reason, input=specific.updated_input)
        case "PermissionRequest" if answer := specific.decision:
            stop = answer.interrupt and answer.behavior == "deny"
            return replace(
                outcome,
                decision=answer.behavior,
                reason=answer.message,
                input=answer.updated_input,
                rules=_allowed_rules(answer.updated_permissions),
                halt=outcome.halt or ((answer.message or _NO_REASON) if stop else None),
            )
        case "PostToolUse":
            new = specific.updated_tool_output
            if new is None and tool.startswith("mcp__"):
                new = specific.updated_mcp_output
            return replace(outcome, output=new)
        case "SessionStart":
            first = specific.initial_user_message
            return replace(outcome, title=specific.session_title, first_message=first)
        case "WorktreeCreate":
            return replace(outcome, path=specific.worktree_path)
    return outcome


def _allowed_rules(updates: list[Json]) -> tuple[str, ...]:
    rules = []
    for update in updates:
        if (update.get("type"), update.get("behavior")) == ("addRules", "allow"):
            for rule in update["rules"] if isinstance(update.get("rules"), list) else ():
                try:
                    content = rule.get("ruleContent")
                    text = rule["toolName"] + (f"({content})" if content else "")
                    parse_rule(text, "allow")
                    rules.append(text)
                except (AttributeError, LookupError, TypeError, ValueError):
                    continue  # a rule that cannot be read allows nothing
    return tuple(rules)


def _settle(event: str, outcome: Outcome) -> Outcome:
    """Fill in what one field implies for another."""
    if event == "PreToolUse" and (outcome.blocked or outcome.decision == "deny"):
        reason = outcome.blocked or outcome.reason or _NO_REASON
        return replace(outcome, decision="deny", reason=reason, blocked=reason)
    if event in STOPS and outcome.context and not outcome.blocked:
        return replace(outcome, blocked=outcome.context[0], context=())
    return outcome
