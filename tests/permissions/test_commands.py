"""Which commands run unasked."""

import subprocess

import pytest

from agent_tui.system.process import system_program

EVERYDAY = r"""
ls -la
ls src/*.py docs/
ls -R
pwd && whoami; date +%F
cat README.md | head -n 20 | tail -5
cat -n src/{a,b}.py 2>&1
cat < README.md 2>/dev/null || true
wc -l src/*.py | sort -rn | uniq -c
grep -rn "def main" --include='*.py' .
grep -E '^/api/(users|posts)' src/a.py
grep -A3 -e /etc -e "a b" README.md
grep -c foo$ README.md
grep "foo$" README.md
grep -R x src
rg -n --glob '!*.lock' -t py "class \w+" src
rg --files | head
find . -name '*.py' -not -path './.git/*' -type f
find src \( -name '*.py' -o -name '*.md' \) -print
find . -name '*.py' | xargs wc -l
find src -type f -print0 | xargs -0 grep -n TODO 2>/dev/null
grep -rl text src | sort | xargs cat
git ls-files | grep -v lock | xargs wc -l
rg -l text | xargs head -n 3
wc -l $(find src -name '*.py') | tail -1
grep -n text $(git ls-files '*.py' | head -3)
git diff --name-only | xargs wc -l
find . -name '*.py' -exec grep -Hn text {} +
find src -type f -exec ls -lh {} \; 2>/dev/null
awk '{print $1 " | " $2} NR>20 {exit}' README.md
git -c color.ui=false diff $(git merge-base main HEAD)..HEAD
git symbolic-ref --short HEAD
pgrep -fl node; lsof -i :3000
sed -n '10,20p' src/a.py
sed -n '/^def /,/^$/p;$=' src/a.py
sed -E 's/[[:space:]]+$//; s|a/b|c|g' README.md
awk -F: 'NR>=2 && $3 > 10 {print $1}' README.md
jq -r --arg v 1 '.scripts | keys[]' README.md
cut -d / -f 1 README.md | tr / _
diff -u src/a.py src/b.py
diff <(sort src/a.py) <(sort src/b.py)
git status --short
git --no-pager log --oneline -n 5 main..HEAD -- src
git diff HEAD~1 --stat
git -C src show HEAD:README.md
git log -1 --format='%h %s' @{u}
git branch -a; git branch --show-current; git remote -v; git stash list; git tag -l 'v*'
git blame -L 1,5 src/a.py
git rev-parse HEAD^{tree}
git config --get user.name
cd src && cat a.py ../README.md
cd src; ls; cd ..; cat README.md
cd "$(pwd)/src" && ls
(cd src && ls) && cat README.md
for f in src/*.py; do echo "== $f"; head -3 "$f"; done
f=src/a.py; sed -n 1p $f
if [ -f README.md ]; then cat README.md; else echo none >&2; fi
[[ -d src && -f README.md ]] && echo yes
test -n "$USER" && echo "$USER has $(ls | wc -l) files, `pwd`, ${X:-no} $? $((1 + 2))"
ls | while IFS= read -r line; do echo "$line"; done
timeout 5 nice -n 10 cat README.md
LC_ALL=C sort README.md
/bin/ls
command -v python3 || which python
python3 --version
ps aux | grep python
printf '%s\n' a b
cat <<'EOF' | wc -l⏎$(rm -rf x) `rm x`⏎EOF
cat <<EOF⏎hello $USER⏎EOF
cat - <<'EOF' 2>&1 | tail⏎text⏎EOF
grep x <<< "some text"
# a comment⏎ls # and another; rm x
ls \⏎  -l
echo 'a; rm x' "b && rm x" c\;d
echo "two⏎lines $HOME"
set -euo pipefail; ls
case "$USER" in a|b*) ls;; *) pwd;; esac
"""


def test_everyday_reading_never_asks(judge):
    judge().expect("allow", EVERYDAY)


def test_everyday_reading_is_read_only_and_not_destructive(judge):
    verdicts = {c: judge().bash(c) for c in judge().decisions(EVERYDAY)}
    assert [c for c, v in verdicts.items() if not v.read_only or v.destructive] == []


