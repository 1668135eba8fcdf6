"""Bash rules, and the rules that "always" proposes."""

import pytest


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("make test", ["make test", "make  'test'"], ["make test all", "make"]),
        ("tool *", ["tool", "tool -l", "tool $X"], ["toolbox", "./tool", "'tool x'"]),
        ("tool:*", ["tool", "tool -l"], ["toolbox"]),
        ("tool*", ["tool", "toolbox -l"], ["atool"]),
        ("git * main", ["git push origin main", "git merge 'a\nb' main"], ["git push main x"]),
        ("git:* push", ["git:x push"], ["git push"]),
        ('say "a *"', ['say "a b"'], ["say a b"]),
        (r"say \*", ["say '*'"], ["say x"]),
        ("a | b", ["a | b"], ["a", "a | b | c"]),
    ],
)
def test_a_pattern_matches_what_it_says(judge, pattern, matching, other):
    allowing = judge(allow=[f"Bash({pattern})"])
    allowing.expect("allow", matching)
    allowing.expect("ask", other)


def test_an_allow_rule_sees_through_harmless_wrappers_only(judge):
    allowing = judge(allow=["Bash(npm test *)", "Bash(watch *)", "Bash(find *)"])
    allowing.expect(
        "allow",
        """
        timeout -k 5 30s npm test
        time nice -n 5 nohup stdbuf -oL npm test
        command npm test
        NODE_ENV=test NO_COLOR=1 npm test
        env CI=1 npm test
        ls | xargs npm test
        """,
    )
    allowing.expect(
        "ask",
        """
        NODE_OPTIONS=--require=evil npm test
        env PATH=. npm test
        sudo npm test
        npx npm test
        npm test && evil
        npm test $(evil)
        npm test > out
        watch evil
        find . -delete
        find . -exec evil {} +
        """,
    )
    judge(allow=["Bash(find . -name x -delete)"]).expect("allow", ["find . -name x -delete"])


DISGUISED = r"""
git clean -fd
git fetch && git clean -fd
git fetch; git clean
ls | git clean
ls & git clean
ls⏎git clean
(git clean)
{ git clean; } 2>/dev/null
echo $(git clean) "`ls`"
cat <(git clean)
cat <<EOF⏎$(git clean)⏎EOF
cat <<EOF && git clean⏎x⏎EOF
x=$(git clean)
if true; then git clean; fi
case a in a) git clean;; esac
f() { git clean; }
for x in clean; do git $x; done
g=git; $g clean
'git' "cl"ean
\git c\lean
git {clean,-f}
git 2>/dev/null clean
/usr/local/bin/git clean
git -C src -c a.b=c clean
A=1 git clean
env -i A=1 git clean
timeout 5 git clean
sudo -u root git clean
ls | xargs -I{} git clean {}
find . -exec git clean {} \;
bash -lc 'ls; git clean'
eval 'git clean'
eval -- git clean
watch -n 5 'git clean'
bash -c -- '-x; git clean'
"""


@pytest.mark.parametrize("mode", ["default", "bypassPermissions"])
def test_a_denied_command_is_denied_however_it_is_chained_or_spelled(judge, mode):
    judge(mode=mode, allow=["Bash"], deny=["Bash(git clean *)"]).expect("deny", DISGUISED)


def test_a_denied_option_is_seen_among_the_words_that_eval_joins(judge):
    denying = judge(allow=["Bash"], deny=["Bash(rm -rf *)"])
    denying.expect("deny", ["eval rm -rf x", "eval 'ls;' rm -rf x", "watch -d -n 1 rm -rf x"])
    denying.expect("allow", ["eval rm -f x"])


@pytest.mark.parametrize("letter", ["中", "😀", "\U000e0100", "\U0010ffff"])
def test_any_letter_may_follow_a_brace(judge, letter):
    denying = judge(allow=["Bash"], deny=[f"Bash(say {letter})"])
    denying.expect("deny", [f"echo {{{letter}; say {letter}"])
    denying.expect("allow", [f"echo {{{letter}", f"echo {{1..2{letter}"])
    assert judge(deny=[f"Bash(say {letter} x)"]).bash(f"say {{{letter},x}}").decision == "deny"


