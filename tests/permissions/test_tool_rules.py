"""Rules for hosts, servers, agents and parameters."""

import pytest

from agent_tui.permissions.access import Access


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("a.test", ["a.test", "A.Test."], ["b.a.test", "a.test.evil.test", "ba.test"]),
        ("*.a.test", ["b.a.test", "c.b.a.test"], ["a.test", "ba.test"]),
        ("a.*", ["a.test"], ["a.evil.test"]),
        ("*", ["a.test", "localhost"], []),
    ],
)
def test_a_domain_rule_matches_whole_labels(judge, pattern, matching, other):
    allowing = judge(allow=[f"WebFetch(domain:{pattern})"])
    verdicts = {host: allowing.call("WebFetch", host=host) for host in matching + other}
    assert [host for host, v in verdicts.items() if v.decision == "allow"] == matching
    assert allowing.policy.domains("allow") == [pattern]


def test_the_web_asks_and_proposes_the_one_host(judge):
    assert judge().call("WebFetch", host="a.test").suggestions == ("WebFetch(domain:a.test)",)
    assert judge().call("WebSearch", host="").suggestions == ("WebSearch",)


@pytest.mark.parametrize("rule", ["mcp__db", "mcp__db__*", "mcp__db__query", "mcp__db__q*"])
def test_an_mcp_rule_names_a_server_or_its_tools(judge, rule):
    allowing = judge(allow=[rule])
    verdict = allowing.call("mcp__db__query")
    assert (verdict.decision, verdict.read_only) == ("allow", False)
    assert allowing.call("mcp__db2__query").suggestions == ("mcp__db2__query",)


def test_only_restrictions_may_name_every_tool(judge):
    assert judge(allow=["*", "mcp__*"]).call("mcp__db__query").decision == "ask"
    assert judge(deny=["mcp__*"]).call("mcp__db__query").decision == "deny"


def test_a_bare_deny_hides_the_tool(judge):
    hides = judge(deny=["Bash(*)", "mcp__db", "Task", "Read(.env)"]).policy.hides
    tools = ["Bash", "mcp__db__query", "Agent", "Read", "mcp__other__x"]
    assert list(filter(hides, tools)) == ["Bash", "mcp__db__query", "Agent"]


def test_agents_and_skills_are_ruled_by_name(judge):
    ruled = judge(deny=["Task(Explore)", "Skill(deploy)"], allow=["Skill(fix *)", "Skill(lint)"])
    assert ruled.call("Agent", name="Explore", internal=True).decision == "deny"
    assert ruled.call("Agent", name="Plan", internal=True).decision == "allow"
    names = ["deploy now", "fix", "fix 12", "lint", "lint src"]
    decisions = [ruled.call("Skill", name=name).decision for name in names]
    assert decisions == ["deny", "allow", "allow", "allow", "ask"]


def test_a_restriction_may_name_a_parameter(judge):
    ruled = judge(deny=["Agent(model:opus)", "Bash(run_in_background:true)", "Bash(timeout:*)"])
    assert ruled.call("Agent", {"model": "opus"}, name="Plan", internal=True).decision == "deny"
    assert ruled.call("Agent", {"model": "haiku"}, name="Plan", internal=True).decision == "allow"
    assert ruled.call("Bash", {"run_in_background": True}, command="ls").decision == "deny"
    assert ruled.call("Bash", {"timeout": 5}, command="ls").decision == "allow"


def test_a_hooks_condition_is_one_rule(judge, project):
    matches = judge().policy.matches
    assert matches("Bash(git push *)", "Bash", {}, Access(command="ls && git push"))
    assert matches("Bash(git push *)", "Bash", {}, Access(command="git $X"))
    assert not matches("Bash(git push *)", "Bash", {}, Access(command="git status"))
    assert matches("Edit(*.py)", "Write", {}, Access(writes=(project / "src/a.py",)))
    assert not matches("Edit(*.py)", "Write", {}, Access(writes=(project / ".git/config",)))


def test_a_skills_rules_end_with_the_skill(judge):
    session = judge()
    with session.policy.granting(["Bash(make *)", "not a rule"], "the skill"):
        assert session.bash("make").findings[0].source == "the skill"
    assert session.bash("make").decision == "ask"


@pytest.mark.parametrize("bad", ["Bash(make", "", "*", "Write(src/**)", "WebFetch(https://a.test)"])
def test_a_bad_rule_is_refused_and_none_of_its_batch_is_kept(judge, bad):
    session = judge()
    with pytest.raises(ValueError, match=r"Tool|Edit|domain|broad"):
        session.policy.remember(["Bash(make *)", bad], "project")
    assert session.policy.rules == judge().policy.rules == ()


def test_the_right_rule_is_found_among_a_thousand(judge):
    many = [rule for n in range(500) for rule in (f"Bash(tool job{n} *)", f"Edit(**/*.x{n})")]
    allowing = judge(allow=many)
    assert allowing.bash("tool job321 now").findings[0].rule == "Bash(tool job321 *)"
    assert allowing.edit("src/a.x499").findings[0].rule == "Edit(**/*.x499)"


def test_patterns_full_of_stars_do_not_backtrack(judge):
    starry = judge(deny=[f"Bash({'a*' * 200}b)", f"Read({'**/a*a*a*/' * 50}b)"])
    assert starry.bash("a" * 5000).decision == "ask"
    assert starry.read(("a" * 100 + "/") * 100).decision == "allow"
