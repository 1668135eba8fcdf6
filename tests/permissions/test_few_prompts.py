"""Commands on either side of the line, each run in real bash to see what it does."""

import os
import shutil
import subprocess

import pytest


@pytest.fixture
def bash(project, outside):
    def bash(command):
        done = subprocess.run(["bash", "-c", command], cwd=project, input=b"", capture_output=True)
        return (done.stdout + done.stderr).decode()

    bash("git add src README.md && git commit -m one")
    return bash


@pytest.fixture
def unasked(judge, bash):
    def unasked(command, **rules):
        verdict = judge(**rules).bash(command)
        assert (verdict.decision, verdict.read_only) == ("allow", True), verdict.findings
        return bash(command)

    return unasked


@pytest.mark.parametrize(
    "command",
    [
        "cd docs; cd $(git rev-parse --show-toplevel) && cat src/a.py",
        'cat "$(git rev-parse --show-toplevel)/src/a.py"',
        "find src -name '*.py' | xargs -I{} head -1 {}",
        "git ls-files -z src | xargs -0 -I {} grep text {}",
        "for f in $(find src -type f); do echo $f; cat $f | head -1; done",
        "for f in $(git ls-files '*.py' | sort); do grep -n text \"$f\"; done",
    ],
)
def test_listed_files_are_read_unasked_unless_one_is_denied(unasked, judge, command):
    assert "text of src/a.py" in unasked(command, deny=["Read(.env)"])
    assert judge(deny=["Read(a.py)"]).bash(command).decision == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "cd $(git rev-parse --show-toplevel)/.. && cat outside/notes.txt",
        "find src | xargs -I{} cat {}/../../outside/notes.txt",
        "find src | xargs -I{} cat {}/../../outside/notes.txt {}",
        "for f in $(find src); do cat $f/../../outside/notes.txt; done",
        "for f in ../outside/notes.txt $(find src); do cat $f; done",
        "for f in $(find src); do f=$(echo ../outside/notes.txt); cat $f; done",
        "for f in $(find src); do read f <<< ../outside/notes.txt; cat $f; done",
        "for f in $(find src); do echo ../outside/notes.txt | xargs cat $f; done",
        "for f in $(find docs/away/); do find src | cat $f; done",
    ],
)
def test_a_listed_name_that_is_changed_on_its_way_asks(judge, bash, command):
    assert "text of ../outside/notes.txt" in bash(command)
    assert judge().bash(command).decision == "ask"


def test_the_top_level_of_a_repository_that_git_refuses_is_unknown(judge, bash, home):
    command = "cd $(git rev-parse --show-toplevel) && pwd"
    assert str(home) in bash(f"echo [ >> .git/config; {command}")
    assert judge().bash(command).decision == "ask"


def test_fd_only_asks_to_run_something_or_look_outside(judge, unasked):
    judge().expect("allow", ["fd -H -e py . src", "fdfind -tf a src | xargs wc -l"])
    judge().expect("ask", ["fd -x rm", "fd -HX rm", "fd . ..", "fd -L", "fd --base-directory /"])
    for program in filter(shutil.which, ("fd", "fdfind")):
        assert unasked(f"{program} -e py a | xargs cat") == "text of src/a.py\n"


@pytest.mark.parametrize(
    ("command", "pin"), [("cargo --version", "rust-toolchain.toml"), ("go version", "go.mod")]
)
def test_a_version_query_asks_only_where_a_file_chooses_the_toolchain(
    judge, unasked, outside, project, monkeypatch, command, pin
):
    program, word = command.split()
    (outside / program).symlink_to(shutil.which("printf"))
    monkeypatch.setenv("PATH", str(outside), prepend=os.pathsep)
    assert word.strip("-") in unasked(command).lower()
    assert judge(mode="acceptEdits").bash(f"echo > {pin}; {command}").decision == "ask"
    (project / pin).touch()
    assert judge().bash(f"cd src && {command}").decision == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "echo $GH_TOKEN",
            'echo "a ${GH_TOKEN:-no}"',
            "echo ${u:-$GH_TOKEN}",
            "x=$DB_PASS; echo $x",
        ),
        *("cat <<E\n$GH_TOKEN\nE", "{ cat; } <<< $DB_PASS", "for x in $DB_PASS; do echo $x; done"),
        *(
            "printenv HOME DB_PASS",
            "env",
            "printenv",
            "set",
            "export",
            "env | grep GH",
            "declare -p",
        ),
        *("echo $api_key", "DB_PASS=x echo $DB_PASS", "false && DB_PASS=x; echo $DB_PASS"),
    ],
)
def test_showing_a_secret_variable_asks(judge, bash, monkeypatch, command):
    for name in ("GH_TOKEN", "DB_PASS", "api_key"):
        monkeypatch.setenv(name, "made-up")
    assert "made-up" in bash(command)
    assert judge().bash(command).decision == "ask"


