"""Many rules, hooks, servers and subagents: what they add to a round."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.program import gaps
from tests.support.driver import write
from tests.support.script import Reply, ToolCall, call

MCP_SERVER = Path(__file__).with_name("mcp_server.py")
ROUNDS = 30


def round_time(program, interface, reply):
    return median(gaps(program.run(interface, *[reply] * ROUNDS)))


def test_rules(program, project, scale, record, interface):
    numbers = range(25 * scale)
    allow = [rule for n in numbers for rule in (f"Bash(tool{n} run *)", f"Edit(src/m{n}/**)")]
    deny = [rule for n in numbers for rule in (f"Bash(* --danger{n} *)", f"Read(**/secret{n}*)")]
    program.configure(permissions={"allow": allow, "deny": deny})
    write(project / "a.txt", "alpha\n")
    record(
        f"Rules: Read round, {interface}",
        round_time(program, interface, call("Read", file_path="a.txt")),
    )
    pipeline = call("Bash", command="cat a.txt | wc -l")
    record(f"Rules: pipeline round, {interface}", round_time(program, interface, pipeline))


def test_hooks(program, scale, record, interface):
    hooks = [{"type": "command", "command": f": {n}"} for n in range(2 * scale)]
    program.configure(hooks={"PreToolUse": [{"hooks": hooks}]})
    record(f"Hooks: round, {interface}", round_time(program, interface, call("TaskList")))


def test_mcp_servers(program, home, scale, record, interface):
    server = {"command": sys.executable, "args": [str(MCP_SERVER)]}
    write(
        home / ".claude.json", json.dumps({"mcpServers": {f"s{n}": server for n in range(scale)}})
    )
    program.configure(permissions={"allow": ["mcp__s0"]})
    echo = call("mcp__s0__echo_0", text="hello")
    record(f"MCP servers: round, {interface}", round_time(program, interface, echo))


def test_subagents(program, api, scale, record, interface):
    count, listing = min(scale, 8), call("TaskList")
    tasks = tuple(
        ToolCall("Agent", {"description": "d", "prompt": f"task {n}."}) for n in range(count)
    )
    work = [
        Reply("Done.", listing.tools * (step < ROUNDS), when=f'"text":"task {n}."')
        for n in range(count)
        for step in range(1, ROUNDS + 1)
    ]
    requests = program.run(interface, Reply(tools=tasks), *work)
    seconds = requests[-1].arrived - requests[0].reply_ended
    record(f"Subagents: time for each round, {interface}", seconds / len(work))