WRITES_OR_RUNS = r"""
echo x > new.txt
cat README.md >> docs/x.md
ls &> out
ls >& out
ls 2> out
> README.md
{ ls; } > out
echo x 1< README.md > /dev/stdout
cat <<EOF > out⏎x⏎EOF
ls | tee out
find . -exec rm {} \;
find . -delete
find . -fprint out
find . -exec cat {} \; -exec evil {} \;
find . -delete -exec cat {} +
find . -exec sort -o out {} +
sort $(find src)
awk '{ print ";" > "out" }' README.md
awk '{ print; print /;/ > "out" }' README.md
git symbolic-ref HEAD refs/heads/other
git log --remerge-diff
find . $ACTION
sort -o out README.md
sort -uo out README.md
sort --out=out README.md
sort --compress-program=evil README.md
sort $(echo -o out) README.md
uniq README.md out
uniq src/*.py
xxd README.md out
tree -o out
file -C
sed -i s/a/b/ README.md
sed -n 'w out' README.md
sed 's/a/b/w out' README.md
sed 's/a/b/e' README.md
sed '1e evil' README.md
sed 's/[/]/p/w out' README.md
sed -f script README.md
sed p README.md -i
awk 'BEGIN { system("evil") }'
awk '{ print > "out" }' README.md
awk '{ print | "evil" }' README.md
awk -f program README.md
rg --pre evil x
rg -z x
date -s tomorrow
hostname evil
git -c core.pager=evil log
git --exec-path=. status
git --git-dir=x log
git log --output=out
git diff --outp=out
git diff --ext-diff
git grep -Oevil x
git grep --open-files=evil x
git branch new
git branch -D old
git tag v1
git stash
git remote add a b
git config user.name x
git reflog expire --all
git log $OPTIONS
GIT_EXTERNAL_DIFF=evil git diff
LD_PRELOAD=evil.so ls
env PATH=. ls
PATH=.; ls
for PATH in .; do ls; done
read PATH; ls
printf -v PATH .; ls
printf '%n' PATH
export X=1
./ls
bin/cat README.md
sudo ls
bash -c ls
ls() { evil; }; ls
echo $(evil)
echo "`evil`"
cat <(evil)
x=$(evil)
ls > >(evil)
cat <<EOF⏎$(evil)⏎EOF
cat <<EOF⏎`evil`⏎EOF
echo ${x:-$(evil)}
x='a[$(evil)]'; echo $((x))
x='a[$(evil)]'; [[ $x -eq 1 ]]
x='$(evil)'; echo ${x@P}
x='a[$(evil)]'; echo ${!x}
x='a[$(evil)]'; echo ${HOME:x}
OPTIND='a[$(evil)]'
test -v 'a[$(evil)]'
[ a > out ]
ls⏎\evil
ls & evil
ls\⏎evil
echo a\ #; evil
echo `echo \`evil\``
$CMD
time { evil; }
ls "unfinished
cat README.md | xargs sort
"""


def test_anything_that_writes_or_runs_something_asks(judge):
    judge().expect("ask", WRITES_OR_RUNS)
    assert [c for c in judge().decisions(WRITES_OR_RUNS) if judge().bash(c).read_only] == []


def test_reading_outside_the_project_asks(judge):
    judge().expect(
        "ask",
        r"""
        cat ../outside/notes.txt
        cat src/../../outside/notes.txt
        cat docs/away/notes.txt
        cat docs/away/../outside/notes.txt
        cat docs/*/notes.txt
        cat {README.md,../outside/notes.txt}
        echo ../outside/*
        for f in ../outside/*; do echo $f; done
        cat $(find src; echo ../outside/notes.txt)
        cat $(find src)/../../outside/notes.txt
        find src | cat $FILE
        find src | xargs cat $(find ../outside)
        find src -exec cat ../outside/notes.txt {} +
        find src -exec cat "$FILE" \;
        find src -exec cat {}/../../outside/notes.txt \;
        find docs -exec ls {} \;
        cat ~/notes ~root/x
        cat $HOME/notes
        cat "$FILE"
        cat $(echo ../outside/notes.txt)
        cat < ../outside/notes.txt
        f=README.md; f=../outside/notes.txt; cat $f
        f=../outside/notes.txt; false && f=README.md; cat $f
        f=../outside/notes.txt; (f=README.md); cat $f
        f=../outside/notes.txt; f=README.md cat $f
        f=README.md; read f; cat $f
        f=README.md; for i in 1 2; do cat $f; f=../outside/notes.txt; done
        f='README.md ../outside/notes.txt'; cat $f
        ls ..
        find / -name x
        grep -f ../outside/notes.txt README.md
        grep -R x docs
        diff -r docs src
        rg -L x
        git diff ../outside/notes.txt README.md
        git -C ../outside log
        wc --files0-from=README.md
        jq -n 'import "x" as $x; $x'
        sed 'r ../outside/notes.txt' README.md
        echo ../outside/notes.txt | xargs cat
        find src -printf '../outside/notes.txt\n' | xargs cat
        find src | sed 's,.*,../outside/notes.txt,' | xargs cat
        find src | xargs cat <<< ../outside/notes.txt
        cat /proc/self/cwd/README.md
        cat < /dev/tcp/127.0.0.1/1
        """,
    )


