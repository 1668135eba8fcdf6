import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui.hooks.outcome import Outcome, combine
from agent_tui.hooks.reading import Result, read
from agent_tui.settings.hook_entries import EVENTS, matcher_pattern


def printed(code=0, **fields):
    return Result(code, json.dumps(fields))


def specific(code=0, **fields):
    return printed(code, hookSpecificOutput=fields)


def denied(reason):
    return Outcome(blocked=reason, decision="deny", reason=reason)


@pytest.mark.parametrize(
    ("event", "result", "expected"),
    [
        ("PreToolUse", Result(0, "chatter"), Outcome()),
        ("PreToolUse", Result(1, "", "oops"), Outcome()),
        ("PreToolUse", Result(2, "", "no\n"), denied("no")),
        ("PreToolUse", Result(2, "{broken", "no"), denied("no")),
        ("PreToolUse", specific(2, permissionDecision="allow")._replace(stderr="no"), denied("no")),
        (
            "PreToolUse",
            specific(1, permissionDecision="deny", permissionDecisionReason="no"),
            denied("no"),
        ),
        ("PreToolUse", printed(decision="block", reason="no"), denied("no")),
        ("PreToolUse", printed(decision="approve", reason=None), Outcome(decision="allow")),
        ("PreToolUse", specific(permissionDecision="defer"), Outcome(decision="ask")),
        ("PreToolUse", specific(updatedInput={"a": None}), Outcome(input={"a": None})),
        ("PermissionRequest", Result(2, "", "no"), Outcome()),
        (
            "PermissionRequest",
            specific(decision={"behavior": "deny", "message": "no", "interrupt": True}),
            Outcome(decision="deny", reason="no", halt="no"),
        ),
        ("PostToolUse", specific(updatedMCPToolOutput="only for MCP"), Outcome()),
        ("UserPromptSubmit", Result(0, "branch: main\n"), Outcome(context=("branch: main",))),
        ("SessionStart", Result(0, "{not json}"), Outcome(context=("{not json}",))),
        ("SessionStart", Result(2, "text", "no"), Outcome()),
        ("Stop", printed(**{"continue": False, "stopReason": "enough"}), Outcome(halt="enough")),
        ("Stop", specific(additionalContext="more"), Outcome(blocked="more")),
        ("Stop", Result(failure="timed out after 1 s"), Outcome()),
        ("WorktreeCreate", Result(0, "cloning\n/a b\n"), Outcome(path="/a b")),
        ("WorktreeCreate", specific(worktreePath="/a"), Outcome(path="/a")),
        ("WorktreeCreate", Result(1), Outcome(blocked="The WorktreeCreate hook exited with 1")),
    ],
)
def test_an_answer_means_what_its_event_says(event, result, expected):
    assert read(event, result, "Bash").outcome == expected


@pytest.mark.parametrize(
    "result",
    [
        Result(127, "", "guard.sh: not found"),
        Result(-9),
        Result(0, '{"decision": "block"'),
        Result(0, 'Welcome!\n{"hookSpecificOutput": {"permissionDecision": "deny"}}'),
        specific(permissionDecision="Deny"),
        Result(0, '{"a":' * 100_000),
    ],
    ids=["missing", "killed", "cut off", "after a banner", "misspelled", "nested"],
)
def test_a_guard_that_gives_no_answer_means_ask(result):
    reading = read("PreToolUse", result)
    assert (reading.outcome.decision, reading.label) == ("ask", "failed")
    assert reading.problem


def test_the_strictest_of_several_decisions_wins():
    allow, ask = Outcome(decision="allow", reason="a", rules=("Bash",)), Outcome(decision="ask")
    assert combine([allow, ask]) == ask
    assert combine([denied("x"), allow, ask, denied("y")]) == denied("x\ny")


@pytest.mark.parametrize(
    ("matcher", "matching"),
    [
        ("*", ["Edit", "NotebookEdit", "mcp__db__query"]),
        ("Edit", ["Edit"]),
        ("edit", []),
        ("Write, Edit|Read", ["Edit"]),
        ("mcp__db", []),
        ("Edit$", ["Edit", "NotebookEdit"]),
        ("mcp__(?<server>db)__.*", ["mcp__db__query"]),
    ],
)
def test_a_matcher_is_exact_names_or_an_unanchored_pattern(matcher, matching):
    names = ["Edit", "NotebookEdit", "mcp__db__query"]
    assert list(filter(matcher_pattern(matcher).search, names)) == matching


FIELDS = "hookSpecificOutput decision behavior allow block reason rules continue permissionDecision"
WORDS = st.sampled_from([*FIELDS.split(), "updatedPermissions", "additionalContext"])
OBJECTS = st.recursive(
    st.none() | st.booleans() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@settings(deadline=None, database=None, derandomize=True, suppress_health_check=HealthCheck)
@given(st.sampled_from(EVENTS), st.dictionaries(WORDS, OBJECTS, max_size=3))
def test_no_output_undoes_exit_code_2(event, output):
    blocks = read(event, Result(2)).outcome.blocked is not None
    assert (read(event, printed(2, **output)).outcome.blocked is not None) == blocks
