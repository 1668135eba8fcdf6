"""The installed program, as a script runs it. Each start pays for the SDK's import, so few do."""

import json
import os
import signal
import subprocess
import sys

import pytest

from agent_tui.cli.arguments import make_parser, recover_prompt
from tests.support.driver import texts, write
from tests.support.script import Reply, call


@pytest.fixture
def run(project, api):
    def run(*args, **options):
        options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
        return subprocess.run(
            ["agent-tui", *args], cwd=project, capture_output=True, text=True, **options
        )

    return run


def test_text_from_a_prompt_and_piped_input_then_continue(run, api):
    api.add(Reply(text="First."), Reply(text="Second."))
    first = run("-p", "explain", input="the piped log\n")
    assert (first.returncode, first.stdout, first.stderr) == (0, "First.\n", "")
    assert run("-p", "--continue", input="more").stdout == "Second.\n"
    assert texts(api.bodies[1])[-3:] == ["explain\n\nthe piped log", "First.", "more"]


def test_a_silent_pipe_does_not_hang_and_denials_are_reported(run, api, project):
    api.add(call("Bash", command="touch a"), Reply(text="I could not."))
    reading, writing = os.pipe()
    done = run("-p", "go", "--output-format", "json", stdin=reading)
    os.close(reading), os.close(writing)

    result = json.loads(done.stdout)
    assert done.returncode == 0 and "Denied Bash(touch a)" in done.stderr
    assert (result["subtype"], result["result"], result["num_turns"]) == (
        "success",
        "I could not.",
        2,
    )
    assert [d["tool_input"] for d in result["permission_denials"]] == [{"command": "touch a"}]
    assert result["total_cost_usd"] == pytest.approx(0.0088) and not (project / "a").exists()


def test_stream_json_has_the_shapes_that_scripts_parse(run, api):
    api.add(call("Agent", description="d", prompt="p"), Reply(text="Report."))
    done = run("-p", "go", "--output-format", "stream-json", "--verbose", "--max-turns", "1")

    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["type"] for line in lines] == [
        "system",
        "assistant",
        "assistant",
        "user",
        "result",
    ]
    assert (
        all(line["session_id"] and line["uuid"] for line in lines) and "Read" in lines[0]["tools"]
    )
    use = lines[1]["message"]["content"][0]["id"]
    assert [line["parent_tool_use_id"] for line in lines[1:4]] == [None, use, None]
    assert (lines[-1]["subtype"], done.returncode) == ("error_max_turns", 3)


def test_a_failure_exits_with_one(run, api):
    api.add(Reply(status=401, error_message="bad \x1b[2J key"))
    done = run("-p", "go")
    assert (done.returncode, done.stdout) == (1, "") and "HTTP 401: bad  key" in done.stderr


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-p"], "needs a prompt"),
        (["go"], "needs a terminal"),
        (["-p", "go", "--max-turns", "0"], "above 0"),
        (["-p", "go", "--tools", "Raed"], "--tools names Raed"),
        (["-p", "go", "--resume", "nothing"], "No session matches"),
        (["-p", "go", "--settings", "{broken"], "not valid JSON"),
        (["-p", "go", "--model", "mystery", "--max-budget-usd", "1"], "price of mystery"),
    ],
)
def test_bad_usage_exits_with_two_and_names_the_cause(run, args, cause):
    done = run(*args)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


def test_an_unwritable_data_folder_is_explained(run, home):
    write(home / ".local/share", "a file, not a folder")
    done = run("-p", "go")
    assert done.returncode == 1 and "--no-session-persistence" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGQUIT])
def test_a_signal_leaves_no_child(api, project, number):
    os.mkfifo(project / "pid")
    api.add(call("Bash", command="echo $$ > pid; sleep 60"))
    argv = ["agent-tui", "-p", "go", "--dangerously-skip-permissions"]
    with subprocess.Popen(argv, cwd=project, stdin=subprocess.DEVNULL) as process:
        child = int((project / "pid").read_text())
        process.send_signal(number)
    assert process.returncode == 128 + number
    with pytest.raises(ProcessLookupError):
        os.kill(child, 0)


