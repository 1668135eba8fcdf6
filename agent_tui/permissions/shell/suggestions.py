"""The rule that "always" proposes: wide enough to match next time, and no wider."""

import os
import re

from agent_tui.permissions.shell.wrappers import RUNNERS, SHELLS, Argv

_LONGEST = 300
_NAME = re.compile(r"[\w./@+][\w./:@+=-]*")
# Their arguments say what they run, send or change, so no prefix of theirs is safe to allow.
_OPEN_ENDED = {*RUNNERS, "eval", "trap", "curl", "wget", "ssh", "scp", "rsync", "nc", "xargs"}
_OPEN_ENDED |= {"tar", "zip", "unzip", "psql", "mysql", "sqlite3", "vim", "open", "patch", "alias"}
_OPEN_ENDED |= {"export", "declare", "local", "set", "unset", "shopt", "hash", "dd", "osascript"}
# The next word names what runs.
_LAUNCHER = re.compile(
    rf"python[\d.]*( -m)?|node|ruby|perl|php|lua|Rscript|tsx|ts-node|source|\.|{'|'.join(SHELLS)}"
    r"|npx|bunx|uvx|(uv|poetry|pdm|pipenv|hatch|pipx|conda|pixi|deno|go) run|bundle exec"
    r"|(npm|pnpm|yarn|bun) (run|run-script|exec|dlx|x)|uv tool run"
)
# The next word is a subcommand.
_SUITE = re.compile(
    r"git|npm|pnpm|yarn|bun|deno|cargo|go|make|just|uv|pip3?|poetry|pdm|pipenv|hatch|pipx|conda"
    r"|pixi|bundle|gem|docker|podman|docker-compose|kubectl|helm|terraform|gh|aws|gcloud|az|brew"
    r"|apt|apt-get|dotnet|mvn|gradle|gradlew|swift|rake|rails|mix|composer|systemctl|ruff|rustup"
    r"|(gh|aws|gcloud|az) \S+|docker (compose|image|container|volume|system)|uv (pip|tool)"
    r"|git (stash|remote|worktree|submodule|bisect)"
)
_RUNS_ANYTHING = re.compile(
    r"(docker|podman|kubectl|docker compose|docker-compose) (run|exec)|gh api \S+"
    r"|git (config|submodule foreach|bisect run)|deno eval"
)


def exact_rule(text: str) -> str:
    """A rule for just this text, if it is short enough to read in a prompt."""
    if not text or "\n" in text or len(text) > _LONGEST or not text.isprintable():
        return ""
    return "Bash({})".format(text.replace("*", "\\*"))


def prefix_rule(argv: Argv) -> str:
    """A rule for this program and subcommand with any arguments, or "" if none is safe."""
    words: list[str] = []
    stem = ""  # the words since the last launcher
    for arg in argv:
        word = arg.source
        if arg.value != word or not (_NAME.fullmatch(word) or (word == "-m" and "python" in stem)):
            return ""
        words.append(word)
        if arg.assigns:
            continue
        if word != "-m" and _LAUNCHER.fullmatch(stem):
            stem = ""
        stem = f"{stem} {word}" if stem else os.path.basename(word)
        if stem in _OPEN_ENDED or _RUNS_ANYTHING.fullmatch(stem):
            return ""
        if not (_LAUNCHER.fullmatch(stem) or _SUITE.fullmatch(stem)):
            return f"Bash({' '.join(words)} *)"
    return ""