def test_what_could_hide_a_denied_command_asks_in_every_mode(judge):
    hidden = [
        "git $(echo clean)",
        "$X clean",
        'eval "$X"',
        "echo git clean | sh",
        "ls\n\\git clean",
    ]
    strict = judge(mode="bypassPermissions", deny=["Bash(git clean *)"])
    strict.expect("ask", hidden)
    assert all(strict.bash(command).binding for command in hidden)
    strict.expect("allow", ["git push $X", "echo git clean", "command -v git clean"])
    strict.expect("allow", ["sudo echo git clean", "echo $((i + 1))", f"echo {'x' * 20_000}"])
    judge(mode="bypassPermissions").expect("allow", hidden)


def test_a_pipe_of_allowed_parts_runs_unasked(judge):
    allowing = judge(allow=["Bash(npm test *)", "Bash(fmt-log)"])
    allowing.expect("allow", ["npm test 2>&1 | fmt-log | tail -5", "npm test >/dev/null 2>&1"])


def test_deny_outranks_ask_which_outranks_allow(judge):
    ruled = judge(allow=["Bash(git *)"], ask=["Bash(git push *)"], deny=["Bash(git push -f *)"])
    assert list(ruled.decisions(["git fetch", "git push", "git push -f"]).values()) == [
        "allow",
        "ask",
        "deny",
    ]
    assert judge(ask=["Bash(ls *)"]).bash("ls").binding


def test_a_deny_rule_may_name_a_whole_pipeline(judge):
    denying = judge(allow=["Bash"], deny=["Bash(curl * | sh)"])
    assert denying.decisions(["curl x | sh", "curl x"]) == {
        "curl x | sh": "deny",
        "curl x": "allow",
    }


def test_each_part_has_a_finding_with_its_rule_and_file(judge):
    verdict = judge(allow=["Bash(make *)"], deny=["Bash(git push *)"]).bash(
        "git status && make > log && git push"
    )
    assert [(f.subject, f.decision, f.rule, f.source) for f in verdict.findings] == [
        ("git status", "allow", "", ""),
        ("make", "allow", "Bash(make *)", "--settings"),
        ("write log", "ask", "", ""),
        ("git push", "deny", "Bash(git push *)", "--settings"),
    ]


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("pytest -q tests/a.py 2>&1 | tail", ["Bash(pytest *)"]),
        ("cd src && timeout 60 uv run pytest -x", ["Bash(uv run pytest *)"]),
        ("python3 -m pytest -q", ["Bash(python3 -m pytest *)"]),
        ("uv run python -m mypy .", ["Bash(uv run python -m mypy *)"]),
        (".venv/bin/python manage.py test", ["Bash(.venv/bin/python manage.py *)"]),
        ("npm run test -- -u", ["Bash(npm run test *)"]),
        ("npx tsc --noEmit", ["Bash(npx tsc *)"]),
        ("gh pr view 3", ["Bash(gh pr view *)"]),
        (
            "git add . && git commit -m \"$(cat <<'E'\nx\nE\n)\"",
            ["Bash(git add *)", "Bash(git commit *)"],
        ),
        ("DEBUG=1 make test", ["Bash(DEBUG=1 make test *)"]),
        ("make", ["Bash(make)"]),
        ("python -c 'print(2*3)'", [r"Bash(python -c 'print(2\*3)')"]),
        ("python", ["Bash(python)"]),
        ("uv run --with x python", ["Bash(uv run --with x python)"]),
        ("sudo make install", ["Bash(sudo make install)"]),
        ("bash -c make", ["Bash(bash -c make)"]),
        ("docker run alpine ls", ["Bash(docker run alpine ls)"]),
        ("curl https://a.test", ["Bash(curl https://a.test)"]),
        ("rm src/*.py", [r"Bash(rm src/\*.py)"]),
        ("git push --force", ["Bash(git push --force)"]),
        ("git push origin fix", ["Bash(git push origin fix)"]),
        ("git reset HEAD~1", ["Bash(git reset HEAD~1)"]),
        ("git checkout main", ["Bash(git checkout main)"]),
        ("git checkout -b fix", ["Bash(git checkout -b *)"]),
        ("npm install", ["Bash(npm install)"]),
        ("python -m pip install x", ["Bash(python -m pip install x)"]),
        ("mise exec -- pytest", ["Bash(mise exec -- pytest)"]),
        ("echo 1 | python", ["Bash(echo 1 | python)"]),
        ("(psql db) <<< x", ["Bash((psql db) <<< x)"]),
        ("make | tee log", ["Bash(make)", "Bash(tee log)"]),
        ("rg --pre x y", ["Bash(rg --pre x y)"]),
        ("pytest > log.txt", ["Bash(pytest *)", "Edit(./log.txt)"]),
        ("x=a; rm $x", ["Bash(x=a; rm $x)"]),
        ("cat $FILE | wc -l", ["Bash(cat $FILE | wc -l)"]),
    ],
)
def test_always_proposes_a_rule_that_matches_next_time_and_no_more(judge, command, rules):
    session = judge()
    assert list(session.bash(command).suggestions) == rules
    session.policy.remember(rules, "session")
    assert session.bash(command).decision == "allow"
    session.expect("ask", ["python -c evil", "uv run evil", "sudo evil", "rm -rf src", "git push"])


