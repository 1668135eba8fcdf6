"""Programs that go through whole folders."""

import re
from itertools import pairwise

from agent_tui.permissions.shell.effects import HERE, Effects, Listing, Touch, Usage
from agent_tui.permissions.shell.expansion import Arg
from agent_tui.permissions.shell.wrappers import Argv

_SHARED = (
    " A:B:C:m:e:f< --regexp: --file< --after-context: --before-context: --max-count: --count"
    " --ignore-case --invert-match --word-regexp --line-regexp --line-number --with-filename"
    " --no-filename --only-matching --quiet --files-with-matches --files-without-match --text"
    " --fixed-strings --null --line-buffered --no-messages --byte-offset --version"
)
_GREP = (
    "abcEFGhHiIlLnoPqrRsTUvwxzZ0123456789 --recursive --dereference-recursive --extended-regexp"
    " --perl-regexp --color? --colour? --context? --include: --exclude: --exclude-dir:"
    " --binary-files: --no-group-separator" + _SHARED
)
_RG_FILTERS = (
    "-g --glob --iglob -t --type -T --type-not -d --max-depth -u -. --hidden --no-ignore"
    " --no-ignore-vcs --unrestricted -L --follow"
)
_RG = (
    "abcFHiIlLnNopPqsSuUvwx0. g:t:T:d:r:M:j: --glob: --iglob: --type: --type-not: --max-depth:"
    " --hidden --no-ignore --no-ignore-vcs --unrestricted --follow --files --type-list --json"
    " --smart-case --case-sensitive --multiline --multiline-dotall --pcre2 --heading --no-heading"
    " --no-line-number --column --vimgrep --count-matches --stats --trim --replace: --color:"
    " --passthru"
    " --context: --max-columns: --max-columns-preview --max-filesize: --sort: --sortr:" + _SHARED
)
_FIND_FLAG = re.compile(
    r"[()!,]|-(a|o|and|or|not|print0?|prune|empty|depth|xdev|mount|ls|quit|true|false|readable"
    r"|writable|executable|daystart|nouser|nogroup)"
)
_FIND_TEST = re.compile(
    r"-(i?(name|path|wholename|regex|lname)|x?type|m(ax|in)depth|[acm](time|min|newer)|size|perm"
    r"|newer\w{0,2}|user|group|[ug]id|links|inum|samefile|regextype|printf)"
)
_Term = tuple[str, str | None]  # a word of find's expression, and a test's value


def _known(values: list[str | None]) -> tuple[str, ...]:
    return tuple(value for value in values if value)


def _lists_files(usage: Usage) -> bool:
    plain = "-l -n -r -R -i -E -F -w -e -g -t -I -0 -Z --files --include --exclude --exclude-dir"
    return usage.has("-l --files") and all(name in plain.split() for name, _ in usage.options)


def grep(argv: Argv) -> Effects:
    usage = Usage(argv, _GREP)
    effects = usage.effects
    usage.take_program("-e --regexp -f --file")
    follows = usage.has("-R --dereference-recursive")
    if not follows and not usage.has("-r --recursive"):
        effects.touch("read", usage.operands)
        return effects
    wanted, unwanted = usage.values("--include"), usage.values("--exclude")
    folders = _known(usage.values("--exclude-dir"))
    skips = tuple(f"{name}/" for name in folders if "/" not in name)
    # Given both, grep goes by their order; we then assume that it opens everything.
    only = _known(wanted) if all(wanted) and not unwanted else ()
    skips += () if wanted else tuple(name for name in _known(unwanted) if "/" not in name)
    effects.touches += [Touch("search", a, follows, only, skips) for a in usage.operands or [HERE]]
    effects.prints_names = _lists_files(usage)
    return effects


