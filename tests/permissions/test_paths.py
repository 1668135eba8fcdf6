"""Path rules, links and protected places."""

import subprocess

import msgspec
import pytest

from agent_tui.settings import credentials
from agent_tui.settings.folders import config_folder, data_folder


def git(folder, *args):
    return subprocess.run(["git", *args], cwd=folder, check=True, capture_output=True, text=True)


def test_reads_inside_run_and_everything_else_asks(judge, outside, tmp_path):
    plain = judge()
    assert plain.read("src/a.py").decision == "allow"
    assert plain.read(tmp_path / "output/call.txt").decision == "allow"
    assert plain.read("../outside/notes.txt").decision == "ask"
    assert plain.read("../project-2/x").decision == "ask"
    assert plain.edit("src/a.py").decision == "ask"
    widened = judge(mode="acceptEdits", add_dirs=(str(outside),))
    assert widened.edit(outside / "new").decision == "allow"
    assert (plain.read("x").read_only, plain.edit("x").read_only) == (True, False)


def test_overwriting_a_file_is_destructive(judge, project):
    marks = [judge().call("Write", writes=(project / n,)).destructive for n in ("README.md", "new")]
    assert marks == [True, False]


@pytest.mark.parametrize(
    ("pattern", "allowed", "denied_too", "neither"),
    [
        ("*.py", ["a.py", "src/deep/a.py"], ["A.PY"], ["a.pyc", "../a.py"]),
        ("./.env", [".env"], ["src/.env"], [".env.example"]),
        ("src/**", ["src/a", "src/b/c"], ["lib/src/a"], ["src2/a"]),
        ("src/*", ["src/a"], ["src/b/c"], ["lib/src/a"]),
        ("src/*.py", ["src/a.py"], [], ["src/b/c.py", "lib/src/a.py"]),
        ("src/**/t?.[ch]", ["src/t1.c", "src/a/b/t2.h"], [], ["src/t12.c"]),
        ("build/", ["build/a", "x/build/a"], [], ["builder"]),
        ("/src/a", ["src/a", "src/../src/a"], [], ["/src/a", "x/src/a"]),
        ("../outside/**", ["../outside/a"], [], ["outside/a"]),
        ("//opt/x/**", ["/opt/x/a"], [], ["opt/x/a"]),
        ("~/notes/*.md", ["../home/notes/a.md"], [], ["notes/a.md"]),
        ("app/[id]/**", ["app/[id]/page"], [], ["app/x/page"]),
        (r"a\*b", ["a*b"], [], ["axb"]),
    ],
)
def test_a_pattern_covers_more_as_a_deny_than_as_an_allow(
    judge, pattern, allowed, denied_too, neither
):
    paths = allowed + denied_too + neither
    allowing, denying = judge(allow=[f"Edit({pattern})"]), judge(deny=[f"Edit({pattern})"])
    assert [path for path in paths if allowing.edit(path).decision == "allow"] == allowed
    assert [path for path in paths if denying.edit(path).decision == "deny"] == allowed + denied_too


def test_permission_goes_by_where_a_link_leads(judge, project):
    (project / "src/settings").symlink_to("../.env")
    (project / "src/hook").symlink_to("../.git/hooks/pre-commit")
    (project / "src/readme").symlink_to("../README.md")
    accepting = judge(mode="acceptEdits", deny=["Read(.env)", "Edit(src/readme)"])
    assert accepting.edit("docs/away/notes.txt").decision == "ask"
    assert accepting.edit("src/hook").binding
    assert accepting.read("src/settings").decision == "deny"
    assert not accepting.policy.may_read(project / "src/settings")
    assert accepting.edit("src/readme").decision == "deny"
    allowing = judge(allow=["Edit(src/**)", "Edit(docs/away/**)"])
    assert allowing.edit("src/readme").decision == "ask"
    assert allowing.edit("docs/away/notes.txt").decision == "ask"


def test_rules_hold_in_a_project_that_is_reached_through_a_link(judge, project):
    (alias := project.parent / "alias").symlink_to(project)
    linked = judge(cwd=alias, allow=["Edit(src/**)"], deny=["Read(/docs/x.md)"])
    for root in (alias, project):
        assert linked.edit(root / "src/a.py").decision == "allow"
        assert linked.read(root / "docs/x.md").decision == "deny"


def test_odd_paths_get_a_verdict(judge, project):
    (project / "loop").symlink_to("loop")
    for path in ("loop/x", "a\0b", "x" * 5000, "a/" * 3000, "caf\udce9"):
        assert judge(deny=["Read(.env)"]).read(path).decision == "allow"
    verdict = judge().read("../caf\udce9")
    assert "caf\ufffd".encode() in msgspec.json.encode(verdict)