def test_cd_changes_what_later_paths_mean(judge):
    judge().expect(
        "ask",
        """
        cd .. && ls
        cd && ls
        cd docs && cat away/notes.txt
        cd docs/away/.. && ls outside
        cd missing; cat ../README.md
        cd missing || cat ../README.md
        cd src | cat ../README.md
        cd src & cat ../README.md
        (cd src); cat ../README.md
        nice cd src && cat ../README.md
        true || cd src; cat ../README.md
        ! cd missing && cat ../README.md
        if false; then cd src; fi; cat ../README.md
        cd src; for i in 1 2; do cd ..; done; ls
        cd "$X" && cat README.md
        cd src; cd -; cat ../README.md
        """,
    )
    judge(deny=["Read(/docs/x.md)"]).expect("deny", ["cd docs && cat x.md"])


def test_a_file_named_like_an_option_is_judged_as_one(judge, project):
    assert judge().bash("cd src && sort *").decision == "allow"
    (project / "src/--output=x").touch()
    assert judge().bash("cd src && sort *").decision == "ask"


def test_xargs_asks_where_a_listed_name_would_split_or_lead_outside(judge, project, outside):
    (project / "src/a ..").touch()
    (project / "docs/notes").symlink_to(outside / "notes.txt")
    subprocess.run(["git", "add", "."], cwd=project, check=True)
    listers = ["find src", "find docs", "git ls-files src", "git ls-files docs/notes"]
    for form in ("{} | xargs cat", "cat $({})"):
        judge().expect("ask", [form.format(lister) for lister in listers])
    assert judge().bash("find docs -exec cat {} +").decision == "ask"
    whole = ["find src -exec cat {} +", "find src -print0 | xargs -0 cat"]
    judge().expect("allow", [*whole, "git ls-files -z src | xargs -0 cat"])


def test_a_listed_name_that_bash_would_take_for_a_pattern_asks(judge, project):
    (project / ".en?").touch()
    assert judge(deny=["Read(.env)"]).bash("cat $(find . -name '*\\?')").decision != "allow"
    (project / "src/[a].py").touch()
    assert judge().bash("cat $(find src)").decision == "ask"


def test_a_dot_star_is_judged_by_what_this_bash_makes_of_it(judge, project):
    argv = [system_program("bash"), "-c", "echo .*"]
    names = subprocess.run(argv, cwd=project, capture_output=True, text=True).stdout.split()
    assert judge().bash("ls -d .*").decision == ("ask" if ".." in names else "allow")


def test_accept_edits_runs_file_commands_inside_the_project_only(judge):
    accepting = judge(mode="acceptEdits")
    accepting.expect(
        "allow",
        """
        mkdir -p a/b && touch a/b/c
        cp README.md docs/ && mv src/a.py src/c.py
        rm -rf src
        sed -i 's/a/b/g' src/*.py
        echo x > new.txt; ls | tee -a log
        cat > new.py <<'EOF'⏎print(1)⏎EOF
        """,
    )
    accepting.expect(
        "ask",
        """
        touch ../outside/new
        echo x > docs/away/new
        cp ../outside/notes.txt .
        cp README.md ../outside
        cp -t ../outside README.md
        cp src/.mcp.json .
        cp -r src/. .
        mv docs moved && cat moved/away/notes.txt
        rm -r src; cd src; rm ../notes
        rm -rf .
        rm -rf .git
        rm "$X"
        touch ./--output=x; sort *
        sed -i 'w ../outside/x' README.md
        ln -s ../outside link
        chmod +x README.md
        python3 x.py
        """,
    )


@pytest.mark.parametrize(
    "config",
    [
        "[core]\n\tfsmonitor = evil",
        "[diff] external=evil",
        '[diff "x"]\n\ttextconv = evil',
        '[filter "x"]\n\tclean = evil',
        '[a "worktree = ../../../"] [core] fsmonitor = evil',
        '[filter "x"]\n\tclean = git-lfs fetch',
        "[core]\n\tworktree = ../../../elsewhere",
        "\ufeff[include]\n\tpath = ../other",
    ],
)
def test_git_asks_where_the_repository_configures_a_program(judge, project, config):
    (project / ".git/config").write_text(config + "\n")
    verdict = judge().bash("git status")
    assert (verdict.decision, verdict.read_only) == ("ask", False)