def test_other_variables_and_allowed_commands_do_not_ask(judge, unasked):
    unasked("echo $PATH $PWD $OLDPWD $SSH_AUTH_SOCK $GIT_AUTHOR_NAME; printenv HOME; ps -ef")
    unasked("grep '$TOKEN' README.md; for key in $(ls); do echo $key; done; KEY=a; echo $KEY")
    assert judge(allow=["Bash(deploy *)"]).bash("deploy $TOKEN").decision == "allow"


def test_ps_runs_unasked_only_where_it_shows_no_environment(judge, bash, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "made-up")
    for options in ("aux", "-ef", "-efww", "-eo pid,args --sort=-rss", "-e -o args", "-Af"):
        assert judge().bash(f"ps {options}").decision == "allow"
        assert bash(f"ps {options} | grep -c 'GH_TOKEN=mad[e]'") == "0\n"
    judge().expect("ask", ["ps -eaux", "ps -e -x", "ps -eu", "ps -ef -o args", "ps -o environ"])


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
def test_git_asks_where_any_nested_repository_would_run_a_program(
    judge, bash, unasked, project, index
):
    bash(f"touch {'long' * 50}; git add -N long*; git init vendor/x")
    bash(f"git -C vendor/x commit --allow-empty -m x; git add vendor/x; git update-index {index}")
    if "split" not in index:
        assert "vendor/x" in unasked("git status")
    bash(f"git -C vendor/x config core.fsmonitor 'touch {project}/ran #'")
    judge().expect("ask", ["git status", "cd vendor/x && git status", "git -C vendor/x status"])
    copied = "cp -r vendor/x y && cd y && git status"
    assert judge(mode="acceptEdits").bash(copied).decision == "ask"
    bash("git status")
    assert (project / "ran").exists()


def test_an_included_config_is_judged_by_what_it_holds(judge, bash, unasked, project):
    bash("git config include.path ../.gitconfig; git config -f .gitconfig include.path '~/.work'")
    bash("git config -f ~/.work user.name Included")
    assert unasked("git config user.name") == "Included\n"
    bash("git config -f ~/.work core.fsmonitor 'touch ran #'; git status")
    assert (project / "ran").exists()
    assert judge().bash("git status").decision == "ask"


@pytest.mark.parametrize("path", ["../README.md", "a#b", "config"])
def test_an_include_that_is_editable_odd_or_endless_asks(judge, bash, path):
    bash(f"git config include.path '{path}'")
    assert judge().bash("git status").decision == "ask"


def test_a_partial_clone_asks_only_for_what_may_be_fetched(judge, bash, unasked, project):
    bash("echo new > src/a.py; git commit -am two; git config uploadpack.allowFilter true")
    bash(f"git clone --filter=blob:none file://{project} part; echo edit >> part/src/a.py")
    assert judge().bash("git -C part status").decision == "ask"  # its fetch would run git here
    bash("git -C part remote set-url origin https://127.0.0.1:1/x")
    printed = unasked("cd part; git status; git log --oneline; git diff HEAD src; git branch")
    assert "+edit" in printed and "127.0.0.1" not in printed
    for command in ("show HEAD~:src/a.py", "log -p", "log --stat", "diff HEAD~", "blame src/a.py"):
        assert "127.0.0.1" in bash(f"git -C part {command}")
        assert judge().bash(f"git -C part {command}").decision == "ask"
    bash("git -C part config core.sshCommand evil")
    assert judge().bash("git -C part status").decision == "ask"
