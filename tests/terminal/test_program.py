"""The installed program, in a real pseudo-terminal."""

import asyncio
import json
import os
import re
import signal

import pytest

from tests.mcp.entries import odd
from tests.support import procs
from tests.support.script import Reply, call
from tests.support.shell import gone

PATIENCE = 40


def assert_restored(terminal):
    def still_on():
        last = terminal.output.rfind
        return [m for m in (1049, 1000, 1004, 2004) if last(b"?%dl" % m) <= last(b"?%dh" % m)]

    terminal.poll(lambda _: not still_on(), PATIENCE)
    assert still_on() == []
    assert not terminal.is_raw


def test_a_session_from_the_first_key_to_the_command_that_resumes_it(run, api, project):
    api.add(call("Bash", command="touch made"), Reply(text="It is made."))
    terminal = run("--settings", '{"ui": {"kitty_keyboard": false}}')
    terminal.send("make 中文")  # before the program has started
    terminal.wait_for("› make 中 ?文")
    terminal.send("\r\x1b[O")  # then the window loses focus
    terminal.wait_for("Bash needs approval|always")
    while not terminal.poll(lambda text: "It is made." in text, 0.6):
        assert (project / "made").exists() or terminal.send("y")
    terminal.send("\x03\x03\x03")
    terminal.wait_for(r"Cost \$0\.\d+\. Resume with: agent-tui -r \S+")
    assert terminal.process.wait(PATIENCE) == 0
    assert_restored(terminal)
    assert b"\x1b]9;agent-tui: Bash needs approval: touch made\x07\x07" in terminal.output
    assert b"\x1b[>" not in terminal.output

    resumed = run(*re.search(r"agent-tui (-r \S+)", terminal.screen.text)[1].split())
    resumed.wait_for("It is made.")


def test_pastes_never_submit_and_the_editor_gets_all_of_them(run, api, project):
    terminal = run(EDITOR="sh -c 'cp $0 draft; echo edited > $0'")
    terminal.wait_for("›")
    terminal.send("one\rtwo\r")  # from a terminal that does not mark pastes
    terminal.wait_for("› one\n +two")
    terminal.send("\x1b\r\x1b[200~" + "0123456\x1b[\r" * 1_000_000 + "\x1b[201~")
    terminal.wait_for(r"\[Pasted #1: 1,000,000 lines\]")
    terminal.send("\x07")
    terminal.wait_for("› edited")
    assert (project / "draft").read_text() == "one\ntwo\n\n" + "0123456\x1b[\n" * 1_000_000
    assert api.requests == []


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGQUIT", "a closed terminal"])
def test_no_child_outlives_the_program(run, api, ending):
    servers = json.dumps({"mcpServers": {"odd": odd()}})
    terminal = run(
        "--permission-mode",
        "bypassPermissions",
        "--mcp-config",
        servers,
        "--",
        "/mcp reconnect odd",
    )
    terminal.wait_for("odd .*connected")
    api.add(
        call("mcp__odd__echo", stubborn=True),
        call("Bash", command="trap '' TERM; sleep 600", run_in_background=True),
        call("Bash", command="echo up$((1+1)); sleep 600"),
    )
    terminal.send("begin")
    terminal.wait_for("› begin")
    terminal.send("\r")
    terminal.wait_for("up2")
    while sum(p.name() == "sleep" for p in procs.tree(terminal.process.pid)) < 3:
        assert terminal.process.poll() is None
        terminal.watch(0.05)
    children = procs.tree(terminal.process.pid)[1:]
    if number := getattr(signal, ending, None):
        terminal.process.send_signal(number)
        assert terminal.process.wait(PATIENCE) == 128 + number
        assert_restored(terminal)
    else:
        terminal.hang_up()
        assert terminal.process.wait(PATIENCE) == 128 + signal.SIGHUP
    assert asyncio.run(gone(*(child.pid for child in children)))


def test_without_credentials_the_demo_is_offered_and_ctrl_z_suspends(run):
    terminal = run(ANTHROPIC_API_KEY=None, ANTHROPIC_BASE_URL=None)
    terminal.wait_for("Try the demo")
    drawn = len(terminal.output)
    terminal.send("\x1b[Z")
    assert terminal.poll(lambda _: b"Try the demo" in terminal.output[drawn:], PATIENCE)
    terminal.send("\r")
    terminal.wait_for("(?s)› add pagination.*scripted demo")
    terminal.send("\x1a")
    os.waitpid(terminal.process.pid, os.WUNTRACED)
    assert_restored(terminal)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.send("!")
    terminal.wait_for("(?s)› add pagination.*!.*scripted demo")


def test_a_session_that_cannot_start_says_why_on_a_restored_terminal(run):
    terminal = run("--model", "[b]mystery", "--max-budget-usd", "1")
    assert terminal.process.wait(PATIENCE) == 2
    terminal.wait_for(r"agent-tui: .*\[b\]mystery")
    assert_restored(terminal)


def test_the_mouse_can_be_left_to_the_terminal(run):
    terminal = run()
    terminal.wait_for("›")
    terminal.send("/mous")
    terminal.wait_for("Leave the mouse to the terminal")
    assert terminal.output.rfind(b"?1000h") > terminal.output.rfind(b"?1000l")
    terminal.send("\r")
    terminal.wait_for("The mouse is the terminal's")
    assert terminal.output.rfind(b"?1000l") > terminal.output.rfind(b"?1000h")


def test_chinese_input_arrives_through_the_kitty_protocol(run):
    terminal = run()
    terminal.wait_for("›")
    assert b"\x1b[>" in terminal.output
    terminal.send("中\x1b[32;;25991:23383u")  # an input method commits two characters on Space
    terminal.wait_for("› 中 ?文 ?字")
