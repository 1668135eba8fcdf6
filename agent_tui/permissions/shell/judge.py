"""Judges a command line part by part."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from agent_tui.permissions.access import Access
from agent_tui.permissions.files import FileJudge
from agent_tui.permissions.patterns import CommandPattern
from agent_tui.permissions.places import within
from agent_tui.permissions.rules import Rules
from agent_tui.permissions.rulings import Ruling, allowed, asked, guarded, ruled
from agent_tui.permissions.shell import git
from agent_tui.permissions.shell.editors import COPIERS
from agent_tui.permissions.shell.effects import UNKNOWN_PROGRAM, Effects, Touch
from agent_tui.permissions.shell.flow import Command, Flow
from agent_tui.permissions.shell.pipes import effects_of
from agent_tui.permissions.shell.suggestions import exact_rule, prefix_rule
from agent_tui.permissions.shell.touches import TouchJudge
from agent_tui.permissions.shell.wrappers import Argv, program_of, shows_secret
from agent_tui.settings.values import Rule

_UNKNOWN = "\0"  # stands for an unknown argument, which only a pattern's star can match
_MAX_TOUCHES = 5_000
_NAMES_A_KEY = re.compile(r"proc/\S{0,80}/environ|agent-tui/credentials|\.credentials\.json")
_SLOW = re.compile(r"[*?\[]|\b(grep|diff|xargs|rg|find|fd|fdfind|git)\b")


def is_quick(line: str, rules: Rules) -> bool:
    """Whether judging it is sure to need no walk through a folder."""
    restricted = any(table.reads or table.writes for table in rules.restrictions)
    return len(line) < 500 and not restricted and not _SLOW.search(line)


def has_part(line: str, patterns: Iterable[str], cwd: Path) -> bool:
    compiled = [CommandPattern(pattern) for pattern in patterns]
    commands = Flow(line, str(cwd)).commands if compiled else ()
    layers = (layer for command in commands if not command.inner for layer in command.layers)
    texts = [text for layer in layers for text in _spellings(layer.argv)]
    return any(pattern.matches(text) for pattern in compiled for text in texts)


def _as_written(argv: Argv) -> str:
    # The arguments from one glob share their source.
    sources = [
        arg.source
        for index, arg in enumerate(argv)
        if not index or arg.source != argv[index - 1].source or arg.value == argv[index - 1].value
    ]
    return " ".join(source or _UNKNOWN for source in sources)


def _spellings(argv: Argv) -> set[str]:
    """As written, and as run. Quotes stay where they hold a word together."""
    values = (
        _UNKNOWN if a.value is None else repr(a.value) if " " in a.value else a.value for a in argv
    )
    return {_as_written(argv), " ".join(values)}


def _disguises(argv: Argv) -> set[str]:
    """More spellings, which only a deny or ask rule sees through."""
    words = [_UNKNOWN if arg.value is None else arg.value for arg in argv]
    forms = [words, [*map(os.path.basename, words[:1]), *words[1:]]]
    if forms[-1][:1] == ["git"]:
        forms.append(["git", *words[1 + len(git.split(argv)[0]) :]])
    return {" ".join(form) for form in forms}


class ShellJudge:
    def __init__(self, files: FileJudge, access: Access) -> None:
        self._files = files
        self._rules = files.rules
        self._redefined = access.redefined
        self._may_query = not access.hypothetical
        self._touches = TouchJudge(files, access)
        self._touched: list[tuple[Command, Touch]] = []
        self._moved: list[tuple[Command, str]] = []
        self._pinnable = False
        self.read_only = True
        self.destructive = False

    def judge(self, line: str, cwd: str) -> list[Ruling]:
        flow = Flow(line, cwd, may_query=self._may_query)
        line = line.strip()
        subject = line if len(line) <= 200 else f"{line[:200]}…"
        rulings = [ruling for command in flow.commands for ruling in self._command(command)]
        self.destructive |= self._touches.loses_data
        if len(self._touched) > _MAX_TOUCHES:
            flow.doubts.append(f"it names more than {_MAX_TOUCHES:,} files")
        for doubt in flow.doubts[:1]:
            self.read_only = False
            rule = self._rules.deny.any_for_shell or self._rules.ask.any_for_shell
            rulings.append(guarded(subject, doubt, rule) if rule else asked(subject, doubt))
        for caution in flow.cautions[:1]:
            self.read_only = False
            rulings.append(asked(subject, caution))
        if self._reshapes(flow):
            rulings.append(asked(subject, "it uses a folder that it also moves or removes"))
        if self._pinnable and self._touches.changed:
            rulings.append(asked(subject, "the files that it changes could choose a toolchain"))
        for table in self._rules.restrictions:
            # The plain text counts too, where the parts may not be all of it.
            if rule := table.for_line(line) or (flow.doubts and table.for_command(line)) or None:
                rulings.append(ruled(subject, rule))
        unsure = any(ruling.decision == "ask" for ruling in rulings)
        if (unsure or not self.read_only) and _NAMES_A_KEY.search(line):
            rulings.append(guarded(subject, "it names a file that can hold an API key"))
        if unsure:
            rulings = self._as_a_whole(line, rulings)
        return rulings or [allowed(subject, "runs nothing")]

    def _as_a_whole(self, line: str, rulings: list[Ruling]) -> list[Ruling]:
        """Apply a rule for this very line, or propose one where the parts have none."""
        questions = [r for r in rulings if r.decision == "ask" and not r.binding]
        if rule := self._rules.allow.for_line(line):
            lifted = {question: ruled(question.finding.subject, rule) for question in questions}
        elif not all(question.suggestion for question in questions):
            lifted = {q: q._replace(suggestion=exact_rule(line)) for q in questions}
        else:
            return rulings
        return [lifted.get(ruling, ruling) for ruling in rulings]

    def _command(self, command: Command) -> Iterator[Ruling]:
        effects = effects_of(command)
        self._object_to_setting(command, effects)
        redirections = [Touch("search", arg) for arg in command.reads]
        redirections += [Touch("replace" if cuts else "write", arg) for arg, cuts in command.writes]
        for touches in (effects.touches, redirections):
            touches[:] = [touch for touch in touches if not TouchJudge.is_void(touch)]
        self.read_only &= effects.read_only and Effects(redirections).read_only
        self.destructive |= effects.destructive
        self._pinnable |= effects.pinnable

        ruling = self._restriction(command)
        covered = command.inner
        if command.layers[0].argv and not command.inner:
            permit = self._permit(command, effects)
            own = ruled(command.subject, permit) if permit else self._unruled(command, effects)
            covered = permit is not None or own.decision == "ask"
            ruling = ruling or own
        if ruling:
            yield ruling
        changes = len(self._touches.changed)
        for touch in (*effects.touches, *redirections):
            self._touched.append((command, touch))
            if len(self._touched) <= _MAX_TOUCHES:
                own_operand = command.inner or (covered and touch not in redirections)
                yield from self._touches.judge(touch, command.cwd, covered=own_operand)
        if program_of(command.argv) in COPIERS:
            self._moved += [(command, path) for _, path in self._touches.changed[changes:]]
        if effects.shows:
            yield from self._touches.shown(effects.shows, command.subject)

    def _object_to_setting(self, command: Command, effects: Effects) -> None:
        if exports := command.layers[-1].exports:
            effects.object(f"setting {exports[0]} can change what programs do")
        if command.secret:
            effects.object(shows_secret(command.secret))
        programs = {program_of(layer.argv) for layer in command.layers}
        if command.argv and not self._redefined.isdisjoint({"*", *programs}):
            effects.object("an earlier command may have changed what it runs")
        _, exposed = self._files.places.program_folders
        for path in (f"{folder}/{name}" for folder in exposed for name in programs if name):
            if os.path.isfile(path):
                effects.object(f"it is the project's own {self._files.shorten(path)}")

    def _restriction(self, command: Command) -> Ruling | None:
        tables = [table for table in self._rules.restrictions if table.has_commands]
        if not tables:
            return None
        argvs = [layer.argv for layer in command.layers]
        texts = sorted({text for argv in argvs for text in _spellings(argv) | _disguises(argv)})
        for table in tables:
            if rule := next(filter(None, map(table.for_command, texts)), None):
                return ruled(command.subject, rule)
        starts = [text.partition(_UNKNOWN)[0] for text in texts if _UNKNOWN in text[1:]]
        for table in tables:
            if rule := next(filter(None, map(table.might_cover, filter(None, starts))), None):
                return guarded(command.subject, "it could match once it is expanded", rule)
        return None

    def _permit(self, command: Command, effects: Effects) -> Rule | None:
        allow = self._rules.allow
        for layer in command.layers if allow.has_commands else ():
            if layer.exports or not layer.argv:
                break
            for text in sorted(_spellings(layer.argv)):
                if rule := allow.for_command(text, exact=effects.needs_exact_rule):
                    return rule
        return None

    def _unruled(self, command: Command, effects: Effects) -> Ruling:
        if effects.read_only:
            return allowed(command.subject, "read-only")
        if effects.edits and not effects.objection and self._files.mode == "acceptEdits":
            return allowed(command.subject, "acceptEdits mode")
        argv = next(layer.argv for layer in reversed(command.layers) if not layer.exports)
        # A prefix rule for a known program would also allow the options that made it ask.
        broad = effects.objection == UNKNOWN_PROGRAM and not effects.touches
        broad = broad and not effects.destructive and not effects.needs_exact_rule
        text = _as_written(argv)
        # `rm $x` and `python -` mean what the rest of the line makes them, so that is proposed.
        open_ended = re.search(r"[$`]", text) or (command.fed and not effects.edits)
        exact = "" if open_ended else exact_rule(text)
        suggestion = (broad and prefix_rule(argv)) or exact
        return asked(command.subject, effects.objection or "it changes files", suggestion)

    def _reshapes(self, flow: Flow) -> bool:
        """Whether the line changes the folders and links by which its paths were judged."""
        gone = [path for touch, path in self._touches.changed if touch.kind == "remove"]
        if gone and any(within(os.path.realpath(f), path) for f in flow.entered for path in gone):
            return True
        moved = self._moved[:100]
        for command, touch in self._touched[:_MAX_TOUCHES] if moved else ():
            path = os.path.join(command.cwd or "/", touch.arg.value or "")
            folders = [os.path.realpath(folder) for folder in Path(path).parents]
            if any(mover is not command and place in folders for mover, place in moved):
                return True
        return False
