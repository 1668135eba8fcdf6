"""Rows that are written straight to the terminal leave what a full redraw would."""

import re

from tests.support.script import Reply

PATIENCE = 40
TOAST, MENU = "There is no request 99", "See the exact requests"


def last_line(screen):
    return max(map(int, re.findall(r"line (\d+) ", screen)), default=0)


def scrolls_beneath(terminal, cover):
    terminal.wait_for(cover)
    later = last_line(terminal.screen.text) + 3
    return terminal.poll(lambda text: cover in text and last_line(text) > later, PATIENCE)


def test_a_streamed_reply_beneath_a_toast_and_a_menu_ends_as_after_a_redraw(run, api):
    lines = (f"- line {n} of **中文** `{'x' * (n * 7 % 90)}`\n" for n in range(1, 3000))
    api.add(
        Reply(text="".join(lines), delta_chars=60, deltas_per_second=30),
        Reply(
            text="| a | b |\n|---|---|\n| 1 | 2 |\n\n```py\nx = 1\n```\n\nThe end.", delta_chars=3
        ),
    )
    terminal = run("go")
    assert terminal.poll(lambda text: last_line(text) > 40, PATIENCE)
    terminal.send("/raw")
    assert scrolls_beneath(terminal, MENU)
    terminal.send(" 99")
    terminal.wait_for("› /raw 99")
    terminal.send("\r")
    assert scrolls_beneath(terminal, TOAST)
    assert terminal.poll(lambda text: TOAST not in text, PATIENCE)
    terminal.send("\x1b")
    terminal.wait_for("Interrupted")
    terminal.send("more")
    terminal.wait_for("› more")
    terminal.send("\r")
    terminal.wait_for("The end")
    assert terminal.poll(lambda text: "Esc" not in text, PATIENCE)
    terminal.send("at rest")
    terminal.wait_for("› at rest")
    terminal.send("\x1b[D!")  # once this is drawn, so is all that came before
    terminal.wait_for("› at res!t")

    before = terminal.screen.text
    terminal.screen.feed(b"\x1b[2J")
    terminal.send("\x0c")
    terminal.poll(lambda text: text == before, PATIENCE)
    assert terminal.screen.text == before
