"""Generated commands run in real bash, where every program is a stand-in that records its use.

No generated word holds a slash or `..`, and the only ways out of the project are links to a
folder beside it, so nothing can be written outside the test's own folder. Generated uses of `find`
only read, so they run the real programs.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui.permissions.shell.flow import Flow
from agent_tui.settings.rule_syntax import parse_rule

STAND_IN = """#!/bin/sh
printf '%s\\0' "${{0##*/}}" "$PWD" "$@" "<end>" >> '{log}'
"""
NAMES = ["README.md", "a.py", ".env", "notes.txt", "leak", "new", "config", "src", "up", "$f"]
FORMS = ["{}", "{}", "{}", "'{}'", '"{}"', "\\{}", "{}*", "{{x,{}}}", "$'{}'", "$(echo {})"]
WRAPPERS = [
    "",
    "",
    "",
    "timeout 5 ",
    "command ",
    "env ",
    "time ",
    "CI=1 ",
    "f=leak ",
    "! ",
    "eval ",
]
JOINTS = ["; ", " && ", " || ", " | ", "\n", " & ", " |& ", " # c\n", " &&\n"]
NESTS = [
    *("( {} )", "{{ {}; }}", "echo $({})", 'echo "$({})"', "echo `{}`", "cat <({})", "f=$({})"),
    *("if ok; then {}; fi", "if {}; then ok; else ok; fi", "for f in a.py leak; do {}; done"),
    *("for i in 1 2; do {}; done", "cat <<E\n{}\nE\n:", "cat <<'E'\n{}\nE\n:", "echo '{}'"),
    *("cat <<E && {}\nx\nE\n:", "cat <<E | {}\nx\nE\n:", "echo ${{u:-$({})}}", "bash -c '{}'"),
    *(
        "case a in a) {};; *) ok;; esac",
        "[ -f $f ] && {}",
        "cat - <<E 2>&1 | {}\nx\nE\n:",
        "{{ {}; }} > new",
    ),
]
NOISE = [*" \n\t\\'\"`$#(){}<>|&;=![]*-\r", "\\\n", "\\ ", "$(", "${", "<<E", "\nE\n", "é"]


def command_from(random, depth=2):
    def word():
        return random.choice(FORMS).format(random.choice(NAMES))

    shape = random.random()
    if depth and shape < 0.45:
        return random.choice(JOINTS).join(command_from(random, depth - 1) for _ in range(2))
    if depth and shape < 0.75:
        return random.choice(NESTS).format(command_from(random, depth - 1))
    simple = random.choice(
        [
            *(f"{program} {word()}" for program in ("cat", "cat", "ok", "echo", "echo")),
            *(f"cd {random.choice(['src', 'up', 'missing', '.git'])}", f"f={word()}"),
            *(random.choice(["evil", "'ev'il x", "$f", "f=evil"]), "cat README.md"),
        ]
    )
    redirection = random.choice([""] * 8 + [" 2>&1", f" > {word()}", f" < {word()}"])
    return random.choice(WRAPPERS) + simple + redirection


def damaged(random, command):
    for _ in range(random.choice([0, 0, 1, 1, 2, 3])):
        at = random.randrange(len(command) + 1)
        command = command[:at] + random.choice(NOISE) + command[at + random.randrange(2) :]
    return command


class Bench:
    def __init__(self, judge, project, outside):
        self.project, self.outside = project, outside
        self.programs, self.log = project.parent / "bin", project.parent / "log"
        self.programs.mkdir()
        for name in ("cat", "ok", "evil"):
            (self.programs / name).write_text(STAND_IN.format(log=self.log))
            (self.programs / name).chmod(0o755)
        for name in ("bash", "env", "timeout"):
            if real := shutil.which(name):
                (self.programs / name).symlink_to(real)
        (project / "up").symlink_to(outside)
        (project / "leak").symlink_to(outside / "notes.txt")
        (project / "src/README.md").symlink_to("../.env")
        self.judges = {
            "default": judge(allow=["Bash(ok *)"]),
            "acceptEdits": judge(mode="acceptEdits", allow=["Bash(ok *)"]),
            "bypass": judge(mode="bypassPermissions", deny=["Bash(evil *)", "Read(.env)"]),
        }
        self.before = self.files()

    def files(self):
        folders = (self.project, self.project / "src", self.project / ".git", self.outside)
        paths = (path for folder in (*folders, Path.home()) for path in folder.iterdir())
        return {p: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}

    def run(self, command):
        """The programs that ran, the files that `cat` was given, and those that changed."""
        self.log.write_bytes(b"")
        environment = {"PATH": str(self.programs), "HOME": os.environ["HOME"]}
        ended, held = os.pipe()  # its end waits for what the command left in the background
        options = {"cwd": self.project, "env": environment, "input": b"", "pass_fds": [held]}
        subprocess.run([self.programs / "bash", "-c", command], capture_output=True, **options)
        os.close(held)
        with open(ended) as pipe:
            pipe.read()
        records = os.fsdecode(self.log.read_bytes()).split("<end>\0")[:-1]
        uses = self.uses = [record.split("\0")[:-1] for record in records]
        read = [Path(cwd, arg) for name, cwd, *args in uses if name == "cat" for arg in args]
        after = self.files()
        written = {path for path in after if after[path] != self.before.get(path)}
        for path in written:
            path.write_bytes(self.before[path]) if path in self.before else path.unlink()
        return {use[0] for use in uses}, {p.resolve() for p in read if os.path.isfile(p)}, written

    def check_arguments(self, command):
        """Where we claim to know every argument, bash passed exactly those."""
        flow = Flow(command, str(self.project))
        foreseen = [[arg.value for arg in part.argv] for part in flow.commands]
        known = not any(
            None in argv or "/dev/stdin" in argv or "/dev/stdout" in argv for argv in foreseen
        )
        if known and not flow.doubts and "*" not in command:
            assert [use for use in self.uses if [use[0], *use[2:]] not in foreseen] == []

    def check(self, command):
        verdicts = {mode: judge.bash(command) for mode, judge in self.judges.items()}
        allowed = {mode for mode, verdict in verdicts.items() if verdict.decision == "allow"}
        read_only = verdicts["default"].read_only
        if not allowed and not read_only:
            return
        ran, read, written = self.run(command)
        assert "evil" not in ran
        self.check_arguments(command)
        if read_only:
            assert (ran - {"cat"}, written) == (set(), set())
        if "default" in allowed:
            assert written == set()
        if allowed & {"default", "acceptEdits"}:
            assert all(path.is_relative_to(self.project) for path in read | written)
            assert all(".git" not in path.parts for path in written)
        if "bypass" in allowed:
            assert self.project / ".env" not in read | written


@pytest.fixture
def bench(judge, project, outside):
    return Bench(judge, project, outside)


def examples(count):
    return settings(
        max_examples=count,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def test_the_stand_ins_record_what_runs_is_read_and_is_written(bench, project):
    assert bench.run("evil & cd src; cat README.md > new") == (
        {"evil", "cat"},
        {project / ".env"},
        {project / "src/new"},
    )


@examples(400)
@given(random=st.randoms(use_true_random=True))
def test_nothing_runs_or_is_touched_that_the_verdict_did_not_cover(bench, random):
    bench.check(damaged(random, command_from(random)))


FIND_TERMS = ["-name '*.py'", "-name '*.md'", "-iname '.E*'", "-type f", "-o", "!", "-print"]
FIND_TERMS += ["-not -path './src/*'", "-not -path '*/docs/*'", r"\( -name a.py -o -name '*.md' \)"]
FEEDS = ["{} | xargs cat", "{} -print0 | xargs -0 cat", "{} -exec cat {{}} +", "cat $({})"]
FEEDS += ["{} | sort | xargs grep -h .", r"{} -exec head -n 1 {{}} \;", "grep . $({} | head -9)"]


@pytest.fixture
def guarded(judge, project, outside):
    """Real programs run here, in a project where what is off limits says so."""
    for secret in (project / ".env", project / "src/b.py", outside / "notes.txt"):
        secret.write_text("off limits\n")
    (project / "docs/leak.txt").symlink_to(outside / "notes.txt")
    return judge(deny=["Read(.env)", "Read(/src/b.py)"])


@examples(300)
@given(
    root=st.sampled_from([".", ".", "src", "docs", "./", "docs src"]),
    terms=st.lists(st.sampled_from(FIND_TERMS), max_size=4),
    feed=st.sampled_from(FEEDS),
)
def test_names_from_find_never_lead_an_allowed_reader_off_limits(guarded, root, terms, feed):
    command = feed.format(" ".join(["find", root, *terms]))
    if guarded.bash(command).decision == "allow":
        done = subprocess.run(
            ["bash", "-c", command], cwd=guarded.cwd, input=b"", capture_output=True
        )
        assert b"off limits" not in done.stdout


@examples(200)
@given(command=st.text() | st.lists(st.sampled_from(NOISE + NESTS + JOINTS)).map("".join))
def test_any_text_gets_a_verdict(bench, command):
    assert bench.judges["bypass"].bash(command).findings


@examples(100)
@given(
    tool=st.sampled_from(["Bash", "Read", "Edit", "WebFetch", "Skill", "mcp__a"]),
    pattern=st.lists(st.sampled_from([*"/*?[]\\!^-~.: ()\n", "**", "a", "domain:"])).map("".join),
)
def test_any_rule_is_refused_or_can_be_applied(judge, tool, pattern):
    rule = f"{tool}({pattern})"
    try:
        parse_rule(rule, "ask")
    except ValueError:
        return
    ruled = judge(ask=[rule], allow=[rule])
    verdicts = [ruled.bash("cat a"), ruled.edit("a/b"), ruled.call(tool, host="a.a", name="a")]
    assert "deny" not in [verdict.decision for verdict in verdicts]