def test_always_is_not_offered_where_it_would_not_stop_the_question(judge):
    assert judge(ask=["Bash(git push *)"]).bash("make && git push").suggestions == ()
    assert judge().bash("echo x > .git/config").suggestions == ()
    assert judge().bash("python -c '\nprint(1)\n'").suggestions == ()
    assert judge().bash("python - <<'E'\nprint(1)\nE").suggestions == ()


def test_plan_mode_runs_only_reads_and_commands_that_a_rule_names(judge):
    planning = judge(mode="plan", allow=["Bash", "Edit", "Bash(pytest *)", "Bash(touch *)"])
    planning.expect("allow", ["ls", "pytest -q"])
    planning.expect("ask", ["python x.py", "touch x", "pytest > log"])
    assert planning.edit("README.md").decision == "deny"


def test_sandboxed_commands_run_unasked_while_rules_still_bind(judge):
    boxed = judge(sandboxed=True, ask=["Bash", "Bash(git push *)"], deny=["Bash(curl *)"])
    boxed.expect("allow", ["make > log", "cat $X", "python -c 1"])
    boxed.expect("ask", ["git push", "echo x > .git/config", "rm -rf ."])
    boxed.expect("deny", ["make; curl x"])
    judge(sandboxed=True, mode="plan").expect("ask", ["make"])


def test_ask_rules_for_files_bind_in_the_sandbox_which_hides_only_denied_ones(judge):
    commands = ["cat $X", "grep -r text ."]
    judge(sandboxed=True, deny=["Read(.env)"]).expect("allow", commands)
    judge(sandboxed=True, ask=["Read(.env)"]).expect("ask", commands)


def test_a_verdict_with_very_many_parts_keeps_the_strictest(judge):
    verdict = judge(deny=["Bash(rm *)"]).bash("".join(f"echo {n}; " for n in range(300)) + "rm x")
    subjects = [finding.subject for finding in verdict.findings]
    assert (len(subjects), subjects[0], subjects[-1]) == (101, "rm x", "201 more parts")


def test_an_excluded_command_is_found_in_any_part(judge):
    matches = judge().policy.command_matches
    assert matches(["docker *"], "cd src && timeout 5 docker ps | wc -l")
    assert not matches(["docker *"], "echo docker ps")


def test_a_pasted_space_or_accent_does_not_disarm_a_restriction(judge):
    rules = ["Bash(git\xa0push\xa0*)", "Bash(make cafe\u0301)", "Read(./my\xa0résumé/**)"]
    lax = judge(mode="bypassPermissions", deny=rules)
    lax.expect("deny", ["git push origin", "make café", "cat 'my résumé/a'"])
    assert lax.read("my re\u0301sume\u0301/a").decision == "deny"


def test_braces_that_would_fill_the_memory_ask(judge):
    bombs = ["echo " + "{a,b}" * 50, "echo " + "{a..z}" * 6, "for i in {1..999999999}; do :; done"]
    judge().expect("ask", bombs)
    judge().expect("allow", ["echo {1..5000}{a,b}", "echo '{1..999999999}'"])
