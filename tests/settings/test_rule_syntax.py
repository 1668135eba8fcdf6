import pytest

from tests.support.config import write


@pytest.mark.parametrize(
    ("decision", "rule", "remedy"),
    [
        ("allow", "Write(src/**)", "write Edit(src/**)"),
        ("allow", "mcp__*", "too broad"),
        ("allow", "WebFetch(prompt:x)", "write WebFetch(domain:"),
        ("deny", "WebFetch(https://a.test)", "write WebFetch(domain:"),
        ("deny", "WebFetch(domain:https://a.test)", "write WebFetch(domain:"),
        ("deny", "WebFetch(domain:a.test/admin)", "write WebFetch(domain:"),
        ("deny", "WebFetch(a.test:8080)", "write WebFetch(domain:"),
        ("deny", "bash(rm *)", "spelled Bash"),
        ("ask", "mcp__db__query(drop *)", "write mcp__db__query or"),
    ],
)
def test_a_rule_that_could_never_apply_is_reported(loaded, user_json, decision, rule, remedy):
    write(user_json, {"permissions": {decision: [rule, "Bash(make)"]}})
    settings = loaded()
    assert [rule.text for rule in settings.rules] == ["Bash(make)"]
    [warning] = settings.warnings
    assert remedy in warning


def test_every_form_that_restricts_is_taken_in_silence(loaded, user_json):
    rules = ["Write(.env)", "WebFetch(domain:*.a.test)", "WebFetch(domain:::1)", "mcp__*"]
    rules += ["mcp__db__query(table:users)", "Agent(model:opus)", "WebSearch(*)", "SlashCommand"]
    write(user_json, {"permissions": {"deny": rules}})
    assert (len(loaded().rules), loaded().warnings) == (len(rules), ())
