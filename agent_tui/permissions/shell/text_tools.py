"""sed, awk and jq, which are read-only only if their programs are."""

import re
import sys

from agent_tui.permissions.shell.effects import Effects, Usage
from agent_tui.permissions.shell.wrappers import Argv


def _sed_regex(end: str) -> str:
    # Versions of sed disagree on a delimiter in brackets, so none is accepted there.
    in_brackets = rf"\[:\w+:\]|\\(?!{end})[^\]\[\n]|(?!{end})[^\]\[\\\n]"
    return rf"(?>(?:\\.|\[\^?+\]?+(?>(?:{in_brackets})*)\]|(?!{end})[^\\\[\n])*)"


_ADDRESS = rf"(?:[+~]?\d+(?:~\d+)?|\$|/{_sed_regex('/')}/I?)"
_SUBSTITUTE = (
    rf"[sy](?P<end>[/|#,@:!%]){_sed_regex('(?P=end)')}(?P=end)"
    r"(?>(?:\\.|(?!(?P=end))[^\\\n])*)(?P=end)[gipIM\d]*+"
)
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS}(?: *, *{_ADDRESS})?)? *+!? *+"
    rf"(?:\{{|(?:[pdDPnNhHgGxl=}}]|[qQ]\d*+|{_SUBSTITUTE}) *+(?=[;\n}}]|\Z))[\s;]*+"
)
_AWK_ESCAPES = re.compile(r"system|getline|ARG[VC]|ENVIRON|SYMTAB|extension|@|\\\n")
_AWK_REDIRECTION = re.compile(r">(?!=)|(?<!\|)\|(?!\|)")
# A print statement that is not plainly over before any `>` or `|` outside its strings.
_AWK_OPEN_PRINT = re.compile(r'print(?!(?>(?:"(?>(?:\\.|[^"\\])*)"|[^"/>|;}#])*)[;}])')


def _only_prints(script: str) -> bool:
    position = 0
    while command := _SED_COMMAND.match(script, position):
        position = command.end()
    return position == len(script)


def sed(argv: Argv) -> Effects:
    if sys.platform == "darwin":  # where `-i` takes a suffix, usually ''
        argv = tuple(arg for arg in argv if arg.value != "")
    usage = Usage(argv, "nErsuz e:i? --quiet --silent --regexp-extended --expression: --in-place?")
    effects = usage.effects
    if not all(s is not None and _only_prints(s) for s in usage.take_program("-e --expression")):
        effects.object("its script may write a file or run a command")
    effects.touch("read", usage.operands)
    for suffix in usage.values("-i --in-place"):
        effects.edits = True
        effects.touch("write", usage.operands)
        if suffix:
            effects.object("it writes backup files too")
    return effects


def awk(argv: Argv) -> Effects:
    usage = Usage(argv, "F:v:")
    # Its options end at the program, so what looks like one after that is a file.
    if usage.operands and list(argv[-len(usage.operands) :]) != usage.operands:
        usage.effects.object("it has options after its program")
    for program in usage.take_program(""):
        printing = _AWK_OPEN_PRINT.search(program or "")
        redirects = printing and _AWK_REDIRECTION.search(printing.string, printing.end())
        if program is None or _AWK_ESCAPES.search(program) or redirects:
            usage.effects.object("its program may write a file or run a command")
    usage.effects.touch("read", usage.operands)
    return usage.effects


def jq(argv: Argv) -> Effects:
    kept = list(argv)
    for index in reversed(range(len(kept) - 2)):
        pair = kept[index + 1 : index + 3]
        if kept[index].value in ("--arg", "--argjson") and all(arg.single for arg in pair):
            del kept[index : index + 3]
    usage = Usage(
        tuple(kept),
        "acejnrsCMRS --raw-output --compact-output --slurp --sort-keys --null-input --raw-input"
        " --exit-status --tab --indent:",
    )
    for program in usage.take_program(""):
        if program is None or re.search(
            r"(?<![.\w])(import|include|modulemeta|env|ENV)\b", program
        ):
            usage.effects.object("its program may read other files or the environment")
    usage.effects.touch("read", usage.operands)
    return usage.effects