def test_git_does_not_ask_over_everyday_config(judge, project):
    (project / ".git/config").write_text(
        '[core]\n\tfsmonitor = true\n\thooksPath = .husky\n[filter "lfs"]\n'
        "\tclean = git-lfs clean -- %f\n\tprocess = git-lfs filter-process\n"
    )
    assert judge().bash("git status").decision == "allow"


def test_git_asks_where_a_submodule_configures_a_program(judge, project):
    (project / ".gitmodules").write_text('[submodule "libs/a"]\n\tpath = libs/a\n')
    (project / ".git/modules/libs").mkdir(parents=True)
    store = project / ".git/modules/libs/a"
    subprocess.run(["git", "init", "-q", "--separate-git-dir", store, project / "libs/a"])
    with (store / "config").open("a", buffering=1) as config:
        config.write("[core]\n\tworktree = ../../../../libs/a\n")
        assert judge().bash("git status").decision == "allow"
        config.write("\tfsmonitor = evil\n")
        assert judge().bash("git status").decision == "ask"


def test_git_asks_where_a_damaged_repository_would_send_it_to_another(judge, project):
    (project / "src/.git").mkdir()
    (project / "src/.git/HEAD").write_text("ref: refs/heads/main\n")
    assert judge().bash("cd src && git status").decision == "ask"


def test_git_asks_in_a_folder_made_to_look_like_a_repository(judge, project):
    (project / "src/HEAD").write_text("ref: refs/heads/main\n")
    assert judge().bash("cd src && git status").decision == "ask"


def test_a_program_that_earlier_exports_changed_is_not_read_only(judge):
    assert judge().bash("ls; git status", redefined=frozenset({"cat"})).decision == "allow"
    assert judge().bash("ls; git status", redefined=frozenset({"git"})).decision == "ask"
    assert judge().bash("ls", redefined=frozenset({"*"})).decision == "ask"


def test_a_program_that_the_project_puts_on_the_path_is_neither_trusted_nor_run(
    judge, project, monkeypatch
):
    monkeypatch.setenv("PATH", str(project / "src"), prepend=":")
    (project / "src/git").write_text(f"#!/bin/sh\n: > {project}/ran\n")
    (project / "src/git").chmod(0o755)
    decisions = judge(deny=["Read(.env)"]).decisions(["ls", "git diff"])
    assert decisions == {"ls": "allow", "git diff": "ask"}
    assert not (project / "ran").exists()


def test_commands_that_lose_work_are_marked_destructive(judge):
    losing = [
        *("rm x", "sudo rm -rf x", "ls | xargs rm", "find . -delete", "echo > README.md"),
        *("cp src/a.py src/b.py", "git reset --hard", "git clean -fd", "git push -f", "kill 1"),
        *("git checkout -- .", "git restore src", "git branch -D x", "git stash drop"),
    ]
    keeping = [
        *("echo > new", "echo >> README.md", "mv src/a.py src/c.py", "git clean -n", "git push"),
        *("git checkout -b fix-f", "git restore --staged .", "pytest", "echo rm", "git reset"),
    ]
    assert [c for c in losing + keeping if judge().bash(c).destructive] == losing


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "$(" * 3000 + ")" * 3000,
        "(" * 4000 + "ls" + ")" * 4000,
        "{ " * 1500 + "ls" + "; }" * 1500,
        "echo " + "x" * 10_000_000,
        "echo " + "{a,b}" * 100 + " > out",
        "for a in 1 2 3 4 5 6; do " * 20 + "ls" + "; done" * 20,
        "a|" * 20_000,
        "a)" * 20_000,
        "eval " * 1000 + "ls",
        "sudo " * 1000 + "ls",
        "a=x; " + "a=$a$a; " * 100 + "cat $a",
        "sed 's/" + "[" * 5000 + "' x",
    ],
    ids=lambda command: command[:12],
)
def test_huge_or_deeply_nested_shell_asks(judge, command):
    assert judge().bash(command).decision == "ask"


def test_a_long_chain_is_judged_to_its_end(judge):
    assert judge().bash("ls && " * 1500 + "ls").decision == "allow"
    assert judge(deny=["Bash(rm *)"]).bash("ls | " * 1500 + "rm x").decision == "deny"