def test_the_demo_needs_no_key_and_its_tests_fail_then_pass(run, api):
    env = {name: value for name, value in os.environ.items() if name != "ANTHROPIC_API_KEY"}
    done = run("--demo", "-p", "--verbose", "--allowedTools", "Edit,Bash", env=env)
    calls = [line.split()[1].partition("(")[0] for line in done.stderr.splitlines()]
    assert calls == ["Grep", "Read", "Read", "Edit", "Bash", "Edit", "Edit", "Bash"]
    assert "all three tests pass" in done.stdout and api.requests == []


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_version_and_help_import_nothing_heavy(flag):
    code = "from agent_tui.cli.main import main; main()"
    argv = [sys.executable, "-X", "importtime", "-c", code, flag]
    done = subprocess.run(argv, capture_output=True, text=True, check=True)
    assert "agent-tui" in done.stdout
    assert not any(f" {name}" in done.stderr for name in ("textual", "anthropic", "msgspec"))


@pytest.mark.parametrize(
    ("argv", "prompt", "allowed"),
    [
        (["-p", "--allowedTools", "Read", "fix it"], "fix it", ["Read"]),
        (["--allowedTools", "Bash(git log *)", "Edit", "Fix (it)", "-p"], "Fix (it)", None),
        (["-p", "--allowedTools", "Read", "Edit, Bash(ls *) mcp__a-b__*"], None, None),
        (["-p", "go", "--allowedTools", "Read", "not a rule"], "go", ["Read", "not a rule"]),
        (["-p", "--allowedTools", "Read", "Fix(It"], "Fix(It", ["Read"]),
        (["-p", "--tools", "", "/review"], "/review", []),
        (["-p", "--add-dir", "a", "b", "look there"], "look there", []),
        (["-p", "--mcp-config", "a.json", '{"a": 1}'], None, []),
        (["-p", "-r", "abc", "go on"], "go on", []),
    ],
)
def test_a_prompt_is_found_after_a_flag_that_takes_a_list(argv, prompt, allowed):
    recover_prompt(args := make_parser().parse_args(argv))
    assert args.prompt == prompt and allowed in (None, args.allowed)


def test_a_piped_prompt_can_call_a_skill_and_an_unwritable_output_is_reported(api, project):
    write(project / ".claude/commands/review.md", "Review $1.")
    api.add(Reply(text="Fine."))
    with open(write(project / "out", ""), "rb") as unwritable:
        argv, pipes = ["agent-tui", "-p"], {"stdout": unwritable, "stderr": subprocess.PIPE}
        done = subprocess.run(argv, cwd=project, input=b"/review a.py\n", **pipes)
    assert texts(api.bodies[0])[-1] == "Review a.py."
    assert done.returncode == 1 and b"output cannot be written" in done.stderr


@pytest.mark.skipif(os.geteuid() == 0, reason="modes do not bind root")
def test_a_read_only_data_folder_is_explained_and_its_remedy_works(run, api, home):
    (home / ".local/share/agent-tui").mkdir(0o500, parents=True)
    done = run("-p", "go")
    assert done.returncode == 1 and "Permission denied" in done.stderr
    api.add(Reply(text="Done."))
    assert run("-p", "go", "--no-session-persistence").stdout == "Done.\n"


def test_a_command_cannot_reach_the_terminal_that_we_run_in(api, project):
    probe = "[ -t 0 ] || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal"
    api.add(call("Bash", command=probe), Reply(text="Done."))
    in_terminal = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
    argv = ["agent-tui", "-p", "go", "--dangerously-skip-permissions"]
    near, far = os.openpty()
    subprocess.run([sys.executable, "-c", in_terminal, *argv], cwd=project, stdin=far, check=True)
    os.close(near), os.close(far)
    assert api.bodies[-1]["messages"][-1]["content"][0]["content"] == "no input\nno terminal"
