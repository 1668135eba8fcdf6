"""Follows a script to find each command that it can run, with its arguments and folder."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from agent_tui.permissions.shell.expansion import LISTED, Arg, Expander
from agent_tui.permissions.shell.nodes import Branches, Loop, Node, Pipeline, Sequence, Simple
from agent_tui.permissions.shell.syntax import parse
from agent_tui.permissions.shell.wrappers import (
    Argv,
    Layer,
    inner_commands,
    inner_scripts,
    looks_secret,
    program_of,
    shows_secret,
    split_find,
    unwrap,
)

MAX_COMMANDS = 2_000
_MAX_STATES = 8
_MAX_ROUNDS = 100  # of a `for` loop, beyond which its variable is unknown
_MAX_NESTING = 4  # of `bash -c` and `eval`
_SETTERS = {"read", "export", "declare", "typeset", "local", "readonly", "unset", "printf"}
_SETTERS |= {"mapfile", "readarray", "getopts", "let", "eval"}
_RESERVED = {"{", "}", "!", "((", "if", "then", "do", "for", "while", "until", "case", "coproc"}
_RESERVED |= {"shopt", "alias", "enable", "hash"}  # these change what later words mean
_LONE_VARIABLE = re.compile(r'("?)\$(?:(\w+)|\{(\w+)\})\1')

State = dict[str, str]  # the variables whose values are known; PWD is the folder
States = list[State]


class Command(NamedTuple):
    subject: str
    layers: list[Layer]  # as written, and last what is left without assignments and wrappers
    cwd: str | None
    reads: tuple[Arg, ...] = ()
    writes: tuple[tuple[Arg, bool], ...] = ()  # and whether it truncates
    upstream: tuple["Command", ...] = ()  # the simple pipeline that gives it arguments or input
    fed: bool = False  # the line may give it input
    inner: bool = False  # run by another command, whose approval covers it
    looped: tuple["Command", ...] = ()  # the pipeline whose output a loop makes its last argument
    secret: str = ""  # a variable that it expands, whose name looks secret

    @property
    def argv(self) -> Argv:
        return self.layers[-1].argv


class Flow:
    def __init__(self, line: str, cwd: str, *, may_query: bool = False) -> None:
        self.commands: list[Command] = []
        self.doubts: list[str] = []
        self.cautions: list[str] = []
        self.entered: list[str] = []  # folders that exist now, so we took `cd` to succeed
        self._expander = Expander(may_query=may_query)
        self._assigned: list[str] = []
        self._listers: dict[str, tuple[Command, ...]] = {}  # by a loop variable's stand-in value
        self._steps = 0
        self._nesting = 0
        self._fed = False
        self._script(line, {"PWD": cwd, "HOME": os.path.expanduser("~")})

    def _script(self, line: str, state: State) -> None:
        script = parse(line)
        self.doubts += script.doubts
        self.cautions += script.cautions
        self._run(script.body, [state])

    def _run(self, node: Node, states: States) -> tuple[States, States]:
        """The states that `node` can leave if it succeeds, and if it fails."""
        self._steps += 1
        if len(self.commands) > MAX_COMMANDS or self._steps > 10 * MAX_COMMANDS:
            self.doubts.append(f"it has more than {MAX_COMMANDS:,} parts")
        elif isinstance(node, Simple):
            outcomes = [self._simple(node, state) for state in states]
            return _merged(ok for ok, _ in outcomes), _merged(bad for _, bad in outcomes)
        elif isinstance(node, Sequence):
            return self._sequence(node, states)
        elif isinstance(node, Pipeline):
            self._pipeline(node, states)
        elif isinstance(node, Branches):
            for option in node.options:
                states = _merged([states, *self._run(option, states)])
        else:
            states = _merged(self._loop(node, state) for state in states)
        return states, states

    def _sequence(self, node: Sequence, states: States) -> tuple[States, States]:
        passed = failed = states
        for operator, step in node.steps:
            if operator == "&&":
                passed, newly_failed = self._run(step, passed)
                failed = _merged([failed, newly_failed])
            elif operator == "||":
                newly_passed, failed = self._run(step, failed)
                passed = _merged([passed, newly_passed])
            else:
                passed, failed = self._run(step, _merged([passed, failed]))
        return passed, failed

    def _pipeline(self, node: Pipeline, states: States) -> None:
        assigned, first = len(self._assigned), len(self.commands)
        simple, fed = len(states) == 1, self._fed
        for index, stage in enumerate(node.stages):
            self._fed = fed or index > 0
            self._run(stage, states)
            simple = simple and _is_piped(stage, last=stage is node.stages[-1])
            if simple and index and len(self.commands) == first + index + 1:
                upstream = tuple(self.commands[first:-1])
                self.commands[-1] = self.commands[-1]._replace(upstream=upstream)
        del self._assigned[assigned:]
        self._fed = fed

    def _loop(self, node: Loop, state: State) -> States:
        args = [arg for word in node.values for arg in self._expander.arguments(word, state)]
        values = [arg.value for arg in args if len(args) <= _MAX_ROUNDS] or [None]
        if node.header:
            first = len(self.commands)
            self._simple(node.header, state)
            lister = tuple(self.commands[first:])
            whole = Simple(list(node.values), substitutions=node.header.substitutions)
            if lister and not node.values[1:] and len(lister) == _substituted_stages(whole):
                self._listers[f"{LISTED}{first}"] = lister
                values = [f"{LISTED}{first}"]
            words = " ".join(word.source for word in node.values)
            assignment = Arg(None, f"{node.variable}=({words})", assigns=True)
            self._add(subject := f"for {node.variable} in {words}", (assignment,), state)
            if names := [arg for arg in args if arg.globbed]:
                self._add(subject, (Arg(":", ":"), *names), state)  # it lists them
        while True:
            assigned = len(self._assigned)
            for value in values:
                self._run(node.body, [_set(state, node.variable, value)])
            # Whatever a round changes is unknown in the next, and after the loop.
            changed = {*self._assigned[assigned:], node.variable}
            before, state = state, {k: v for k, v in state.items() if k not in changed}
            if before.keys() - state.keys() <= {node.variable}:
                self._assigned.append(node.variable)
                return [state]

    def _simple(self, node: Simple, state: State) -> tuple[States, States]:
        expand, before = self._expander.arguments, state
        args = [arg for word in node.words for arg in expand(word, before)]
        assignments = []
        for name, word in node.assignments:
            value = self._expander.value(word, state)
            known = None if value is None else f"{name}={value}"
            assignments.append(Arg(known, f"{name}={word.source}", assigns=True))
            state = self._assign(state, name, value)
        # A substitution may run before the assignments, between them or after them.
        agreed = {k: v for k, v in state.items() if before.get(k) == v}
        first = len(self.commands)
        for substitution in node.substitutions:
            self._pipeline(Pipeline([substitution]), [agreed])
        upstream = tuple(self.commands[first:])
        self._fed |= any("<" in text[:2] for text in node.redirections)
        reads = tuple(arg for word in node.reads for arg in expand(word, agreed))
        writes = tuple((arg, cuts) for word, cuts in node.writes for arg in expand(word, agreed))
        secret = next((v for v in node.variables if v not in agreed and looks_secret(v)), "")
        if secret and not args:
            self.cautions.append(shows_secret(secret))
        if not (args or assignments or reads or writes):
            return [state], [state]
        sources = [arg.source for arg in assignments] + [word.source for word in node.words]
        index = len(self.commands)
        command = self._add(" ".join(sources), (*assignments, *args), before, reads, writes)
        if upstream and len(upstream) == _substituted_stages(node):
            command = command._replace(upstream=upstream)
        last = _LONE_VARIABLE.fullmatch(command.argv[-1].source if command.argv else "")
        looped = self._listers.get(agreed.get(last[2] or last[3], ""), ()) if last else ()
        self.commands[index] = command._replace(looped=looped, secret=secret)
        if not args:
            return ([state], [state]) if not node.redirections else ([agreed], [agreed])
        return self._after(command, agreed, sure=not node.redirections)

    def _add(
        self,
        subject: str,
        argv: Argv,
        state: State,
        reads: tuple[Arg, ...] = (),
        writes: tuple[tuple[Arg, bool], ...] = (),
    ) -> Command:
        inner, layers = self._nesting > 0, unwrap(argv)
        if halves := split_find(layers[-1].argv):
            layers.append(layers[-1]._replace(argv=halves[0]))
        command = Command(subject, layers, state.get("PWD"), reads, writes, (), self._fed, inner)
        self.commands.append(command)
        if halves:
            reader = Command(subject, [Layer(halves[1], ())], command.cwd, inner=inner)
            self.commands.append(reader._replace(upstream=(command,)))
        argv = command.argv
        if argv and (argv[0].value is None or argv[0].value in _RESERVED):
            self.doubts.append(f"what `{subject[:60]}` makes the shell run is not known")
        scripts, commands = list(inner_scripts(argv)), list(inner_commands(argv))
        self._nesting += 1
        if None in scripts or ((scripts or commands) and self._nesting > _MAX_NESTING):
            self.doubts.append(f"`{subject[:60]}` runs commands that cannot be seen")
        elif len(self.commands) <= MAX_COMMANDS:
            for script in filter(None, scripts):
                self._script(script, {k: v for k, v in state.items() if k in ("PWD", "HOME")})
            for each in filter(None, commands):
                self._add(subject, each, state)
        self._nesting -= 1
        return command

    def _assign(self, state: State, name: str, value: str | None) -> State:
        self._assigned.append(name)
        return _set(state, name, None if name == "PWD" else value)

    def _after(self, command: Command, state: State, *, sure: bool) -> tuple[States, States]:
        """How a builtin changes the shell."""
        program, args = program_of(command.argv), command.argv[1:]
        if program in ("cd", "pushd", "popd"):
            target = _destination(command.argv, state)
            self._assigned.append("PWD")
            moved = _set(state, "PWD", target)
            if len(command.layers) > 1 or command.argv[0].value != program:
                return [moved, state], [moved, state]  # `nice cd` moves nothing
            if sure and target and os.path.isdir(target) and os.access(target, os.X_OK):
                self.entered.append(target)
                return [moved], [moved]
            return [moved], [state]
        if program in _SETTERS and (program != "printf" or (args and args[0].source[:2] == "-v")):
            text = " ".join(arg.value or arg.source for arg in args)
            for name in [*state]:
                if name in text or (program in ("eval", "read") and name not in ("PWD", "HOME")):
                    state = self._assign(state, name, None)
            if program == "eval" and "cd" in text:
                state = self._assign(state, "PWD", None)
        return [state], [state]


def _is_piped(stage: Node, *, last: bool) -> bool:
    """Whether it is one command, and no redirection puts other text into the pipe."""
    if not isinstance(stage, Simple) or stage.substitutions:
        return False
    harmless = r"2>/dev/null|2>&1|1?>.*" if last else "2>/dev/null"
    return all(re.fullmatch(harmless, text) for text in stage.redirections)


def _substituted_stages(node: Simple) -> int:
    """The length of the simple pipeline whose output ends the command, as in `wc $(ls)`, or 0."""
    last, script = node.words[-1] if node.words else None, node.substitutions[0]
    if not last or last.pieces[1:] or node.substitutions[1:] or node.assignments:
        return 0
    if not re.match(r"\$\((?!\()", last.source) or not isinstance(script, Sequence):
        return 0
    steps = [step for _, step in script.steps]
    stages = steps[0].stages if len(steps) == 1 and isinstance(steps[0], Pipeline) else steps
    plain = len(steps) == 1 and all(_is_piped(stage, last=False) for stage in stages)
    return len(stages) if plain else 0


def _set(state: State, name: str, value: str | None) -> State:
    if value is not None:
        return state | {name: value}
    return {key: known for key, known in state.items() if key != name}


def _merged(groups: Iterable[States]) -> States:
    states: States = []
    for group in groups:
        states += [state for state in group if state not in states]
    if len(states) > _MAX_STATES:
        return [{k: v for k, v in states[0].items() if all(s.get(k) == v for s in states)}]
    return states


def _destination(argv: Argv, state: State) -> str | None:
    values = [arg.value for arg in argv[1:]]
    target = values[0] if len(values) == 1 else None
    if not values and argv[0].value == "cd":
        target = state.get("HOME")
    if not target or target[0] in "-+" or (target[0] not in "/." and os.environ.get("CDPATH")):
        return None
    if not target.startswith("/") and "PWD" not in state:
        return None
    path = os.path.join(state.get("PWD", ""), target)
    # `cd link/..` goes back by name if it can, and through the link if not.
    by_name = os.path.normpath(path)
    if ".." in target and os.path.realpath(by_name) != os.path.realpath(path):
        return None
    return by_name