def ripgrep(argv: Argv, cwd: str | None) -> Effects:
    usage = Usage(argv, _RG)
    effects = usage.effects
    effects.prints_names = _lists_files(usage)
    names_only = usage.has("--files --type-list --version")
    if not names_only:
        usage.take_program("-e --regexp -f --file")
    roots = usage.operands or [HERE]
    if usage.has("-L --follow"):
        effects.touches += [Touch("search", root, follows=True) for root in roots]
        return effects
    effects.touch("list" if names_only else "read", roots)
    # Which files it skips depends on ignore files, types and globs, so we ask it.
    filters = [option for option in usage.options if option[0] in _RG_FILTERS.split()]
    words = [part for name, arg in filters for part in ([name, arg.value] if arg else [name])]
    query = ["rg", "--files", "--null", *words, "--", *(root.value for root in roots)]
    known = None if None in query or cwd is None else tuple(map(str, query))
    effects.names = Listing(known, cwd or "/", cwd or "/")
    effects.shows = None if names_only else effects.names
    return effects


def fd(argv: Argv) -> Effects:
    usage = Usage(
        argv,
        "aFgHiIpsuV01 d:e:E:S:t: --absolute-path --fixed-strings --glob --hidden --ignore-case"
        " --no-ignore --full-path --case-sensitive --unrestricted --print0 --version --max-depth:"
        " --min-depth: --extension: --exclude: --size: --type: --max-results: --changed-within:",
    )
    usage.take_program("")
    usage.effects.touch("list", usage.operands or [HERE])
    usage.effects.prints_names = not usage.has("-a --absolute-path -V --version")
    return usage.effects


def diff(argv: Argv) -> Effects:
    usage = Usage(
        argv,
        "abBciNpqrstuwyZE0123456789 U:C:x:I:W: --brief --recursive --new-file --unified? --color?"
        " --side-by-side --suppress-common-lines --ignore-all-space --ignore-space-change"
        " --ignore-blank-lines --strip-trailing-cr --exclude: --label:",
    )
    usage.effects.touches += [Touch("search", arg, follows=True) for arg in usage.operands]
    return usage.effects


def find(argv: Argv) -> Effects:
    effects = Effects()
    rest = list(argv[1:])
    roots: list[Arg] = []
    while rest and not re.match(r"-|[(!]$", rest[0].value or ""):
        roots.append(rest.pop(0))
    words = [arg.value for arg in rest]
    if any(arg.value is None for arg in roots) or not all(arg.single for arg in rest):
        effects.object("its arguments could hold any action")
    terms: list[_Term] = []
    while rest:
        word = rest.pop(0).value or ""
        tests = bool(rest and _FIND_TEST.fullmatch(word))
        terms.append((word, rest.pop(0).value if tests else None))
        if not tests and not _FIND_FLAG.fullmatch(word):
            effects.object(f"its action {word} is not known to be read-only")
            if word.startswith(("-fprint", "-fls")):
                effects.touch("replace", rest[:1])
    acts = {"-exec", "-execdir", "-ok", "-okdir", "-delete", None}
    effects.needs_exact_rule = bool(effects.objection) and not acts.isdisjoint(
        arg.value for arg in argv
    )
    effects.destructive = "-delete" in words
    effects.prints_names = not {"-printf", "-ls"} & set(words)
    for root in roots or [HERE]:
        effects.touches.append(Touch("list", root, False, *_filters(terms, root.value)))
    if effects.destructive:
        effects.touch("write", roots or [HERE])
    return effects


def _filters(terms: list[_Term], root: str | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names that find can print, and the folders that it leaves out, in the plainest cases."""
    shape = " ".join(word for word, _ in terms).replace("-iname", "-name").replace("!", "-not")
    names = [value for word, value in terms if word in ("-name", "-iname")]
    only = _known(names) if all(names) else ()
    if re.fullmatch(r"(-type )?-name( -o -name)+", shape):
        return only, ()
    shape = re.sub(r"\( -name( -o -name)* \)", "-name", shape)
    if re.search(r"[(,]|-or?\b|-print0? |-not -not", shape):  # not all of its tests must hold
        return (), ()
    skips: list[str] = []
    for (before, _), (word, value) in pairwise(terms):
        folder = re.fullmatch(r"(\*|\.)/([\w.-]+/)\*", value or "")
        if folder and before in ("!", "-not") and word == "-path":
            skips += [folder[2]] if folder[1] == "*" else [f"/{folder[2]}"] if root == "." else []
    return only if re.search(r"(?<!-not )-name", shape) else (), tuple(skips)
