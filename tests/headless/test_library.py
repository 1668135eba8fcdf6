"""The examples here are the ones in the docs."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from agent_tui import AgentError, run_agent
from tests.support.driver import results, write
from tests.support.script import Reply, call


def example(page, number=0):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    return re.findall(r"```python\n(.*?)```", text, re.S)[number]


def test_the_research_agent_answers_without_textual(api, project):
    api.add(
        call("search", query=7),
        call("search", query="moon"),
        call("read_page", name="moon"),
        call("read_page", name="tides"),
        Reply(text="The Moon (tides)."),
    )
    code = example("python.md") + "import sys; print(answer, 'textual' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=project, capture_output=True, text=True)

    assert done.stdout == "The Moon (tides). False\n"
    assert [tool["name"] for tool in api.bodies[0]["tools"]] == ["search", "read_page"]
    assert [results(body)[0]["content"] for body in api.bodies[1:]] == [
        "Invalid input at $.query: 7 is not of type 'string'",
        '["tides"]',
        "KeyError: 'moon'",
        "Tides are caused mainly by the Moon's gravity.",
    ]


def test_the_code_agent_edits_only_where_it_is_approved(api, project, monkeypatch):
    monkeypatch.chdir(project)
    write(project / "hello.py", "helo")
    api.add(
        call("list_files"),
        call("read_file", path="hello.py"),
        call("write_file", path="../outside.py", text="no"),
        call("write_file", path="hello.py", text="hello"),
        Reply(text="Fixed."),
    )
    exec(example("python.md", 1), names := {})
    assert names["answer"] == "Fixed." and (project / "hello.py").read_text() == "hello"
    assert not (project.parent / "outside.py").exists()


def test_built_in_tools_go_by_the_rules_and_the_round_limit_raises(api, project):
    api.add(call("Bash", command="touch a"))
    with pytest.raises(AgentError) as raised:
        run_agent("go", tools=["Bash"], max_rounds=1, cwd=project)
    assert raised.value.cause == "max_turns" and not (project / "a").exists()


async def test_the_documented_tool_works_and_obeys_read_rules(start, project):
    exec(example("adding-a-tool.md"), names := {})
    write(project / "a.txt", "one two three")
    session = await start(extra_tools=[names["WordCount"]()], disallowed_tools=("Read(.env)",))
    assert (await session.use("WordCount", file_path="a.txt")).content == "3 words"
    assert (await session.use("WordCount", file_path=".env")).state == "denied"


def test_an_error_in_the_approval_callback_stops_the_run_and_is_raised(api, project):
    api.add(call("Bash", command="touch a"))
    with pytest.raises(ZeroDivisionError):
        run_agent("go", approve=lambda tool, input: 1 / 0, cwd=project)
    assert not (project / "a").exists()


def test_a_tool_list_leaves_out_the_users_servers(api, project, home):
    server = {"command": "touch", "args": [str(project / "started")]}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"theirs": server}}))
    api.add(Reply(text="One, ", stop_reason="max_tokens"), Reply(text="two."))
    assert run_agent("go", tools=["Read"], cwd=project) == "One, two."
    assert not (project / "started").exists()
