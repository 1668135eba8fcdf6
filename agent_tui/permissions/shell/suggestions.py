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
_OPEN_ENDED |= {"mise", "asdf", "direnv", "nix", "nix-shell", "tmux", "screen", "parallel", "gdb"}
_OPEN_ENDED |= {"java", "pwsh", "redis-cli", "mongosh", "ansible", "ps", "date", "printenv"}
# The next word names what runs.
_LAUNCHER = re.compile(
    rf"(i?python|pypy)[\d.]*( -m)?|node(js)?|ruby|perl|php|lua|julia|Rscript|{'|'.join(SHELLS)}"
    r"|tsx|ts-node|source|\.|npx|bunx|uvx"
    r"|(uv|poetry|pdm|pipenv|hatch|pipx|conda|pixi|deno|go) run|bundle exec"
    r"|(npm|pnpm|yarn|bun) (run|run-script|exec|dlx|x)|uv tool run"
)
# The next word is a subcommand.
_SUITE = re.compile(
    r"git|npm|pnpm|yarn|bun|deno|cargo|go|make|just|uv|pip3?|poetry|pdm|pipenv|hatch|pipx|conda"
    r"|pixi|bundle|gem|docker|podman|docker-compose|kubectl|helm|terraform|gh|aws|gcloud|az|brew"
    r"|apt|apt-get|dotnet|mvn|gradle|gradlew|swift|rake|rails|mix|composer|systemctl|ruff|rustup"
    r"|(gh|aws|gcloud|az) \S+|docker (compose|image|container|volume|system)|uv (pip|tool)"
    r"|git (stash|checkout|switch)"
)
# With other arguments these install or run anything, or lose work.
_TOO_WIDE = re.compile(
    r"(docker|podman|kubectl|docker compose|docker-compose) (run|exec)|gh api \S+|deno eval"
    r"|.* (install|add|i)(?<!git add)|go get|git (?!(add|commit|mv|merge|cherry-pick|revert|stash"
    r"|stash (push|pop|apply)|checkout( -b)?|switch( -c)?)$).*"
)
_SUBCOMMAND_OPTION = re.compile(r".*python[\d.]* -m|git checkout -b|git switch -c")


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
        named = _NAME.fullmatch(word) or _SUBCOMMAND_OPTION.fullmatch(f"{stem} {word}")
        if arg.value != word or not named:
            return ""
        words.append(word)
        if arg.assigns:
            continue
        if word != "-m" and _LAUNCHER.fullmatch(stem):
            stem = ""
        stem = f"{stem} {word}" if stem else os.path.basename(word)
        if stem in _OPEN_ENDED or _TOO_WIDE.fullmatch(stem):
            return ""
        if not (_LAUNCHER.fullmatch(stem) or _SUITE.fullmatch(stem)):
            return f"Bash({' '.join(words)} *)"
    return ""
