"""Runs the installed program through each of its interfaces, and times it from outside."""

import json
import os
import re
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from itertools import pairwise
from statistics import median

from tests.support import procs
from tests.support.driver import write
from tests.support.script import Reply
from tests.support.terminal import ROWS, Terminal

END = "ZZENDZZ"
PROBE = "ж"  # on no screen until it is typed
PATIENCE = 30
_COMMANDS = {
    "headless": ["agent-tui", "-p", "go"],
    "python": [sys.executable, "-c", "from agent_tui import run_agent; run_agent('go')"],
}


class Screen(Terminal):
    def settle(self):
        """Wait until the program has gone quiet."""
        while True:
            before = procs.cpu_seconds(self.process.pid)
            self.watch(0.3)
            if procs.cpu_seconds(self.process.pid) - before < 0.03:
                return

    def enter(self, text):
        """Type `text`, then Enter. Returns when Enter was pressed."""
        self.send(text)
        self.watch(0.3)
        return self.send("\r")

    def resize(self, columns):
        now = time.monotonic()
        termios.tcsetwinsize(self._fd, (ROWS, columns))
        return now

    def shown(self, pattern):
        return self.wait_for(pattern, PATIENCE)

    def answer_time(self, keys, presses=15):
        """The median time from a key to the screen's first change."""
        waits = []
        for _ in range(presses):
            before = self.watch(0.1)
            pressed = self.send(keys)
            if changed := self.poll(lambda text, before=before: text != before, 2):
                waits.append(changed - pressed)
        return median(waits)

    def open_time(self, command, pattern):
        pressed = self.enter(command)
        assert not re.search(pattern, self.screen.text)
        return self.shown(pattern) - pressed

    def type_until(self, pattern):
        """Type ten keys a second. Returns when `pattern` showed, and the slowest-but-5% echo."""
        typed, echoed = [], []
        for _ in range(PATIENCE * 10):
            typed.append(self.send(PROBE))
            for at, text in self.frames(0.1):
                echoed += [at] * (text.count(PROBE) - len(echoed))
                if re.search(pattern, text):
                    waits = sorted(shown - sent for sent, shown in zip(typed, echoed, strict=False))
                    return at, waits[int(len(waits) * 0.95)] if waits else 0
            time.sleep(max(0, typed[-1] + 0.1 - time.monotonic()))
        raise TimeoutError(self.screen.text)

    @property
    def memory(self):
        return procs.memory_mib(self.process.pid)[0]


class Program:
    def __init__(self, api, project, home):
        self.api, self.project, self._home = api, project, home

    def configure(self, **settings):
        """As the user's own Claude Code settings, which every interface reads."""
        write(self._home / ".claude/settings.json", json.dumps(settings))

    @contextmanager
    def screen(self, *args):
        with Screen(["agent-tui", *args], os.environ, self.project) as screen:
            yield screen

    def run(self, interface, *replies):
        """One turn. Returns its requests, each of whose calls must have succeeded."""
        self.api.play([*replies, Reply(text=END)])
        if interface == "screen":
            with self.screen() as screen:
                screen.shown("default")
                screen.settle()
                screen.enter("go")
                screen.shown(END)
        else:
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            subprocess.run(
                _COMMANDS[interface], cwd=self.project, check=True, timeout=PATIENCE, **quiet
            )
        requests = self.api.of_kind("main")
        assert b'"is_error":true' not in requests[-1].raw
        return requests


def gaps(requests):
    """From the end of each reply until the whole next request has arrived."""
    return [after.arrived - before.reply_ended for before, after in pairwise(requests)]