def test_rules_for_one_file_tool_bind_its_family(judge, project, outside):
    assert judge(deny=["Read(.env)"]).edit(".env").decision == "deny"
    assert judge(deny=["Write(.env)"]).edit(".env").decision == "deny"
    assert judge(deny=["Edit(.env)"]).read(".env").decision == "allow"
    assert judge(deny=["Read(src)"]).call("Grep", reads=(project / "src",)).decision == "deny"
    assert judge(allow=[f"Edit(/{outside}/**)"]).read(outside / "x").decision == "allow"
    assert judge(allow=["Edit"]).call("Write", writes=(project / "x",)).decision == "allow"


@pytest.mark.parametrize("mode", ["acceptEdits", "bypassPermissions"])
def test_writes_to_what_decides_permissions_always_ask(judge, project, mode):
    (project / ".claude").symlink_to("docs")
    lax = judge(mode=mode, allow=["Edit", "Bash"])
    names = [".git/config", ".GIT/hooks/x", "src/.claude/settings.json", ".agent-tui/config.toml"]
    names += [".mcp.json", "docs/settings.json", config_folder() / "x", data_folder() / "x"]
    names += [credentials.sdk_folder() / "configs/default.json"]
    for name in names:
        assert (lax.edit(name).decision, lax.edit(name).binding) == ("ask", True)
        forms = ["echo x >> {}", "cp README.md {}", "ls | tee {}", "sudo rm {}", "ln -sf x {}"]
        lax.expect("ask", [form.format(f"'{name}'") for form in forms])
    lax.expect("ask", ["cd .git && touch x", "git config a.b c", "rm -rf ~", "rm -r ..", "rm -r /"])
    assert lax.edit(".gitignore").decision == "allow"
    assert lax.edit(".vscode/tasks.json").decision == ("ask" if mode == "acceptEdits" else "allow")


def test_keys_are_never_read_without_asking(judge, project, home):
    credentials.save("sk-ant-a-dummy-stored-key", None)
    (project / "innocent").symlink_to(credentials.location())
    lax = judge(mode="bypassPermissions", allow=["Read", "Bash"], add_dirs=(str(home),))
    for path in (credentials.location(), project / "innocent", "/proc/self/environ"):
        assert (lax.read(path).decision, lax.read(path).binding) == ("ask", True)
        assert not lax.policy.may_read(path)
    lax.expect(
        "ask",
        """
        cat innocent
        grep -r key ~
        rg --hidden key ~
        tr a b < /proc/self/environ
        cat /proc/$PPID/environ
        python -c 'open("/proc/1/environ")'
        """,
    )
    judge().expect("ask", ["ps auxe", "ps eww", "env"])


def test_a_read_deny_binds_commands(judge):
    denying = judge(allow=["Bash"], deny=["Read(./.env)"])
    denying.expect(
        "deny",
        """
        cat .env
        head -n 1 src/../.env
        cat .e*
        cat .{env,x}
        wc < .env
        cd src && sed p ../.env
        f=.env; awk 1 $f
        grep -f .env README.md
        grep -r text
        grep -rn text --include='.e*' .
        rg --hidden text
        rg -g '*' text
        diff -r . src
        find . -maxdepth 1 | xargs cat
        find . -iname '.E*' -exec cat {} +
        find . -print -name '*.py' | xargs cat
        find . -not -name '*.py' | xargs cat
        find . -name '*.py' -o -type f | xargs cat
        cat $(find . -name '.e*')
        cp .env copy
        mv .env moved
        sudo cat .env
        bash -c 'base64 .env'
        source .env
        git show HEAD:.env
        """,
    )
    denying.expect("ask", ["cat $X", "cat $(ls -a)", 'cd "$X" && cat x'])
    denying.expect(
        "allow",
        """
        ls -la . .env
        grep .env README.md
        grep -r text src
        grep -r text --include='*.py' .
        grep -r text --exclude=.env
        rg text
        find . -name '*.py' | xargs grep text
        find . -not -path '*/docs/*' -iname '*.PY' -exec grep text {} +
        """,
    )


def test_a_folder_that_holds_a_denied_file_cannot_be_copied_moved_or_removed(judge):
    denying = judge(mode="acceptEdits", deny=["Read(/src/a.py)"])
    denying.expect("deny", ["cp -r src copy", "mv src moved", "rm -r src"])


def test_git_does_not_show_a_denied_file(judge, project):
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    blob = git(project, "rev-parse", "HEAD:.env").stdout.strip()
    (project / "README.md").write_text("changed\n")
    git(project, "commit", "-am", "second")
    commit = git(project, "rev-parse", "--short", "HEAD").stdout.strip()
    denying = judge(deny=["Read(.env)"])
    denying.expect("allow", ["git diff", "git show", f"git show {commit}", "git log --stat"])
    denying.expect("allow", ["git log -p -1", "git log -p -- src", "git grep text src"])
    denying.expect("allow", ["git show HEAD~1:README.md", "git show --stat HEAD~1"])
    denying.expect("deny", ["git log -p", "git show HEAD~1", "git grep text", "git blame .env"])
    denying.expect("deny", ["git log --graph -U1", "git grep text HEAD", "git -C src log -p"])
    denying.expect("ask", [f"git show {blob}", f"git cat-file -p {blob}", "git stash show -p"])
    (project / ".env").write_text("changed\n")
    denying.expect("deny", ["git diff", "git diff HEAD"])
    denying.expect("allow", ["git diff --cached", "git diff -- . ':!.env'"])
    denying.expect("allow", ["git diff src", "git diff -U9 HEAD README.md", "git log -p -n 5 src"])
    denying.expect("deny", ["git diff .", "git diff --check", "git diff --name-only | xargs cat"])


def test_judging_a_git_command_writes_nothing(judge, project, outside):
    for target in (project / "README.md", outside / "notes.txt"):
        before = target.read_text()
        for command in (f"git diff --output={target}", f"git log -p --output {target}"):
            assert judge(deny=["Read(.env)"]).bash(command).decision == "ask"
        assert target.read_text() == before


@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.x.clean", "diff.x.textconv"])
def test_judging_never_runs_what_the_repository_configures(judge, project, key):
    (project / ".gitattributes").write_text("* filter=x diff=x\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    git(project, "config", key, f"touch {project}/ran; cat")
    (project / "README.md").write_text("TEXT of README.md\n")
    commands = ["git diff", "git log -p -Stext", "git grep text", "cat $(git ls-files)"]
    judge(deny=["Read(.env)"], allow=["Bash(git *)"]).expect("ask", commands)
    assert not (project / "ran").exists()


def test_find_is_denied_only_for_folders_that_it_does_not_leave_out(judge):
    denying = judge(deny=["Read(/src/a.py)"])
    form = "find {} -name '*.py' -not -path '{}' | xargs cat".format
    denying.expect("allow", [form(".", "./src/*"), form(".", "*/src/*")])
    denying.expect(
        "deny", [form(".", "./docs/*"), form(".", "src/*"), "grep -r --exclude-dir=/src x"]
    )


def test_a_pattern_may_sweep_up_the_name_of_a_denied_folder(judge):
    decisions = judge(deny=["Read(src/**)"]).decisions(["du -sh *", "ls src", "cat s*/a.py"])
    assert list(decisions.values()) == ["allow", "deny", "deny"]


def test_the_projects_rules_hold_in_a_worktree(judge, project):
    git(project, "add", ".")
    git(project, "commit", "-m", "first")
    git(project, "worktree", "add", worktree := data_folder() / "worktrees/one")
    working = judge(allow=["Edit(src/**)"], deny=["Read(/docs/x.md)"])
    working.cwd = worktree
    assert working.edit("src/a.py").decision == "allow"
    assert working.edit(".git").binding
    assert working.read("docs/x.md").decision == "deny"
    assert not working.policy.may_read(worktree / "docs/x.md")
    assert working.decisions(["git status", "grep -r x ."]) == {
        "git status": "allow",
        "grep -r x .": "deny",
    }


def test_the_sandbox_learns_which_existing_paths_are_denied(judge, project, outside):
    policy = judge(deny=["Read(.env)", f"Read(/{outside}/**)", "Edit(src/*.py)", "Read(no)"]).policy
    assert policy.denied_paths() == [outside, project / ".env"]
    assert set(policy.denied_paths(writes=True)) >= {project / "src/a.py", project / "src/b.py"}


def test_denying_the_read_tool_hides_the_project_but_not_the_system(judge, project):
    assert {path.parent for path in judge(deny=["Read"]).policy.denied_paths()} == {project}


def test_approved_edits_last_the_session_and_outside_reads_name_one_file(judge, outside):
    session = judge()
    edit, read = session.edit("src/a.py"), session.read(outside / "[a].txt")
    assert (edit.suggestions, edit.scope) == (("Edit(./**)",), "session")
    assert (read.suggestions, read.scope) == ((rf"Read(/{outside}/\[a].txt)",), "project")
    session.policy.remember(edit.suggestions + read.suggestions, "session")
    assert session.edit("docs/new.md").decision == "allow"
    assert session.read(outside / "[a].txt").decision == "allow"
    assert session.read(outside / "a.txt").decision == "ask"
    assert session.edit(".git/config").decision == "ask"
